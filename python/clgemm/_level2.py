"""Routines on a matrix and vectors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._call import run
from ._keywords import Options, real, scalar
from ._operands import MATRIX, VECTOR, Operand, Update, scaled
from ._recipes import repeatable
from ._views import A, Input, Output

if TYPE_CHECKING:
    from typing_extensions import Unpack


@repeatable
def gemv(
    a: Input[A],
    x: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    **options: Unpack[Options],
) -> A:
    """alpha * a @ x + beta * out, for a dense or banded a."""
    return _multiply("gemv", alpha, a, x, beta, out, options)


@repeatable
def symv(
    a: Input[A],
    x: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    **options: Unpack[Options],
) -> A:
    """alpha * a @ x + beta * out, for a symmetric a: dense, banded or packed."""
    return _multiply("symv", alpha, a, x, beta, out, options)


@repeatable
def hemv(
    a: Input[A],
    x: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    **options: Unpack[Options],
) -> A:
    """alpha * a @ x + beta * out, for a Hermitian a: dense, banded or packed."""
    return _multiply("hemv", alpha, a, x, beta, out, options)


@repeatable
def trmv(a: Input[A], x: Input[A], out: Output[A] | None = None, **options: Unpack[Options]) -> A:
    """a @ x, for a triangular a: dense, banded or packed."""
    return _apply("trmv", a, x, out, options)


@repeatable
def trsv(a: Input[A], x: Input[A], out: Output[A] | None = None, **options: Unpack[Options]) -> A:
    """inverse(a) @ x, for a triangular a: dense, banded or packed."""
    return _apply("trsv", a, x, out, options)


@repeatable
def ger(
    x: Input[A],
    y: Input[A],
    a: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: complex = 1,
    **options: Unpack[Options],
) -> A:
    """alpha * outer(x, y) + a. Pass conjugated(y) for GERC."""
    return _update("ger", scalar("alpha", alpha), a, out, options, x=x, y=y)


@repeatable
def syr(
    x: Input[A],
    a: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: complex = 1,
    **options: Unpack[Options],
) -> A:
    """alpha * outer(x, x) + a, in the triangle of a dense or packed a."""
    return _update("syr", scalar("alpha", alpha), a, out, options, x=x)


@repeatable
def her(
    x: Input[A],
    a: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: float = 1,
    **options: Unpack[Options],
) -> A:
    """alpha * outer(x, conj(x)) + a, in the triangle of a dense or packed a."""
    return _update("her", real("alpha", alpha), a, out, options, x=x)


@repeatable
def syr2(
    x: Input[A],
    y: Input[A],
    a: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: complex = 1,
    **options: Unpack[Options],
) -> A:
    """p + p.T + a with p = alpha * outer(x, y), in the triangle of a dense or packed a."""
    return _update("syr2", scalar("alpha", alpha), a, out, options, x=x, y=y)


@repeatable
def her2(
    x: Input[A],
    y: Input[A],
    a: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: complex = 1,
    **options: Unpack[Options],
) -> A:
    """p + p.H + a with p = alpha * outer(x, conj(y)), in the triangle of a dense or packed a."""
    return _update("her2", scalar("alpha", alpha), a, out, options, x=x, y=y)


def _multiply(
    routine: str, alpha: complex, a: object, x: object, beta: complex, out: object, options: Options
) -> Any:
    matrix, vector = Operand("a", a, MATRIX), Operand("x", x, VECTOR)
    alpha, beta = scalar("alpha", alpha), scalar("beta", beta)
    result = scaled(beta, out, VECTOR, matrix.core[:1])
    return run(routine, (alpha, matrix, vector, beta, result), options)


def _apply(routine: str, a: object, x: object, out: object, options: Options) -> Any:
    return run(routine, (Operand("a", a, MATRIX), Update(Operand("x", x, VECTOR), out)), options)


def _update(
    routine: str, alpha: complex, a: object, out: object, options: Options, **vectors: object
) -> Any:
    factors = (Operand(name, vector, VECTOR) for name, vector in vectors.items())
    return run(routine, (alpha, *factors, Update(Operand("a", a, MATRIX), out)), options)
