"""A window that slides over images of (channels, height, width)."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any, TypeAlias

from ._call import run
from ._errors import bad_type, bad_value
from ._keywords import Options, scalar
from ._operands import IMAGE, KERNELS, MATRIX, Operand, Result, scaled
from ._recipes import repeatable
from ._views import A, Input, Output

if TYPE_CHECKING:
    from typing_extensions import Unpack

Pair: TypeAlias = int | tuple[int, int]


class _Window:
    image: tuple[int, int]
    taps: int
    places: list[int]
    members: tuple[object, ...]
    """Those of clgemm_window."""

    def __init__(
        self,
        image: object,
        kernel: object,
        padding: Pair,
        stride: Pair,
        dilation: Pair,
        flipped: bool,
    ) -> None:
        self.image, taps = _pair("image_size", image, 0), _pair("kernel_size", kernel, 1)
        spacing = (
            _pair("padding", padding, 0),
            _pair("stride", stride, 1),
            _pair("dilation", dilation, 1),
        )
        axes = list(zip(self.image, taps, *spacing, strict=True))
        self.members = *axes, bool(flipped)
        self.taps = math.prod(taps)
        self.places = [_places(*axis) for axis in axes]


def _places(image: int, kernel: int, padding: int, stride: int, dilation: int) -> int:
    return max((image + 2 * padding - dilation * (kernel - 1) - 1) // stride + 1, 0)


def _pair(name: str, value: Any, least: int) -> tuple[int, int]:
    try:
        height, width = map(
            operator.index, value if isinstance(value, tuple | list) else (value, value)
        )
    except (TypeError, ValueError):
        raise bad_type(name, f"{value!r} is neither an integer nor a pair of them") from None
    if min(height, width) < least or max(height, width) >= 2**63:
        raise bad_value(name, f"it is {value}, but must be at least {least} and fit 64 bits")
    return height, width


@repeatable
def im2col(
    image: Input[A],
    out: Output[A] | None = None,
    *,
    kernel_size: Pair,
    padding: Pair = 0,
    stride: Pair = 1,
    dilation: Pair = 1,
    flipped: bool = False,
    **options: Unpack[Options],
) -> A:
    """The taps of each place of the window, as (channels * taps, places)."""
    source = Operand("image", image, IMAGE)
    window: _Window = _Window(source.core[1:], kernel_size, padding, stride, dilation, flipped)
    shape = source.core[0] * window.taps, math.prod(window.places)
    return run("im2col", (window.members, source, Result(out, MATRIX, shape)), options)


@repeatable
def col2im(
    columns: Input[A],
    out: Output[A] | None = None,
    *,
    image_size: Pair,
    kernel_size: Pair,
    padding: Pair = 0,
    stride: Pair = 1,
    dilation: Pair = 1,
    flipped: bool = False,
    beta: complex = 0,
    **options: Unpack[Options],
) -> A:
    """For each pixel the sum of the taps that lie on it, plus beta * out."""
    source, beta = Operand("columns", columns, MATRIX), scalar("beta", beta)
    window: _Window = _Window(image_size, kernel_size, padding, stride, dilation, flipped)
    result = scaled(beta, out, IMAGE, (source.core[0] // window.taps, *window.image))
    return run("col2im", (window.members, source, beta, result), options)


@repeatable
def convgemm(
    kernels: Input[A],
    image: Input[A],
    out: Output[A] | None = None,
    *,
    padding: Pair = 0,
    stride: Pair = 1,
    dilation: Pair = 1,
    flipped: bool = False,
    **options: Unpack[Options],
) -> A:
    """The cross-correlation with kernels of (filters, channels, height, width), as an image.

    `flipped` reverses the taps, for a true convolution.
    """
    filters, source = Operand("kernels", kernels, KERNELS), Operand("image", image, IMAGE)
    window: _Window = _Window(source.core[1:], filters.core[2:], padding, stride, dilation, flipped)
    result = Result(out, IMAGE, (filters.core[0], *window.places))
    return run("convgemm", (window.members, filters, source, result), options)
