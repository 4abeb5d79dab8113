import numpy as np
import pytest

import clgemm
from support import assert_same, integers


@pytest.fixture
def dtype(request):
    if request.param == "bfloat16":
        pytest.importorskip("ml_dtypes", reason="ml_dtypes is not installed")
    return np.dtype(request.param)


def operands(first, second=None):
    return integers(3, 5, dtype=first), integers(5, 4, dtype=second or first)


def exact(a, b, dtype):
    product = a.astype(complex) @ b.astype(complex)
    return (product if np.dtype(dtype).kind == "c" else product.real).astype(dtype)


@pytest.mark.parametrize("dtype", ["f2", "bfloat16", "f4", "f8", "c8", "c16"], indirect=True)
def test_floats_keep_their_type(place, dtype):
    a, b = operands(dtype)
    assert_same(place.get(clgemm.matmul(place.put(a), place.put(b))), exact(a, b, dtype))


@pytest.mark.parametrize("dtype", ["f2", "bfloat16"], indirect=True)
def test_16_bits_give_float32_unrounded(place, dtype):
    a, b = np.array([[4096, 1]], dtype), np.ones((2, 1), dtype)
    expected = np.array([[4097]], np.float32)
    a, b, out = place.put(a), place.put(b), place.put(np.zeros_like(expected))
    assert_same(place.get(clgemm.matmul(a, b, dtype=np.float32)), expected)
    assert_same(place.get(clgemm.matmul(a, b, out)), expected)


def test_16_bits_take_a_bias_of_float32():
    (a, b), bias = operands(np.float16), integers(4)
    assert_same(clgemm.matmul(a, b, bias=bias), a @ b + bias.astype(np.float16))


def test_int8_gives_int32(place):
    a = np.full((3, 3), 127, np.int8)
    got = clgemm.matmul(place.put(a), place.put(a))
    assert_same(place.get(got), np.full((3, 3), 3 * 127 * 127, np.int32))


@pytest.mark.parametrize(
    "types", [("f2", "f4"), ("f4", "f8"), ("f8", "c8"), ("i4", "f4"), ("?", "f4"), ("u1", "f2")]
)
def test_mixed_types_are_promoted_as_in_numpy(types):
    a, b = operands(*types)
    assert_same(clgemm.matmul(a, b), a @ b)


def test_a_wider_out_loses_nothing_to_beta():
    (a, b), out = operands(np.float32), np.full((3, 4), 2.0**-30)
    assert_same(clgemm.matmul(a, b, out, beta=1), exact(a, b, float) + 2.0**-30)


def test_a_wider_bias_widens_the_result():
    (a, b), bias = operands(np.float32), np.full(4, 2.0**-30)
    assert_same(clgemm.matmul(a, b, bias=bias), a @ b + bias)


def test_dtype_converts_and_out_is_cast():
    a, b = operands(np.int64)
    assert_same(clgemm.matmul(a, b, dtype=np.float32), exact(a, b, np.float32))
    assert_same(clgemm.matmul(a, b, np.empty((3, 4), "c16"), dtype="f4"), exact(a, b, "c16"))


@pytest.mark.parametrize("name", ["i8", "i4", "i2", "u1", "?", "g", "O", "U1", "m8[s]"])
def test_other_types_are_refused(name):
    with pytest.raises(TypeError, match=r"^a: .* is not supported"):
        clgemm.matmul(*operands(name))


@pytest.mark.parametrize(
    ("given", "keywords", "operand"),
    [
        ("c8", {"dtype": "f4"}, "a"),
        ("c8", {"out": np.empty((3, 4))}, "out"),
        ("f4", {"out": np.empty((3, 4), int)}, "out"),
        ("i8", {"dtype": "i4"}, "dtype"),
        ("i1", {"bias": np.ones(4, np.int64)}, "bias"),
    ],
)
def test_casts_that_would_lose_something_are_refused(given, keywords, operand):
    with pytest.raises(TypeError) as caught:
        clgemm.matmul(*operands(given), **keywords)
    assert caught.value.operand == operand


@pytest.mark.parametrize(
    ("given", "bias", "result"),
    [
        (np.float32, 0.5, np.float32),
        (np.float32, 1j, np.complex64),
        (np.float16, 1, np.float16),
        (np.int8, 1000, np.int32),
    ],
)
def test_a_python_number_as_the_bias_widens_nothing(given, bias, result):
    a = integers(3, 3, dtype=given)
    product = clgemm.matmul(a, a, bias=bias)
    assert_same(product, (a.astype(float) @ a + bias).astype(result))
    assert clgemm.check(a, a, product, bias=bias)
