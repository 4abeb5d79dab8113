"""What a handle has built, and what it holds."""

from __future__ import annotations

import dataclasses
import sys
from typing import TYPE_CHECKING

from . import _native
from ._devices import Device, select_device
from ._errors import bad_type
from ._fork import require_live_driver
from ._host import handle_on
from ._pyopencl import handle_of

if TYPE_CHECKING:
    from pyopencl import CommandQueue


@dataclasses.dataclass(frozen=True)
class Statistics:
    """The counts of one handle; see statistics."""

    programs_built: int
    """From source."""
    programs_loaded: int
    """From the cache on disk."""
    build_seconds: float
    """Spent on building, loading and proving programs."""
    scratch_bytes: int
    """Held at present."""
    scratch_limit: int


def statistics(
    queue: CommandQueue | None = None, *, device: Device | int | str | None = None
) -> Statistics:
    """Those of the calls on a PyOpenCL queue, or without one, on NumPy arrays and `device`."""
    if queue is None:
        return Statistics(*_native.statistics(handle_on(select_device(device))))
    require_live_driver()
    module = sys.modules.get("pyopencl")
    if device is not None or module is None or not isinstance(queue, module.CommandQueue):
        raise bad_type("queue", "pass either a pyopencl.CommandQueue or device=")
    return Statistics(*_native.statistics(handle_of(queue)))
