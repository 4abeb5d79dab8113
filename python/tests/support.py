"""Small integers make every result exact, so that tests can demand equality."""

import os
import subprocess
import sys

import numpy as np

_random = np.random.default_rng(7)


def integers(*shape, dtype=np.float32):
    values = _random.integers(-3, 4, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * _random.integers(-3, 4, shape)
    return np.array(values).astype(dtype)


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


class OnHost:
    def put(self, array):
        return array

    def get(self, array):
        assert isinstance(array, np.ndarray | np.generic)
        return array


class OnDevice:
    """Moves the whole of the memory under an array, so that its offset and strides survive."""

    def __init__(self, queue):
        self.queue = queue

    def put(self, array):
        from pyopencl.array import Array, to_device

        root = _root(array)
        data = to_device(self.queue, root.ravel("K")).base_data
        offset = array.ctypes.data - root.ctypes.data if array.size else 0
        place = {"data": data, "offset": offset, "strides": array.strides}
        return Array(self.queue, array.shape, array.dtype, **place)

    def get(self, array):
        import pyopencl

        if array.size == 0:
            return np.empty(array.shape, array.dtype)
        memory = np.empty(array.base_data.size, np.uint8)
        pyopencl.enqueue_copy(self.queue, memory, array.base_data, wait_for=array.events)
        return np.ndarray(array.shape, array.dtype, memory, array.offset, array.strides)
