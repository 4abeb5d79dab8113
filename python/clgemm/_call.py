"""What every routine does: settle the place, the types and the batch, and run."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._dlpack import Exportable, exportable, is_tensor
from ._dtypes import (
    BESIDE_C,
    FIXED,
    SCALES,
    DType,
    Given,
    Named,
    Types,
    as_dtype,
    choose,
    index_type,
)
from ._errors import Error, Status, bad_shape, bad_type
from ._host import Host
from ._keywords import Options, plan_and_math
from ._operands import Constant, Number, Operand, Result, Update
from ._pyopencl import OnQueue

Shape = tuple[int, ...]


class _Step(NamedTuple):
    """What a call found for one operand."""

    layout: _native.View
    shape: Shape
    dtype: DType


# Settling shapes and types takes several times as long as a small product, and a loop gets the same
# answer each time. So it is kept for the calls that need no copy.
_settled: dict[Hashable, tuple[Types, list[_Step]]] = {}
_MOST_SETTLED = 1024


def run(routine: str, arguments: Sequence[object], options: Options) -> Any:
    """Calls a routine of the C interface, and returns its result, or a tuple of them.

    `arguments` are the C function's.
    """
    operands = [each for each in arguments if isinstance(each, Operand)]
    keys = [each.key() if isinstance(each, Operand) else each is None for each in arguments]
    key = routine, as_dtype(options.get("dtype")), *keys
    settled = _settled.get(key)
    call = Call(routine, arguments, operands, options)
    if settled is None or not call.repeat(*settled):
        call.settle()
        if call.complete():
            if len(_settled) >= _MOST_SETTLED:
                _settled.clear()
            steps = [_Step(each.layout, each.array.shape, each.array.dtype) for each in operands]
            _settled[key] = call.types, steps
    return call.returned()


class Call:
    __slots__ = (
        "arguments",
        "batch",
        "is_direct",
        "operands",
        "options",
        "outs",
        "place",
        "results",
        "routine",
        "types",
    )
    place: Host | OnQueue

    def __init__(
        self, routine: str, arguments: Sequence[object], operands: list[Operand], options: Options
    ) -> None:
        self.routine, self.arguments, self.operands = routine, arguments, operands
        self.options = options
        self.results = [each for each in operands if isinstance(each, Result)]
        self.outs = [result for result in self.results if result.out is not None]

    def settle(self) -> None:
        """Checks the operands, and leaves the inputs as the library can take them."""
        plan_and_math(self.options)
        inputs, updated = self._inputs(), self._updated()
        sources = inputs + updated
        on_device = _on_device([*self.outs, *sources])
        given = given_by(sources, self.outs, converts=not on_device)
        self.types = types = choose(self.routine, given, as_dtype(self.options.get("dtype")))
        self.batch = broadcast([*sources, *self.outs])
        for result in self.outs:
            if result.out.shape != (shape := self.batch + result.stored):
                raise bad_shape(result.name, f"it is {result.out.shape}, but the result is {shape}")

        self._take_place(on_device)
        for operand in updated:
            self.place.check_type(operand, types.factor)
        self.is_direct = True
        for operand in inputs:
            array = self.place.readable(operand, types.of(operand.name))
            self.is_direct &= array is operand.array or isinstance(operand, Constant)
            operand.array = array

    def complete(self) -> bool:
        """Runs what is settled, and tells whether all arrays served as they were."""
        # One `out` that is cast can yet be refused, and then all must be as they were.
        can_write = [self._can_write_in_place(result) for result in self.outs]
        for result in self.results:
            if result.out is None:
                self.move_aside(result)
        if all(can_write):
            self.lay_out()
            if self._launch_unless_overlapping():
                is_own = [each.start is None or each.start is each.array for each in self.outs]
                return self.is_direct and all(is_own)
        for result in self.outs:
            self.move_aside(result)
        self.lay_out()
        self._launch()
        self.place.deliver(self.outs)
        return False

    def imagine(self) -> None:
        """Lays out what is settled as if to run it, but fills no array."""
        for result in self.results:
            dtype = self._type_of(result)
            if result.out is None or not self.place.can_write(result, dtype):
                result.array = self.place.new(self.batch + result.stored, dtype, False, True)
        self.lay_out()

    def repeat(self, types: Types, steps: list[_Step]) -> bool:
        """Does as an earlier call did, unless that cannot be."""
        self.types = types
        self._take_place(_on_device([*self.outs, *self._inputs(), *self._updated()]))
        given = [each.array for each in self.operands]
        for operand, (layout, shape, dtype) in zip(self.operands, steps, strict=True):
            operand.layout = layout
            if isinstance(operand, Constant):
                operand.array = self.place.readable(operand, dtype)
            elif operand.array is None and isinstance(operand, Result):
                self._renew(operand, shape, dtype)
        if self._launch_unless_overlapping():
            return True
        for operand, array in zip(self.operands, given, strict=True):
            operand.array = array
        return False

    def returned(self) -> Any:
        arrays = [
            self.place.finished(each.array) if each.out is None else each.given
            for each in self.results
        ]
        if len(self.outs) < len(arrays) and any(map(_came_by_dlpack, self.operands)):
            arrays = [exportable(array) for array in arrays]
        return arrays[0] if len(arrays) == 1 else tuple(arrays)

    def move_aside(self, result: Result) -> None:
        self._renew(result, self.batch + result.stored, self._type_of(result))

    def lay_out(self) -> None:
        for operand in self.operands:
            operand.lay_out()

    def _inputs(self) -> list[Operand]:
        return [each for each in self.operands if not each.written]

    def _updated(self) -> list[Operand]:
        return [result.source for result in self.results if isinstance(result, Update)]

    def _take_place(self, on_device: list[Any]) -> None:
        options, types = self.options, self.types
        self.place = (
            OnQueue(options, on_device, types.reason) if on_device else Host(options, types)
        )

    def _type_of(self, result: Result) -> DType:
        return result.dtype_for(self.types.result) if result.dtype_for else self.types.result

    def _can_write_in_place(self, result: Result) -> bool:
        """Not if `out` would first have to be filled: a failure must leave it as it was."""
        return self.place.can_write(result, self._type_of(result)) and (
            result.start is None or self.place.is_same(result.start, result.array)
        )

    def _renew(self, result: Result, shape: Shape, dtype: DType) -> None:
        """Gives the result a new array, which holds what it starts from."""
        zeroed = result.is_read and result.start is None
        result.array = self.place.new(shape, dtype, zeroed, temporary=result.out is not None)
        if result.start is not None:
            self.place.fill(result)

    def _launch(self) -> None:
        self.place.launch(self.routine, self.arguments, self.operands, *plan_and_math(self.options))

    def _launch_unless_overlapping(self) -> bool:
        try:
            self._launch()
        except Error as error:
            if error.status is not Status.OVERLAP or not self.outs:
                raise
            return False
        return True


def _came_by_dlpack(operand: Operand) -> bool:
    given = operand.source.given if isinstance(operand, Update) else operand.given
    return type(given) is not np.ndarray and (is_tensor(given) or isinstance(given, Exportable))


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


def _on_device(operands: Sequence[Operand]) -> list[Any]:
    """The PyOpenCL arrays: all of the call's arrays, or none."""
    on_device = [operand.array for operand in operands if type(operand.array) is not np.ndarray]
    for operand in operands if on_device else ():
        if type(operand.array) is np.ndarray and not isinstance(operand, Constant):
            raise bad_type(
                operand.name,
                "it is in the host's memory, but others are PyOpenCL arrays; "
                "move it, as a NumPy array, with pyopencl.array.to_device",
            )
    return on_device
