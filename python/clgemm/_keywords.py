"""The keywords that routines share, and their values in the C interface."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

import numpy as np

from ._arrays import as_host_array, described, is_on_device
from ._errors import bad_type, bad_value

if TYPE_CHECKING:
    from numpy.typing import DTypeLike
    from pyopencl import CommandQueue

    from ._devices import Device

Activation: TypeAlias = Literal["relu", "gelu", "gelu_tanh", "silu"]
F32Math: TypeAlias = Literal["strict", "split", "tf32"]
Side: TypeAlias = Literal["left", "right"]

_CHOICES: Mapping[str, Mapping[str | None, int]] = {
    "activation": {None: 0, "relu": 1, "gelu": 2, "gelu_tanh": 3, "silu": 4},
    "f32_math": {None: 0, "strict": 1, "split": 2, "tf32": 3},
    "side": {"left": 1, "right": 2},
}


class Options(TypedDict, total=False):
    """The keywords that every routine takes."""

    dtype: DTypeLike | None
    """The type to compute in. NumPy arrays are converted to it where need be."""
    device: Device | int | str | None
    """Where to run on NumPy arrays; see select_device."""
    queue: CommandQueue | None
    """Where to run on PyOpenCL arrays. By default, the queue of `out`, or else the inputs'."""
    f32_math: F32Math | None
    """The arithmetic of float32 and complex64 products. By default, CLGEMM_F32_MATH or "strict"."""
    plan: str | None
    """Forces a kernel family or configuration."""


def plan_and_math(options: Options) -> tuple[str, int]:
    if not options:
        return "", 0
    for name in options.keys() - Options.__optional_keys__:
        raise bad_type(name, "the routine takes no such keyword")
    if not isinstance(options.get("plan"), str | None):
        raise bad_type("plan", f"{options['plan']!r} is not a string")
    return options.get("plan") or "", code_for("f32_math", options.get("f32_math"))


def code_for(keyword: str, choice: str | None) -> int:
    try:
        return _CHOICES[keyword][choice]
    except (KeyError, TypeError):
        known = ", ".join(map(repr, _CHOICES[keyword]))
        raise bad_value(keyword, f"{choice!r} is none of {known}") from None


def scalar(name: str, value: Any) -> complex:
    if type(value) is float:
        return value
    number = value
    if type(value) is not int and (isinstance(value, np.ndarray) or is_on_device(value)):
        number = as_host_array(name, value)[()]
    try:
        if not isinstance(number, str):
            return complex(number)
    except (TypeError, ValueError, RuntimeError):
        pass
    except OverflowError:
        raise bad_value(name, "it is too large for any type") from None
    raise bad_type(name, f"it is {described(value)}, but must be a number")


def real(name: str, value: Any) -> float:
    number = scalar(name, value)
    if number.imag != 0:
        raise bad_type(name, f"{number} is complex, but must be real")
    return number.real
