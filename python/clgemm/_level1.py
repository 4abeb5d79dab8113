"""Routines on vectors, which lie along the last axis."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._call import run
from ._dtypes import index_type, real_part_of
from ._errors import bad_type
from ._keywords import Options, real, scalar
from ._operands import SCALAR, VECTOR, Operand, Result, Update, scaled
from ._recipes import repeatable
from ._views import A, Input, Output

if TYPE_CHECKING:
    from typing_extensions import Unpack


def swap(x: A, y: A, **options: Unpack[Options]) -> None:
    """Exchanges x and y. It is the one routine that needs no `out` to write."""
    first, second = _pair(x, y)
    results = Update(first, x, "x"), Update(second, y, "y")
    for result in results:
        result.is_exact = True
    run("swap", results, options)


@repeatable
def scal(
    x: Input[A], out: Output[A] | None = None, *, alpha: complex, **options: Unpack[Options]
) -> A:
    """alpha * x. As in BLAS, alpha = 0 keeps NaN."""
    return run("scal", (scalar("alpha", alpha), Update(_vector("x", x), out)), options)


@repeatable
def copy(x: Input[A], out: Output[A] | None = None, **options: Unpack[Options]) -> A:
    """A copy of x."""
    source = _vector("x", x)
    return run("copy", (source, Result(out, VECTOR, source.core)), options)


@repeatable
def axpy(
    x: Input[A],
    y: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: complex = 1,
    **options: Unpack[Options],
) -> A:
    """alpha * x + y"""
    first, second = _pair(x, y)
    return run("axpy", (scalar("alpha", alpha), first, Update(second, out)), options)


@repeatable
def had(
    x: Input[A],
    y: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    **options: Unpack[Options],
) -> A:
    """alpha * x * y + beta * out, element by element."""
    first, second = _pair(x, y)
    alpha, beta = scalar("alpha", alpha), scalar("beta", beta)
    return run("had", (alpha, first, second, beta, scaled(beta, out, VECTOR, first.core)), options)


def rot(
    x: Input[A],
    y: Input[A],
    out: tuple[A, A] | None = None,
    *,
    c: float,
    s: complex,
    **options: Unpack[Options],
) -> tuple[A, A]:
    """(c * x + s * y, c * y - conj(s) * x)"""
    return run("rot", (*_updated(_pair(x, y), out), real("c", c), scalar("s", s)), options)


def rotg(
    a: Input[A] | complex, b: Input[A] | complex, **options: Unpack[Options]
) -> tuple[Any, Any, Any, Any]:
    """(r, z, c, s): the Givens rotation that zeroes b, as BLAS's ROTG."""
    c, s = Result(None, SCALAR, (), dtype_for=real_part_of), Result(None, SCALAR, ())
    return run("rotg", (_number("a", a), _number("b", b), c, s), options)


def rotm(
    x: Input[A],
    y: Input[A],
    param: Input[A],
    out: tuple[A, A] | None = None,
    **options: Unpack[Options],
) -> tuple[A, A]:
    """(x, y) after the modified Givens rotation in `param`, BLAS's vector of five."""
    return run("rotm", (*_updated(_pair(x, y), out), _vector("param", param)), options)


def rotmg(
    d1: Input[A] | float,
    d2: Input[A] | float,
    x1: Input[A] | float,
    y1: Input[A] | float,
    **options: Unpack[Options],
) -> tuple[Any, Any, Any, A]:
    """(d1, d2, x1, param): a modified Givens rotation, as BLAS's ROTMG."""
    updated: tuple[Update, ...] = _number("d1", d1), _number("d2", d2), _number("x1", x1)
    param = Result(None, VECTOR, (5,), is_read=True)
    return run("rotmg", (*updated, Operand("y1", y1, SCALAR), param), options)


@repeatable
def dot(x: Input[A], y: Input[A], out: Output[A] | None = None, **options: Unpack[Options]) -> Any:
    """The sum of x * y. Pass conjugated(x) for DOTC."""
    return run("dot", (*_pair(x, y), Result(out, SCALAR, ())), options)


@repeatable
def sum(x: Input[A], out: Output[A] | None = None, **options: Unpack[Options]) -> Any:
    """The sum of the elements."""
    return run("sum", (_vector("x", x), Result(out, SCALAR, ())), options)


@repeatable
def asum(x: Input[A], out: Output[A] | None = None, **options: Unpack[Options]) -> Any:
    """The sum of |re| + |im|."""
    return _norm("asum", x, out, options)


@repeatable
def nrm2(x: Input[A], out: Output[A] | None = None, **options: Unpack[Options]) -> Any:
    """The Euclidean norm, with no overflow or underflow on the way."""
    return _norm("nrm2", x, out, options)


@repeatable
def iamax(
    x: Input[A], out: Output[A] | None = None, *, skip_nan: bool = False, **options: Unpack[Options]
) -> Any:
    """The index of the first NaN, or else of the first largest |re| + |im|; -1 if x is empty.

    With `skip_nan`, here as in the other searches, NaN ranks last and not first.
    """
    return _search("iamax", x, out, skip_nan, options)


@repeatable
def iamin(
    x: Input[A], out: Output[A] | None = None, *, skip_nan: bool = False, **options: Unpack[Options]
) -> Any:
    """The index of the first NaN, or else of the first smallest |re| + |im|; -1 if x is empty."""
    return _search("iamin", x, out, skip_nan, options)


@repeatable
def imax(
    x: Input[A], out: Output[A] | None = None, *, skip_nan: bool = False, **options: Unpack[Options]
) -> Any:
    """The index of the first NaN, or else of the first largest real part; -1 if x is empty."""
    return _search("imax", x, out, skip_nan, options)


@repeatable
def imin(
    x: Input[A], out: Output[A] | None = None, *, skip_nan: bool = False, **options: Unpack[Options]
) -> Any:
    """The index of the first NaN, or else of the first smallest real part; -1 if x is empty."""
    return _search("imin", x, out, skip_nan, options)


def _vector(name: str, value: object) -> Operand:
    return Operand(name, value, VECTOR)


def _pair(x: object, y: object) -> tuple[Operand, Operand]:
    return _vector("x", x), _vector("y", y)


def _number(name: str, value: object) -> Update:
    return Update(Operand(name, value, SCALAR), None)


def _updated(pair: tuple[Operand, Operand], out: object) -> tuple[Update, Update]:
    if out is None:
        out = None, None
    if not isinstance(out, tuple) or len(out) != 2:
        raise bad_type("out", "it must be a tuple of two arrays")
    return Update(pair[0], out[0]), Update(pair[1], out[1])


def _norm(routine: str, x: object, out: object, options: Options) -> Any:
    result = Result(out, SCALAR, (), dtype_for=real_part_of)
    return run(routine, (_vector("x", x), result), options)


def _search(routine: str, x: object, out: object, skip_nan: bool, options: Options) -> Any:
    result = Result(out, SCALAR, (), dtype_for=index_type)
    result.is_exact = True
    return run(routine, (_vector("x", x), result, bool(skip_nan)), options)
