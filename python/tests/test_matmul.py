import numpy as np
import pytest

import clgemm
from support import assert_same, integers

SHAPES = [
    ((3, 5), (5, 4)),
    ((5,), (5, 4)),
    ((3, 5), (5,)),
    ((5,), (5,)),
    ((1, 1), (1, 1)),
    ((2, 3, 5), (5, 4)),
    ((6, 1, 5), (5, 4)),
    ((3, 5), (2, 5, 4)),
    ((5,), (2, 3, 5, 4)),
    ((2, 3, 4, 5), (5,)),
    ((2, 3, 3, 5), (2, 3, 5, 4)),
    ((2, 1, 3, 5), (3, 5, 4)),
    ((2, 1, 4, 1, 3, 5), (3, 1, 2, 5, 4)),
    ((0, 5), (5, 4)),
    ((3, 5), (5, 0)),
    ((3, 0), (0, 4)),
    ((0,), (0,)),
    ((0, 3, 5), (5, 4)),
    ((2, 0, 3, 5), (1, 5, 4)),
    ((2, 1, 3, 0), (3, 0, 4)),
]

# Each takes a (4, 6, 6) view of an (8, 13, 13) array.
VIEWS = {
    "window": lambda x: x[1:5, 2:8, 3:9],
    "stepped": lambda x: x[::2, 1::2, 1::2],
    "reversed": lambda x: x[3::-1, 5::-1, 5::-1],
    "transposed": lambda x: x[:4, :6, :6].swapaxes(1, 2),
    "interleaved": lambda x: x[:6, :4, :6].swapaxes(0, 1),
}


@pytest.mark.parametrize(("left", "right"), SHAPES, ids=str)
def test_shapes_follow_numpy(place, left, right):
    a, b = integers(*left), integers(*right)
    assert_same(place.get(clgemm.matmul(place.put(a), place.put(b))), a @ b)


def test_two_vectors_give_a_scalar():
    assert type(clgemm.matmul(integers(3), integers(3))) is np.float32


@pytest.mark.parametrize("view", VIEWS)
def test_inputs_may_have_any_strides(place, view):
    a, b = VIEWS[view](integers(8, 13, 13)), VIEWS[view](integers(8, 13, 13))
    assert_same(place.get(clgemm.matmul(place.put(a), place.put(b))), a @ b)
    assert_same(place.get(clgemm.matmul(place.put(a), place.put(b[1]))), a @ b[1])


@pytest.mark.parametrize("stored", [(1, 6, 6), (4, 1, 6), (4, 6, 1), ()], ids=str)
def test_strides_of_zero_repeat(place, stored):
    a, b = np.broadcast_to(integers(*stored), (4, 6, 6)), integers(6, 6)
    assert_same(place.get(clgemm.matmul(place.put(a), place.put(b))), a @ b)


@pytest.mark.parametrize("view", VIEWS)
def test_the_gaps_of_a_strided_out_stay_as_they_were(place, view):
    a, b, memory = integers(4, 6, 5), integers(5, 6), integers(8, 13, 13)
    expected = memory.copy()
    VIEWS[view](expected)[...] = a @ b + 2 * VIEWS[view](memory)
    out = place.put(VIEWS[view](memory))
    assert clgemm.matmul(place.put(a), place.put(b), out, beta=2) is out
    assert_same(place.get(out).base.view(np.float32).reshape(memory.shape), expected)


def unaligned(array):
    memory = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    memory[...] = array
    return memory


def in_records(array):
    records = np.zeros(array.shape, [("flag", np.uint8), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


def swapped(array):
    return array.astype(array.dtype.newbyteorder())


@pytest.mark.parametrize("odd", [unaligned, in_records, swapped, np.asfortranarray])
def test_numpy_arrays_may_lie_in_memory_in_any_way(odd):
    a, b, c = integers(3, 5), integers(5, 4), integers(3, 4)
    out = odd(c)
    assert_same(clgemm.matmul(odd(a), odd(b)), a @ b)
    assert clgemm.matmul(a, b, out, beta=1) is out
    assert_same(out.astype(np.float32), a @ b + c)


def test_inputs_may_be_read_only_files_or_sliding_windows(tmp_path):
    np.save(tmp_path / "a.npy", integers(3, 4))
    a = np.load(tmp_path / "a.npy", mmap_mode="r")
    b = np.lib.stride_tricks.sliding_window_view(integers(8), 5)
    assert_same(clgemm.matmul(a, b), np.asarray(a) @ b)


def test_lists_are_arrays():
    assert_same(clgemm.matmul([[1.0, 2], [3, 4]], [5, 6]), np.array([17.0, 39]))


@pytest.mark.parametrize("batch", [(), (3,), (2, 3)], ids=str)
def test_out_may_be_an_input(place, batch):
    a, b = integers(*batch, 5, 5), integers(*batch[1:], 5, 5)
    expected = a @ b + a
    both = place.put(a)
    clgemm.matmul(both, place.put(b), both, beta=1)
    assert_same(place.get(both), expected)


def test_out_may_lie_where_a_later_entry_of_the_batch_is_read(place):
    memory, b = integers(3, 4, 5, 5), integers(4, 5, 5)
    expected = memory[:2] @ b
    whole = place.put(memory)
    clgemm.matmul(whole[:2], place.put(b), whole[1:])
    assert_same(place.get(whole[1:]), expected)


def test_out_may_have_a_larger_batch_and_be_in_a_tuple(place):
    a, b, out = integers(3, 5), integers(5, 4), place.put(integers(2, 3, 4))
    assert clgemm.matmul(place.put(a), place.put(b), (out,)) is out
    assert_same(place.get(out), np.stack([a @ b] * 2))


def test_a_beta_of_zero_does_not_read_out(place):
    a, b, out = integers(3, 5), integers(5, 4), np.full((3, 4), np.nan, np.float32)
    assert_same(place.get(clgemm.matmul(*map(place.put, (a, b, out)), alpha=2)), 2 * a @ b)


@pytest.mark.parametrize(
    ("left", "right", "bias"),
    [
        ((3, 5), (5, 4), (4,)),
        ((3, 5), (5, 4), (3, 1)),
        ((3, 5), (5, 4), ()),
        ((5,), (5, 4), (4,)),
        ((3, 5), (5,), (3,)),
        ((2, 3, 5), (5,), (2, 3)),
        ((2, 3, 5), (5, 4), (4,)),
        ((2, 3, 5), (5, 4), (3, 1)),
        ((2, 3, 5), (5, 4), (2, 1, 4)),
        ((3, 0), (0, 4), (4,)),
    ],
    ids=str,
)
def test_the_bias_broadcasts_and_comes_before_the_activation(place, left, right, bias):
    a, b, bias = integers(*left), integers(*right), integers(*bias)
    got = clgemm.matmul(place.put(a), place.put(b), bias=place.put(bias), activation="relu")
    assert_same(place.get(got), np.maximum(a @ b + bias, 0))


def test_views_conjugate_and_transpose(place):
    a, b = integers(5, 3, dtype=np.complex64), integers(5, 4, dtype=np.complex64)
    got = clgemm.matmul(clgemm.conjugated(place.put(a)).T, place.put(b), alpha=1j)
    assert_same(place.get(got), 1j * a.conj().T @ b)


@pytest.mark.parametrize("mode", ["strict", "split", "tf32"])
def test_the_math_mode_reaches_the_library(cl, context, capfd, monkeypatch, mode):
    monkeypatch.setenv("CLGEMM_LOG", "calls")
    a = integers(4, 4)
    on_device = cl.array.to_device(cl.CommandQueue(context), a)
    assert_same(clgemm.matmul(on_device, on_device, f32_math=mode).get(), a @ a)
    assert f"math={mode}" in capfd.readouterr().err


def test_a_plan_can_be_forced():
    a = integers(4, 4)
    assert_same(clgemm.matmul(a, a, plan="plain"), a @ a)
    assert clgemm.last_plan().startswith("plain:")


def test_any_selector_names_a_device():
    chosen, a = clgemm.select_device(), integers(4, 4)
    assert clgemm.devices()[chosen.index] == chosen
    assert "f32" in chosen.types
    assert (chosen.usable, chosen.why_unusable) == (True, "")
    assert clgemm.select_device(chosen.name).name == chosen.name
    for selector in chosen, chosen.index:
        assert clgemm.select_device(selector) == chosen
        assert_same(clgemm.matmul(a, a, device=selector), a @ a)
