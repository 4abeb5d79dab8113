"""An OpenCL driver does not survive a fork: the child lacks its threads, and would hang."""

import os
from pathlib import Path

from . import _native
from ._errors import Error, Status

_FORKED_WITHOUT_EXEC = 0x40


def _was_inherited() -> bool:
    """Whether a fork before this module's import handed down a driver."""
    drivers = _native.loaded_drivers()
    if not drivers:
        return False
    try:
        flags = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6])
        if not flags & _FORKED_WITHOUT_EXEC:
            return False
        parents_files = Path(f"/proc/{os.getppid()}/maps").read_bytes()
    except OSError:
        return False
    return any(os.fsencode(os.path.realpath(driver)) in parents_files for driver in drivers)


_inherited = _was_inherited()
_loaded_at_fork = False


def _before_fork() -> None:
    global _loaded_at_fork
    _loaded_at_fork = _loaded_at_fork or bool(_native.loaded_drivers())


def _in_child() -> None:
    global _inherited
    _inherited = _loaded_at_fork


os.register_at_fork(before=_before_fork, after_in_child=_in_child)


def require_live_driver() -> None:
    if _inherited:
        raise Error(
            "this process was forked after OpenCL had started, and drivers do not survive that. "
            'Use multiprocessing.get_context("spawn"), or fork before the first use of OpenCL',
            Status.NO_DEVICE,
        )
