"""A result is as precise as its `out`, and no operand changes the arithmetic unasked."""

import dataclasses

import numpy as np
import pytest

import clgemm
from clgemm import lower, upper
from support import assert_same, integers

# Each leaves x * x in `out`. All of x, and `out`, are matrices of one element.
SQUARES = {
    "matmul": lambda x, out: clgemm.matmul(x, x, out),
    "gemm_list": lambda x, out: clgemm.gemm_list([x], [x], out[None], indices=[(0, 0, 0)]),
    "convgemm": lambda x, out: clgemm.convgemm([[x]], [x], out[None]),
    "dot": lambda x, out: clgemm.dot(x, x, out[0]),
    "had": lambda x, out: clgemm.had(x, x, out),
    "scal": lambda x, out: clgemm.scal(x, out, alpha=x.item()),
    "omatcopy": lambda x, out: clgemm.omatcopy(x, out, alpha=x.item()),
    "axpy": lambda x, out: clgemm.axpy(x, x - x, out, alpha=x.item()),
    "axpy_list": lambda x, out: clgemm.axpy_list(x, x - x, out, indices=[(0, 0)], alpha=x.item()),
    "rot": lambda x, out: clgemm.rot(x, x, (out, None), c=x.item(), s=0),
    "rotm": lambda x, out: clgemm.rotm(
        x, x, np.array([-1, x.item(), 0, 0, 0], x.dtype), (out, None)
    ),
    "gemv": lambda x, out: clgemm.gemv(x, x, out),
    "symv": lambda x, out: clgemm.symv(lower(x), x, out),
    "hemv": lambda x, out: clgemm.hemv(lower(x), x, out),
    "trmv": lambda x, out: clgemm.trmv(lower(x), x, out),
    "ger": lambda x, out: clgemm.ger(x[0], x[0], x - x, out),
    "syr": lambda x, out: clgemm.syr(x[0], lower(x - x), out),
    "her": lambda x, out: clgemm.her(x[0], lower(x - x), out),
    "syr2": lambda x, out: clgemm.syr2(x[0], x[0], lower(x - x), out, alpha=0.5),
    "her2": lambda x, out: clgemm.her2(x[0], x[0], lower(x - x), out, alpha=0.5),
    "symm": lambda x, out: clgemm.symm(lower(x), x, out),
    "hemm": lambda x, out: clgemm.hemm(lower(x), x, out),
    "syrk": lambda x, out: clgemm.syrk(x, lower(out)),
    "herk": lambda x, out: clgemm.herk(x, lower(out)),
    "syr2k": lambda x, out: clgemm.syr2k(x, x, lower(out), alpha=0.5),
    "her2k": lambda x, out: clgemm.her2k(x, x, lower(out), alpha=0.5),
    "trmm": lambda x, out: clgemm.trmm(lower(x), x, out),
    "trsm": lambda x, out: clgemm.trsm(lower(x / x), x, out, alpha=x.item()),
}


@pytest.mark.parametrize("name", SQUARES)
def test_a_product_that_overflows_float16_reaches_a_wider_out(name):
    out = np.zeros((1, 1), np.float32)
    SQUARES[name](np.float16([[257]]), out)
    assert out.item() == 257 * 257


def test_sums_and_solutions_reach_a_wider_out():
    def result(routine, *arrays, shape=(), **keywords):
        return routine(*arrays, np.zeros(shape), **keywords).item()

    large = np.full(4, 2.0**127, np.float32)
    assert result(clgemm.sum, large) == result(clgemm.asum, large) == 2.0**129
    assert result(clgemm.nrm2, large) == result(clgemm.nrm2, large * 1j) == 2.0**128
    assert result(clgemm.trsv, lower(np.float32([[3]])), np.float32([1]), shape=1) == 1 / 3
    window = {"image_size": 1, "kernel_size": 2, "padding": 1}
    assert result(clgemm.col2im, np.diag(large)[::-1], shape=(1, 1, 1), **window) == 2.0**129


@pytest.mark.parametrize(
    ("given", "value", "out"),
    [
        ("f2", 257, "f8"),
        ("f2", 257, "c8"),
        ("f2", 256, "bfloat16"),
        ("bfloat16", 17, "f2"),
        ("bfloat16", 17, "f8"),
        ("f4", 4097, "f8"),
        ("f4", 4097, ">f8"),
        ("f4", 4097, "g"),
        ("c8", 4097, "c16"),
    ],
)
def test_any_type_of_out_gets_all_the_digits_that_it_holds(given, value, out):
    if "bfloat16" in (given, out):
        pytest.importorskip("ml_dtypes", reason="ml_dtypes is not installed")
    x = np.full((1, 1), value, given)
    assert clgemm.matmul(x, x, np.zeros((1, 1), out)).item() == value * value


def test_16_bits_are_multiplied_as_they_are_for_an_out_of_float32(cl, context, capfd, monkeypatch):
    monkeypatch.setenv("CLGEMM_LOG", "calls")
    queue = cl.CommandQueue(context)
    a, out = (cl.array.to_device(queue, integers(3, 3, dtype=each)) for each in ("f2", "f4"))
    clgemm.matmul(a, a, out, bias=0.5)
    assert "type=f16" in capfd.readouterr().err
    assert_same(out.get(), a.get().astype("f4") @ a.get() + 0.5)
    with pytest.raises(TypeError, match="as a is float16, x is float16, out is float32"):
        clgemm.gemv(a, a, out)


def test_a_bias_is_not_rounded_through_the_factors_type():
    one = np.ones((1, 1), np.float32)
    assert clgemm.matmul(one, one, np.zeros((1, 1)), beta=1, bias=0.1).item() == 1.1
    assert clgemm.matmul([256.0], [-256.0], bias=np.float64(65537), dtype=np.float16) == 1


def test_what_a_routine_spares_is_not_rounded_through_dtype():
    third, ones, narrow = np.full((2, 2), 1 / 3), np.ones((2, 2)), {"dtype": np.float32}
    assert clgemm.syrk(ones, upper(third.copy()), **narrow).tolist() == [[2, 2], [1 / 3, 2]]
    assert clgemm.syrk(ones, upper(third.copy()).T, **narrow).tolist() == [[2, 2], [1 / 3, 2]]
    assert clgemm.syr(ones[0], lower(third), np.zeros((2, 2)), **narrow)[0, 1] == 1 / 3
    got = clgemm.axpy_list(ones, third, third.copy(), indices=[(0, -1)], **narrow)
    assert got.tolist() == [[1 / 3] * 2, [np.float32(4 / 3)] * 2]
    got = clgemm.gemm_list([ones], [ones], np.stack([third] * 2), indices=[(0, 0, 1)], **narrow)
    assert_same(got, np.stack([third, 2 * ones]))


def test_no_cast_wraps_an_integer_or_changes_an_index():
    a, x = np.full((1, 1), -100, np.int8), np.arange(2050, dtype=np.float32)
    for call, out, message in [
        (lambda out: clgemm.matmul(a, a, out), np.zeros((1, 1), "i1"), "10000, which int8"),
        (lambda out: clgemm.matmul(a, -a, out), np.zeros((1, 1), "u4"), "-10000, which uint32"),
        (lambda out: clgemm.iamax(x, out), np.zeros((), "u1"), "2049, which uint8"),
        (lambda out: clgemm.iamax(x, out), np.zeros((), "f2"), "2049, which float16"),
    ]:
        with pytest.raises(ValueError, match=f"out: the result has the value {message}"):
            call(out)
        assert not out.any()
    assert clgemm.iamax(x, np.zeros((), "u2")) == 2049
    with pytest.raises(ValueError, match="bias: it has the value 4294967296, which int32"):
        clgemm.matmul(a, a, bias=[2**32], dtype=np.int32)


def test_an_exchange_loses_no_digit():
    x, y = np.float32([1, np.nan]), np.array([2, 1 / 3])
    with pytest.raises(ValueError, match=r"x: .* 0\.3+, which float32 cannot hold"):
        clgemm.swap(x, y)
    assert (x[0], y[0]) == (1, 2)
    y[1] = 0.25
    clgemm.swap(x, y)
    assert_same(x, np.float32([2, 0.25]))
    assert_same(y, np.array([1, np.nan]))


@pytest.mark.parametrize("out", ["i8", "f4", "f8"])
def test_a_wider_out_gets_no_sum_that_wrapped_in_int32(out):
    a = np.full(140000, -128, np.int8)
    for keywords in {}, {"alpha": 2**17}, {"bias": 2**31 - 1}:
        factor = a[:1] if keywords else a
        with pytest.raises(TypeError, match=r"out: .* could wrap here; pass dtype=np\.float64"):
            clgemm.matmul(factor, factor, np.zeros((), out), **keywords)
    assert clgemm.matmul(a, a, np.zeros(()), dtype=np.float64) == 2293760000
    assert clgemm.matmul(a, np.sign(a), np.zeros((), out)) == 17920000


def test_floats_that_are_added_do_not_turn_integers_into_floats():
    a, c = integers(3, 3, dtype=np.int8), integers(3, 3)
    wide = a.astype(np.int64)
    for call, message in [
        (lambda: clgemm.matmul(a, a, bias=c[0]), "bias: it is float32, but int8 by"),
        (lambda: clgemm.matmul(a, a, bias=0.5), "bias: the number is no int32"),
        (lambda: clgemm.matmul(a, a, c, beta=1), "out: it is float32, but int8 by"),
        (lambda: clgemm.gemm_list([a], [a], c[None], indices=[(0, 0, 0)]), "out: it is"),
        (lambda: clgemm.matmul(wide, wide, bias=c[0]), "a: int64 is not supported"),
        (lambda: clgemm.gemv(a, a, c, beta=1), "a: int8 is not supported"),
        (lambda: clgemm.syrk(a, lower(c)), "a: int8 is not supported"),
    ]:
        with pytest.raises(TypeError, match=f"^{message}.* dtype=np.float64"):
            call()
    assert_same(clgemm.matmul(a, a, bias=c[0], dtype=np.float32), a.astype("f4") @ a + c[0])


def test_a_device_without_float64_names_the_operand_that_needs_it():
    device = dataclasses.replace(clgemm.select_device(), types=("f32", "c32"))
    a, out = integers(3, 3), np.zeros((3, 3))
    with pytest.raises(clgemm.Error, match=r"out is float64; pass dtype=np\.float32") as caught:
        clgemm.matmul(a, a, out, device=device)
    assert caught.value.status is clgemm.Status.UNSUPPORTED
    assert (clgemm.matmul(a, a, out, device=device, dtype=np.float32) == a @ a).all()
