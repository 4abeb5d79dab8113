"""What is not an array of the right sort is named as it was given, with advice that works."""

import collections
import fractions
import re

import numpy as np
import pytest

import clgemm
from clgemm import banded, conjugated, lower, packed
from support import assert_same, integers

A = integers(3, 3)
PICKS = [(0, 0, 0)]

# Each has a place for a matrix of 3 x 3, and names it.
INPUTS = {
    "a": lambda m: clgemm.matmul(m, A),
    "b": lambda m: clgemm.trsm(lower(A), m),
    "x": lambda m: clgemm.nrm2(m),
    "y": lambda m: clgemm.axpy(A, m),
    "bias": lambda m: clgemm.matmul(A, A[0], bias=m),
    "image": lambda m: clgemm.im2col([m], kernel_size=1),
    "ab": lambda m: banded(m, 1, 1),
    "ap": lambda m: packed(m),
    "a, viewed": lambda m: lower(m),
    "a, in a View": lambda m: clgemm.omatcopy(clgemm.View(m)),
    "alpha": lambda m: clgemm.axpy_list(A, A, indices=[(0, 0)], alpha=m),
    "indices": lambda m: clgemm.gemm_list([A], [A], A[None].copy(), indices=m),
    "a, of check": lambda m: clgemm.check(m, A, A),
    "c": lambda m: clgemm.check(A, A, m),
    "initial_c": lambda m: clgemm.check(A, A, A, initial_c=m),
    "bias, of check": lambda m: clgemm.check(A, A[0], A, bias=m),
}


def masked():
    return np.ma.array(A, mask=np.eye(3), copy=True)


class Variable:
    """As in netCDF4."""

    def __array__(self, dtype=None, copy=None):
        return masked()


@pytest.mark.parametrize("name", INPUTS)
def test_no_mask_is_dropped(name):
    rows, constants = list(masked()), [[np.ma.masked] * 3] * 3
    for value in masked(), rows, collections.deque(rows), ([rows],), constants, Variable():
        with pytest.raises(TypeError, match=rf"^{name.split(',')[0]}: it has masked elements"):
            INPUTS[name](value)


def test_no_mask_of_an_output_or_a_scalar_is_dropped():
    late = np.ma.array(A, copy=True)
    view, late[0, 0] = lower(late), np.ma.masked
    for call, name in [
        (lambda: clgemm.matmul(A, A, masked()), "out"),
        (lambda: clgemm.rot(A, A, (None, masked()), c=1, s=0), "out"),
        (lambda: clgemm.swap(A.copy(), masked()), "y"),
        (lambda: clgemm.syrk(A, view), "out"),
        (lambda: clgemm.matmul(A, A, alpha=np.ma.masked), "alpha"),
        (lambda: clgemm.matmul(A, A, bias=np.ma.masked), "bias"),
        (lambda: clgemm.check(A, A, A, beta=np.ma.array(1, mask=True)), "beta"),
    ]:
        with pytest.raises(TypeError, match=f"^{name}: it has masked elements"):
            call()


def test_an_array_with_nothing_masked_serves():
    a, out = np.ma.array(A, mask=False), np.ma.zeros((3, 3), np.float32)
    assert clgemm.matmul(a, list(a), out, bias=a[0]) is out
    assert_same(out.filled(), A @ A + A[0])
    assert clgemm.check(a, a, out, bias=a[0])


class Sparse:
    def toarray(self):
        return A


class Tensor:
    """As PyTorch's, when it has a gradient."""

    def __array__(self, dtype=None, copy=None):
        raise RuntimeError("it requires grad")

    def detach(self):
        return self

    resolve_conj = detach

    def resolve_neg(self):
        return A


@pytest.mark.parametrize("value", [Sparse(), Tensor(), iter(A)], ids=type)
def test_a_foreign_object_is_named_with_what_converts_it(value):
    for name in INPUTS.keys() - {"image"}:
        with pytest.raises(TypeError, match=rf"^{name.split(',')[0]}: .*{type(value).__name__}"):
            INPUTS[name](value)
    with pytest.raises(TypeError) as caught:
        clgemm.matmul(value, A)
    advice = re.search(r" pass ([^,]*)", str(caught.value))[1]
    assert_same(clgemm.matmul(eval(advice, {"a": value, "numpy": np}), A), A @ A)


def test_what_the_host_must_read_is_not_taken_from_the_device(device):
    a, picks = device.put(A[None].copy()), device.put(np.array(PICKS))
    for call, name in [
        (lambda: clgemm.gemm_list(a, a, a, indices=picks), "indices"),
        (lambda: clgemm.gemm_list(a, a, a, indices=PICKS, beta=a[0, 0, :1]), "beta"),
        (lambda: clgemm.scal(a, alpha=clgemm.nrm2(a[0, 0])), "alpha"),
    ]:
        with pytest.raises(TypeError, match=rf"^{name}: it is a PyOpenCL .* pass {name}\.get\(\)"):
            call()
    with pytest.raises(TypeError, match=r"^a: it is a list of PyOpenCL arrays"):
        clgemm.matmul([a[0], a[0]], a)
    with pytest.raises(TypeError, match=r"^a: it is a pyopencl\.Buffer; wrap it"):
        clgemm.matmul(a.base_data, a)


def typed(name):
    if name not in np.sctypeDict or "float8" in name or name == "int4":
        name = getattr(pytest.importorskip("ml_dtypes", reason="ml_dtypes is not installed"), name)
    return np.ones((3, 3), name)


@pytest.mark.parametrize(
    ("first", "second", "culprit"),
    [
        ("uint8", "int8", 0),
        ("int8", "uint8", 1),
        ("uint64", "int64", 0),
        ("int8", "int16", 1),
        ("bool", "bool", 0),
        ("float32", "longdouble", 1),
        ("clongdouble", "float32", 0),
        ("object", "float32", 0),
        ("float8_e4m3fnuz", "float8_e4m3fnuz", 0),
        ("int4", "int4", 0),
    ],
)
def test_a_refused_type_is_the_one_given_and_the_advice_works(first, second, culprit):
    factors = typed(first), typed(second)
    named = f"^{'ab'[culprit]}: {factors[culprit].dtype} is not supported"
    with pytest.raises(TypeError, match=named) as caught:
        clgemm.matmul(*factors)
    dtype = re.search(r"pass dtype=np\.(\w+)", str(caught.value))[1]
    assert_same(clgemm.matmul(*factors, dtype=dtype), np.full((3, 3), 3, dtype))

    with pytest.raises(TypeError, match=f"{named}.*; give the arrays as {dtype}$"):
        clgemm.check(*factors, A)


def test_no_advice_is_given_that_would_be_refused_next(device):
    a = np.ones((3, 3), np.uint8)
    with pytest.raises(TypeError, match=r"dtype=np\.float64 .* make out float64 too"):
        clgemm.matmul(a, a, np.zeros((3, 3), np.int32))
    with pytest.raises(TypeError, match=r"^a: uint8 .*; give the arrays as float64$"):
        clgemm.matmul(device.put(a), device.put(a))


def test_objects_are_converted_only_if_they_are_numbers():
    assert clgemm.sum([fractions.Fraction(1, 2), 2**70], dtype=np.float64) == 2.0**70
    with pytest.raises(TypeError, match="x: it holds objects, and one is None"):
        clgemm.sum([1.0, None], dtype=np.float64)


@pytest.mark.parametrize(
    ("types", "message"),
    [
        (
            ("f2", "f4", "f2"),
            "c: it is float16, but must be float32, as a is float16, b is float32",
        ),
        (("i1", "i1", "i8"), "c: it is int64, but must be int32, .* Convert it$"),
        (
            ("f2", "f2", "f8"),
            "c: it is float64, but must be float16 or float32, .* convert a and b",
        ),
        (("f4", "f4", "f4", "i8"), "bias: it is int64, but c is float32; convert it"),
    ],
)
def test_check_names_the_types_that_it_was_given(types, message):
    a, b, c, *bias = (np.ones((1, 1), each) for each in types)
    with pytest.raises(TypeError, match=f"^{message}"):
        clgemm.check(a, b, c, bias=bias[0] if bias else None)


def test_no_transposition_is_ignored():
    for call in [
        lambda: clgemm.copy(conjugated(A).T),
        lambda: clgemm.gemv(A, conjugated(A).H),
        lambda: clgemm.im2col(clgemm.View(A[None]).T, kernel_size=1),
    ]:
        with pytest.raises(ValueError, match="transpose the array itself"):
            call()
    assert clgemm.dot(conjugated(A[0]).T, A[1]) == A[0] @ A[1]
