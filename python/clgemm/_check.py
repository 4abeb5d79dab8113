"""Judging someone else's product, on the host."""

from __future__ import annotations

import dataclasses
import math
from typing import Any

import numpy as np

from . import _native
from ._arrays import is_on_device
from ._call import broadcast, given_by
from ._dtypes import DType, choose_to_judge
from ._errors import bad_shape, bad_type
from ._keywords import Activation, F32Math, code_for, scalar
from ._matmul import bias_for, factors
from ._operands import Operand
from ._pyopencl import OnQueue
from ._views import Input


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
    f32_math: F32Math = "strict",
) -> Report:
    """Judges whether c is matmul(a, b, ...) in some order of summation, and if not, tells why.

    It needs no device. A wrong result is no error. `initial_c` is c as it was before the product:
    beta scales it, and it shows what was left unwritten. `f32_math` is the arithmetic to allow for.
    """
    left, right, form, core = factors(a, b)
    result = Operand("c", c, form)
    initial = None if initial_c is None else Operand("initial_c", initial_c, form)
    addend = None if bias is None else bias_for(bias, form)
    operands = [each for each in (left, right, result, initial, addend) if each is not None]
    batch = broadcast(operands)
    if result.batch != batch:
        raise bad_shape("c", f"it is {result.array.shape}, but the product is {batch + core}")

    alpha, beta = scalar("alpha", alpha), scalar("beta", beta)
    sources = [each for each in (left, right, addend, initial if beta != 0 else None) if each]
    types = choose_to_judge(given_by(sources, (), converts=False), result.array.dtype)
    if initial is not None and not np.can_cast(initial.array.dtype, types.result):
        cause = f"it is {initial.array.dtype}, but c is {result.array.dtype}"
        raise bad_type("initial_c", f"{cause}; convert it to that type")

    def view(operand: Operand | None, dtype: DType) -> Any:
        return None if operand is None else _flattened(operand, dtype, batch)

    def mismatch(
        entry: int, row: int, col: int, got: complex, expected: complex, *sizes: float
    ) -> Mismatch:
        within = (row,) * form.row_axes + (col,) * form.col_axes
        if result.transposed:
            within = within[::-1]
        index = (*map(int, np.unravel_index(entry, batch)), *within)
        values = (got, expected) if types.result.kind == "c" else (got.real, expected.real)
        return Mismatch(index, *values, *sizes)

    parts = _native.check(
        alpha,
        view(left, types.factor),
        view(right, types.factor),
        beta,
        view(result, types.result),
        view(initial, types.result),
        view(addend, types.of("bias")),
        code_for("activation", activation),
        code_for("f32_math", f32_math),
    )
    parts["worst"] = mismatch(*parts["worst"]) if result.array.size else None
    parts["mismatches"] = tuple(mismatch(*each) for each in parts["mismatches"])
    parts["causes"] = tuple(Cause(*each) for each in parts["causes"])
    return Report(**parts)


def _flattened(operand: Operand, dtype: DType, batch: tuple[int, ...]) -> Operand:
    """Leaves the operand in the host's memory, with one axis of batch."""
    array = operand.array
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
    operand.lay_out()
    return operand
