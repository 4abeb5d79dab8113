"""Cases that other libraries have got wrong."""

import gc
import sys

import numpy as np
import pytest

import clgemm
from clgemm import lower
from support import OnDevice, assert_same, eventually, heap_size, integers, numbered, over


def full(value, *shape, dtype=np.float32):
    return np.full(shape, value, dtype)


def multiply(place, *arrays, **keywords):
    return place.get(clgemm.matmul(*map(place.put, arrays), **keywords))


def test_a_window_is_scaled_and_the_rest_is_left_alone(place):
    a, b, c = numbered(4, 5), numbered(5, 3), numbered(4, 3)
    assert multiply(place, a, b)[[0, -1]].tolist() == [[2115, 2180, 2245], [6765, 6980, 7195]]
    out = place.put(c)
    clgemm.matmul(place.put(a[1:, 1:]), place.put(b[1:, 1:]), out[1:, 1:], alpha=10, beta=20)
    assert place.get(out).tolist() == [
        [11, 12, 13],
        [21, 35720, 36680],
        [31, 50720, 52080],
        [41, 65720, 67480],
    ]


@pytest.mark.parametrize(
    ("m", "n", "k"),
    [(1, 7, 1), (40, 80, 60), (50, 1, 2), (1, 50, 2), (4, 5, 1), (10, 10, 10), (33, 33, 17)],
)
@pytest.mark.parametrize("batch", [(), (3,)], ids=str)
def test_thin_and_odd_shapes_are_written_in_full(place, batch, m, n, k):
    a, b = integers(*batch, m, k), integers(*batch, n, k).swapaxes(-1, -2)
    out = full(np.nan, *batch, n, m).swapaxes(-1, -2)
    assert_same(multiply(place, a, b, out), a @ b)


@pytest.mark.parametrize("offset", range(4))
def test_no_offset_is_too_odd_for_vector_code(place, offset):
    a, b, c = (integers(offset + size)[offset:].reshape(-1, 5).T for size in (5, 5, 25))
    expected = a @ b.T + c
    assert_same(multiply(place, a, b.T, c, beta=1), expected)


# Each is a sum of 16 terms, in a square or a vector of that size.
WITH_BETA = {
    "matmul": lambda a, out, **scalars: clgemm.matmul(a, a, out, **scalars),
    "gemv": lambda a, out, **scalars: clgemm.gemv(a, a, out, **scalars),
    "symv": lambda a, out, **scalars: clgemm.symv(lower(a), a, out, **scalars),
    "hemv": lambda a, out, **scalars: clgemm.hemv(lower(a), a, out, **scalars),
    "symm": lambda a, out, **scalars: clgemm.symm(lower(a), a, out, **scalars),
    "hemm": lambda a, out, **scalars: clgemm.hemm(lower(a), a, out, **scalars),
    "syrk": lambda a, out, **scalars: clgemm.syrk(a, lower(out), **scalars),
    "herk": lambda a, out, **scalars: clgemm.herk(a, lower(out), **scalars),
    "syr2k": lambda a, out, alpha, beta: clgemm.syr2k(a, a, lower(out), alpha=alpha / 2, beta=beta),
    "her2k": lambda a, out, alpha, beta: clgemm.her2k(a, a, lower(out), alpha=alpha / 2, beta=beta),
    "had": lambda a, out, alpha, beta: clgemm.had(a, a, out, alpha=16 * alpha, beta=beta),
}


@pytest.mark.parametrize("name", WITH_BETA)
def test_only_a_scalar_of_zero_keeps_an_operand_from_being_read(place, name):
    def result(a, c, **scalars):
        a, out = (place.put(full(value, 16, 16, dtype=np.complex64)) for value in (a, c))
        return set(place.get(WITH_BETA[name](a, out, **scalars))[np.tril_indices(16)])

    assert result(1, np.nan, alpha=1, beta=0) == {16}
    assert result(np.nan, 2, alpha=0, beta=3) == result(np.inf, 2, alpha=0, beta=3) == {6}
    if name not in ("herk", "her2k"):
        assert result(1, 1, alpha=1, beta=1j) == {16 + 1j}


def test_a_product_without_terms_scales_out(place):
    got = multiply(place, integers(3, 0), integers(0, 2), full(2, 3, 2), beta=3)
    assert_same(got, full(6, 3, 2))


def test_an_inf_spoils_only_its_own_row(place):
    a, b = integers(35, 19), integers(19, 35)
    a[-1, -1] = np.inf
    got = multiply(place, a, b)
    assert_same(got[:-1], a[:-1] @ b)
    assert not np.isfinite(got[-1]).any()


def test_half_precision_is_summed_in_float32(place):
    ones = np.ones(4096, np.float16)
    falling = np.repeat(np.float16([-49, -50, 50]), [1, 2047, 2048])
    assert multiply(place, ones, ones) == 4096
    assert multiply(place, falling, ones, np.ones((), np.float16), beta=2, activation="relu") == 3


def test_an_out_that_repeats_its_elements_is_refused(place):
    memory = integers(3, 3)
    out = place.put(np.lib.stride_tricks.as_strided(memory, (2, 3, 3), (0, 12, 4)))
    before = memory.copy()
    with pytest.raises(clgemm.Error, match="share memory") as caught:
        clgemm.matmul(place.put(integers(2, 3, 3)), place.put(integers(3, 3)), out)
    assert caught.value.status is clgemm.Status.OVERLAP
    assert_same(place.get(out)[0], before)


def test_a_buffer_must_hold_the_last_element_and_no_more(device):
    memory, b = integers(38), integers(4, 2)
    a = over(device.put(memory), (3, 4), (4, 40), offset=20)
    assert_same(clgemm.matmul(a, device.put(b)).get(), device.get(a) @ b)
    with pytest.raises(ValueError, match="needs 38 elements; the buffer holds 37"):
        clgemm.matmul(over(device.put(integers(37)), (3, 4), (4, 40), offset=20), device.put(b))


def test_three_matrices_may_lie_in_one_buffer(place):
    memory = integers(150)
    whole = place.put(memory.copy())
    clgemm.matmul(*(whole[at : at + 49].reshape(7, 7) for at in (1, 51, 101)))
    memory[101:] = (memory[1:50].reshape(7, 7) @ memory[51:100].reshape(7, 7)).ravel()
    assert_same(place.get(whole), memory)


def test_indices_may_pass_2_to_the_31(cl, device):
    stride = 2**30 + 1
    if clgemm.select_device().max_allocation < 4 * stride + 2:
        pytest.skip("the device has no buffers of 4 GiB")
    memory = cl.array.empty(device.queue, 2 * stride + 1, np.float16)
    a, b = (device.put(full(value, 1, 1, dtype=np.float16)) for value in (2, 3))
    clgemm.matmul(a, b, over(memory, (3, 1, 1), (2 * stride, 2, 2))).finish()
    assert [memory[i * stride].get() for i in range(3)] == [6, 6, 6]


@pytest.mark.parametrize("huge", [2**62, -(2**62), 2**63 - 4])
def test_strides_that_would_wrap_are_refused_before_anything_runs(device, huge):
    before = integers(2, 17, 2, 2)
    memory, a = device.put(before), device.put(integers(2, 1, 2, 2))
    stack = over(memory, (17, 2, 2), (huge, 8, 4))
    for call in [
        lambda: clgemm.matmul(a, a[0, 0], over(memory, (2, 17, 2, 2), (huge, 16, 8, 4))),
        lambda: clgemm.matmul(a[0, 0], a[0, 0], over(memory, (2, 2), (8, 4), offset=abs(huge))),
        # 16 such strides come to 0.
        lambda: clgemm.gemm_list(a[0], a[1], stack, indices=[(0, 0, 16)]),
        lambda: clgemm.axpy_list(
            a[0, 0], *[over(memory, (17, 2), (huge, 4))] * 2, indices=[(0, 16)]
        ),
    ]:
        with pytest.raises(ValueError, match="too large for any memory"):
            call()
    assert_same(memory.get(), before)


def test_new_contexts_get_programs_of_their_own_and_are_let_go(cl, context):
    a, b = numbered(4, 5), numbered(5, 3)
    contexts = [cl.Context(context.devices) for _ in range(10)]
    for own in contexts:
        assert_same(multiply(OnDevice(cl.CommandQueue(own)), a, b), a @ b)
    gc.collect()
    assert eventually(lambda: all(own.reference_count == 1 for own in contexts))


def test_many_calls_leave_no_buffer_or_event_behind(place):
    a, b, out = map(place.put, (numbered(4, 5), numbered(5, 3), numbered(4, 3)))

    def footprint():
        place.get(out)
        gc.collect()
        return heap_size() + sys.getallocatedblocks() * 16

    def call_often(calls):
        for call in range(calls):
            clgemm.matmul(a, b, out)
            if call % 50 == 0:
                place.get(out)

    call_often(500)
    before = footprint()
    call_often(5000)
    assert eventually(lambda: footprint() - before < 5000 * 32)
