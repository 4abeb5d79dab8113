"""Each routine once, on a batch of complex numbers, which tell the most mix-ups apart."""

import re
from pathlib import Path

import numpy as np
import pytest

import clgemm
from clgemm import banded, conjugated, lower, packed, upper
from support import InSkewedMemory, InSubBuffers, assert_same, integers


def numbers(*shape):
    return integers(*shape, dtype=np.complex64)


def T(a):
    return a.swapaxes(-1, -2)


def H(a):
    return T(a).conj()


def outer(x, y):
    return x[..., :, None] * y[..., None, :]


def apply(a, x):
    return (a @ x[..., None])[..., 0]


def size(x):
    return abs(x.real) + abs(x.imag)


def in_lower(new, old):
    return np.where(np.tri(4, dtype=bool), new, old)


def columns_of_lower(a):
    return T(a)[(..., *np.triu_indices(4))]


def band_of(a, below, above):
    band = np.full((*a.shape[:-2], below + 1 + above, a.shape[-1]), np.nan, a.dtype)
    for i, j in np.ndindex(a.shape[-2:]):
        if -above <= i - j <= below:
            band[..., above + i - j, j] = a[..., i, j]
    return band


x, y, z = numbers(2, 3, 4), numbers(3, 4), numbers(2, 3, 4)
square, tall, other = numbers(2, 1, 4, 4), numbers(2, 3, 4, 5), numbers(3, 4, 5)
square[..., range(4), range(4)] = 1, -1, 2, -2
triangle, strict = np.tril(square), np.tril(square, -1)
symmetric, hermitian = triangle + T(strict), triangle + H(strict)
unit = strict + np.eye(4, dtype=np.float32)
wide_band = np.triu(np.tril(tall, 2), -1)
long = numbers(5)

# `p` puts an array in its place.
CASES = {
    "scal": (lambda p: clgemm.scal(p(x), alpha=2j), 2j * x),
    "copy": (lambda p: clgemm.copy(conjugated(p(x[..., ::-1]))), x[..., ::-1].conj()),
    "axpy": (lambda p: clgemm.axpy(p(x), p(y), alpha=2j), 2j * x + y),
    "had": (lambda p: clgemm.had(p(x), p(y), p(z.copy()), alpha=2, beta=1j), 2 * x * y + 1j * z),
    "dot": (lambda p: clgemm.dot(conjugated(p(x)), p(y)), (x.conj() * y).sum(-1)),
    "sum": (lambda p: clgemm.sum(p(x)), x.sum(-1)),
    "sum of nothing": (lambda p: clgemm.sum(p(numbers(2, 0))), np.zeros(2, np.complex64)),
    "asum": (lambda p: clgemm.asum(p(x)), size(x).sum(-1)),
    "nrm2": (lambda p: clgemm.nrm2(p(np.array([3, 4j], np.complex64))), np.float32(5)),
    "iamax": (lambda p: clgemm.iamax(p(x)), size(x).argmax(-1).astype(np.int32)),
    "iamin": (lambda p: clgemm.iamin(p(x)), size(x).argmin(-1).astype(np.int32)),
    "imax": (lambda p: clgemm.imax(p(x)), x.real.argmax(-1).astype(np.int32)),
    "imin": (lambda p: clgemm.imin(p(x)), x.real.argmin(-1).astype(np.int32)),
    "gemv": (
        lambda p: clgemm.gemv(p(tall), p(long), p(z.copy()), alpha=2, beta=3),
        2 * tall @ long + 3 * z,
    ),
    "gbmv": (
        lambda p: clgemm.gemv(banded(p(band_of(tall, 1, 2)), 1, 2, rows=4), p(long)),
        wide_band @ long,
    ),
    "gbmv adjoint": (
        lambda p: clgemm.gemv(banded(p(band_of(tall, 1, 2)), 1, 2, rows=4).H, p(y)),
        apply(H(wide_band), y),
    ),
    "symv": (lambda p: clgemm.symv(lower(p(square)), p(y)), apply(symmetric, y)),
    "sbmv": (
        lambda p: clgemm.symv(lower(banded(p(band_of(square, 3, 0)), 3, 0)), p(y)),
        apply(symmetric, y),
    ),
    "hemv": (lambda p: clgemm.hemv(upper(p(H(square))), p(y)), apply(hermitian, y)),
    "hpmv": (
        lambda p: clgemm.hemv(lower(packed(p(columns_of_lower(square)))), p(y)),
        apply(hermitian, y),
    ),
    "trmv": (lambda p: clgemm.trmv(lower(p(square), unit_diagonal=True), p(y)), apply(unit, y)),
    "tpmv by rows": (
        lambda p: clgemm.trmv(upper(packed(p(columns_of_lower(square))).T), p(y)),
        apply(T(triangle), y),
    ),
    "trsv": (lambda p: clgemm.trsv(lower(p(square)), p(apply(triangle, x))), x),
    "ger": (
        lambda p: clgemm.ger(p(x), conjugated(p(long)), p(other), alpha=2),
        2 * outer(x, long.conj()) + other,
    ),
    "syr": (
        lambda p: clgemm.syr(p(y), lower(p(square)), alpha=1j),
        in_lower(1j * outer(y, y) + square, square),
    ),
    "her": (
        lambda p: clgemm.her(p(y), lower(p(square)), alpha=2),
        in_lower(2 * outer(y, y.conj()) + square, square),
    ),
    "hpr": (
        lambda p: clgemm.her(p(y), lower(packed(p(columns_of_lower(square))))),
        columns_of_lower(outer(y, y.conj()) + square),
    ),
    "syr2": (
        lambda p: clgemm.syr2(p(x), p(y), lower(p(square))),
        in_lower(outer(x, y) + outer(y, x) + square, square),
    ),
    "her2": (
        lambda p: clgemm.her2(p(x), p(y), lower(p(square)), alpha=1j),
        in_lower(1j * outer(x, y.conj()) - 1j * outer(y, x.conj()) + square, square),
    ),
    "symm": (lambda p: clgemm.symm(lower(p(square)), p(other), alpha=2), 2 * symmetric @ other),
    "hemm": (lambda p: clgemm.hemm(lower(p(square)), p(y), side="right"), y @ hermitian),
    "syrk": (lambda p: clgemm.syrk(p(tall)), np.tril(tall @ T(tall))),
    "herk": (
        lambda p: clgemm.herk(p(other[0]), lower(p(square.copy())), alpha=2, beta=3),
        in_lower(2 * other[0] @ H(other[0]) + 3 * square, square),
    ),
    "syr2k": (
        lambda p: clgemm.syr2k(p(tall), p(other)),
        np.tril(tall @ T(other) + other @ T(tall)),
    ),
    "her2k": (
        lambda p: clgemm.her2k(p(tall), p(other), alpha=1j),
        np.tril(1j * tall @ H(other) - 1j * other @ H(tall)),
    ),
    "trmm": (lambda p: clgemm.trmm(lower(p(square)).H, p(y), side="right"), y @ H(triangle)),
    "trsm": (lambda p: clgemm.trsm(lower(p(square)), p(triangle @ tall), alpha=2), 2 * tall),
    "omatcopy": (lambda p: clgemm.omatcopy(conjugated(p(tall)).T, alpha=2), 2 * H(tall)),
}


def check_case(place, name):
    call, expected = CASES[name]
    inputs = []

    def put(array):
        inputs.append((place.put(array), array.copy()))
        return inputs[-1][0]

    result = call(put)
    np.testing.assert_allclose(place.get(result), expected, 0, 1e-5)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    for array, before in inputs:
        if array is not result:
            assert_same(place.get(array), before)


@pytest.mark.parametrize("name", CASES)
def test_a_routine_gives_its_formula_and_leaves_its_inputs_alone(place, name):
    check_case(place, name)


def test_every_routine_takes_memory_that_is_aligned_only_to_its_elements():
    for name in CASES:
        check_case(InSkewedMemory(), name)


def test_every_routine_takes_sub_buffers_of_such_memory_on_any_queue(cl, context):
    out_of_order = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    properties = context.devices[0].queue_properties & out_of_order
    place = InSubBuffers(cl.CommandQueue(context, properties=properties))
    for name in CASES:
        check_case(place, name)


def test_every_routine_of_the_header_is_there():
    header = Path(__file__).parents[2] / "include/clgemm/blas.h"
    names = re.findall(r"^clgemm_status clgemm_(\w+)", header.read_text(), re.MULTILINE)
    assert "convgemm" in names
    assert set(names) <= set(clgemm.__all__)


def test_an_update_goes_to_out_be_that_any_operand_or_another_array(place):
    for target in range(3):
        arrays = [place.put(array.copy()) for array in (x, z, z * 0)]
        assert clgemm.axpy(arrays[0], arrays[1], arrays[target], alpha=2) is arrays[target]
        for index, (array, before) in enumerate(zip(arrays, (x, z, z * 0), strict=True)):
            assert_same(place.get(array), 2 * x + z if index == target else before)


def test_an_update_in_place_spares_the_other_triangle(place):
    a = place.put(square.copy())
    clgemm.syr(place.put(y[0]), lower(a), out=lower(a))
    assert_same(place.get(a), in_lower(outer(y[0], y[0]) + square, square))


def test_swap_and_rot_write_both_vectors(place):
    first, second = place.put(x.copy()), place.put(z.copy())
    clgemm.swap(first, second)
    clgemm.rot(first, second, (first, second), c=2, s=1j)
    assert_same(place.get(first), 2 * z + 1j * x)
    assert_same(place.get(second), 2 * x + 1j * z)


def test_a_search_finds_the_first_nan_unless_told_to_skip_it(place):
    values = place.put(np.float32([2, np.nan, -5, 1, 3]))
    for search, index in (clgemm.iamax, 2), (clgemm.iamin, 3), (clgemm.imax, 4), (clgemm.imin, 2):
        assert place.get(search(values)) == 1
        assert place.get(search(values, skip_nan=True)) == index


def test_rotg_makes_a_rotation():
    assert clgemm.rotg(np.float32(4), np.float32(3)) == pytest.approx((5, 0.6, 0.8, 0.6))


def test_rotm_applies_what_rotmg_makes(place):
    d1, d2, x1, y1 = (place.put(np.array([value], np.float32)) for value in (2, 3, 4, 5))
    new_d1, _, new_x1, param = clgemm.rotmg(d1, d2, x1, y1)
    got_x, got_y = map(place.get, clgemm.rotm(x1, y1, param[0]))
    assert got_x == pytest.approx(place.get(new_x1))
    assert got_y == pytest.approx(0, abs=1e-6)
    assert place.get(new_d1) * got_x**2 == pytest.approx(2 * 4**2 + 3 * 5**2, 1e-5)


def test_lists_pick_from_stacks(place):
    a, b, c = numbers(3, 2, 5), numbers(2, 5, 4)[::-1], numbers(4, 2, 4)
    expected = c.copy()
    expected[3], expected[0] = 2 * a[0] @ b[1] + c[3], 1j * a[2] @ b[0] + c[0]
    picks = [(0, 1, -1), (2, 0, 0)]
    got = clgemm.gemm_list(*map(place.put, (a, b, c)), indices=picks, alpha=[2, 1j], beta=1)
    assert_same(place.get(got), expected)

    got = clgemm.axpy_list(place.put(y), place.put(x[0]), indices=[(2, 0), (2, 1)], alpha=[1, 2])
    assert_same(place.get(got), x[0] + np.stack([y[2], 2 * y[2], 0 * y[2]]))


def test_windows_slide_over_images(place):
    image, kernels = integers(2, 3, 7, 9)[..., :8], integers(4, 3, 2, 3)
    window = {"padding": (1, 0), "stride": (2, 1), "dilation": (1, 2)}
    padded = np.pad(image, [(0, 0), (0, 0), (1, 1), (0, 0)])
    taps = np.lib.stride_tricks.sliding_window_view(padded, (2, 5), (2, 3))[:, :, ::2, :, :, ::2]
    columns = taps.transpose(0, 1, 4, 5, 2, 3).reshape(2, 18, 16)

    got = clgemm.im2col(place.put(image), kernel_size=(2, 3), **window)
    assert_same(place.get(got), columns)
    got = clgemm.convgemm(place.put(kernels), place.put(image), flipped=True, **window)
    assert_same(place.get(got), np.einsum("fcij,bcyxij->bfyx", kernels[..., ::-1, ::-1], taps))

    # col2im is the adjoint of im2col.
    weights = integers(*columns.shape)
    got = clgemm.col2im(place.put(weights), image_size=(7, 8), kernel_size=(2, 3), **window)
    assert (place.get(got) * image).sum() == (weights * columns).sum()
