"""The matrix product."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Resident, is_on_device, is_on_host
from ._call import run
from ._dtypes import I8, I32
from ._errors import Status, bad_type, bad_value
from ._keywords import Activation, Options
from ._operands import Result, scaled
from ._product import Product, Scales
from ._recipes import repeatable
from ._views import A, Input, Output

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


@repeatable
def matmul(
    a: Input[A],
    b: Input[A],
    out: Output[A] | tuple[A] | None = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    bias: Input[A] | complex | None = None,
    activation: Activation | None = None,
    a_scales: Scales[A] | None = None,
    b_scales: Scales[A] | None = None,
    gate: Input[A] | None = None,
    residual: Input[A] | None = None,
    pre_activation: Output[A] | None = None,
    group_offsets: A | ArrayLike | None = None,
    **options: Unpack[Options],
) -> A:
    """activation(alpha * a @ b + beta * out + bias) * gate + residual, shaped as in numpy.matmul.

    Args:
        a, b: NumPy arrays or anything that converts to them, PyOpenCL arrays, or what quantized
            and prepare return.
        out: Receives the result, and is returned. It may overlap the inputs.
        beta: Needs `out`, unless it is 0.
        bias: Broadcasts against the result, and has one value for each column or for each row.
        activation: "relu", "gelu", "gelu_tanh" or "silu".
        a_scales, b_scales: Multiply a factor of fp8 or int8. Each is a number, an array with one
            for each row of a or column of b, or (array, (rows, columns)) with one for each block
            of that shape.
        gate, residual: Broadcast against the result.
        pre_activation: Receives what the activation is given. It may not overlap `out`.
        group_offsets: For experts: rows offsets[g] to offsets[g + 1] of a meet b[g], and entry g of
            b_scales and the bias if those are stacks too. Other rows of `out` stay as they are, and
            those of a new result are 0.
        options: dtype, device, queue, f32_math and plan; see Options.

    int8 by int8 gives int32. Floats are as precise as the widest operand, `out` included, or as
    `dtype`. Blocks and factors with scales widen nothing. Two of those or of fp8 give float32.
    """
    product = Product(
        a,
        b,
        alpha=alpha,
        beta=beta,
        bias=bias,
        activation=activation,
        a_scales=a_scales,
        b_scales=b_scales,
        gate=gate,
        residual=residual,
        group_offsets=group_offsets,
    )
    result, before = outputs_of(product, out, pre_activation)
    if result.out is not None and options.get("dtype") is None:
        _check_range(product, result)
    results = run("gemm", product.arguments(result, before), options)
    return results if before is None else results[0]


def outputs_of(product: Product, out: object, before: object) -> tuple[Result, Result | None]:
    """`out` and the pre-activation. Groups may leave rows of both as they are."""
    if isinstance(out, tuple) and len(out) == 1:
        (out,) = out
    form, shape, is_partial = product.form, product.shape, product.is_grouped
    result = scaled(product.beta, out, form, shape, is_partial)
    if before is None:
        return result, None
    second = Result(before, form, shape, is_read=is_partial, name="pre_activation")
    if _collide(result.out, second.out):
        raise bad_value(second.name, "it shares memory with out", Status.OVERLAP)
    return result, second


def _collide(first: Any, second: Any) -> bool:
    """Of PyOpenCL arrays, it tells only whether they start at the same element."""
    if is_on_device(first) and is_on_device(second):
        return first.size > 0 and (first.base_data, first.offset) == (
            second.base_data,
            second.offset,
        )
    are_numpys = isinstance(first, np.ndarray) and isinstance(second, np.ndarray)
    return are_numpys and np.shares_memory(first, second)


def _check_range(product: Product, out: Result) -> None:
    """Sums of int8 wrap in int32, which nobody expects who gives a wider `out`."""
    a, b, bias = product.a.array, product.b.array, product.bias
    if product.a_scales[0] or product.b_scales[0] or np.can_cast(out.array.dtype, I32):
        return
    if not all(is_on_host(each) and np.can_cast(each.dtype, I8) for each in (a, b)):
        return
    most = abs(product.alpha) * product.a.core[-1] * _largest(a) * _largest(b)
    if bias is not None and type(bias.array) is np.ndarray and np.can_cast(bias.array.dtype, I32):
        most += _largest(bias.array)
    if most >= 2**31:
        cause = (
            f"it is {out.array.dtype}, but int8 by int8 is summed in int32, which could wrap here"
        )
        raise bad_type("out", f"{cause}; pass dtype=np.float64, with an `out` of that type")


def _largest(array: Any) -> int:
    if isinstance(array, Resident):
        return 128
    return max(int(array.max(initial=0)), -int(array.min(initial=0)))
