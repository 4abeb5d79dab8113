"""What BLAS says with `uplo`, `diag`, `trans` and a letter of the routine's name, a View says."""

from __future__ import annotations

import dataclasses
import math
import operator
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

import numpy as np

from ._arrays import as_array
from ._errors import bad_shape, bad_type, bad_value

if TYPE_CHECKING:
    import pyopencl.array
    import typing_extensions
    from numpy.typing import NDArray
    from typing_extensions import Self

    A = typing_extensions.TypeVar("A", NDArray[Any], pyopencl.array.Array, default=NDArray[Any])
else:
    A = TypeVar("A")

# The flags of <clgemm/common.h>.
CONJUGATE, LOWER, UPPER, UNIT_DIAGONAL, BANDED, PACKED = 1, 2, 4, 8, 16, 32
TRIANGLE = LOWER | UPPER


@dataclasses.dataclass(frozen=True, eq=False)
class View(Generic[A]):
    """An array, and how to read it. lower, upper, conjugated, banded and packed make these."""

    array: A
    _flags: int = 0
    """Of the matrix before any transposition."""
    _transposed: bool = False
    _band: tuple[int, int, int] = (0, 0, 0)
    """Its rows, and its diagonals below and above."""

    @property
    def T(self) -> Self:
        """The transpose of each matrix. A lower triangle becomes an upper one."""
        return type(self)(self.array, self._flags, not self._transposed, self._band)

    mT = T

    @property
    def H(self) -> View[A]:
        """The conjugate transpose of each matrix."""
        return conjugated(self.T)


Input: TypeAlias = A | View[A] | Sequence[Any]
Output: TypeAlias = A | View[A]


def conjugated(a: Input[A]) -> View[A]:
    """The complex conjugate, without a copy."""
    view = _as_view(a)
    return dataclasses.replace(view, _flags=view._flags ^ CONJUGATE)


def lower(a: Input[A], *, unit_diagonal: bool = False) -> View[A]:
    """Only the lower triangle is stored. With `unit_diagonal`, the diagonal counts as ones."""
    return _triangle(_as_view(a), LOWER, unit_diagonal)


def upper(a: Input[A], *, unit_diagonal: bool = False) -> View[A]:
    """Only the upper triangle is stored. With `unit_diagonal`, the diagonal counts as ones."""
    return _triangle(_as_view(a), UPPER, unit_diagonal)


def banded(ab: A | Sequence[Any], below: int, above: int, *, rows: int | None = None) -> View[A]:
    """A band in the storage of LAPACK and SciPy: a[i, j] is ab[above + i - j, j].

    The matrix is square unless `rows` is given.
    """
    array = _storage("ab", ab)
    below, above = operator.index(below), operator.index(above)
    if min(below, above) < 0:
        raise bad_value("ab", f"a band cannot have {below} diagonals below and {above} above")
    if array.ndim < 2 or array.shape[-2] != below + 1 + above:
        raise bad_shape(
            "ab", f"it is {array.shape}, but needs {below + 1 + above} rows, one a diagonal"
        )
    rows = array.shape[-1] if rows is None else operator.index(rows)
    if not 0 <= rows <= sys.maxsize:
        raise bad_shape("ab", f"a matrix cannot have {rows} rows")
    return View(array, BANDED, False, (rows, below, above))


def packed(ap: A | Sequence[Any]) -> View[A]:
    """The columns of a triangle, one after another, as in LAPACK. Pass this to lower or upper.

    If the rows follow each other, pass its transpose.
    """
    array = _storage("ap", ap)
    if array.ndim < 1 or math.comb(packed_order(array) + 1, 2) != array.shape[-1]:
        raise bad_shape("ap", f"it is {array.shape}, but a triangle has n * (n + 1) / 2 elements")
    return View(array, PACKED)


def packed_order(array: Any) -> int:
    return math.isqrt(2 * array.shape[-1])


def _storage(name: str, value: object) -> Any:
    if isinstance(value, View):
        raise bad_type(name, "say how an array is stored first, as in lower(packed(ap))")
    array = as_array(name, value)
    # A subclass is kept, as its mask may change before the view is used.
    return value if isinstance(value, np.ndarray) else array


def _as_view(a: object) -> View[Any]:
    return a if isinstance(a, View) else View(_storage("a", a))


def _triangle(view: View[A], triangle: int, unit_diagonal: bool) -> View[A]:
    if view._transposed:
        triangle ^= TRIANGLE
    others = view._flags & ~(TRIANGLE | UNIT_DIAGONAL)
    return dataclasses.replace(view, _flags=others | triangle | UNIT_DIAGONAL * bool(unit_diagonal))
