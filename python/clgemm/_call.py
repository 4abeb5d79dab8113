"""What every routine does: settle the place, the types and the batch, and run."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._dtypes import DType, Given, Named, as_dtype, choose, index_type
from ._errors import Error, Status, bad_shape, bad_type
from ._host import Host
from ._keywords import Options, plan_and_math
from ._operands import Number, Operand, Result, Update
from ._pyopencl import OnQueue

Shape = tuple[int, ...]


def run(routine: str, arguments: Sequence[object], options: Options) -> Any:
    """Calls a routine of the C interface, and returns its result, or a tuple of them.

    `arguments` are the C function's.
    """
    plan, math = plan_and_math(options)
    call = _Call(routine, arguments, options)
    # One `out` that is cast can yet be refused, and then all must be as they were.
    can_write = [call.can_write_in_place(result) for result in call.outs]
    in_place = call.outs if all(can_write) else []
    for result in call.results:
        if result not in in_place:
            call.move_aside(result)
    try:
        call.place.launch(routine, arguments, plan, math)
    except Error as error:
        # On a device, it is the library that tells whether two views overlap.
        if error.status is not Status.OVERLAP or not in_place:
            raise
        for result in in_place:
            call.move_aside(result)
        in_place = []
        call.place.launch(routine, arguments, plan, math)
    if not in_place:
        call.place.deliver(call.outs)

    arrays = [call.place.finished(r.array) if r.out is None else r.out for r in call.results]
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


class _Call:
    """Checks the operands, and leaves the inputs as the library can take them."""

    def __init__(self, routine: str, arguments: Sequence[object], options: Options) -> None:
        self.inputs = [each for each in arguments if isinstance(each, Operand) and not each.written]
        self.results = [each for each in arguments if isinstance(each, Result)]
        self.outs = [result for result in self.results if result.out is not None]
        updated = [result.source for result in self.results if isinstance(result, Update)]
        sources = self.inputs + updated

        on_device = _on_device([*self.outs, *sources])
        given = given_by(sources, self.outs, converts=not on_device)
        self.types = types = choose(routine, given, as_dtype(options.get("dtype")))
        self.batch = broadcast([*sources, *self.outs])
        for result in self.outs:
            if result.out.shape != (shape := self.batch + result.stored):
                raise bad_shape(result.name, f"it is {result.out.shape}, but the result is {shape}")

        self.place = (
            OnQueue(options, on_device, types.reason) if on_device else Host(options, types)
        )
        for operand in updated:
            self.place.check_type(operand, types.factor)
        for operand in self.inputs:
            dtype = types.bias if operand.name == "bias" else types.factor
            operand.array = self.place.readable(operand, dtype)

    def type_of(self, result: Result) -> DType:
        return result.dtype_for(self.types.result) if result.dtype_for else self.types.result

    def can_write_in_place(self, result: Result) -> bool:
        """Not if `out` would first have to be filled: a failure must leave it as it was."""
        return self.place.can_write(result, self.type_of(result), [*self.inputs, *self.outs]) and (
            result.start is None or self.place.is_same(result.start, result.array)
        )

    def move_aside(self, result: Result) -> None:
        """Gives the result a new array, which holds what it starts from."""
        zeroed = result.is_read and result.start is None
        shape, dtype = self.batch + result.stored, self.type_of(result)
        result.array = self.place.new(shape, dtype, zeroed, temporary=result.out is not None)
        if result.start is not None:
            self.place.fill(result)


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


def given_by(sources: Sequence[Operand], outs: Sequence[Result], converts: bool) -> Given:
    factors: list[Named] = []
    addends: list[Named] = []
    receivers: list[Named] = []
    number = None
    for operand in sources:
        if type(operand) is Number:
            number = operand.array.dtype
        else:
            role = addends if operand.name in ("bias", "initial_c") else factors
            role.append((operand.name, operand.array.dtype))
    for result in outs:
        if result.dtype_for is not index_type:
            receivers.append((result.name, result.out.dtype))
            if result.is_read and not isinstance(result, Update):
                addends.append(receivers[-1])
    return Given(tuple(factors), tuple(addends), tuple(receivers), number, converts)


def _on_device(operands: Sequence[Operand]) -> list[Any]:
    """The PyOpenCL arrays: all of the call's arrays, or none."""
    on_device = [operand.array for operand in operands if type(operand.array) is not np.ndarray]
    for operand in operands if on_device else ():
        if type(operand.array) is np.ndarray and not isinstance(operand, Number):
            raise bad_type(
                operand.name,
                "it is in the host's memory, but others are PyOpenCL arrays; "
                "move it, as a NumPy array, with pyopencl.array.to_device",
            )
    return on_device
