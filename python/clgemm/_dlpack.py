"""Other libraries' tensors in the host's memory, in and out, without a copy."""

from __future__ import annotations

from typing import Any

import ml_dtypes
import numpy as np

from . import _native

# DLPack's codes for the types that NumPy cannot exchange. They pass it as unsigned integers.
_DTYPES = {
    4: np.dtype(ml_dtypes.bfloat16),
    10: np.dtype(ml_dtypes.float8_e4m3fn),
    11: np.dtype(ml_dtypes.float8_e4m3fnuz),
    12: np.dtype(ml_dtypes.float8_e5m2),
    13: np.dtype(ml_dtypes.float8_e5m2fnuz),
}
_CODES = {dtype: code for code, dtype in _DTYPES.items()}

_HOST_MEMORIES = 1, 3, 11  # Ordinary, and pinned by CUDA or ROCm.
_OTHER_MEMORIES = {2: "CUDA", 8: "Metal", 10: "ROCm", 13: "CUDA", 14: "oneAPI"}


class Exportable(np.ndarray):
    """A NumPy array of bfloat16 or fp8 that DLPack can take, as in torch.from_dlpack."""

    def __dlpack__(self, /, **keywords: Any) -> Any:
        array = self.view(np.ndarray)
        if array.dtype in _CODES:
            array = _native.retyped(array.view(f"u{array.itemsize}"), _CODES[array.dtype])
        return array.__dlpack__(**keywords)


def exportable(array: Any) -> Any:
    return array.view(Exportable) if type(array) is np.ndarray and array.dtype in _CODES else array


def is_tensor(value: object) -> bool:
    return hasattr(value, "__dlpack_device__") and not isinstance(value, np.ndarray)


def other_memory(tensor: Any) -> str | None:
    """Whose memory it is in, if not the host's."""
    try:
        kind = tensor.__dlpack_device__()[0]
    except (BufferError, RuntimeError, TypeError, ValueError):
        return None
    return None if kind in _HOST_MEMORIES else _OTHER_MEMORIES.get(kind, "a device")


def imported(tensor: Any) -> Any:
    """A NumPy array on the same memory, or None."""
    # PyTorch would hand over the values of a negated view without their sign.
    if other_memory(tensor) or getattr(tensor, "is_neg", bool)():
        return None
    try:
        try:
            capsule = tensor.__dlpack__(max_version=(1, 1))
        except TypeError:
            capsule = tensor.__dlpack__()
        array, code = _native.from_dlpack(capsule)
    except (BufferError, RuntimeError, TypeError, ValueError):
        return None
    if code is None:
        return array
    dtype = _DTYPES.get(code)
    return array.view(dtype) if dtype is not None and dtype.itemsize == array.itemsize else None
