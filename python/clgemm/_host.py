"""Calls on NumPy arrays. They return once the result is in the host's memory."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _native
from ._arrays import Resident
from ._devices import Device, select_device
from ._dtypes import F64, DType, Types, check_receives, is_whole, name_of, real_part_of
from ._errors import Error, Status, bad_type, bad_value
from ._keywords import Options
from ._operands import Operand, Result, passed, same_layout

# From this size, arrays travel through pinned memory, and a plain product goes in tiles.
_LARGE_BYTES = 4 << 20


@functools.cache
def handle_on(device: Device) -> _native.Queue:
    copies = device.kind != "cpu"
    return _native.open_queue(device.int_ptr, copies, _LARGE_BYTES, device.global_memory // 4)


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


def _check_cast(name: str, holder: str, array: Any, dtype: DType, is_exact: bool = False) -> None:
    """A cast may round a float, unless it must be exact, but may never wrap an integer."""
    if (is_exact or is_whole(dtype)) and not np.can_cast(array.dtype, dtype):
        with np.errstate(over="ignore"):
            is_changed = array.astype(dtype).astype(np.complex128) != array
        changed = array[is_changed & ~np.isnan(array)]
        if changed.size:
            raise bad_value(name, f"{holder} the value {changed[0]}, which {dtype} cannot hold")


class Host:
    queue = None

    def __init__(self, options: Options, types: Types) -> None:
        if options.get("queue") is not None:
            raise bad_type("queue", "it is for PyOpenCL arrays; NumPy arrays take device=")
        device = select_device(options.get("device"))
        if "f64" not in device.types and real_part_of(types.factor) == F64:
            single = "complex64" if types.factor.kind == "c" else "float32"
            cause = (
                f"{device.name} has no double precision, which the call needs, as {types.reason}"
            )
            raise Error(f"{cause}; pass dtype=np.{single} to do with less", Status.UNSUPPORTED)
        self.handle, self._reason = handle_on(device), types.reason

    def check_type(self, operand: Operand, dtype: DType) -> None:
        """Any type that took part in the promotion will be converted."""

    def readable(self, operand: Operand, dtype: DType) -> Any:
        array = operand.array
        if isinstance(array, Resident):
            if array.dtype != dtype:
                cause = f"it is prepared as {name_of(array.dtype)}, but the call needs {dtype}"
                raise bad_type(operand.name, f"{cause}, as {self._reason}")
            return array
        repeats = array.strides[: len(operand.batch)]
        if 0 in repeats:
            array = array[tuple(slice(None if stride else 1) for stride in repeats)]
        if _is_ready(operand, array, dtype):
            return array
        _check_cast(operand.name, "it has", array, dtype)
        return np.array(array, dtype, order="C" if operand.form.contiguous_axes else "K")

    def can_write(self, result: Result, dtype: DType) -> bool:
        check_receives(result.name, result.out.dtype, dtype)
        if _repeats_elements(result.out):
            raise bad_value(result.name, "it has elements that share memory", Status.OVERLAP)
        return _is_ready(result, result.array, dtype)

    def is_same(self, first: Any, second: Any) -> bool:
        return first.ctypes.data == second.ctypes.data and same_layout(first, second)

    def new(self, shape: tuple[int, ...], dtype: DType, zeroed: bool, temporary: bool) -> Any:
        return np.zeros(shape, dtype) if zeroed else np.empty(shape, dtype)

    def fill(self, result: Result) -> None:
        _check_cast(result.name, "it has", result.start, result.array.dtype)
        np.copyto(result.array, result.start, casting="unsafe")

    def deliver(self, results: Sequence[Result]) -> None:
        for each in results:
            _check_cast(each.name, "the result has", each.array, each.out.dtype, each.is_exact)
        for result in results:
            values, out = result.array, np.asarray(result.out)
            written = None if values.dtype == out.dtype else result.written_part()
            if written is None:
                np.copyto(out, values, casting="unsafe")
            else:  # What the routine spares must not pass through the type that it computed in.
                np.copyto(out, result.start, casting="unsafe")
                np.copyto(out, values, casting="unsafe", where=written)

    def launch(self, routine: str, arguments: Sequence[object], plan: str, math: int) -> None:
        _native.routines[routine](self.handle, passed(arguments), plan, math, None)

    def maker_like(self, array: Any) -> Callable[[Any, Any], Any]:
        shape, dtype = array.shape, array.dtype
        return lambda _queue, _first: np.empty(shape, dtype)

    def finished(self, array: Any) -> Any:
        return array if array.ndim else array[()]
