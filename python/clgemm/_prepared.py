"""Weights that are laid out once, as the device multiplies them fastest."""

from __future__ import annotations

import dataclasses
import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._arrays import Resident
from ._call import Call
from ._dtypes import F32, as_dtype, block_length, code_for_stored, name_of
from ._errors import bad_shape
from ._keywords import Options
from ._operands import MATRICES, MATRIX, Operand
from ._views import A, Input, View

if TYPE_CHECKING:
    from numpy.typing import DTypeLike
    from typing_extensions import Unpack


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Prepared(View[A]):
    """A factor of matmul in the device's memory; see prepare. An integer picks from a stack."""

    @property
    def shape(self) -> tuple[int, ...]:
        *stack, lines, blocks = self.array.shape
        depth = blocks * block_length(self.array.dtype)
        return (*stack, depth, lines) if self._transposed else (*stack, lines, depth)

    def __getitem__(self, entry: int) -> Prepared[A]:
        stack: Any = self.array
        if len(stack.shape) < 3:
            raise IndexError("prepared weights of one matrix take no index")
        entry = range(stack.shape[0])[operator.index(entry)]
        one = dataclasses.replace(stack, shape=stack.shape[1:], entry=entry)
        return dataclasses.replace(self, array=one)

    def __repr__(self) -> str:
        return f"<clgemm.Prepared: {name_of(self.array.dtype)}, {self.shape}>"


def prepare(
    b: Input[A],
    *,
    activations: DTypeLike | None = None,
    has_scales: bool = False,
    **options: Unpack[Options],
) -> Prepared[A]:
    """A copy of the weights b, for matmul(a, b) or matmul(b.T, a), that stays on the device.

    It serves beside the sort of array that b is, so NumPy's weights travel only once.

    Args:
        b: A matrix of k x n, or a stack of them.
        activations: The type of `a` to be fastest for: by default b's if that has 16 bits or more,
            and else float32. Any other serves too.
        has_scales: Whether the products to come have b_scales.
    """
    weights = Operand("b", b, MATRIX)
    if weights.batch:
        weights.with_form(MATRICES)
    if weights.batch:
        raise bad_shape("b", f"it has {len(weights.array.shape)} dimensions, but may have 2 or 3")
    *stack, depth, lines = weights.core
    room = _native.Prepared()
    arguments = [weights, 0, bool(has_scales), room]
    call = Call("prepare", arguments, options)
    call.settle()
    dtype, wanted = weights.array.dtype, as_dtype(activations, "activations")
    if wanted is None:
        wanted = dtype if dtype.itemsize > 1 and block_length(dtype) == 1 else F32
    arguments[1] = code_for_stored("activations", wanted)
    call.complete()

    shape = *stack, lines, depth // block_length(dtype)
    events = [] if type(weights.array) is np.ndarray else weights.array.events[-1:]
    resident: Any = Resident(room, shape, dtype, call.place.queue, events)
    return Prepared(resident, _transposed=True)
