"""BLAS on any OpenCL device, for NumPy and PyOpenCL arrays.

Arrays are positional, and scalars are keywords. Leading axes are a batch, and broadcast. A routine
returns its result, in `out` if that is given, and writes nothing else.
"""

from . import _native
from ._check import Cause, Mismatch, Report, check, reference
from ._convert import convert
from ._convolution import col2im, convgemm, im2col
from ._devices import Device, devices, select_device
from ._errors import ArgumentTypeError, ArgumentValueError, Error, OutOfResourcesError, Status
from ._foresight import build_ahead, explain
from ._keywords import Options
from ._level1 import (
    asum,
    axpy,
    copy,
    dot,
    had,
    iamax,
    iamin,
    imax,
    imin,
    nrm2,
    rot,
    rotg,
    rotm,
    rotmg,
    scal,
    sum,
    swap,
)
from ._level2 import gemv, ger, hemv, her, her2, symv, syr, syr2, trmv, trsv
from ._level3 import hemm, her2k, herk, omatcopy, symm, syr2k, syrk, trmm, trsm
from ._lists import axpy_list, gemm_list
from ._matmul import matmul
from ._prepared import Prepared, prepare
from ._quantized import Quantized, quantized
from ._statistics import Statistics, statistics
from ._views import View, banded, conjugated, lower, packed, upper

__version__ = _native.version()

__all__ = [
    "ArgumentTypeError",
    "ArgumentValueError",
    "Cause",
    "Device",
    "Error",
    "Mismatch",
    "Options",
    "OutOfResourcesError",
    "Prepared",
    "Quantized",
    "Report",
    "Statistics",
    "Status",
    "View",
    "asum",
    "axpy",
    "axpy_list",
    "banded",
    "build_ahead",
    "check",
    "col2im",
    "conjugated",
    "convert",
    "convgemm",
    "copy",
    "devices",
    "dot",
    "explain",
    "gemm_list",
    "gemv",
    "ger",
    "had",
    "hemm",
    "hemv",
    "her",
    "her2",
    "her2k",
    "herk",
    "iamax",
    "iamin",
    "im2col",
    "imax",
    "imin",
    "last_plan",
    "lower",
    "matmul",
    "nrm2",
    "omatcopy",
    "packed",
    "prepare",
    "quantized",
    "reference",
    "rot",
    "rotg",
    "rotm",
    "rotmg",
    "scal",
    "select_device",
    "statistics",
    "sum",
    "swap",
    "symm",
    "symv",
    "syr",
    "syr2",
    "syr2k",
    "syrk",
    "trmm",
    "trmv",
    "trsm",
    "trsv",
    "upper",
]


def last_plan() -> str:
    """The plan that ran this thread's latest call, in the form that `plan=` takes."""
    return _native.last_plan()


# Tracebacks, pickles and help() then show the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
