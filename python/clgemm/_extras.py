"""The operands of a product beyond its factors and its result."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._dtypes import F64
from ._errors import bad_shape, bad_type, bad_value
from ._operands import MATRICES, MATRIX, ROW, ROWS, SCALAR, VECTOR, Constant, Form, Operand

NO_SCALES = None, 0, 0


def beside(name: str, value: object, result: Form) -> Operand:
    """What broadcasts against the result. NumPy's broadcasting matches the last axes."""
    operand = Operand(name, value, SCALAR)
    axes = len(operand.batch)
    return operand.with_form(result if axes >= result.axes else ROW if axes else SCALAR)


def scales_for(side: str, given: object, factor: Operand) -> tuple[Operand, int, int]:
    """The values and the shape of a block, as in clgemm_scales."""
    name, block = f"{side}_scales", (0, 0)
    if isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], tuple | list | int):
        given, block = given[0], _block(name, given[1])
    scales = Operand(name, given, SCALAR)
    axes = len(scales.batch)
    if type(scales.array) is np.ndarray:
        if scales.array.dtype.kind != "f" and not np.can_cast(scales.array.dtype, F64):
            raise bad_type(name, f"they are {scales.array.dtype}, but must be real numbers")
        if axes == 0:
            return Constant(name, scales.array, SCALAR), *block
    if axes == 0:
        form = SCALAR
    elif axes == 1:
        # One for each line, unless the factor is a single line, whose blocks they follow.
        form = factor.form if factor.form.axes == 1 else VECTOR if side == "a" else ROW
    elif factor.form is MATRICES:
        form = MATRICES if axes > 2 else MATRIX if any(block) else ROWS
    else:
        form = MATRIX
    return scales.with_form(form), *block


def _block(name: str, shape: Any) -> tuple[int, int]:
    is_pair = not isinstance(shape, int) and len(shape) == 2
    if not is_pair or not all(
        isinstance(each, int | np.integer) and 0 < each < 2**63 for each in shape
    ):
        raise bad_value(name, f"the block is {shape!r}, but must be (rows, columns), as (128, 128)")
    return int(shape[0]), int(shape[1])


def grouped_bias(bias: Operand) -> Operand:
    """With groups, (groups, n) is a stack of rows, as is (groups, 1, n)."""
    shape = bias.array.shape
    if len(shape) > 2:
        return bias.with_form(MATRICES)
    return bias.with_form(ROWS) if len(shape) == 2 and shape[1] > 1 else bias


def offsets_for(given: object, a: Operand, b: Operand, others: Sequence[object]) -> Operand:
    """Those on the device are not read here: that would be a wait."""
    for operand in others:
        if isinstance(operand, Operand) and operand.batch:
            cause = f"it is {operand.array.shape}, which is too many dimensions with group_offsets"
            raise bad_shape(operand.name, cause)
    name, groups, rows = "group_offsets", b.core[0], a.core[0]
    offsets = Operand(name, given, SCALAR)
    values = offsets.array
    if values.shape != (groups + 1,):
        cause = f"they are {values.shape}, but the {groups} groups of b need {groups + 1}"
        raise bad_shape(name, f"{cause}: where the first starts, and where each ends")
    if type(values) is not np.ndarray:
        return offsets.with_form(VECTOR)
    if values.dtype.kind not in "iu":
        raise bad_type(name, f"they are {values.dtype}, but must be integers")
    earlier = 0
    for index, offset in enumerate(values.tolist()):
        if offset > rows:
            raise bad_value(name, f"number {index} is {offset}, but a has {rows} rows")
        if offset < earlier:
            raise bad_value(name, f"number {index} is {offset}, but may not be less than {earlier}")
        earlier = offset
    return Constant(name, values, VECTOR)
