"""A call that is like an earlier one takes a shortcut, and nothing else does."""

import gc
import weakref

import numpy as np
import pytest

import clgemm
from support import assert_same, integers


def test_a_repeated_call_takes_its_own_arrays_and_scalars(place, monkeypatch):
    def call_each(alpha, beta):
        a, b, c, x, y = *integers(3, 3, 3), *integers(2, 3)
        left, right, out, vector, both = map(place.put, (a, b, c.copy(), x, y.copy()))
        got = clgemm.matmul(left, clgemm.View(right).T, alpha=alpha, bias=2)
        assert_same(place.get(got), alpha * a @ b.T + 2)
        assert clgemm.matmul(left, right, out, beta=beta, alpha=alpha) is out
        assert_same(place.get(out), alpha * a @ b + beta * c)
        assert_same(place.get(clgemm.axpy(vector, both, both, alpha=alpha)), alpha * x + y)

    call_each(2, 2)
    monkeypatch.setattr("clgemm._call.Call.settle", None)
    call_each(3, -0.5)


def test_calls_that_differ_in_more_are_told_apart(place):
    a, b = integers(2, 3, 3)
    left, right = map(place.put, (a.copy(), b.copy()))
    for _ in range(2):
        assert_same(place.get(clgemm.matmul(left, left)), a @ a)
        assert_same(place.get(clgemm.matmul(left, right)), a @ b)
        assert_same(place.get(clgemm.matmul(left, right.T)), a @ b.T)
        for bias in 1, 2:
            assert_same(place.get(clgemm.matmul(left, right, bias=bias)), a @ b + bias)
        assert_same(place.get(clgemm.axpy(left[0], right[0])), a[0] + b[0])


def test_out_is_read_once_beta_is_not_zero_and_is_not_written_once_it_is_read_only():
    a, out = integers(3, 3), integers(3, 3)
    clgemm.matmul(a, a, beta=0)
    with pytest.raises(ValueError, match="there must be an `out`"):
        clgemm.matmul(a, a, beta=1)
    clgemm.matmul(a, a, out)
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        clgemm.matmul(a, a, out)


def test_dtype_tells_calls_apart(device):
    a, out = device.put(integers(3, 3)), device.put(integers(3, 3))
    clgemm.matmul(a, a, out, dtype=np.float32)
    with pytest.raises(TypeError, match="the call needs float64"):
        clgemm.matmul(a, a, out, dtype=np.float64)


def test_a_repeated_call_sees_a_new_overlap(place):
    host = integers(3, 4, 4)
    stack = place.put(host.copy())
    for target in 2, 0:
        clgemm.matmul(stack[0], stack[1], stack[target])
        host[target] = host[0] @ host[1]
        assert_same(place.get(stack), host)


def test_offsets_on_the_host_are_read_in_every_call():
    x, experts, offsets = integers(4, 5), integers(2, 5, 3), np.int32([0, 1, 4])
    out = clgemm.matmul(x, experts, np.zeros((4, 3), np.float32), group_offsets=offsets)
    offsets[2] = 5
    with pytest.raises(ValueError, match="number 2 is 5"):
        clgemm.matmul(x, experts, out, group_offsets=offsets)


def test_no_array_is_kept(place):
    a = place.put(integers(3, 3).copy())
    arrays = [weakref.ref(a), weakref.ref(clgemm.matmul(a, a))]
    del a
    gc.collect()
    assert [each() for each in arrays] == [None, None]


def test_an_array_as_alpha_is_read_in_every_call_even_if_it_is_the_bias_too():
    a, number = integers(3, 3), np.zeros((), np.float32)
    for value in 2, 3:
        number[()] = value
        assert_same(clgemm.matmul(a, a, alpha=number, bias=number), value * a @ a + value)
