"""A shortcut for matmul on PyOpenCL arrays that lie as those of an earlier call did.

Settling shapes and types takes several times as long as a small product, and a loop gets the same
answer each time.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from . import _native
from ._arrays import is_on_device
from ._dtypes import DType, as_dtype
from ._errors import Error, Status
from ._keywords import Options, plan_and_math
from ._operands import Operand, Result
from ._pyopencl import OnQueue, placed


class _Settled(NamedTuple):
    layouts: list[_native.View]
    shape: tuple[int, ...]
    dtype: DType


_CAPACITY = 1024
_settled: dict[Hashable, _Settled] = {}


def key_of(inputs: Sequence[Any], out: Any, beta: complex, options: Options) -> Hashable:
    """All that is settled follows from this. `inputs` are a, b and any bias."""
    dtype = as_dtype(options.get("dtype"))
    key: list[Hashable] = [out is None, beta == 0, dtype is None or dtype.name]
    for array in inputs if out is None else (out, *inputs):
        if not is_on_device(array):
            return None
        key += array.shape, array.strides, array.dtype
    return tuple(key)


def remember(key: Hashable, inputs: Sequence[Operand | None], result: Result) -> None:
    if key is None or not (result.out is None or result.out is result.array):
        return
    if len(_settled) >= _CAPACITY:
        _settled.clear()
    layouts = [operand.layout() for operand in (result, *inputs) if operand is not None]
    _settled[key] = _Settled(layouts, result.array.shape, result.array.dtype)


def enqueue(
    key: Hashable,
    inputs: Sequence[Any],
    out: Any,
    alpha: complex,
    beta: complex,
    activation: int,
    options: Options,
) -> Any:
    """The result, or None if the call must take the long way."""
    settled = _settled.get(key)
    if settled is None:
        return None
    place = OnQueue(options, inputs if out is None else (out, *inputs))
    if out is None:
        out = place.new(settled.shape, settled.dtype, zeroed=False, temporary=False)
    arrays = out, *inputs
    c, a, b, *bias = map(placed, settled.layouts, arrays)
    values = [alpha, a, b, beta, c, bias[0] if bias else None, activation]
    try:
        place.enqueue("gemm", values, arrays, *plan_and_math(options))
    except Error as error:
        if error.status is Status.OVERLAP:
            return None
        raise
    return out
