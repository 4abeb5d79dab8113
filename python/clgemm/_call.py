"""What every routine does: settle the place, the types and the batch, and run."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from ._arrays import Resident, is_on_host
from ._dlpack import Exportable, exportable, is_tensor
from ._dtypes import (
    BESIDE_C,
    FIXED,
    SCALES,
    DType,
    Given,
    Named,
    as_dtype,
    choose,
    index_type,
)
from ._errors import Error, Status, bad_shape, bad_type
from ._host import Host
from ._keywords import Options, plan_and_math
from ._operands import Constant, Number, Operand, Result, Update, passed
from ._pyopencl import OnQueue

Shape = tuple[int, ...]


# A hidden keyword of every routine: a function that is given the call, if it wrote in place.
WITNESS = "_witness"


def run(routine: str, arguments: Sequence[object], options: Options) -> Any:
    """Calls a routine of the C interface, and returns its result, or a tuple of them.

    `arguments` are the C function's.
    """
    witness = cast("dict[str, Any]", options).pop(WITNESS, None)
    call = Call(routine, arguments, options)
    call.settle()
    if call.complete() and witness is not None:
        witness(call)
    return call.returned()


class Call:
    place: Host | OnQueue

    def __init__(self, routine: str, arguments: Sequence[object], options: Options) -> None:
        self.routine, self.arguments, self.options = routine, arguments, options
        self.operands = [each for each in arguments if isinstance(each, Operand)]
        self.results = [each for each in self.operands if isinstance(each, Result)]
        self.outs = [result for result in self.results if result.out is not None]
        self._inputs = [each for each in self.operands if not each.written]
        self._updated = [result.source for result in self.results if isinstance(result, Update)]
        self._ordered = [*self.outs, *self._inputs, *self._updated]
        self._plan, self._math = plan_and_math(options)

    def settle(self) -> None:
        """Checks the operands, and leaves the inputs as the library can take them."""
        sources, options = self._inputs + self._updated, self.options
        refuse_prepared(sources, but=("a", "b") if self.routine == "gemm" else ())
        on_device = _are_on_device(self._ordered)
        given = given_by(sources, self.outs, converts=not on_device)
        self._types = types = choose(self.routine, given, as_dtype(options.get("dtype")))
        self._batch = broadcast([*sources, *self.outs])
        for result in self.outs:
            if result.out.shape != (shape := self._batch + result.stored):
                raise bad_shape(result.name, f"it is {result.out.shape}, but the result is {shape}")

        self.place = (
            OnQueue(options, self.arrays(), types.reason) if on_device else Host(options, types)
        )
        for operand in self._updated:
            self.place.check_type(operand, types.factor)
        for operand in self._inputs:
            operand.array = self.place.readable(operand, types.of(operand.name))

    def arrays(self) -> list[Any]:
        """The caller's, in the order in which they offer their queues."""
        return [each.array for each in self._ordered if not isinstance(each, Constant)]

    def passed(self) -> tuple[Any, ...]:
        return passed(self.arguments)

    def complete(self) -> bool:
        """Runs what is settled, and tells whether each `out` was written as it stood."""
        # One `out` that is cast can yet be refused, and then all must be as they were.
        can_write = [self._can_write_in_place(result) for result in self.outs]
        for result in self.results:
            if result.out is None:
                self._move_aside(result)
        if all(can_write):
            try:
                self._launch()
                return all(each.start is None or each.start is each.array for each in self.outs)
            except Error as error:
                if error.status is not Status.OVERLAP or not self.outs:
                    raise
        for result in self.outs:
            self._move_aside(result)
        self._launch()
        self.place.deliver(self.outs)
        return False

    def imagine(self, aside: bool = False) -> None:
        """Gives the results the arrays that they would have, but fills none."""
        for result in self.results:
            dtype = self._type_of(result)
            if aside or result.out is None or not self.place.can_write(result, dtype):
                shape = self._batch + result.stored
                result.array = self.place.new(shape, dtype, zeroed=False, temporary=True)

    def returned(self) -> Any:
        arrays = [
            self.place.finished(each.array) if each.out is None else each.given
            for each in self.results
        ]
        if len(self.outs) < len(arrays) and any(map(_came_by_dlpack, self._ordered)):
            arrays = [exportable(array) for array in arrays]
        return arrays[0] if len(arrays) == 1 else tuple(arrays)

    def _type_of(self, result: Result) -> DType:
        return result.dtype_for(self._types.result) if result.dtype_for else self._types.result

    def _can_write_in_place(self, result: Result) -> bool:
        """Not if `out` would first have to be filled: a failure must leave it as it was."""
        return self.place.can_write(result, self._type_of(result)) and (
            result.start is None or self.place.is_same(result.start, result.array)
        )

    def _move_aside(self, result: Result) -> None:
        """Gives the result a new array, which holds what it starts from."""
        zeroed = result.is_read and result.start is None
        shape, dtype = self._batch + result.stored, self._type_of(result)
        result.array = self.place.new(shape, dtype, zeroed, temporary=result.out is not None)
        if result.start is not None:
            self.place.fill(result)

    def _launch(self) -> None:
        self.place.launch(self.routine, self.arguments, self._plan, self._math)


def refuse_prepared(operands: Sequence[Operand], but: tuple[str, ...] = ()) -> None:
    for operand in operands:
        if isinstance(operand.array, Resident) and operand.name not in but:
            raise bad_type(operand.name, "it is prepared, and so serves only as a factor of matmul")


def _came_by_dlpack(operand: Operand) -> bool:
    return is_tensor(operand.given) or isinstance(operand.given, Exportable)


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
        elif operand.name not in FIXED:
            role = addends if operand.name in ("bias", "initial_c", *BESIDE_C) else factors
            role.append((operand.name, operand.array.dtype))
    for result in outs:
        if result.dtype_for is not index_type:
            receivers.append((result.name, result.out.dtype))
            if result.is_read and not isinstance(result, Update):
                addends.append(receivers[-1])
    names = {operand.name for operand in sources}
    scaled = tuple(factor for factor, scales in SCALES.items() if scales in names)
    return Given(tuple(factors), tuple(addends), tuple(receivers), number, converts, scaled)


def _are_on_device(operands: Sequence[Operand]) -> bool:
    """Whether all of the call's arrays are PyOpenCL's. If not, none may be."""
    if all(is_on_host(operand.array) for operand in operands):
        return False
    for operand in operands:
        if is_on_host(operand.array) and not isinstance(operand, Constant):
            raise bad_type(
                operand.name,
                "it is in the host's memory, but others are PyOpenCL arrays; "
                "move it, as a NumPy array, with pyopencl.array.to_device",
            )
    return True
