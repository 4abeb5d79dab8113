"""Calls on PyOpenCL arrays. They follow the arrays' events, add their own, and do not wait."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from . import _native
from ._dtypes import F32, FIXED, I32, DType, name_of
from ._errors import bad_type
from ._fork import require_live_driver
from ._keywords import Options
from ._operands import SCALAR, VECTOR, Constant, Operand, Result, passed, same_layout


def handle_of(queue: Any) -> _native.Queue:
    """Kept on the queue, the handle dies with it and lets the context go."""
    if not hasattr(queue, "_clgemm_handle"):
        queue._clgemm_handle = _native.share_queue(queue.int_ptr)
    return queue._clgemm_handle


@dataclasses.dataclass(frozen=True)
class _Frozen:
    """A constant in the device's memory, with as much of a PyOpenCL array as a call needs."""

    base_data: Any
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: DType
    offset: ClassVar = 0
    queue: ClassVar = None

    @property
    def events(self) -> list[Any]:
        """It keeps none, or calls that share a recipe would wait for each other."""
        return []


class OnQueue:
    __slots__ = ("_allocator", "_cl", "_reason", "handle", "queue")

    def __init__(self, options: Options, arrays: Sequence[Any], reason: str = "") -> None:
        """`arrays` offer their queues and allocators, from first to last.

        `reason` tells why the call needs the types that it does.
        """
        require_live_driver()
        self._cl: Any = sys.modules["pyopencl"]
        queue: Any = options.get("queue")
        if options.get("device") is not None:
            raise bad_type("device", "it is for NumPy arrays; PyOpenCL arrays take queue=")
        for array in arrays:
            if queue is not None:
                break
            queue = array.queue
        if not isinstance(queue, self._cl.CommandQueue):
            raise bad_type("queue", "the call needs a CommandQueue, from an array or from queue=")
        self.queue, self.handle, self._reason = queue, handle_of(queue), reason
        self._allocator = arrays[0].allocator if arrays[0].queue is queue else None

    def check_type(self, operand: Operand, dtype: DType) -> None:
        if operand.array.dtype != dtype:
            cause = f"it is {name_of(operand.array.dtype)}, but the call needs {dtype}"
            if dtype != I32 and operand.name not in FIXED:
                cause += f", as {self._reason}"
            raise bad_type(operand.name, f"{cause}. PyOpenCL arrays are not converted")

    def readable(self, operand: Operand, dtype: DType) -> Any:
        array = operand.array
        if isinstance(operand, Constant):
            # Unlike a copy on the queue, this waits for nothing.
            flags = self._cl.mem_flags.READ_ONLY | self._cl.mem_flags.COPY_HOST_PTR
            values = array.astype(dtype, order="C")
            data = self._cl.Buffer(self.queue.context, flags, hostbuf=values)
            return _Frozen(data, values.shape, values.strides, dtype)
        self.check_type(operand, dtype)
        if not operand.form.contiguous_axes or operand.is_contiguous_enough(array):
            return array
        copy = self.new(array.shape, array.dtype, zeroed=False, temporary=True)
        self._assign(copy, array)
        return copy

    def can_write(self, result: Result, dtype: DType) -> bool:
        self.check_type(result, dtype)
        return not result.form.contiguous_axes or result.is_contiguous_enough(result.out)

    def is_same(self, first: Any, second: Any) -> bool:
        return first is second or (
            first.base_data is second.base_data
            and first.offset == second.offset
            and same_layout(first, second)
        )

    def download(self, array: Any) -> Any:
        """With any strides, which Array.get does not take."""
        if array.flags.forc or array.size == 0:
            return array.get(self.queue)
        memory = np.empty(array.base_data.size, np.uint8)
        self._cl.enqueue_copy(self.queue, memory, array.base_data, wait_for=array.events)
        return np.ndarray(array.shape, array.dtype, memory, array.offset, array.strides)

    def new(self, shape: tuple[int, ...], dtype: DType, zeroed: bool, temporary: bool) -> Any:
        # A pool hands out memory that is still in use, which only its own in-order queue makes
        # safe. And it would get a temporary back before the call has run.
        allocator = self._allocator if self._is_in_order() and not temporary else None
        make = self._cl.array.zeros if zeroed else self._cl.array.empty
        return make(self.queue, shape, dtype, allocator=allocator)

    def fill(self, result: Result) -> None:
        self._assign(result.array, result.start)

    def deliver(self, results: Sequence[Result]) -> None:
        for result in results:
            self._assign(result.out, result.array)

    def launch(self, routine: str, arguments: Sequence[object], plan: str, math: int) -> None:
        others = self._other_queues([each.array for each in arguments if isinstance(each, Operand)])
        markers = list(map(self._cl.enqueue_marker, others))
        done = _native.routines[routine](self.handle, passed(arguments), plan, math, markers)
        if others:
            self.queue.flush()
        for queue in others:
            self._cl.enqueue_barrier(queue, wait_for=[done])

    def maker_like(self, array: Any) -> Callable[[Any, Any], Any]:
        """As `new`, but several times as fast. It holds neither the queue nor any memory."""
        model = self._cl.array.Array(array.context, array.shape, array.dtype, data=object())
        empty_like, in_order = self._cl.array.empty_like, self._is_in_order()

        def make(queue: Any, first: Any) -> Any:
            return empty_like(
                model, queue, first.allocator if in_order and first.queue is queue else None
            )

        return make

    def finished(self, array: Any) -> Any:
        return array

    def _is_in_order(self) -> bool:
        out_of_order = self._cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        return not self.queue.properties & out_of_order

    def _other_queues(self, arrays: Sequence[Any]) -> list[Any]:
        """The arrays' own, on which the call takes its turn too.

        Array.set, a user's kernels and memory pools know of no events, and rely on that order.
        """
        others: list[Any] = []
        for array in arrays:
            queue = array.queue
            if queue is self.queue or queue is None or queue in (self.queue, *others):
                continue
            if queue.context == self.queue.context:
                others.append(queue)
        return others

    def _assign(self, target: Any, source: Any) -> None:
        if target.dtype == I32:  # COPY moves bits, but takes no integers.
            target, source = (self._as_floats(array) for array in (target, source))
        form = VECTOR if source.ndim and source.shape[-1] == target.shape[-1] else SCALAR
        self.launch("copy", (Operand("x", source, form), Result(target, form, ())), "", 0)

    def _as_floats(self, array: Any) -> Any:
        place = {"data": array.base_data, "offset": array.offset, "strides": array.strides}
        return self._cl.array.Array(self.queue, array.shape, F32, events=array.events, **place)
