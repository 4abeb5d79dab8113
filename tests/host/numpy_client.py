"""Products that NumPy hands to BLAS, against the same ones summed by its own loops."""

import multiprocessing

import numpy as np


def check_product(a, b):
    np.testing.assert_array_equal(a @ b, np.einsum("...ik,...kj->...ij", a, b))


def draw(dtype, *shape):
    values = rng.integers(-4, 5, shape).astype(dtype)
    return values + 1j * np.flip(values) if np.iscomplexobj(values) else values


np.seterr(all="raise")
rng = np.random.default_rng(1)
for dtype in (np.float32, np.float64, np.complex64, np.complex128):
    a, b = draw(dtype, 130, 67), draw(dtype, 67, 91)
    check_product(a, b)
    check_product(b.T, a.T)
    check_product(a[3:99, 5:40], np.asfortranarray(b)[7:42, 1:])
    check_product(a, a.T)
    check_product(a.T, a)
    check_product(draw(dtype, 3, 20, 67), b)

child = multiprocessing.get_context("fork").Process(target=check_product, args=(a, b))
child.start()
child.join()
assert child.exitcode == 0
