import pickle

import numpy as np
import pytest

import clgemm
from support import assert_same, integers

A, B, X = integers(3, 5), integers(5, 4), integers(3)
SQUARE, IMAGE, STACK = integers(3, 3), integers(2, 4, 4), integers(2, 3, 3)
READ_ONLY = np.broadcast_to(np.float32(0), (3, 4))

REFUSALS = [
    (lambda: clgemm.matmul(2.0, B), ValueError, "a: it has 0 dimensions"),
    (lambda: clgemm.matmul([[1.0], [2, 3]], B), ValueError, "a: .*sequence"),
    (lambda: clgemm.matmul(None, B), TypeError, "a: it is None"),
    (lambda: clgemm.matmul(A, B, dtype="half-ish"), TypeError, "dtype: 'half-ish' is not a type"),
    (lambda: clgemm.swap(X, [1.0, 2, 3]), TypeError, "y: it is a list"),
    (lambda: clgemm.matmul(integers(0, 3, 5), A), ValueError, "B: it is 3 x 5"),
    (lambda: clgemm.matmul(STACK, integers(3, 3, 3)), ValueError, r"b: its batch \(3,\)"),
    (lambda: clgemm.matmul(A, B, SQUARE), ValueError, r"out: .* the result is \(3, 4\)"),
    (lambda: clgemm.matmul(STACK, STACK, SQUARE), ValueError, r"out: .* is \(2, 3, 3\)"),
    (lambda: clgemm.matmul(A, B, READ_ONLY), ValueError, "out: the array is read-only"),
    (lambda: clgemm.matmul(A, B, [0]), TypeError, "out: it is a list"),
    (lambda: clgemm.matmul(A, B, beta=1), ValueError, "beta: .* an `out`"),
    (lambda: clgemm.matmul(A, B, alpha="2"), TypeError, "alpha: it is a str"),
    (lambda: clgemm.matmul(A, B, alpha=1j), ValueError, "alpha: .* is complex"),
    (lambda: clgemm.matmul(A, B, bias=X), ValueError, "bias: it is 1 x 3"),
    (lambda: clgemm.matmul(A, B, activation="tanh"), ValueError, "activation: 'tanh' is none"),
    (lambda: clgemm.matmul(A, B, f32_math="fast"), ValueError, "f32_math: 'fast' is none"),
    (lambda: clgemm.matmul(A, B, plan="quick"), ValueError, "quick"),
    (lambda: clgemm.matmul(A, B, devise=0), TypeError, "devise: .* no such keyword"),
    (lambda: clgemm.matmul(A, B, device="abacus"), clgemm.Error, "no OpenCL device matches"),
    (lambda: clgemm.matmul(A, B, device=-1), clgemm.Error, "device: there is no number -1"),
    (lambda: clgemm.matmul(A, B, device=0.5), TypeError, "device: 0.5 is not"),
    (lambda: clgemm.matmul(clgemm.lower(SQUARE), A), ValueError, "A: "),
    (lambda: clgemm.axpy(X, integers(4)), ValueError, "it is . x 1"),
    (lambda: clgemm.trsv(SQUARE, X), ValueError, "A: .* which triangle"),
    (lambda: clgemm.trsm(clgemm.lower(SQUARE), A, side="top"), ValueError, "side: 'top'"),
    (lambda: clgemm.syrk(A, SQUARE), ValueError, "out: say which triangle"),
    (lambda: clgemm.herk(A, alpha=1j), TypeError, "alpha: 1j is complex"),
    (lambda: clgemm.scal(clgemm.conjugated(X), alpha=2), ValueError, "x: .* no band or conjugate"),
    (lambda: clgemm.rot(X, X, X, c=1, s=0), TypeError, "out: .* tuple of two"),
    (lambda: clgemm.banded(A, 1, 2), ValueError, "ab: .* needs 4 rows"),
    (lambda: clgemm.packed(integers(5)), ValueError, "ap: .* a triangle has"),
    (lambda: clgemm.im2col(IMAGE, kernel_size=5), ValueError, "window: .* spans 5"),
    (lambda: clgemm.im2col(IMAGE, kernel_size=2, stride=0), ValueError, "stride: it is 0"),
    (lambda: clgemm.axpy_list(A, A, indices=[(0, 3)]), ValueError, "indices: 3 is outside"),
    (lambda: clgemm.axpy_list(A, A, indices=[(0, 1), (2, 1)]), ValueError, "y: "),
    (lambda: clgemm.axpy_list(SQUARE, SQUARE, STACK, indices=[(0, 1)]), ValueError, "out: it is"),
    (lambda: clgemm.check(A, B, A), ValueError, "C: it is 3 x 5"),
]


@pytest.mark.parametrize(("call", "kind", "message"), REFUSALS, ids=[row[2] for row in REFUSALS])
def test_bad_arguments_are_named(call, kind, message):
    with pytest.raises(kind, match=message) as caught:
        call()
    assert isinstance(caught.value, clgemm.Error)


def test_an_error_carries_the_librarys_message_status_and_operand_even_in_a_pickle():
    with pytest.raises(clgemm.ArgumentValueError) as caught:
        clgemm.matmul(A, A)
    error = pickle.loads(pickle.dumps(caught.value))
    assert str(error) == "B: it is 3 x 5, but A is 3 x 5, so it needs 5 rows"
    assert (error.status, error.operand, error.opencl_code) == (clgemm.Status.INVALID_SHAPE, "B", 0)


def test_a_failed_call_leaves_out_as_it_was(place):
    before = integers(3, 5)
    out = place.put(before.copy())
    with pytest.raises(ValueError, match="which triangle"):
        clgemm.trsm(place.put(SQUARE), place.put(A), out)
    assert_same(place.get(out), before)


def test_an_array_too_large_for_a_buffer_is_named():
    untouched = np.empty(clgemm.select_device().max_allocation // 4 + 1, np.float32)
    with pytest.raises(MemoryError, match=r"x: it takes .* the device's largest buffer"):
        clgemm.sum(untouched)
