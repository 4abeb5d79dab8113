import json

import numpy as np
import pytest

import clgemm
from support import integers, python

random = np.random.default_rng(3)
A, B = (random.standard_normal(shape, np.float32) for shape in [(24, 37), (37, 20)])


def test_a_right_result_passes(place):
    report = clgemm.check(place.put(A[::-1]), place.put(B), place.put(A[::-1] @ B))
    assert report
    assert (report.wrong, report.rows, report.causes, report.mismatches) == (0, 24, (), ())
    assert report.worst.error <= report.worst.bound


def test_a_wrong_result_is_explained():
    report = clgemm.check(A, B, A[:, :32] @ B[:32])
    assert not report
    assert report.causes[0].name == "short-sum"
    assert json.loads(report.json).keys() == {"check", "causes", "map"}
    assert "the first 32 of 37 terms" in report.causes[0].evidence
    assert "short-sum" in str(report)


def test_a_result_that_cannot_be_judged_is_not_called_right():
    a, b = np.float32([[1e8, 1, -1e8]]), np.ones((3, 1), np.float32)
    report = clgemm.check(a, b, np.float32([[0]]))
    assert not report
    assert (report.undecided, report.wrong, repr(report)) == (True, 0, "<clgemm.Report: undecided>")
    assert not clgemm.check(A, B, A @ B).undecided
    assert not clgemm.check(A, B, -A @ B).undecided


@pytest.mark.parametrize(
    ("left", "right", "index"),
    [((2, 1, 3, 5), (3, 5, 4), (1, 2, 0, 3)), ((5,), (2, 5, 4), (1, 3)), ((3, 5), (5,), (2,))],
)
def test_a_mismatch_has_the_index_of_its_element(left, right, index):
    a, b = integers(*left), integers(*right)
    c = a @ b
    c[index] += 1
    (mismatch,) = clgemm.check(a, b, c).mismatches
    assert (mismatch.index, mismatch.got, mismatch.expected) == (index, c[index], c[index] - 1)


def test_the_whole_epilogue_is_judged():
    initial, bias = integers(24, 20), integers(20)
    keywords = {"alpha": 2, "beta": 3, "initial_c": initial, "bias": bias, "activation": "relu"}
    c = np.maximum(2 * A @ B + 3 * initial + bias, 0)
    assert clgemm.check(A, B, c, **keywords)
    for name in keywords.keys() - {"initial_c"}:
        assert not clgemm.check(A, B, c, **{k: v for k, v in keywords.items() if k != name})


def test_the_math_mode_sets_the_bound():
    c = A.astype(np.float16).astype(np.float32) @ B
    assert not clgemm.check(A, B, c)
    assert clgemm.check(A, B, c, f32_math="tf32")


@pytest.mark.parametrize("shape", [(0, 5), (0, 3, 5)])
def test_an_empty_result_is_right(shape):
    a, b = integers(*shape), integers(5, 4)
    report = clgemm.check(a, b, a @ b)
    assert report
    assert report.worst is None


def test_it_needs_no_device(tmp_path):
    program = "import clgemm; print(clgemm.devices(), clgemm.check([2.], [3.], 6.).right)"
    done = python("-c", program, OCL_ICD_VENDORS=f"{tmp_path}/", OCL_ICD_FILENAMES="")
    assert done.stdout == "[] True\n", done.stderr


def test_a_wider_bias_promotes_the_product_as_in_matmul():
    a, bias = integers(3, 3), np.full(3, 0.1)
    assert clgemm.check(a, a, a @ a + bias, bias=bias)
    assert not clgemm.check(a, a, a @ a + bias + 1e-9, bias=bias)
