from collections.abc import Callable, Sequence
from typing import Any

class Queue:
    """A capsule that owns a command queue and its handle."""

class Structure:
    def __init__(
        self, row_axes: int, col_axes: int, flags: int, transposed: bool, band: Sequence[int], /
    ) -> None: ...

class View:
    def __init__(
        self,
        name: str,
        written: bool,
        type: int,
        item_size: int,
        shape: Sequence[int],
        strides: Sequence[int],
        structure: Structure,
        /,
    ) -> None: ...
    @property
    def name(self) -> str: ...
    def at(self, memory: int, offset: int, /) -> View: ...

class Mirror:
    def __init__(
        self, queue: Queue, name: str, data: int, size: int, read: bool, written: bool, /
    ) -> None: ...
    @property
    def buffer(self) -> int: ...
    def fetch(self) -> None: ...

# (queue, arguments, plan, f32_math, events) -> the new event. With events None, the call completes.
routines: dict[str, Callable[[Queue, list[Any], str, int, Sequence[Any] | None], int]]

def version() -> str: ...
def last_plan() -> str: ...
def devices() -> list[tuple[int, str]]: ...
def select_device(selector: str, /) -> int: ...
def loaded_drivers() -> list[str]: ...
def open_queue(device: int, /) -> Queue: ...
def share_queue(queue: int, /) -> Queue: ...
def check(
    alpha: complex,
    a: View,
    b: View,
    beta: complex,
    c: View,
    initial_c: View | None,
    bias: View | None,
    activation: int,
    f32_math: int,
    /,
) -> dict[str, Any]: ...
