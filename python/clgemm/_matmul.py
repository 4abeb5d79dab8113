"""The matrix product."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import _native
from ._call import Call, run
from ._dtypes import BESIDE_C, FIXED, I8, I32
from ._errors import bad_type
from ._extras import NO_SCALES, beside, grouped_bias, offsets_for, scales_for
from ._host import Host
from ._keywords import Activation, Options, code_for, plan_and_math, scalar
from ._operands import MATRICES, MATRIX, ROW, SCALAR, VECTOR, Form, Number, Operand, Result, scaled
from ._views import A, Input, Output

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

Scales: TypeAlias = Input[A] | float | tuple[Input[A], tuple[int, int]]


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
        a, b: NumPy arrays or anything that converts to them, PyOpenCL arrays, or quantized(...).
        out: Receives the result, and is returned. It may overlap the inputs.
        beta: Needs `out`, unless it is 0.
        bias: Broadcasts against the result, and has one value for each column or for each row.
        activation: "relu", "gelu", "gelu_tanh" or "silu".
        a_scales, b_scales: Multiply a factor of fp8 or int8. Each is a number, an array with one
            for each row of a or column of b, or (array, (rows, columns)) with one for each block
            of that shape.
        gate, residual: Broadcast against the result.
        pre_activation: Receives what the activation is given.
        group_offsets: For experts: rows offsets[g] to offsets[g + 1] of a meet b[g], and entry g of
            b_scales and the bias if those are stacks too. Other rows of `out` stay as they are, and
            those of a new result are 0.
        options: dtype, device, queue, f32_math and plan; see Options.

    int8 by int8 gives int32. Floats are as precise as the widest operand, `out` included, or as
    `dtype`. Blocks, fp8 and scaled int8 widen nothing, and among themselves give float32.
    """
    extras = a_scales, b_scales, gate, residual, pre_activation, group_offsets
    arguments = arguments_for(a, b, out, alpha, beta, bias, activation, *extras)
    if out is not None and options.get("dtype") is None and a_scales is None and b_scales is None:
        alpha, left, right, _, result, addend, *_ = arguments
        _check_range(alpha, left, right, addend, result)
    results = run("gemm", arguments, options)
    return results if pre_activation is None else results[0]


def explain(a: Input[A], b: Input[A], out: Output[A] | None = None, **keywords: Any) -> Any:
    """What matmul would do with these arguments, without building or running anything.

    It is the JSON of clgemm_explain_gemm, as a dict: "plans" has them best first, with their
    launches and source.
    """
    call = call_for(a, b, out, keywords)
    on_host, (plan, math) = isinstance(call.place, Host), plan_and_math(call.options)
    return json.loads(_native.explain(call.place.handle, call.arguments, on_host, plan, math))


def call_for(a: object, b: object, out: object, keywords: dict[str, Any]) -> Call:
    """The call that matmul would launch. Its new arrays hold nothing yet."""
    options: Any = {name: keywords.pop(name) for name in keywords.keys() - _KEYWORDS}
    arguments = arguments_for(a, b, out, **keywords)
    call = Call(
        "gemm", arguments, [each for each in arguments if isinstance(each, Operand)], options
    )
    call.settle()
    call.imagine()
    return call


_KEYWORDS = {"alpha", "beta", "bias", "activation", *FIXED, *BESIDE_C}


def arguments_for(
    a: object,
    b: object,
    out: object,
    alpha: complex = 1,
    beta: complex = 0,
    bias: object = None,
    activation: Activation | None = None,
    a_scales: object = None,
    b_scales: object = None,
    gate: object = None,
    residual: object = None,
    pre_activation: object = None,
    group_offsets: object = None,
) -> list[Any]:
    """The members of Gemm in python/native/gemm.hpp."""
    if isinstance(out, tuple) and len(out) == 1:
        (out,) = out
    alpha, beta = scalar("alpha", alpha), scalar("beta", beta)
    function = code_for("activation", activation)
    is_grouped = group_offsets is not None
    left, right, form, shape = factors(a, b, is_grouped)
    result = scaled(beta, out, form, shape, is_partial=is_grouped)
    addend = None if bias is None else bias_for(bias, form)
    arguments = [alpha, left, right, beta, result, addend, function]
    if a_scales is b_scales is gate is residual is pre_activation is group_offsets is None:
        return arguments

    arguments += NO_SCALES if a_scales is None else scales_for("a", a_scales, left)
    arguments += NO_SCALES if b_scales is None else scales_for("b", b_scales, right)
    for name, value in ("gate", gate), ("residual", residual):
        arguments.append(None if value is None else beside(name, value, form))
    arguments += None, None
    if pre_activation is not None:
        arguments[-2] = Result(
            pre_activation, form, shape, is_read=is_grouped, name="pre_activation"
        )
    if is_grouped:
        arguments[5] = addend and grouped_bias(addend)
        arguments[-1] = offsets_for(group_offsets, left, right, arguments)
    return arguments


def factors(
    a: object, b: object, is_grouped: bool = False
) -> tuple[Operand, Operand, Form, tuple[int, ...]]:
    """Both operands, and the form and the shape of one product."""
    if is_grouped:
        left, right = Operand("a", a, MATRIX), Operand("b", b, MATRICES)
        return left, right, MATRIX, (left.core[0], right.core[2])
    left, right = Operand("a", a, None), Operand("b", b, None)
    rows, cols = left.core[:-1], right.core[1:]
    if not rows:
        left.form = ROW
    form = (MATRIX if cols else VECTOR) if rows else (ROW if cols else SCALAR)
    return left, right, form, rows + cols


def bias_for(bias: Any, result: Form) -> Operand:
    return Number(bias) if type(bias) in (int, float, complex) else beside("bias", bias, result)


def _check_range(alpha: complex, a: Operand, b: Operand, bias: Operand | None, out: Result) -> None:
    """Sums of int8 wrap in int32, which nobody expects who gives a wider `out`."""
    for array in a.array, b.array:
        if (
            type(array) is not np.ndarray
            or array.dtype.kind == "f"
            or not np.can_cast(array.dtype, I8)
        ):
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
