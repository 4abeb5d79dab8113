"""The arrays of a call, each with its part in it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import Resident, as_array, writable
from ._dtypes import I32, DType, block_length, code_of
from ._errors import bad_shape, bad_value
from ._keywords import scalar
from ._views import BANDED, CONJUGATE, LOWER, PACKED, TRIANGLE, View, packed_order


class Form(NamedTuple):
    """How an array's last axes make one operand. The axes before them are its batch.

    An axis beyond the rows' and the columns' is a stack, which the routine itself picks from.
    """

    noun: str
    axes: int
    row_axes: int
    col_axes: int
    contiguous_axes: int = 0
    """So many of the last must follow each other closely, or the array is copied."""


SCALAR = Form("a number", 0, 0, 0)
VECTOR = Form("a vector", 1, 1, 0)
ROW = Form("a vector", 1, 0, 1)
MATRIX = Form("a matrix", 2, 1, 1)
BAND = Form("a band", 2, 1, 1, 2)
VECTORS = Form("a stack of vectors", 2, 1, 0)
ROWS = Form("a stack of vectors", 2, 0, 1)
MATRICES = Form("a stack of matrices", 3, 1, 1)
IMAGE = Form("an image of (channels, height, width)", 3, 1, 2, 2)
KERNELS = Form("kernels of (filters, channels, height, width)", 4, 1, 3, 3)

_PLAIN: View[Any] = View(np.empty(0))


class Operand:
    """An array that a call reads.

    Attributes:
        given: What the caller gave for the array.
        array: It gives way to a copy if the library cannot take it.
    """

    __slots__ = ("array", "batch", "form", "given", "name", "view")
    name: str
    view: View[Any]
    form: Form
    is_read, written = True, False

    def __init__(self, name: str, value: object, form: Form | None) -> None:
        """Without a `form`, it is a vector or a matrix, as its axes allow."""
        view = value if isinstance(value, View) else _PLAIN
        self.given = value if view is _PLAIN else view.array
        array = as_array(name, self.given)
        if view._flags & (BANDED | PACKED):
            if form not in (MATRIX, None):
                raise bad_value(name, "the routine takes no band or packed matrix here")
            form = VECTOR if view._flags & PACKED else BAND
            if form is BAND:
                array = array.transpose((*range(array.ndim - 2), array.ndim - 1, array.ndim - 2))
        elif form is None:
            form = MATRIX if len(array.shape) > 1 else VECTOR
        shape = array.shape
        if len(shape) < form.axes:
            raise bad_shape(name, f"it has {len(shape)} dimensions, too few for {form.noun}")
        self.name, self.view, self.form = name, view, form
        self.array: Any = array
        self.batch: tuple[int, ...] = shape[: len(shape) - form.axes]

    def with_form(self, form: Form) -> Operand:
        shape = self.array.shape
        self.form, self.batch = form, shape[: len(shape) - form.axes]
        return self

    @property
    def core(self) -> tuple[int, ...]:
        """The extents of one operand of the batch."""
        core: tuple[int, ...] = self.array.shape[len(self.batch) :]
        if self.view is _PLAIN:
            return core
        if self.view._flags & PACKED:
            return (packed_order(self.array),) * 2
        if self.form is BAND:
            core = (self.view._band[0], core[0])
        elif core:
            core = (*core[:-1], core[-1] * block_length(self.array.dtype))
        return (*core[:-2], core[-1], core[-2]) if self.transposed else core

    @property
    def transposed(self) -> bool:
        is_matrix = self.form.row_axes == self.form.col_axes == 1 or self.view._flags & PACKED
        return self.view._transposed and bool(is_matrix)

    def is_contiguous_enough(self, array: Any) -> bool:
        step = array.dtype.itemsize
        for axis in range(-1, -1 - self.form.contiguous_axes, -1):
            if array.shape[axis] > 1 and array.strides[axis] != step:
                return False
            step *= array.shape[axis]
        return True

    def layout(self) -> _native.View:
        array, view, form = self.array, self.view, self.form
        transposed = view._transposed and self.transposed
        if view._transposed and not transposed and len(self.batch) + form.axes > 1:
            cause = f"a View transposes matrices, but the routine takes {form.noun} here"
            raise bad_value(self.name, f"{cause}; transpose the array itself")
        is_stack = form.axes > form.row_axes + form.col_axes
        if isinstance(array, Resident):
            if view._flags & ~CONJUGATE or (view._flags and array.dtype.kind == "c"):
                cause = "prepared weights take no triangle or conjugate"
                raise bad_value(self.name, f"{cause}; conjugate them before prepare, if at all")
            return array.base_data.layout(self.name, array.entry, bool(self.batch), not transposed)
        return _native.View(
            self.name,
            (self.is_read, self.written),
            (code_of(array.dtype), array.dtype.itemsize, block_length(array.dtype)),
            array.shape,
            array.strides,
            _native.Structure(
                form.row_axes, form.col_axes, is_stack, view._flags, transposed, view._band
            ),
        )


class Constant(Operand):
    """A few values in the host's memory, which serve beside PyOpenCL arrays too."""

    __slots__ = ()


class Number(Constant):
    """A Python number as the bias. It takes the type of the sums."""

    __slots__ = ()

    def __init__(self, value: complex) -> None:
        number = scalar("bias", value)
        if isinstance(value, complex):
            array = np.array(number)
        elif number.real.is_integer() and -(2**31) <= number.real < 2**31:
            array = np.array(number.real, I32)
        else:
            array = np.array(number.real)
        super().__init__("bias", array, SCALAR)


class Result(Operand):
    """An array that a call writes: `out`, or a new one. No other array is ever written.

    Attributes:
        out: An array on the caller's memory, or None.
        stored: The shape of one result, as an array holds it.
        start: The array that it starts from, if that matters. A new one starts from zeros.
        is_read: Whether it matters.
        dtype_for: Its type, given the call's.
        is_exact: Whether the cast to `out` may not even round.
        picks: The entries of a stack that a list writes, or None.
    """

    __slots__ = ("dtype_for", "is_exact", "is_read", "out", "picks", "start", "stored")
    is_read: bool
    stored: tuple[int, ...]
    dtype_for: Callable[[DType], DType] | None
    written = True

    def __init__(
        self,
        out: object,
        form: Form,
        shape: tuple[int, ...],
        *,
        is_read: bool = False,
        dtype_for: Callable[[DType], DType] | None = None,
        name: str = "out",
    ) -> None:
        self.out: Any = None
        if out is None:
            self.name, self.view, self.form, self.batch = name, _PLAIN, form, ()
            self.given = self.array = None
        else:
            self.out = writable(name, out.array if isinstance(out, View) else out)
            super().__init__(name, out, form)
            if self.view._flags & (BANDED | PACKED):
                raise bad_value(name, "the routine writes no band or packed matrix")
            if self.view._transposed and self.transposed:
                shape = (*shape[:-2], shape[-1], shape[-2])
        self.stored, self.is_read, self.dtype_for = shape, is_read, dtype_for
        self.start: Any = self.out if is_read else None
        self.is_exact = False
        self.picks: Sequence[int] | None = None

    def written_part(self) -> Any:
        """A mask that broadcasts against the array, or None if all of it is written."""
        if self.picks is not None:
            mask = np.zeros(self.stored[:1] + (1,) * (len(self.stored) - 1), bool)
            mask[list(self.picks)] = True
            return mask
        if self.form is MATRIX and self.view._flags & TRIANGLE:
            mask = np.ones(self.stored, bool)
            return np.tril(mask) if self.view._flags & LOWER else np.triu(mask)
        return None


class Update(Result):
    """An operand that BLAS overwrites. Here its new value goes to `out`, or to a new array."""

    __slots__ = ("source",)

    def __init__(self, source: Operand, out: object, name: str = "out") -> None:
        if source.view._flags & (BANDED | CONJUGATE):
            raise bad_value(source.name, "the routine takes no band or conjugate here")
        if isinstance(out, View):
            if (out._flags, out._transposed) != (source.view._flags, source.view._transposed):
                raise bad_value(name, f"it must be a plain array, or be viewed as {source.name} is")
            out = out.array
        shape = source.array.shape[len(source.batch) :]
        super().__init__(out, source.form, shape, is_read=True, name=name)
        self.source, self.view, self.start = source, source.view, source.array


def beside(name: str, value: object, other: Form) -> Operand:
    """What broadcasts against an operand of the form `other`, as NumPy does: by the last axes."""
    operand = Operand(name, value, SCALAR)
    axes = len(operand.batch)
    return operand.with_form(other if axes >= other.axes else ROW if axes else SCALAR)


def passed(arguments: Sequence[object]) -> tuple[Any, ...]:
    """As the native module takes them."""
    values: list[object] = []
    for each in arguments:
        values += (each.layout(), each.array) if isinstance(each, Operand) else (each,)
    return tuple(values)


def scaled(
    beta: complex, out: object, form: Form, shape: tuple[int, ...], is_partial: bool = False
) -> Result:
    """The result of a routine that adds beta times `out`, and may write only a part of it."""
    if beta != 0 and out is None:
        raise bad_value("beta", "it is not 0, so there must be an `out` for it to scale")
    return Result(out, form, shape, is_read=is_partial or beta != 0)


def scaled_triangle(beta: complex, out: object, order: int) -> Result:
    """The same for a triangle. That of a new array is the lower one, with zeros above it."""
    result = scaled(beta, out, MATRIX, (order, order))
    if out is None:
        result.view = View(_PLAIN.array, LOWER)
    elif not result.view._flags & TRIANGLE:
        raise bad_value("out", "say which triangle to write, with lower(out) or upper(out)")
    result.is_read, result.start = True, result.out
    return result


def same_layout(first: Any, second: Any) -> bool:
    return (first.dtype, first.shape, first.strides) == (second.dtype, second.shape, second.strides)
