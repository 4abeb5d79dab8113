"""Routines on matrices."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._call import run
from ._keywords import Options, Side, code_for, real, scalar
from ._operands import MATRIX, Operand, Result, Update, scaled, scaled_triangle
from ._recipes import repeatable
from ._views import A, Input, Output

if TYPE_CHECKING:
    from typing_extensions import Unpack


@repeatable
def symm(
    a: Input[A],
    b: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    side: Side = "left",
    **options: Unpack[Options],
) -> A:
    """alpha * a @ b + beta * out for a symmetric a, or with b @ a if its side is "right"."""
    return _multiply("symm", side, alpha, a, b, beta, out, options)


@repeatable
def hemm(
    a: Input[A],
    b: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    side: Side = "left",
    **options: Unpack[Options],
) -> A:
    """alpha * a @ b + beta * out for a Hermitian a, or with b @ a if its side is "right"."""
    return _multiply("hemm", side, alpha, a, b, beta, out, options)


@repeatable
def syrk(
    a: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    **options: Unpack[Options],
) -> A:
    """alpha * a @ a.T + beta * out, in the triangle that `out` names, or else the lower."""
    return _update("syrk", scalar("alpha", alpha), scalar("beta", beta), out, options, a=a)


@repeatable
def herk(
    a: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: float = 1,
    beta: float = 0,
    **options: Unpack[Options],
) -> A:
    """alpha * a @ a.H + beta * out, in the triangle that `out` names, or else the lower."""
    return _update("herk", real("alpha", alpha), real("beta", beta), out, options, a=a)


@repeatable
def syr2k(
    a: Input[A],
    b: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    **options: Unpack[Options],
) -> A:
    """p + p.T + beta * out with p = alpha * a @ b.T, in a triangle as syrk."""
    return _update("syr2k", scalar("alpha", alpha), scalar("beta", beta), out, options, a=a, b=b)


@repeatable
def her2k(
    a: Input[A],
    b: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: complex = 1,
    beta: float = 0,
    **options: Unpack[Options],
) -> A:
    """p + p.H + beta * out with p = alpha * a @ b.H, in a triangle as herk."""
    return _update("her2k", scalar("alpha", alpha), real("beta", beta), out, options, a=a, b=b)


@repeatable
def trmm(
    a: Input[A],
    b: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: complex = 1,
    side: Side = "left",
    **options: Unpack[Options],
) -> A:
    """alpha * a @ b for a triangular a, or alpha * b @ a if its side is "right"."""
    return _apply("trmm", side, alpha, a, b, out, options)


@repeatable
def trsm(
    a: Input[A],
    b: Input[A],
    out: Output[A] | None = None,
    *,
    alpha: complex = 1,
    side: Side = "left",
    **options: Unpack[Options],
) -> A:
    """The x of a @ x = alpha * b for a triangular a, or of x @ a if its side is "right"."""
    return _apply("trsm", side, alpha, a, b, out, options)


@repeatable
def omatcopy(
    a: Input[A], out: Output[A] | None = None, *, alpha: complex = 1, **options: Unpack[Options]
) -> A:
    """alpha * a. To transpose or conjugate, do so to the argument."""
    source = Operand("a", a, MATRIX)
    return run(
        "omatcopy", (scalar("alpha", alpha), source, Result(out, MATRIX, source.core)), options
    )


def _multiply(
    routine: str,
    side: Side,
    alpha: complex,
    a: object,
    b: object,
    beta: complex,
    out: object,
    options: Options,
) -> Any:
    square, other = Operand("a", a, MATRIX), Operand("b", b, MATRIX)
    alpha, beta = scalar("alpha", alpha), scalar("beta", beta)
    result = scaled(beta, out, MATRIX, other.core)
    arguments = code_for("side", side), alpha, square, other, beta, result
    return run(routine, arguments, options)


def _update(
    routine: str, alpha: complex, beta: complex, out: object, options: Options, **matrices: object
) -> Any:
    factors = [Operand(name, matrix, MATRIX) for name, matrix in matrices.items()]
    result = scaled_triangle(beta, out, factors[0].core[0])
    return run(routine, (alpha, *factors, beta, result), options)


def _apply(
    routine: str, side: Side, alpha: complex, a: object, b: object, out: object, options: Options
) -> Any:
    triangle, result = Operand("a", a, MATRIX), Update(Operand("b", b, MATRIX), out)
    return run(routine, (code_for("side", side), scalar("alpha", alpha), triangle, result), options)
