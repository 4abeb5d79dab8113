"""Which types a call computes in, and why others cannot serve.

The factors alone tell whether the sums are of integers or of floats. Floats are as precise as any
operand, `out` included. Only `dtype=` overrides either rule. A refusal names the types that were
given, and none that was derived from them.
"""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import ml_dtypes
import numpy as np

from ._errors import bad_type

DType: TypeAlias = "np.dtype[Any]"
Named: TypeAlias = tuple[str, DType]

F16, F32, F64, C64, C128, I8, I32 = map(np.dtype, ("f2", "f4", "f8", "c8", "c16", "i1", "i4"))
BF16 = np.dtype(ml_dtypes.bfloat16)
FP8 = np.dtype(ml_dtypes.float8_e4m3fn), np.dtype(ml_dtypes.float8_e5m2)
_TAKE_SCALES = I8, *FP8

# A block of GGUF is a record, aligned as the library needs it. Each holds so many numbers.
BLOCKS: Mapping[DType, int] = {
    np.dtype([(name, "u1", size) if size % 2 else (name, "u2", size // 2)], align=True): length
    for name, length, size in [
        ("q4_0", 32, 18),
        ("q8_0", 32, 34),
        ("q4_k", 256, 144),
        ("q5_k", 256, 176),
        ("q6_k", 256, 210),
        ("mxfp4", 32, 17),
    ]
}

# By name, which either order of bytes has.
_FLOATING = {
    "float32": 1,
    "float64": 2,
    "complex64": 3,
    "complex128": 4,
    "float16": 5,
    "bfloat16": 6,
}
_CODES = {**_FLOATING, "int8": 7, "int32": 8, "float8_e4m3fn": 9, "float8_e5m2": 10}
_CODES |= {"q4_0": 11, "q8_0": 12, "q4_k": 13, "q5_k": 14, "q6_k": 15, "mxfp4": 16}
_KINDS = "boolean", "whole", "real", "complex"
_WHOLE, _REAL, _COMPLEX = 1, 2, 3

# The routines that give int32 from int8, and those that can give float32 from 16 bits.
_TAKE_INT8 = {"gemm", "gemm_list"}
_WIDEN = _TAKE_INT8 | {"dot", "sum", "asum", "nrm2"}
_WIDEN |= {"symm", "hemm", "syrk", "herk", "syr2k", "her2k"}


# What matmul has beside its factors.
BESIDE_C = "gate", "residual", "pre_activation"
SCALES = {"a": "a_scales", "b": "b_scales"}
FIXED = {"a_scales": F32, "b_scales": F32, "scales": F32, "out_scales": F32, "group_offsets": I32}


class Given(NamedTuple):
    """The types of a call's operands."""

    factors: tuple[Named, ...]
    addends: tuple[Named, ...] = ()
    """An array as the bias, a gate, a residual, and an `out` that is added to."""
    outs: tuple[Named, ...] = ()
    number: "DType | None" = None
    """Of a Python number as the bias. As in NumPy, only its kind counts."""
    converts: bool = False
    """Whether `dtype=` would convert the arrays."""
    scaled: tuple[str, ...] = ()
    """The factors that have scales."""

    def __str__(self) -> str:
        operands = dict(self.factors + self.addends + self.outs)
        return ", ".join(f"{name} is {name_of(dtype)}" for name, dtype in operands.items())


class Types(NamedTuple):
    factor: DType
    result: DType
    others: Mapping[str, DType]
    """By name: the bias, and all else that need not have the type of `factor`."""
    reason: str
    """Why, in terms of what was given."""

    def of(self, name: str) -> DType:
        return self.others.get(name, self.factor)


def name_of(dtype: DType) -> str:
    return dtype.names[0] if dtype.names and dtype in BLOCKS else str(dtype)


def block_length(dtype: DType) -> int:
    return BLOCKS.get(dtype, 1)


@functools.cache
def code_of(dtype: DType) -> int:
    """The clgemm_type."""
    return _CODES[name_of(dtype)]


def code_for_stored(name: str, dtype: DType) -> int:
    if name_of(dtype) not in _CODES:
        raise bad_type(name, f"{dtype} is not supported. The types are {', '.join(_CODES)}")
    return code_of(dtype)


def real_part_of(dtype: DType) -> DType:
    return np.dtype(dtype.char.lower()) if dtype.kind == "c" else dtype


def index_type(_: DType) -> DType:
    return I32


def wider(dtype: DType) -> DType:
    """That of the sums."""
    return {"int8": I32, "float16": F32, "bfloat16": F32}.get(dtype.name, dtype)


def as_dtype(wanted: Any, name: str = "dtype") -> "DType | None":
    try:
        return None if wanted is None else np.dtype(wanted).newbyteorder("=")
    except (TypeError, ValueError):
        raise bad_type(name, f"{wanted!r} is not a type of NumPy, such as np.float32") from None


@functools.cache
def is_whole(dtype: DType) -> bool:
    return _kind("", dtype) == _WHOLE


def check_receives(name: str, dtype: DType, result: DType) -> None:
    if _kind(name, result) > _kind(name, dtype):
        raise bad_type(name, f"it is {dtype}, but the result is {_KINDS[_kind(name, result)]}")


@functools.lru_cache(maxsize=256)
def choose(routine: str, given: Given, wanted: "DType | None") -> Types:
    reason = str(given) if wanted is None else f"dtype is {wanted}"
    for name, dtype in given.factors + given.addends + given.outs:
        _kind(name, dtype)
    if routine in ("convert", "prepare"):
        return _for_copy(routine, given, wanted, reason)
    coded = _coded_factors(routine, given)
    floats = [dtype for _, dtype in given.factors if dtype.name in _FLOATING]
    if wanted is not None:
        result = _checked(wanted, given)
    elif floats or coded:
        result = _promoted(given, starts_from=() if floats else (F32,))
    else:
        result = I32
    if result not in (F32, F16, BF16):
        _check_convertible(given, result, reason)
    if result == I32:
        _check_int8(routine, given, is_wanted=wanted is not None)
        return Types(I8, I32, {"bias": I32, **FIXED, **dict.fromkeys(BESIDE_C, I32)}, reason)

    factor, common = result, _holding(*(dtype for _, dtype in given.factors))
    if routine in _WIDEN and floats and common is not None and wider(common) == result:
        factor = common
    others = dict(FIXED)
    if routine == "gemm" and result in (F32, F16, BF16):
        # Tensor cores sum fp8 by fp8 in fewer bits than any dtype has.
        only_fp8 = not given.scaled and all(dtype in FP8 for _, dtype in given.factors)
        if wanted is None or not (only_fp8 and given.converts):
            others |= _as_stored(given, coded, result)
        if wanted is None and result == F32:
            result = _written_directly(given)
    bias = dict(given.addends).get("bias", wider(result))
    others["bias"] = bias if bias in (result, F32) else wider(result)
    return Types(factor, result, others | dict.fromkeys(BESIDE_C, result), reason)


def _for_copy(routine: str, given: Given, wanted: "DType | None", reason: str) -> Types:
    """Nothing is promoted. `wanted` is the type of the copy."""
    ((name, source),) = given.factors
    source = source.newbyteorder("=")
    if wanted is None:
        wanted = source if routine == "prepare" else dict(given.outs).get("out", F32)
    elif routine == "prepare":
        raise bad_type("dtype", "prepared weights keep their type; see clgemm.convert")
    if routine == "convert" and wanted in BLOCKS:
        cause = f"it is {name_of(wanted)}, but blocks are only decoded; gguf.quantize makes them"
        raise bad_type("out" if given.outs else "dtype", cause)
    code_for_stored(name, source)
    code_for_stored("out" if given.outs else "dtype", wanted.newbyteorder("="))
    return Types(source, wanted.newbyteorder("="), FIXED, reason)


def _coded_factors(routine: str, given: Given) -> list[str]:
    """Those that only the product decodes."""
    for name, dtype in given.factors + given.addends + given.outs:
        if dtype in BLOCKS and (routine != "gemm" or (name, dtype) not in given.factors):
            cause = f"it is {name_of(dtype)}, which only a factor of matmul may be"
            raise bad_type(name, f"{cause}; clgemm.convert decodes it")
        if name in given.scaled and dtype not in _TAKE_SCALES:
            cause = f"only float8_e4m3fn, float8_e5m2 and int8 take them, and {name} is"
            raise bad_type(SCALES[name], f"{cause} {name_of(dtype)}")
    if routine != "gemm":
        return []
    return [n for n, dtype in given.factors if dtype in (*BLOCKS, *FP8) or n in given.scaled]


def _check_convertible(given: Given, result: DType, reason: str) -> None:
    for name, dtype in given.factors:
        if dtype in BLOCKS or name in given.scaled:
            what = f"it is {name_of(dtype)}" if dtype in BLOCKS else f"it is scaled {dtype}"
            cause = f"{what}, which is summed in float32, but the call needs {result}, as {reason}"
            advice = "pass dtype=np.float32" if given.converts else "give the others as float32"
            raise bad_type(name, f"{cause}; {advice}")


def _as_stored(given: Given, coded: list[str], result: DType) -> dict[str, DType]:
    """The factors that the product takes as they are: converting them would change no value."""
    stored = {
        name: dtype
        for name, dtype in given.factors
        if name in coded or (dtype in (F32, F16, BF16, I8) and np.can_cast(dtype, result))
    }
    # Without scales, int8 by int8 would be summed in int32.
    return {} if not coded and list(stored.values()) == [I8, I8] else stored


def _written_directly(given: Given) -> DType:
    """The product can round its sums to an `out` of 16 bits, if all beside that are alike."""
    alike = {dtype for name, dtype in given.addends + given.outs if name != "bias"}
    has_out = "out" in dict(given.outs)
    bias = dict(given.addends).get("bias", F32)
    for dtype in F16, BF16:
        if has_out and alike == {dtype} and bias in (dtype, F32):
            return dtype
    return F32


def choose_to_judge(given: Given, c: DType) -> Types:
    """The types of a product that someone else has made, whose result is `c`.

    An addend of c's type promotes the factors, as in matmul. Without one, a wider c does not tell
    how precise the sums were, and so which bound holds.
    """
    factors = [dtype for _, dtype in given.factors]
    result, added = c.newbyteorder("="), [dtype.newbyteorder("=") for _, dtype in given.addends]
    if given.number is not None and given.number.kind == "c" == c.kind:
        added.append(result)
    holds_factors = c.name in _FLOATING and all(np.can_cast(each, c) for each in factors)
    others = {"bias": wider(result), **FIXED, **dict.fromkeys(BESIDE_C, result)}
    if (coded := _coded_factors("gemm", given)) and result in (F32, F16, BF16):
        factor = choose("gemm", Given(given.factors, scaled=given.scaled), None).result
        others |= _as_stored(given, coded, factor)
    elif (coded and not holds_factors) or given.scaled:
        raise bad_type("c", f"it is {c}, but must be float32, float16 or bfloat16, as {given}")
    elif holds_factors and result in added:
        factor = choose("gemm", Given(given.factors), result).factor
    else:
        factor = choose("gemm", Given(given.factors), None).factor
        results = dict.fromkeys([I32] if factor == I8 else [factor, wider(factor)])
        if result not in results:
            serving = " or ".join(map(str, results))
            cause = f"it is {c}, but must be {serving}, as {Given(given.factors)}"
            advice = "Give it as it was before any cast"
            if holds_factors:
                advice = f"Convert it, or convert a and b if the sums were {c}"
            elif np.can_cast(wider(factor), c):
                advice = "Convert it"
            raise bad_type("c", f"{cause}. {advice}")
    for name, dtype in given.addends:
        if not np.can_cast(dtype, result if name in BESIDE_C else wider(result)):
            raise bad_type(name, f"it is {dtype}, but c is {c}; convert it to that type")
    if given.number is not None and _kind("bias", given.number) > _kind("c", c):
        raise bad_type("bias", f"the number is no {c}, but c is")
    return Types(factor, result, others, str(given))


def _holding(*dtypes: DType) -> "DType | None":
    """The least of the library's floats that they can all be cast to, as in NumPy's promotion."""
    bfloats = [BF16 for dtype in dtypes if dtype.name == "bfloat16"]
    for candidate in F16, *bfloats, F32, F64, C64, C128:
        if all(np.can_cast(dtype, candidate) for dtype in dtypes):
            return candidate
    return None


def _promoted(given: Given, starts_from: tuple[DType, ...]) -> DType:
    # The library adds a bias of float32 to the sums of any float.
    operands = [each for each in given.factors + given.addends if each != ("bias", F32)]
    operands = [each for each in operands if each[0] not in given.scaled and each[1] not in BLOCKS]
    # bfloat16 holds fp8, though not every release of ml_dtypes says so.
    operands = [(name, BF16 if dtype in FP8 else dtype) for name, dtype in operands]
    for name, dtype in operands:
        if _holding(dtype) is None:
            raise _unsupported(name, dtype, given)
    dtypes = [*starts_from, *(dtype for _, dtype in operands)]
    for name, dtype in given.outs:
        if _kind(name, dtype) >= _REAL:
            holder = _holding(dtype)
            dtypes.append(F64 if holder is None else real_part_of(holder))
    if given.number is not None and given.number.kind == "c":
        dtypes.append(C64)
    result = _holding(*dtypes)
    assert result is not None
    return result


def _checked(wanted: DType, given: Given) -> DType:
    if wanted.name not in _FLOATING and wanted != I32:
        types = f"{', '.join(_FLOATING)}, or int32 for int8 by int8"
        raise bad_type("dtype", f"{wanted} is not supported. It must be {types}")
    for name, dtype in given.factors + given.addends:
        if _kind(name, dtype) > _kind("dtype", wanted):
            raise bad_type(
                name, f"{name_of(dtype)} cannot be cast to {wanted} without changing its kind"
            )
    if given.number is not None and _kind("bias", given.number) > _kind("dtype", wanted):
        raise bad_type("bias", f"the number is no {wanted}, which dtype asks for")
    return wanted


def _check_int8(routine: str, given: Given, is_wanted: bool) -> None:
    strays = [each for each in given.factors if not np.can_cast(each[1], I8)]
    if strays or routine not in _TAKE_INT8 or all(dtype != I8 for _, dtype in given.factors):
        name, dtype = (strays or given.factors)[0]
        if not is_wanted:
            raise _unsupported(name, dtype, given)
        cause = f"int32 is only for int8 by int8, in matmul and gemm_list, and {name} is {dtype}"
        raise bad_type("dtype", f"{cause}; {_advice(given)}")
    sums = "but int8 by int8 is summed in int32"
    if given.number is not None and given.number != I32:
        raise bad_type("bias", f"the number is no int32, {sums}; {_advice(given)}")
    for name, dtype in given.addends:
        if not is_wanted and not np.can_cast(dtype, I32):
            raise bad_type(
                name, f"it is {dtype}, {sums}. Give it as int32, or else {_advice(given)}"
            )


def _kind(name: str, dtype: DType) -> int:
    """An index into _KINDS. The types of ml_dtypes tell theirs only by how they can be cast."""
    if dtype in BLOCKS:
        return _REAL
    if dtype.kind in "uO":
        return _WHOLE if dtype.kind == "u" else _REAL
    for kind, widest in enumerate((np.bool_, np.int64, np.longdouble, np.clongdouble)):
        if np.can_cast(dtype, widest):
            return kind
    raise bad_type(name, f"{dtype} is not supported, as it is no type of numbers")


def _unsupported(name: str, dtype: DType, given: Given) -> Exception:
    types = f"{', '.join(_FLOATING)}, int8 by int8 in matmul and gemm_list, and fp8 in matmul"
    return bad_type(name, f"{dtype} is not supported. The types are {types}; {_advice(given)}")


def _advice(given: Given) -> str:
    """How to run the call in floats. Sums of integers stay exact for longest in float64."""
    operands = given.factors + given.addends
    dtypes = [F64 if _kind(*each) <= _WHOLE else each[1] for each in operands]
    serving = F32 if all(np.can_cast(dtype, C64) for dtype in dtypes) else F64
    numbers = () if given.number is None else (("bias", given.number),)
    if any(_kind(*each) == _COMPLEX for each in operands + numbers):
        serving = C64 if serving == F32 else C128
    if not given.converts:
        return f"give the arrays as {serving}"
    advice = f"pass dtype=np.{serving} to compute in that type"
    for name, dtype in given.outs:
        if _kind(name, dtype) < _kind("dtype", serving):
            return f"{advice}, and make {name} {serving} too"
    return advice
