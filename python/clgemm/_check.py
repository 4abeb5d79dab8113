"""Judging someone else's product, on the host."""

from __future__ import annotations

import dataclasses
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._arrays import is_on_device
from ._call import broadcast, given_by, refuse_prepared
from ._dtypes import Types, as_dtype, choose, choose_to_judge
from ._errors import bad_shape, bad_type, bad_value
from ._keywords import Activation, F32Math, code_for
from ._operands import Operand, Result, passed
from ._product import Product, Scales
from ._pyopencl import OnQueue
from ._views import Input

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


@dataclasses.dataclass(frozen=True)
class Mismatch:
    """One element of a result beside its reference value."""

    index: tuple[int, ...]
    got: complex
    expected: complex
    error: float
    bound: float
    """The largest error that rounding can explain."""


@dataclasses.dataclass(frozen=True)
class Cause:
    """What explains a wrong result."""

    name: str
    """Such as "short-sum" or "transposed"."""
    share: float
    """Of the wrong elements, that it explains: from 0 to 1."""
    evidence: str
    advice: str


@dataclasses.dataclass(frozen=True, repr=False)
class Report:
    """The verdict of check. It is true if the result is right, and prints as its text."""

    right: bool
    wrong: int
    """Elements."""
    rows: int
    rows_recomputed: int
    """All of them."""
    rows_unchecked: int
    """0."""
    relative_error: float
    """In the Frobenius norm."""
    worst: Mismatch | None
    """The largest error relative to its bound. None for an empty result."""
    mismatches: tuple[Mismatch, ...]
    """The first 20."""
    causes: tuple[Cause, ...]
    """The likeliest first."""
    text: str
    json: str
    undecided: bool
    """Neither right nor wrong: on this data, rounding can cause errors as large as a fault's."""
    of_pre_activation: bool = False
    """Whether all this is about the pre-activation. c then has no wrong element."""

    def __bool__(self) -> bool:
        return self.right

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        if self.right or self.undecided:
            return f"<clgemm.Report: {'right' if self.right else 'undecided'}>"
        causes = ", ".join(cause.name for cause in self.causes)
        return f"<clgemm.Report: {self.wrong} wrong, {causes}>"


def check(
    a: Input[Any],
    b: Input[Any],
    c: Input[Any] | complex,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    initial_c: Input[Any] | None = None,
    bias: Input[Any] | complex | None = None,
    activation: Activation | None = None,
    a_scales: Scales[Any] | None = None,
    b_scales: Scales[Any] | None = None,
    gate: Input[Any] | None = None,
    residual: Input[Any] | None = None,
    pre_activation: Input[Any] | None = None,
    group_offsets: Input[Any] | None = None,
    f32_math: F32Math = "strict",
) -> Report:
    """Judges whether c is matmul(a, b, ...) in some order of summation, and if not, tells why.

    It needs no device. A wrong result is no error. `initial_c` is c as it was before the product:
    beta scales it, and it shows what was left unwritten. `pre_activation` is judged too. `f32_math`
    is the arithmetic to allow for.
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
    form = product.form
    result = Operand("c", c, form)
    initial = None if initial_c is None else Operand("initial_c", initial_c, form)
    before = None if pre_activation is None else Operand("pre_activation", pre_activation, form)
    arguments = [*product.arguments(result, before), initial]
    operands, batch = _operands_in(arguments)
    for each in result, before:
        if each is not None and each.batch != batch:
            shape = batch + product.shape
            raise bad_shape(each.name, f"it is {each.array.shape}, but the product is {shape}")

    unread = result, None if product.beta else initial
    given = given_by([each for each in operands if each not in unread], (), converts=False)
    types = choose_to_judge(given, result.array.dtype)
    if initial is not None and not np.can_cast(initial.array.dtype, types.result):
        cause = f"it is {initial.array.dtype}, but c is {result.array.dtype}"
        raise bad_type("initial_c", f"{cause}; convert it to that type")

    def mismatch(
        entry: int, row: int, col: int, got: complex, expected: complex, *sizes: float
    ) -> Mismatch:
        within = (row,) * form.row_axes + (col,) * form.col_axes
        if (before if before and parts["of_pre_activation"] else result).transposed:
            within = within[::-1]
        index = (*map(int, np.unravel_index(entry, batch)), *within)
        values = (got, expected) if types.result.kind == "c" else (got.real, expected.real)
        return Mismatch(index, *values, *sizes)

    for each in operands:
        _flatten(each, types, batch)
    parts = _native.check(passed(arguments), code_for("f32_math", f32_math))
    parts["worst"] = mismatch(*parts["worst"]) if result.array.size else None
    parts["mismatches"] = tuple(mismatch(*each) for each in parts["mismatches"])
    parts["causes"] = tuple(Cause(*each) for each in parts["causes"])
    return Report(**parts)


def reference(
    a: Input[Any],
    b: Input[Any],
    *,
    initial_c: Input[Any] | None = None,
    pre_activation: NDArray[Any] | None = None,
    dtype: DTypeLike | None = None,
    **terms: Any,
) -> NDArray[Any]:
    """matmul(a, b, ...) on the host, summed in higher precision and rounded once, as a new array.

    It needs no device, and takes check's keywords, less f32_math. `pre_activation` is written.
    """
    product = Product(a, b, **terms)
    form, shape = product.form, product.shape
    initial = None if initial_c is None else Operand("initial_c", initial_c, form)
    if product.beta and initial is None:
        raise bad_value("beta", "it is not 0, so there must be an `initial_c` for it to scale")
    result, before = Result(None, form, shape), None
    if pre_activation is not None:
        before = Result(pre_activation, form, shape, name="pre_activation")
    arguments = [*product.arguments(result, before), initial]
    operands, batch = _operands_in(arguments)
    given = given_by([each for each in operands if not each.written], (), converts=True)
    types, shape = choose("gemm", given, as_dtype(dtype)), batch + shape

    # Groups may leave rows of both outputs as they are.
    result.array, result.batch = np.zeros(shape, types.result), batch
    if before is not None:
        if type(before.array) is not np.ndarray or before.array.shape != shape:
            raise bad_shape(before.name, f"it must be a NumPy array of {shape}")
        before.array = np.array(before.array, types.result, order="C")
    for each in operands:
        _flatten(each, types, batch)
    if initial is not None and initial.array.shape[1:] == result.array.shape[1:]:
        result.array = np.array(np.broadcast_to(initial.array, result.array.shape), order="C")
    _native.reference(passed(arguments))
    if before is not None:
        np.copyto(before.out, before.array.reshape(shape))
    return result.array.reshape(shape)[()]


def _operands_in(arguments: list[Any]) -> tuple[list[Operand], tuple[int, ...]]:
    """With their batch."""
    operands = [each for each in arguments if isinstance(each, Operand)]
    refuse_prepared(operands)
    return operands, broadcast(operands)


def _flatten(operand: Operand, types: Types, batch: tuple[int, ...]) -> None:
    """Leaves the operand in the host's memory, with one axis of batch."""
    array = operand.array
    dtype = types.result if operand.name in ("c", "initial_c", "out") else types.of(operand.name)
    if is_on_device(array):
        if array.queue is None:
            raise bad_type(operand.name, "it has no queue to be read on; see Array.with_queue")
        array = OnQueue({}, [array]).download(array)
    stored = array.shape[len(operand.batch) :]
    # Diagnosis tries other readings of the memory, so an array keeps its order where it can.
    if array.dtype != dtype or not (array.flags.aligned and array.flags.forc):
        array = np.array(array, dtype)
    if math.prod(operand.batch) == 1:
        operand.array = array.reshape((1, *stored))
    else:
        operand.array = np.broadcast_to(array, batch + stored).reshape((math.prod(batch), *stored))
