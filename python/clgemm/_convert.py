"""The converting copy."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._call import run
from ._keywords import Options
from ._operands import MATRIX, ROW, Result, beside
from ._product import Scales, scales_for
from ._recipes import repeatable
from ._views import A, Input, Output

if TYPE_CHECKING:
    from typing_extensions import Unpack


@repeatable
def convert(
    a: Input[A],
    out: Output[A] | None = None,
    *,
    scales: Scales[A] | None = None,
    out_scales: Scales[A] | None = None,
    **options: Unpack[Options],
) -> A:
    """a * scales / out_scales in another type: `dtype`, or that of `out`, or else float32.

    It rounds to nearest. a may be quantized(...), and the result may be fp8 or int8, which alone
    take scales: a number, an array that broadcasts, or (array, (rows, columns)) with one for each
    block of that shape. int8 saturates, and with scales so does fp8.
    """
    source = beside("a", a, MATRIX)
    result = Result(out, source.form, source.core)
    before: tuple[object, ...] = scales_for("scales", scales, ROW)
    after: tuple[object, ...] = scales_for("out_scales", out_scales, ROW)
    return run("convert", (source, *before, result, *after), options)
