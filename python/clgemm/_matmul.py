"""The matrix product."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _repeats
from ._call import run
from ._dtypes import fitted, promoted
from ._keywords import Activation, Options, code_for, scalar
from ._operands import MATRIX, ROW, SCALAR, VECTOR, Form, Operand, scaled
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

    int8 gives int32. float16 and bfloat16 give float32 if `dtype` or `out` says so.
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
    addend = None if bias is None else bias_for(bias, form, left, right, options.get("dtype"))
    arguments = alpha, left, right, beta, result, addend, function
    product = run("gemm", arguments, options, widens=True)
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


def bias_for(bias: Any, result: Form, a: Operand, b: Operand, dtype: object = None) -> Operand:
    """NumPy's broadcasting matches the last axes."""
    if type(bias) in (int, float, complex) and dtype is None:
        bias = fitted(bias, promoted(("a", a.array.dtype), ("b", b.array.dtype)))
    addend = Operand("bias", bias, SCALAR)
    axes = len(addend.batch)
    return addend.with_form(result if axes >= result.axes else ROW if axes else SCALAR)
