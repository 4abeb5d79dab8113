"""Listing and choosing devices."""

import dataclasses
import functools
import json
import numbers
import os
from typing import Literal

from . import _native
from ._errors import Error, Status, bad_type
from ._fork import require_live_driver


@dataclasses.dataclass(frozen=True, repr=False)
class Device:
    """What the library knows of an OpenCL device. Memory is counted in bytes."""

    index: int
    name: str
    kind: Literal["cpu", "gpu", "other"]
    vendor: str
    version: str
    driver: str
    platform: str
    usable: bool
    why_unusable: str
    """Or "" if it is usable."""
    types: tuple[str, ...]
    """The inputs that it takes: "f32", "bf16" and so on."""
    compute_units: int
    global_memory: int
    max_allocation: int
    out_of_order_queues: bool

    @property
    def int_ptr(self) -> int:
        """The cl_device_id, as pyopencl.Device.from_int_ptr takes it."""
        require_live_driver()
        return _listed()[self.index][0]

    def __repr__(self) -> str:
        return f"<clgemm.Device {self.index}: {self.name} ({self.kind}, {self.platform})>"


@functools.cache
def _listed() -> list[tuple[int, Device]]:
    listed = []
    for index, (address, text) in enumerate(_native.devices()):
        facts = json.loads(text)
        facts.update(index=index, types=tuple(facts["types"]))
        listed.append(
            (address, Device(*(facts[field.name] for field in dataclasses.fields(Device))))
        )
    return listed


@functools.cache
def _selected(selector: str, _from_environment: str | None) -> Device:
    chosen = _native.select_device(selector)
    return next(device for address, device in _listed() if address == chosen)


def devices() -> list[Device]:
    """The devices of all OpenCL platforms."""
    require_live_driver()
    return [device for _, device in _listed()]


def select_device(selector: Device | int | str | None = None) -> Device:
    """The device that `device=selector` means to a routine.

    A selector is an index into devices(), "cpu", "gpu", or part of a device's or platform's name.
    None means CLGEMM_DEVICE, or else the best GPU, or else a CPU.
    """
    require_live_driver()
    if selector is None:
        selector = ""
    elif isinstance(selector, Device):
        return selector
    elif isinstance(selector, numbers.Integral):
        found = devices()
        if selector not in range(len(found)):
            cause = f"there is no number {selector} among {found}"
            raise Error(f"device: {cause}", Status.NO_DEVICE, "device")
        return found[int(selector)]
    elif not isinstance(selector, str):
        raise bad_type("device", f"{selector!r} is not a clgemm.Device, an index or a name")
    return _selected(selector, os.environ.get("CLGEMM_DEVICE"))
