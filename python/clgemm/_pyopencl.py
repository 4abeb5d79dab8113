"""Calls on PyOpenCL arrays. They follow the arrays' events, add their own, and do not wait."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

from . import _native
from ._dtypes import F32, I32, DType
from ._errors import Status, bad_type, bad_value
from ._fork import require_live_driver
from ._keywords import Options
from ._operands import SCALAR, VECTOR, Operand, Result, same_layout


class OnQueue:
    __slots__ = ("_allocator", "_cl", "_handle", "_queue")

    def __init__(self, options: Options, arrays: Sequence[Any]) -> None:
        """`arrays` offer their queues and allocators, from first to last."""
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
        # Kept on the queue, the handle dies with it and lets the context go.
        if not hasattr(queue, "_clgemm_handle"):
            queue._clgemm_handle = _native.share_queue(queue.int_ptr)
        self._queue, self._handle = queue, queue._clgemm_handle
        self._allocator = arrays[0].allocator

    def check_type(self, operand: Operand, dtype: DType) -> None:
        if operand.array.dtype != dtype:
            cause = f"it is {operand.array.dtype}, but the call needs {dtype}"
            raise bad_type(operand.name, f"{cause}, and PyOpenCL arrays are not converted")

    def readable(self, operand: Operand, dtype: DType) -> Any:
        self.check_type(operand, dtype)
        array = operand.array
        if not operand.form.contiguous_axes or operand.is_contiguous_enough(array):
            return array
        return self.contiguous(array)

    def can_write(self, result: Result, dtype: DType, operands: Sequence[Operand]) -> bool:
        self.check_type(result, dtype)
        return not result.form.contiguous_axes or result.is_contiguous_enough(result.out)

    def is_same(self, first: Any, second: Any) -> bool:
        return first is second or (
            first.base_data is second.base_data
            and first.offset == second.offset
            and same_layout(first, second)
        )

    def contiguous(self, array: Any) -> Any:
        copy = self._cl.array.empty(self._queue, array.shape, array.dtype)
        self.assign(copy, array)
        return copy

    def new(self, shape: tuple[int, ...], dtype: DType, zeroed: bool) -> Any:
        # A pool hands out memory that is still in use, which only an in-order queue makes safe.
        out_of_order = self._cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        allocator = None if self._queue.properties & out_of_order else self._allocator
        make = self._cl.array.zeros if zeroed else self._cl.array.empty
        return make(self._queue, shape, dtype, allocator=allocator)

    def assign(self, target: Any, source: Any) -> None:
        if target.dtype == I32:  # COPY moves bits, but takes no integers.
            target, source = (self._as_floats(array) for array in (target, source))
        form = VECTOR if source.ndim else SCALAR
        self.launch("copy", (Operand("x", source, form), Result(target, form, ())), "", 0)

    def launch(self, routine: str, arguments: Sequence[object], plan: str, math: int) -> None:
        values = [
            placed(each.layout(), each.array) if isinstance(each, Operand) else each
            for each in arguments
        ]
        arrays = [each.array for each in arguments if isinstance(each, Operand)]
        self.enqueue(routine, values, arrays, plan, math)

    def enqueue(
        self, routine: str, values: list[Any], arrays: Sequence[Any], plan: str, math: int
    ) -> None:
        events = []
        for array in arrays:
            events += array.events
        address = _native.routines[routine](self._handle, values, plan, math, events)
        done = self._cl.Event.from_int_ptr(address, False)
        for array in arrays:
            # Views of one array share their events.
            if not array.events or array.events[-1] is not done:
                array.add_event(done)

    def finished(self, array: Any) -> Any:
        return array

    def _as_floats(self, array: Any) -> Any:
        place = {"data": array.base_data, "offset": array.offset, "strides": array.strides}
        return self._cl.array.Array(self._queue, array.shape, F32, events=array.events, **place)


def placed(layout: _native.View, array: Any) -> _native.View:
    data = array.base_data
    try:
        return layout.at(0 if data is None else data.int_ptr, array.offset)
    except AttributeError:
        cause = "its memory is not a buffer; shared virtual memory is not supported"
        raise bad_value(layout.name, cause, Status.INVALID_BUFFER) from None
