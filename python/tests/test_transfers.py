"""The way of large NumPy arrays to a GPU, taken here by small ones on any device."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import clgemm
from support import assert_same, integers, python

# Blocks of 1 KiB, which hold 16 x 16 of float32.
LARGE_BYTES, MEMORY = 256, 12 * 1024


@pytest.fixture(scope="module", autouse=True)
def _through_the_pipeline():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLGEMM_LOG", "calls")
        handle = clgemm._native.open_queue(
            clgemm.select_device().int_ptr, True, LARGE_BYTES, MEMORY
        )
        patch.setattr("clgemm._host.handle_on", lambda device: handle)
        patch.setattr("clgemm._recipes._on_host", {})
        yield


@pytest.mark.parametrize("orders", ["CCC", "FCC", "CFF", "FFF"])
def test_a_plain_product_goes_in_tiles(capfd, orders):
    shapes = (32, 48), (48, 16), (32, 16)
    a, b, out = (np.array(integers(*s), order=o) for s, o in zip(shapes, orders, strict=True))
    expected = 2 * a @ b - out
    assert_same(clgemm.matmul(a, b, out, alpha=2, beta=-1, f32_math="split"), expected)
    assert capfd.readouterr().err.count("math=split") == 2 * 3


def test_vectors_and_batches_go_in_tiles_too(capfd):
    a, x = integers(2, 16, 32), integers(32)
    assert_same(clgemm.matmul(a, x), a @ x)
    assert_same(clgemm.matmul(x, a[0].T), x @ a[0].T)
    assert capfd.readouterr().err.count("math=") == 2 * 2 + 2


def test_sums_are_not_rounded_between_tiles():
    a = np.zeros(256, np.float16)
    a[[0, 1, -1]] = 2048, 1, 1
    assert clgemm.matmul(a, np.ones_like(a)) == 2050


def test_other_calls_move_their_arrays_in_pieces():
    a, b, bias, out = integers(37, 41), integers(41, 43), integers(43), integers(37, 43)
    expected = a @ b + bias + out
    assert_same(clgemm.matmul(a, b, out, beta=1, bias=bias), expected)


def test_small_arrays_leave_nothing_in_the_buffers_that_they_share():
    for rows in 3, 4, 3:
        a, b, bias = integers(rows, 3), integers(3, 3), integers(3)
        assert_same(clgemm.matmul(a, b, bias=bias), a @ b + bias)


def test_threads_take_turns_and_a_refusal_spoils_nothing():
    a, b = integers(8, 32, 48), integers(48, 16)
    out = np.zeros((32, 16), np.float32)
    for second, keywords in (b[1:], {}), (b, {"beta": 1j}):
        with pytest.raises(ValueError, match=r"needs 48 rows|is complex"):
            clgemm.matmul(a[0], second, out, **keywords)
    assert not out.any()
    with ThreadPoolExecutor(4) as pool:
        assert_same(np.stack(list(pool.map(lambda each: clgemm.matmul(each, b), a))), a @ b)


FAILING_READS = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

typedef int Read(void*, void*, unsigned, size_t, size_t, void*, unsigned, void*, void*);
int reads_left = -1;

int clEnqueueReadBuffer(void* queue, void* buffer, unsigned blocks, size_t at, size_t bytes,
                        void* to, unsigned waits, void* events, void* done) {
  if (reads_left-- == 0) return -5;
  Read* real = (Read*)dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clEnqueueReadBuffer");
  return real(queue, buffer, blocks, at, bytes, to, waits, events, done);
}
"""
FAILING_CALLS = f"""
import ctypes, clgemm, numpy as np
handle = clgemm._native.open_queue(clgemm.select_device().int_ptr, True, {LARGE_BYTES}, {MEMORY})
clgemm._host.handle_on = lambda device: handle
a, b = np.ones((256, 16), np.float32), np.ones((16, 16), np.float32)
for keywords in {{}}, {{"plan": "plain"}}:
    out = 0 * clgemm.matmul(a, b, **keywords)
    ctypes.c_int.in_dll(ctypes.CDLL(None), "reads_left").value = 12
    try:
        clgemm.matmul(a, b, out, **keywords)
    except MemoryError as error:
        print(out.any(), "partly written" in str(error), clgemm.matmul(a, b, **keywords).min())
"""


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_a_transfer_that_fails_midway_says_that_out_is_partly_written(tmp_path):
    shim = tmp_path / "failing_reads.so"
    command = "cc", "-shared", "-fPIC", "-xc", "-", "-o", shim, "-ldl"
    subprocess.run(command, input=FAILING_READS, text=True, check=True)
    ran = python("-c", FAILING_CALLS, LD_PRELOAD=f"{os.environ.get('LD_PRELOAD', '')} {shim}")
    assert ran.stdout.splitlines() == ["True True 16.0"] * 2, ran.stderr
