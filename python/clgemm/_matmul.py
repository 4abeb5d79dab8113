"""The matrix product."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _repeats
from ._call import run
from ._dtypes import I8, I32
from ._errors import bad_type
from ._keywords import Activation, Options, code_for, scalar
from ._operands import MATRIX, ROW, SCALAR, VECTOR, Form, Number, Operand, Result, scaled
from ._views import A, Input, Output

if TYPE_CHECKING:
    from typing_extensions import Unpack


def matmul(
    a: Input[A],
    b: Input[A],
    out: Output[A] | tuple[A] | None = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    bias: Input[A] | complex | None = None,
    activation: Activation | None = None,
    **options: Unpack[Options],
) -> A:
    """activation(alpha * a @ b + beta * out + bias), with the shapes of numpy.matmul.

    Args:
        a, b: NumPy arrays or anything that converts to them, or PyOpenCL arrays.
        out: Receives the result, and is returned. It may overlap the inputs.
        beta: Needs `out`, unless it is 0.
        bias: Broadcasts against the result, and has one value for each column or for each row.
        activation: "relu", "gelu", "gelu_tanh" or "silu".
        options: dtype, device, queue, f32_math and plan; see Options.

    int8 gives int32. Floats are as precise as the widest operand, `out` included, or as `dtype`.
    """
    if isinstance(out, tuple) and len(out) == 1:
        (out,) = out
    alpha, beta = scalar("alpha", alpha), scalar("beta", beta)
    function = code_for("activation", activation)
    inputs = (a, b) if bias is None else (a, b, bias)
    key = _repeats.key_of(inputs, out, beta, options)
    product = _repeats.enqueue(key, inputs, out, alpha, beta, function, options)
    if product is not None:
        return product

    left, right, form, shape = factors(a, b)
    result = scaled(beta, out, form, shape)
    addend = None if bias is None else bias_for(bias, form)
    if result.out is not None and options.get("dtype") is None:
        _check_range(alpha, left, right, addend, result)
    arguments = alpha, left, right, beta, result, addend, function
    product = run("gemm", arguments, options)
    _repeats.remember(key, (left, right, addend), result)
    return product


def factors(a: object, b: object) -> tuple[Operand, Operand, Form, tuple[int, ...]]:
    """Both operands, and the form and the shape of one product."""
    left, right = Operand("a", a, None), Operand("b", b, None)
    rows, cols = left.core[:-1], right.core[1:]
    if not rows:
        left.form = ROW
    form = (MATRIX if cols else VECTOR) if rows else (ROW if cols else SCALAR)
    return left, right, form, rows + cols


def bias_for(bias: Any, result: Form) -> Operand:
    """NumPy's broadcasting matches the last axes."""
    if type(bias) in (int, float, complex):
        return Number(bias)
    addend = Operand("bias", bias, SCALAR)
    axes = len(addend.batch)
    return addend.with_form(result if axes >= result.axes else ROW if axes else SCALAR)


def _check_range(alpha: complex, a: Operand, b: Operand, bias: Operand | None, out: Result) -> None:
    """Sums of int8 wrap in int32, which nobody expects who gives a wider `out`."""
    arrays = a.array, b.array
    if any(type(each) is not np.ndarray or not np.can_cast(each.dtype, I8) for each in arrays):
        return
    if np.can_cast(out.array.dtype, I32):
        return
    most = abs(alpha) * a.core[-1] * _largest(a.array) * _largest(b.array)
    if bias is not None and type(bias.array) is np.ndarray and np.can_cast(bias.array.dtype, I32):
        most += _largest(bias.array)
    if most >= 2**31:
        cause = (
            f"it is {out.array.dtype}, but int8 by int8 is summed in int32, which could wrap here"
        )
        raise bad_type("out", f"{cause}; pass dtype=np.float64, with an `out` of that type")


def _largest(array: Any) -> int:
    return max(int(array.max(initial=0)), -int(array.min(initial=0)))
