"""A shortcut for matmul on PyOpenCL arrays that lie as those of an earlier call did.

Settling shapes and types takes several times as long as a small product, and a loop gets the same
answer each time.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from . import _native
from ._errors import Error, Status
from ._keywords import Options, plan_and_math
from ._operands import Operand
from ._pyopencl import OnQueue, placed
from ._views import is_on_device

_CAPACITY = 1024
_layouts: dict[Hashable, list[_native.View]] = {}


def key_of(arrays: Sequence[Any], beta: complex, options: Options) -> Hashable:
    """All that is settled follows from this. `arrays` are out, a, b and any bias."""
    dtype = options.get("dtype")
    key: list[Hashable] = [beta == 0, dtype is None or np.dtype(dtype).name]
    for array in arrays:
        if not is_on_device(array):
            return None
        key += array.shape, array.strides, array.dtype
    return tuple(key)


def remember(key: Hashable, operands: Sequence[Operand | None]) -> None:
    if key is None:
        return
    if len(_layouts) >= _CAPACITY:
        _layouts.clear()
    _layouts[key] = [operand.layout() for operand in operands if operand is not None]


def enqueue(
    key: Hashable,
    arrays: Sequence[Any],
    alpha: complex,
    beta: complex,
    activation: int,
    options: Options,
) -> bool:
    """Returns False if the call must take the long way."""
    layouts = _layouts.get(key)
    if layouts is None:
        return False
    out, a, b, *bias = map(placed, layouts, arrays)
    values = [alpha, a, b, beta, out, bias[0] if bias else None, activation]
    try:
        OnQueue(options, arrays).enqueue("gemm", values, arrays, *plan_and_math(options))
    except Error as error:
        if error.status is Status.OVERLAP:
            return False
        raise
    return True
