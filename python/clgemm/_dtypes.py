"""Which types a call computes in."""

import functools
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ._errors import bad_type

DType: TypeAlias = "np.dtype[Any]"
Named: TypeAlias = tuple[str, DType]

F32, I8, I32 = np.dtype(np.float32), np.dtype(np.int8), np.dtype(np.int32)

# By name, since bfloat16 exists only where ml_dtypes is installed.
_FLOATING = {
    "float32": 1,
    "float64": 2,
    "complex64": 3,
    "complex128": 4,
    "float16": 5,
    "bfloat16": 6,
}
_CODES = {**_FLOATING, "int8": 7, "int32": 8}
_RANKS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


class Types(NamedTuple):
    factor: DType
    result: DType
    bias: DType


@functools.cache
def code_of(name: str, dtype: DType) -> int:
    """The clgemm_type."""
    if dtype.name not in _CODES or not dtype.isnative:
        raise _unsupported(name, dtype)
    return _CODES[dtype.name]


def real_part_of(dtype: DType) -> DType:
    return np.dtype(dtype.char.lower()) if dtype.kind == "c" else dtype


def check_cast(name: str, source: DType, target: DType) -> None:
    """NumPy's rule "same_kind", which ml_dtypes does not give to bfloat16."""
    if _rank(name, source) > _rank(name, target):
        raise bad_type(name, f"{source} cannot be cast to {target} without changing its kind")


def promoted(*operands: Named) -> DType:
    for name, dtype in operands:
        _rank(name, dtype)
    try:
        return np.result_type(*(dtype for _, dtype in operands)).newbyteorder("=")
    except TypeError:
        listed = ", ".join(f"{name}'s {dtype}" for name, dtype in operands)
        raise bad_type(operands[-1][0], f"{listed} have no common type; give a dtype=") from None


@functools.lru_cache(maxsize=256)
def choose(
    factors: tuple[Named, ...],
    addends: tuple[Named, ...],
    out: "DType | None",
    wanted: "DType | None",
    widens: bool,
) -> Types:
    """NumPy's promotion, but for what the library does without a cast.

    The addends are the bias and what `out` holds. A routine that `widens` turns 16-bit factors into
    float32 and int8 into int32, and any float result takes a bias of float32.
    """
    bias = dict(addends).get("bias")
    if wanted is None:
        wanted = common = promoted(*factors)
        if widens and (common == I8 or (out is not None and wider(common) == out)):
            wanted = wider(common)
        for name, dtype in addends:
            if name != "bias" or dtype != F32 or wanted.name not in _FLOATING:
                wanted = promoted(("the result", wanted), (name, dtype))
        culprit = next(
            (name for name, dtype in factors + addends if dtype == wanted), factors[0][0]
        )
    else:
        for name, dtype in factors + addends:
            check_cast(name, dtype, wanted)
        kinds = {dtype.newbyteorder("=") for _, dtype in factors}
        common = kinds.pop() if len(kinds) == 1 else wanted
        culprit = "dtype"

    widened = widens and common != wanted and wider(common) == wanted
    if not widened and wanted.name not in _FLOATING:
        raise _unsupported(culprit, wanted)
    keeps_bias = bias is not None and bias == F32 and wanted != I32
    return Types(common if widened else wanted, wanted, F32 if keeps_bias else wanted)


def fitted(number: complex, factors: DType) -> Any:
    """A Python number as an array that widens no product of such factors, as in NumPy."""
    if factors == I8 and isinstance(number, int):
        return np.array(number, I32 if -(2**31) <= number < 2**31 else None)
    if wider(real_part_of(factors)) == F32:
        return np.array(number, np.complex64 if isinstance(number, complex) else F32)
    return np.array(number)


def wider(dtype: DType) -> DType:
    """That of the sums."""
    return {"int8": I32, "float16": F32, "bfloat16": F32}.get(dtype.name, dtype)


def _rank(name: str, dtype: DType) -> int:
    kind = "f" if dtype.name == "bfloat16" else dtype.kind
    if kind not in _RANKS:
        raise _unsupported(name, dtype)
    return _RANKS[kind]


def _unsupported(name: str, dtype: DType) -> Exception:
    return bad_type(
        name,
        f"{dtype} is not supported. The types are {', '.join(_FLOATING)}, and int8 for a matrix "
        "product in int32; dtype= converts NumPy arrays to one of them",
    )
