"""Weights in GGUF's blocks. Inside, each block is one element of a NumPy or PyOpenCL array."""

from __future__ import annotations

import dataclasses
import enum
import numbers
from typing import Any

import numpy as np

from ._arrays import as_array, is_on_device
from ._dtypes import BF16, BLOCKS, F16, F32, DType, block_length, name_of
from ._errors import Status, bad_shape, bad_type, bad_value
from ._views import A, View

_BY_NAME = {"f32": F32, "f16": F16, "bf16": BF16} | {name_of(each): each for each in BLOCKS}
_GGML_NUMBERS = {0: "f32", 1: "f16", 30: "bf16", 2: "q4_0", 8: "q8_0", 39: "mxfp4"}
_GGML_NUMBERS |= {12: "q4_k", 13: "q5_k", 14: "q6_k"}


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Quantized(View[A]):
    """Matrices whose rows are stored in blocks; see quantized. `.T` transposes each matrix."""

    @property
    def type(self) -> str:
        """Such as "q4_k"."""
        return name_of(self.array.dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        """Counted in numbers, not in bytes."""
        *outer, blocks = self.array.shape
        shape = (*outer, blocks * block_length(self.array.dtype))
        return tuple(self._as_stored(list(shape)))

    @property
    def ndim(self) -> int:
        return len(self.array.shape)

    def __getitem__(self, index: Any) -> Quantized[A]:
        """Integers and slices, as in NumPy. Along the blocks, a slice must take whole ones."""
        given = list(index) if isinstance(index, tuple) else [index]
        gap = next((at for at, each in enumerate(given) if each is ...), len(given))
        before, after = given[:gap], given[gap + 1 :]
        # Arrays of indices would leave open which axes are transposed.
        fits = (numbers.Integral, slice) if self._transposed else object
        if len(before + after) > self.ndim or not all(
            each is not None and isinstance(each, fits) for each in before + after
        ):
            raise IndexError(f"{index!r} is no index into {self.shape}")
        whole = [slice(None)] * (self.ndim - len(before + after))
        *outer, along = self._as_stored(before + whole + after)
        array = self.array[(*outer, self._whole_blocks(along))]
        # One row of what is stored runs along the last axis, whichever way it was viewed.
        has_rows = bool(outer) and not isinstance(outer[-1], numbers.Integral)
        return Quantized(array, self._flags, self._transposed and has_rows)

    def __repr__(self) -> str:
        return f"<clgemm.Quantized: {self.type}, {self.shape}>"

    def _as_stored(self, axes: list[Any]) -> list[Any]:
        return axes[:-2] + axes[:-3:-1] if self._transposed else axes

    def _whole_blocks(self, index: object) -> slice:
        length = block_length(self.array.dtype)
        if isinstance(index, slice):
            start, stop, step = index.indices(self.array.shape[-1] * length)
            if step == 1 and start % length == stop % length == 0:
                return slice(start // length, stop // length)
        raise IndexError(f"{index!r} does not take whole blocks of {self.type}, of {length} each")


def quantized(data: A, type: str | int) -> Quantized[A] | A:
    """The weights that a GGUF tensor's bytes stand for, in place.

    Args:
        data: uint8 of (..., rows, bytes of a row), as the gguf package gives it, in NumPy or
            PyOpenCL. The result is (..., rows, numbers in a row), so a layer is matmul(x, w.T).
        type: Q4_0, Q8_0, Q4_K, Q5_K, Q6_K or MXFP4, by name in either case or as a
            gguf.GGMLQuantizationType. F32, F16 and BF16 give a plain array.
    """
    dtype, array = _dtype_for(type), as_array("data", data)
    if array.dtype == dtype and dtype not in BLOCKS:
        return array
    if array.dtype != np.uint8:
        raise bad_type("data", f"it is {array.dtype}, but must be the bytes of blocks, as uint8")
    if not array.shape or array.shape[-1] % dtype.itemsize:
        cause = f"it is {array.shape}, but {name_of(dtype)} comes in blocks of {dtype.itemsize}"
        raise bad_shape("data", f"{cause} bytes, along the last axis")
    if array.size and array.strides[-1] != 1:
        cause = "the bytes of a row must follow each other; transpose what this function returns"
        raise bad_value("data", cause, Status.INVALID_STRIDE)
    array = _retyped_on_device(array, dtype) if is_on_device(array) else array.view(dtype)
    return Quantized(array) if dtype in BLOCKS else array


def _dtype_for(given: object) -> DType:
    name = _GGML_NUMBERS.get(int(given)) if isinstance(given, numbers.Integral) else given
    if isinstance(name, str) and name.lower() in _BY_NAME:
        return _BY_NAME[name.lower()]
    shown = given.name if isinstance(given, enum.Enum) else repr(given)
    raise bad_value("type", f"{shown} is none of {', '.join(_BY_NAME).upper()}")


def _retyped_on_device(array: Any, dtype: DType) -> Any:
    """Array.view takes no padded rows."""
    return type(array)(
        array.queue or array.context,
        (*array.shape[:-1], array.shape[-1] // dtype.itemsize),
        dtype,
        allocator=array.allocator,
        data=array.base_data,
        offset=array.offset,
        strides=(*array.strides[:-1], dtype.itemsize),
        events=array.events,
    )
