"""Calls on PyOpenCL arrays. They follow the arrays' events, add their own, and do not wait."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _native
from ._dtypes import F32, FIXED, I32, DType, name_of
from ._errors import bad_type
from ._fork import require_live_driver
from ._keywords import Options
from ._operands import SCALAR, VECTOR, Constant, Operand, Result, same_layout

_MOST_CONSTANTS = 1024


def handle_of(queue: Any) -> _native.Queue:
    """Kept on the queue, the handle dies with it and lets the context go."""
    try:
        return queue._clgemm_handle
    except AttributeError:
        queue._clgemm_constants = {}
        queue._clgemm_handle = _native.share_queue(queue.int_ptr)
        return queue._clgemm_handle


class OnQueue:
    __slots__ = ("_allocator", "_cl", "_queue", "_reason", "handle")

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
        self._queue, self.handle, self._reason = queue, handle_of(queue), reason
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
            return self._constant(array.astype(dtype, order="C"))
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
            return array.get(self._queue)
        memory = np.empty(array.base_data.size, np.uint8)
        self._cl.enqueue_copy(self._queue, memory, array.base_data, wait_for=array.events)
        return np.ndarray(array.shape, array.dtype, memory, array.offset, array.strides)

    def new(self, shape: tuple[int, ...], dtype: DType, zeroed: bool, temporary: bool) -> Any:
        # A pool hands out memory that is still in use, which only its own in-order queue makes
        # safe. And it would get a temporary back before the call has run.
        out_of_order = self._cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        allocator = None if temporary or self._queue.properties & out_of_order else self._allocator
        make = self._cl.array.zeros if zeroed else self._cl.array.empty
        return make(self._queue, shape, dtype, allocator=allocator)

    def fill(self, result: Result) -> None:
        self._assign(result.array, result.start)

    def deliver(self, results: Sequence[Result]) -> None:
        for result in results:
            self._assign(result.out, result.array)

    def launch(
        self,
        routine: str,
        arguments: Sequence[object],
        operands: Sequence[Operand],
        plan: str,
        math: int,
    ) -> None:
        arrays = [each.array for each in operands]
        # Views of one array share a list.
        lists = {id(array.events): (array.events, array.events[:]) for array in arrays}.values()
        followed = [event for _, earlier in lists for event in earlier]
        others = self._other_queues(arrays)
        followed += map(self._cl.enqueue_marker, others)
        address = _native.routines[routine](self.handle, arguments, plan, math, followed)
        done = self._cl.Event.from_int_ptr(address, False)
        if others:
            self._queue.flush()
        for queue in others:
            self._cl.enqueue_barrier(queue, wait_for=[done])
        # The new event stands for those that it follows. Array.add_event would let them pile up,
        # and then wait for them.
        for events, earlier in lists:
            events.append(done)
            for event in earlier:
                # One that guards the host's memory waits when it is dropped.
                if type(event) is not self._cl.NannyEvent or event.command_execution_status <= 0:
                    with contextlib.suppress(ValueError):  # Another thread was first.
                        events.remove(event)

    def finished(self, array: Any) -> Any:
        return array

    def _constant(self, values: Any) -> Any:
        """Making a buffer takes longer than a call, and a model's scales come again and again."""
        known, key = self._queue._clgemm_constants, (values.dtype, values.shape, values.tobytes())
        array = known.get(key)
        if array is None:
            # Unlike a copy on the queue, this waits for nothing.
            flags = self._cl.mem_flags.READ_ONLY | self._cl.mem_flags.COPY_HOST_PTR
            data = self._cl.Buffer(self._queue.context, flags, hostbuf=values)
            array = self._cl.array.Array(self._queue.context, values.shape, values.dtype, data=data)
            if len(known) >= _MOST_CONSTANTS:
                known.clear()
            known[key] = array
        return array

    def _other_queues(self, arrays: Sequence[Any]) -> list[Any]:
        """The arrays' own, on which the call takes its turn too.

        Array.set, a user's kernels and memory pools know of no events, and rely on that order.
        """
        others: list[Any] = []
        for array in arrays:
            queue = array.queue
            if queue is self._queue or queue is None or queue in (self._queue, *others):
                continue
            if queue.context == self._queue.context:
                others.append(queue)
        return others

    def _assign(self, target: Any, source: Any) -> None:
        if target.dtype == I32:  # COPY moves bits, but takes no integers.
            target, source = (self._as_floats(array) for array in (target, source))
        form = VECTOR if source.ndim and source.shape[-1] == target.shape[-1] else SCALAR
        operands = Operand("x", source, form), Result(target, form, ())
        for operand in operands:
            operand.lay_out()
        self.launch("copy", operands, operands, "", 0)

    def _as_floats(self, array: Any) -> Any:
        place = {"data": array.base_data, "offset": array.offset, "strides": array.strides}
        return self._cl.array.Array(self._queue, array.shape, F32, events=array.events, **place)
