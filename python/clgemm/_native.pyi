from collections.abc import Callable, Sequence
from typing import Any

from ._operands import Operand

class Queue:
    """A capsule that owns a command queue and its handle."""

class Structure:
    def __init__(
        self,
        row_axes: int,
        col_axes: int,
        is_stack: bool,
        flags: int,
        transposed: bool,
        band: Sequence[int],
        /,
    ) -> None: ...

class View:
    def __init__(
        self,
        name: str,
        read_and_written: tuple[bool, bool],
        type_size_and_length: tuple[int, int, int],
        shape: Sequence[int],
        strides: Sequence[int],
        structure: Structure,
        /,
    ) -> None: ...

# (queue, arguments, plan, f32_math, events) -> the new event. With events None, the call completes.
routines: dict[str, Callable[[Queue, Sequence[Any], str, int, Sequence[Any] | None], int]]

def explain(
    queue: Queue, arguments: Sequence[Any], on_host: bool, plan: str, f32_math: int, /
) -> str: ...
def statistics(queue: Queue, /) -> tuple[int, int, float, int, int]: ...
def from_dlpack(capsule: object, /) -> tuple[Any, int | None]: ...
def retyped(array: object, code: int, /) -> Any: ...
def version() -> str: ...
def last_plan() -> str: ...
def devices() -> list[tuple[int, str]]: ...
def select_device(selector: str, /) -> int: ...
def loaded_drivers() -> list[str]: ...
def open_queue(device: int, /) -> Queue: ...
def share_queue(queue: int, /) -> Queue: ...
def check(
    alpha: complex,
    a: Operand,
    b: Operand,
    beta: complex,
    c: Operand,
    initial_c: Operand | None,
    bias: Operand | None,
    activation: int,
    f32_math: int,
    /,
) -> dict[str, Any]: ...
