"""Small integers make every result exact, so that tests can demand equality."""

import ctypes
import os
import subprocess
import sys
import time

import numpy as np

import clgemm

_random = np.random.default_rng(7)


def integers(*shape, dtype=np.float32):
    values = _random.integers(-3, 4, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * _random.integers(-3, 4, shape)
    return np.array(values).astype(dtype)


def matmul(*arrays, **keywords):
    """For tests of what reaches the library: the plain kernel takes the least time to build."""
    return clgemm.matmul(*arrays, **keywords, plan="plain")


def numbered(rows, cols):
    """Each element is 10 * row + column, counted from 1."""
    return np.fromfunction(lambda row, col: 10 * row + col + 11, (rows, cols), dtype=np.float32)


def over(array, shape, strides, offset=0):
    """Another PyOpenCL array on the same buffer."""
    place = {"data": array.base_data, "offset": offset, "strides": strides}
    return type(array)(array.queue, shape, array.dtype, **place)


def eventually(holds):
    """A driver lets go in its own time."""
    for _ in range(600):
        if holds():
            return True
        time.sleep(0.05)
    return False


def heap_size():
    """The bytes that this process has from malloc()."""

    class Info(ctypes.Structure):
        _fields_ = (("counts", ctypes.c_size_t * 10),)

    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Info
    counts = mallinfo().counts
    return counts[4] + counts[7]


def assert_same(got, expected):
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(got, expected)


def python(*arguments, program=sys.executable, **environment):
    """Runs another interpreter."""
    return subprocess.run(
        [program, *map(str, arguments)],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=1500,
    )


def _root(array):
    while array.base is not None:
        array = array.base
    return array


def _skewed(array, origin=0):
    """Memory aligned to 4 bytes and no further, with that under `array` from `origin` on."""
    data = _root(array).ravel("K").view(np.uint8)
    memory = np.empty(4 + origin + data.size, np.uint8)[4:]
    memory[origin:] = data
    return memory


def _offset(array):
    return array.ctypes.data - _root(array).ctypes.data if array.size else 0


class OnHost:
    def put(self, array):
        return array

    def get(self, array):
        assert isinstance(array, np.ndarray | np.generic)
        return array


class InSkewedMemory(OnHost):
    def put(self, array):
        return np.ndarray(array.shape, array.dtype, _skewed(array), _offset(array), array.strides)


class OnDevice:
    """Moves the whole of the memory under an array, so that its offset and strides survive."""

    def __init__(self, queue):
        self.queue = queue

    def buffer_for(self, array):
        from pyopencl.array import to_device

        return to_device(self.queue, _root(array).ravel("K")).base_data

    def put(self, array):
        from pyopencl.array import Array

        place = {"data": self.buffer_for(array), "offset": _offset(array), "strides": array.strides}
        return Array(self.queue, array.shape, array.dtype, **place)

    def get(self, array):
        import pyopencl

        if array.size == 0:
            return np.empty(array.shape, array.dtype)
        memory = np.empty(array.base_data.size, np.uint8)
        pyopencl.enqueue_copy(self.queue, memory, array.base_data, wait_for=array.events)
        return np.ndarray(array.shape, array.dtype, memory, array.offset, array.strides)


class InSubBuffers(OnDevice):
    """Those of skewed host memory."""

    def __init__(self, queue):
        super().__init__(queue)
        self.parents = []

    def buffer_for(self, array):
        import pyopencl

        if array.size == 0:
            return None
        origin = self.queue.device.mem_base_addr_align // 8
        flags, memory = pyopencl.mem_flags.USE_HOST_PTR, _skewed(array, origin)
        self.parents.append(pyopencl.Buffer(self.queue.context, flags, hostbuf=memory))
        return self.parents[-1].get_sub_region(origin, self.parents[-1].size - origin)
