"""The terms of a product, for matmul and for those that judge or foresee one."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from ._dtypes import F64
from ._errors import bad_shape, bad_type, bad_value
from ._keywords import Activation, code_for, scalar
from ._operands import (
    MATRICES,
    MATRIX,
    ROW,
    ROWS,
    SCALAR,
    VECTOR,
    Constant,
    Form,
    Number,
    Operand,
    beside,
)
from ._views import A, Input

Scales: TypeAlias = Input[A] | float | tuple[Input[A], tuple[int, int]]


class Product:
    """All but the outputs. One product's have `form` and `shape`."""

    def __init__(
        self,
        a: object,
        b: object,
        *,
        alpha: complex = 1,
        beta: complex = 0,
        bias: Any = None,
        activation: Activation | None = None,
        a_scales: object = None,
        b_scales: object = None,
        gate: object = None,
        residual: object = None,
        group_offsets: object = None,
        **unknown: object,
    ) -> None:
        for name in unknown:
            raise bad_type(name, "the routine takes no such keyword")
        self.alpha, self.beta = scalar("alpha", alpha), scalar("beta", beta)
        self.activation = code_for("activation", activation)
        self.is_grouped = grouped = group_offsets is not None
        self.a = Operand("a", a, MATRIX if grouped else None)
        self.b = Operand("b", b, MATRICES if grouped else None)
        rows, cols = self.a.core[:-1], self.b.core[2 if grouped else 1 :]
        if not rows:
            self.a.form = ROW
        self.form = (MATRIX if cols else VECTOR) if rows else (ROW if cols else SCALAR)
        self.shape = rows + cols

        self.bias = self._bias(bias)
        # A vector of scales has one for each line, unless the factor is one line, in blocks.
        self.a_scales = scales_for("a_scales", a_scales, VECTOR if rows else ROW)
        self.b_scales = scales_for("b_scales", b_scales, ROW if cols else VECTOR, grouped)
        self.gate = self._beside_c("gate", gate)
        self.residual = self._beside_c("residual", residual)
        self.offsets = _offsets(group_offsets, self.b.core[0], rows[0]) if grouped else None

    def arguments(self, c: Operand, pre_activation: Operand | None) -> list[Any]:
        """The members of Gemm in python/native/gemm.hpp."""
        plain = self.alpha, self.a, self.b, self.beta, c, self.bias, self.activation
        extras = self.gate, self.residual, pre_activation, self.offsets
        arguments = [*plain, *self.a_scales, *self.b_scales, *extras]
        for each in arguments if self.is_grouped else ():
            if isinstance(each, Operand) and each.batch:
                cause = f"it is {each.array.shape}, which is too many dimensions with group_offsets"
                raise bad_shape(each.name, cause)
        return arguments

    def _beside_c(self, name: str, given: object) -> Operand | None:
        if type(given) in (int, float, complex):
            raise bad_type(name, "it is a number, but must be an array")
        return None if given is None else beside(name, given, self.form)

    def _bias(self, given: Any) -> Operand | None:
        if given is None:
            return None
        if type(given) in (int, float, complex):
            return Number(given)
        bias = beside("bias", given, self.form)
        shape = bias.array.shape
        if self.is_grouped and len(shape) > 2:
            return bias.with_form(MATRICES)
        is_stack = self.is_grouped and shape == (self.b.core[0], self.shape[1])
        return bias.with_form(ROWS) if is_stack else bias


def scales_for(
    name: str, given: object, vector: Form, is_grouped: bool = False
) -> tuple[Operand | None, int, int]:
    """The values and the shape of a block, as in clgemm_scales. One axis of them is a `vector`."""
    if given is None:
        return None, 0, 0
    block = 0, 0
    if isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], tuple | list | int):
        given, block = given[0], _block(name, given[1])
    scales = Operand(name, given, SCALAR)
    axes = len(scales.batch)
    if type(scales.array) is np.ndarray:
        if scales.array.dtype.kind != "f" and not np.can_cast(scales.array.dtype, F64):
            raise bad_type(name, f"they are {scales.array.dtype}, but must be real numbers")
        if axes == 0:
            return Constant(name, scales.array, SCALAR), *block
    form = (SCALAR, vector, MATRIX)[min(axes, 2)]
    if is_grouped and axes > 1:
        form = MATRICES if axes > 2 else MATRIX if any(block) else ROWS
    return scales.with_form(form), *block


def _block(name: str, shape: Any) -> tuple[int, int]:
    sides = [] if isinstance(shape, int) else list(shape)
    if len(sides) != 2 or not all(isinstance(s, int | np.integer) and 0 < s < 2**63 for s in sides):
        raise bad_value(name, f"the block is {shape!r}, but must be (rows, columns), as (128, 128)")
    return int(shape[0]), int(shape[1])


def _offsets(given: object, groups: int, rows: int) -> Operand:
    """Those on the device are not read here: that would be a wait."""
    name = "group_offsets"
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
