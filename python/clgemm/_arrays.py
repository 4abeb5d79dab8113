"""What may stand for an array. Every array that a user gives comes through here."""

from __future__ import annotations

import dataclasses
import decimal
import numbers
import sys
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from . import _dlpack, _native
from ._errors import Status, bad_shape, bad_type, bad_value

_LEAVES = numbers.Number, np.generic, str, bytes

# How others' arrays become NumPy's, by an attribute that tells them apart. The first match counts.
_CONVERSIONS = {
    "toarray": "pass {}.toarray()",
    "detach": "make it dense, and pass {}.detach().resolve_conj().resolve_neg()",
    "__cuda_array_interface__": "copy it to the host's memory",
    "__dlpack__": "it must be in the host's memory, and of a type that NumPy or ml_dtypes has",
    "get_sub_region": "wrap it in a pyopencl.array.Array",
    "__next__": "pass list({})",
}


@dataclasses.dataclass(frozen=True, eq=False)
class Resident:
    """The memory of prepared weights, with as much of a PyOpenCL array as a call needs."""

    base_data: _native.Prepared
    shape: tuple[int, ...]
    """With k last, in blocks."""
    dtype: np.dtype[Any]
    queue: Any
    """None if it serves beside NumPy arrays."""
    events: list[Any]
    entry: int | None = None
    offset: ClassVar = 0
    allocator: ClassVar = None

    @property
    def strides(self) -> tuple[object, ...]:
        """They only tell layouts apart."""
        return self.base_data.strides, self.entry


def is_on_host(array: object) -> bool:
    """Whether it belongs in a call on NumPy arrays."""
    return type(array) is np.ndarray or (isinstance(array, Resident) and array.queue is None)


def is_on_device(array: object) -> bool:
    module = sys.modules.get("pyopencl.array")
    return module is not None and isinstance(array, module.Array)


def as_array(name: str, value: object) -> Any:
    """A PyOpenCL array, or a plain NumPy array that means all that `value` meant."""
    if (type(value) is np.ndarray and value.dtype.kind != "O") or is_on_device(value):
        return value
    if isinstance(value, Resident):
        return value
    if _dlpack.is_tensor(value) and (array := _dlpack.imported(value)) is not None:
        return array
    if isinstance(value, Sequence):
        _admit_items(name, value)
    try:
        array = np.asanyarray(value)
    except ValueError as error:
        raise bad_shape(name, str(error)) from None
    except (TypeError, RuntimeError) as error:
        cause = f"it is {described(value)} that NumPy cannot read ({error})"
        raise bad_type(name, f"{cause}; {_advice(name, value)}") from None
    if type(array) is not np.ndarray:
        if array.dtype.names is None and np.ma.is_masked(array):
            cause = "it has masked elements, whose hidden values would be used"
            raise bad_type(name, f"{cause}; replace them, as numpy.ma.filled does")
        array = np.asarray(array)
    if array.dtype.kind in "OSU":
        _admit_objects(name, value, array)
    return array


def as_host_array(name: str, value: object) -> Any:
    """For scalars and indices, which the host needs before it can enqueue a call."""
    if is_on_device(value):
        cause = "it is a PyOpenCL array, but must be in the host's memory"
        raise bad_type(name, f"{cause}; pass {name}.get()")
    return as_array(name, value)


def writable(name: str, value: object) -> Any:
    """An array on the memory of `value`, never a copy."""
    array = _dlpack.imported(value) if _dlpack.is_tensor(value) else value
    if array is None:
        raise bad_type(
            name, f"it is {described(value)} that cannot be written; {_advice(name, value)}"
        )
    if isinstance(array, np.ndarray):
        if not array.flags.writeable:
            raise bad_value(name, "the array is read-only", Status.INVALID_BUFFER)
    elif not is_on_device(array):
        raise bad_type(name, f"it is {described(value)}, but must be a NumPy or PyOpenCL array")
    return array


def described(value: object) -> str:
    """Its type, with the package that it is from."""
    if value is None:
        return "None"
    package = type(value).__module__.partition(".")[0]
    noun = type(value).__name__
    if package not in ("builtins", "__main__"):
        noun = f"{package}.{noun}"
    return f"an {noun}" if noun[0] in "aeioAEIO" else f"a {noun}"


def _admit_items(name: str, sequence: Sequence[Any]) -> None:
    """NumPy drops the masks of a list's arrays, and fetches a device's element by element."""
    pending, seen = [sequence], {id(sequence): sequence}
    while pending:
        items = pending.pop()
        if isinstance(items, memoryview) or _are_all(items, _LEAVES):
            continue
        for item in items:
            if is_on_device(item):
                cause = f"it is {described(sequence)} of PyOpenCL arrays, but must be one array"
                raise bad_type(name, f"{cause}, or hold what their .get() returns")
            if isinstance(item, _LEAVES) or id(item) in seen:
                continue
            seen[id(item)] = item
            if isinstance(item, Sequence):
                pending.append(item)
            elif hasattr(item, "__array__"):
                as_array(name, item)


def _admit_objects(name: str, value: object, array: Any) -> None:
    """NumPy wraps whatever it does not know in an array of no dimensions."""
    if array.ndim == 0 and not isinstance(value, np.ndarray | numbers.Number):
        raise bad_type(name, f"it is {described(value)}; {_advice(name, value)}")
    real = numbers.Real, decimal.Decimal
    if array.dtype.kind == "O" and not _are_all(array.flat, real):
        stray = next(item for item in array.flat if not isinstance(item, real))
        raise bad_type(name, f"it holds objects, and one is {described(stray)}, not a real number")


def _are_all(items: Any, kinds: tuple[type, ...]) -> bool:
    return all(issubclass(kind, kinds) for kind in set(map(type, items)))


def _advice(name: str, value: object) -> str:
    if _dlpack.is_tensor(value) and (memory := _dlpack.other_memory(value)):
        advice = f"pass {name}.cpu()" if hasattr(value, "cpu") else "copy it to the host's"
        return f"it is in the memory of {memory}, which OpenCL cannot reach: {advice}"
    for attribute, advice in _CONVERSIONS.items():
        if hasattr(value, attribute):
            return advice.format(name)
    return "pass a NumPy or PyOpenCL array, or a list of numbers"
