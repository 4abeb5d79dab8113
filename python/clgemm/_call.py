"""What every routine does: settle the place, the types and the batch, and run."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._dtypes import DType, Named, Types, choose
from ._errors import Error, Status, bad_shape, bad_type
from ._host import Host
from ._keywords import Options, plan_and_math
from ._operands import Operand, Result, Update
from ._pyopencl import OnQueue

Shape = tuple[int, ...]


def run(routine: str, arguments: Sequence[object], options: Options, widens: bool = False) -> Any:
    """Calls a routine of the C interface, and returns its result, or a tuple of them.

    `arguments` are the C function's. `widens` says that it gives float32 from 16-bit inputs.
    """
    plan, math = plan_and_math(options)
    inputs: list[Operand] = []
    results: list[Result] = []
    for argument in arguments:
        if isinstance(argument, Result):
            results.append(argument)
        elif isinstance(argument, Operand):
            inputs.append(argument)
    sources = inputs + [result.source for result in results if isinstance(result, Update)]
    outs = [result for result in results if result.out is not None]

    types = _types(sources, outs, options.get("dtype"), widens)
    given = sources + outs
    batch = broadcast(given)
    for result in outs:
        if result.out.shape != batch + result.stored:
            raise bad_shape(
                "out", f"it is {result.out.shape}, but the result is {batch + result.stored}"
            )
    place = _place([*outs, *sources], options)
    for operand in inputs:
        operand.array = place.readable(
            operand, types.bias if operand.name == "bias" else types.factor
        )

    def go_aside(result: Result) -> None:
        zeroed = result.is_read and result.start is None
        result.array = place.new(batch + result.stored, _type_of(result, types), zeroed)
        if result.start is not None:
            place.assign(result.array, result.start)

    # An input may lie in `out`, and a failure must leave that as it was.
    in_place = [
        result
        for result in outs
        if place.can_write(result, _type_of(result, types), inputs + outs)
        and (result.start is None or place.is_same(result.start, result.array))
    ]
    for result in results:
        if result not in in_place:
            go_aside(result)
    try:
        place.launch(routine, arguments, plan, math)
    except Error as error:
        if error.status is not Status.OVERLAP or not in_place:
            raise
        while in_place:
            go_aside(in_place.pop())
        place.launch(routine, arguments, plan, math)
    for result in outs:
        if result not in in_place:
            place.assign(result.out, result.array)

    arrays = [place.finished(r.array) if r.out is None else r.out for r in results]
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


def broadcast(operands: Sequence[Operand]) -> Shape:
    batch: Shape = ()
    for operand in operands:
        if operand.batch and operand.batch != batch:
            try:
                batch = _broadcast_shapes(batch, operand.batch)
            except ValueError:
                cause = f"its batch {operand.batch} does not broadcast with the others' {batch}"
                raise bad_shape(operand.name, cause) from None
    return batch


@functools.lru_cache(maxsize=256)
def _broadcast_shapes(first: Shape, second: Shape) -> Shape:
    return np.broadcast_shapes(first, second)


def _types(sources: Sequence[Operand], outs: Sequence[Result], wanted: Any, widens: bool) -> Types:
    factors: list[Named] = []
    addends: list[Named] = []
    for operand in sources:
        (addends if operand.name == "bias" else factors).append((operand.name, operand.array.dtype))
    out = None
    for result in outs:
        out = result.out.dtype
        if result.is_read and not isinstance(result, Update):
            addends.append(("out", out))
    if wanted is not None:
        wanted = np.dtype(wanted).newbyteorder("=")
    return choose(tuple(factors), tuple(addends), out, wanted, widens)


def _type_of(result: Result, types: Types) -> DType:
    return result.dtype_for(types.result) if result.dtype_for else types.result


def _place(operands: Sequence[Operand], options: Options) -> Host | OnQueue:
    on_device = [operand.array for operand in operands if type(operand.array) is not np.ndarray]
    if not on_device:
        return Host(options)
    if len(on_device) < len(operands):
        stray = next(operand for operand in operands if type(operand.array) is np.ndarray)
        raise bad_type(
            stray.name,
            "it is in the host's memory, but others are PyOpenCL arrays; "
            "move it with pyopencl.array.to_device",
        )
    return OnQueue(options, on_device)
