import os

import pytest

from support import OnDevice, OnHost

# The user's tuning would change the plans under test.
os.environ["CLGEMM_TUNING_FILE"] = os.devnull


@pytest.fixture(scope="session")
def cl():
    pytest.importorskip("pyopencl.array", reason="PyOpenCL is not installed")
    return pytest.importorskip("pyopencl")


@pytest.fixture(scope="session")
def context(cl):
    import clgemm

    return cl.Context([cl.Device.from_int_ptr(clgemm.select_device().int_ptr)])


@pytest.fixture(scope="session")
def device(cl, context):
    return OnDevice(cl.CommandQueue(context))


@pytest.fixture(params=["numpy", "pyopencl"])
def place(request):
    return OnHost() if request.param == "numpy" else request.getfixturevalue("device")
