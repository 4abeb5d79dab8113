"""Batches that a list of indices picks from stacks, each entry with its own scalars."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import as_host_array
from ._call import run
from ._errors import bad_shape, bad_type, bad_value
from ._keywords import Options, scalar
from ._operands import MATRICES, VECTORS, Operand, Result, Update
from ._views import A, Input, Output

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


def gemm_list(
    a: Input[A],
    b: Input[A],
    out: Output[A],
    *,
    indices: ArrayLike,
    alpha: ArrayLike = 1,
    beta: ArrayLike = 0,
    **options: Unpack[Options],
) -> A:
    """out[k] = alpha * a[i] @ b[j] + beta * out[k] for each (i, j, k) of `indices`, in any order.

    `alpha` and `beta` are numbers, or have one for each entry. No k may occur twice.
    """
    left, right = Operand("a", a, MATRICES), Operand("b", b, MATRICES)
    if out is None:
        raise bad_type("out", "the routine needs one for the indices to point into")
    shape = Operand("out", out, MATRICES).core[0], left.core[1], right.core[2]
    result = Result(out, MATRICES, shape, is_read=True)
    entries = _entries(indices, (left, right, result), alpha=alpha, beta=beta)
    result.picks = [entry[-1] for entry in entries]
    return run("gemm_list", (entries, left, right, result), options)


def axpy_list(
    x: Input[A],
    y: Input[A],
    out: Output[A] | None = None,
    *,
    indices: ArrayLike,
    alpha: ArrayLike = 1,
    **options: Unpack[Options],
) -> A:
    """y, with alpha * x[i] added to y[j] for each (i, j) of `indices`.

    `alpha` is a number, or has one for each entry. No j may occur twice.
    """
    source, target = Operand("x", x, VECTORS), Operand("y", y, VECTORS)
    entries = _entries(indices, (source, target), alpha=alpha)
    result = Update(target, out)
    if result.batch:
        raise bad_shape("out", f"it is {result.array.shape}, but the result is {result.stored}")
    result.picks = [entry[-1] for entry in entries]
    return run("axpy_list", (entries, source, result), options)


def _entries(indices: ArrayLike, stacks: Sequence[Operand], **scalars: ArrayLike) -> list[Any]:
    """For each entry, its scalars and then its indices."""
    table = as_host_array("indices", indices)
    if table.size == 0:
        table = np.empty((0, len(stacks)), int)
    if table.dtype.kind not in "iu":
        raise bad_type("indices", f"they are {table.dtype}, but must be integers")
    if table.shape[1:] != (len(stacks),):
        raise bad_shape("indices", f"they are {table.shape}, but must be (count, {len(stacks)})")

    columns = []
    for name, given in scalars.items():
        values = as_host_array(name, given)
        if values.shape not in ((), (len(table),)):
            raise bad_shape(name, f"it is {values.shape}, but there are {len(table)} entries")
        columns.append([scalar(name, value) for value in np.broadcast_to(values, len(table))])
    for stack, picks in zip(stacks, table.T.tolist(), strict=True):
        if stack.batch:
            raise bad_shape(stack.name, f"it has too many dimensions for {stack.form.noun}")
        count = stack.core[0]
        for pick in picks:
            if not -count <= pick < count:
                raise bad_value("indices", f"{pick} is outside the {count} of {stack.name}")
        columns.append([pick % count for pick in picks])
    return list(zip(*columns, strict=True))
