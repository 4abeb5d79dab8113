"""Calls on NumPy arrays. They return once the result is in the host's memory."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _native
from ._devices import Device, select_device
from ._dtypes import DType, check_cast
from ._errors import Status, bad_type, bad_value
from ._keywords import Options
from ._operands import Operand, Result, same_layout


@functools.cache
def _queue_on(device: Device) -> _native.Queue:
    return _native.open_queue(device.int_ptr)


def _is_ready(operand: Operand, array: Any, dtype: DType) -> bool:
    """Whether the library can take the array, and it fills its stretch of memory."""
    if array.dtype != dtype or not array.flags.aligned or not operand.is_contiguous_enough(array):
        return False
    if array.flags.forc:
        return True
    widest_first = sorted(range(array.ndim), key=lambda axis: -array.strides[axis])
    return bool(array.transpose(widest_first).flags.c_contiguous)


def _repeats_elements(array: Any) -> bool:
    axes = zip(array.shape, array.strides, strict=True)
    return array.size > 0 and any(extent > 1 and stride == 0 for extent, stride in axes)


class Host:
    def __init__(self, options: Options) -> None:
        if options.get("queue") is not None:
            raise bad_type("queue", "it is for PyOpenCL arrays; NumPy arrays take device=")
        self._queue = _queue_on(select_device(options.get("device")))

    def check_type(self, operand: Operand, dtype: DType) -> None:
        """Any type that took part in the promotion will be converted."""

    def readable(self, operand: Operand, dtype: DType) -> Any:
        array = operand.array
        repeats = array.strides[: len(operand.batch)]
        if 0 in repeats:
            array = array[tuple(slice(None if stride else 1) for stride in repeats)]
        if _is_ready(operand, array, dtype):
            return array
        return np.array(array, dtype, order="C" if operand.form.contiguous_axes else "K")

    def can_write(self, result: Result, dtype: DType, operands: Sequence[Operand]) -> bool:
        check_cast("out", dtype, result.out.dtype)
        if _repeats_elements(result.out):
            raise bad_value("out", "it has elements that share memory", Status.OVERLAP)
        return _is_ready(result, result.array, dtype) and not any(
            other is not result and np.may_share_memory(other.array, result.out)
            for other in operands
            if other.array is not None
        )

    def is_same(self, first: Any, second: Any) -> bool:
        return first.ctypes.data == second.ctypes.data and same_layout(first, second)

    def new(self, shape: tuple[int, ...], dtype: DType, zeroed: bool, temporary: bool) -> Any:
        return np.zeros(shape, dtype) if zeroed else np.empty(shape, dtype)

    def assign(self, target: Any, source: Any) -> None:
        np.copyto(target, source, casting="unsafe")

    def launch(self, routine: str, arguments: Sequence[object], plan: str, math: int) -> None:
        values, mirrors = [], []
        for argument in arguments:
            if isinstance(argument, Operand):
                mirror = _native.Mirror(
                    self._queue,
                    argument.name,
                    argument.array.ctypes.data,
                    argument.array.nbytes,
                    not isinstance(argument, Result) or argument.is_read,
                    argument.written,
                )
                mirrors.append((mirror, argument.written))
                argument = argument.layout().at(mirror.buffer, 0)
            values.append(argument)
        _native.routines[routine](self._queue, values, plan, math, None)
        for mirror, written in mirrors:
            if written:
                mirror.fetch()

    def finished(self, array: Any) -> Any:
        return array if array.ndim else array[()]
