"""The products of today's models: mixed types, scales, groups, and the matrices beside C."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2

import clgemm
from support import assert_same, integers, matmul


def multiply(place, *arrays, **keywords):
    def put(value):
        if isinstance(value, tuple):
            return put(value[0]), value[1]
        return place.put(value) if isinstance(value, np.ndarray) else value

    keywords = {name: put(value) for name, value in keywords.items()}
    return place.get(matmul(*map(put, arrays), **keywords))


def f32(array):
    return array.astype(np.float32)


@pytest.mark.parametrize(
    ("first", "second", "result"),
    [
        (np.float32, np.float16, np.float32),
        (bfloat16, np.float16, np.float32),
        (np.float32, np.int8, np.float32),
        (bfloat16, float8_e4m3fn, bfloat16),
        (np.float16, float8_e5m2, np.float32),
        (float8_e4m3fn, float8_e5m2, np.float32),
    ],
)
def test_factors_of_different_types_need_no_conversion(place, first, second, result):
    a, b = integers(3, 5, dtype=first), integers(5, 4, dtype=second)
    assert_same(multiply(place, a, b), (f32(a) @ f32(b)).astype(result))


def test_sums_of_float32_may_go_to_an_out_of_16_bits(place):
    a, b, out = integers(3, 5), integers(5, 4), integers(3, 4, dtype=np.float16)
    expected = (a @ b + out).astype(out.dtype)
    assert_same(multiply(place, a, b, out, beta=1), expected)


def test_dtype_converts_fp8_by_fp8_on_the_host():
    a = integers(4, 4, dtype=float8_e4m3fn)
    assert "e4m3" in str(clgemm.explain(a, a)["problem"])
    assert "e4m3" not in str(clgemm.explain(a, a, dtype=np.float32)["problem"])


def test_dtype_still_rounds_a_wider_factor():
    a, b = np.float32([2049, -2048]), np.ones(2, np.float16)
    assert (matmul(a, b), matmul(a, b, dtype=np.float16)) == (1, 0)


@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [((3,), (4,)), ((3, 1), (1, 4)), ((2, 3, 1), (4,)), ((3, 1), (2, 1, 4))],
    ids=str,
)
def test_scales_of_lines_broadcast(place, a_shape, b_shape):
    a, b = integers(2, 3, 5, dtype=np.int8), integers(5, 4, dtype=float8_e4m3fn)
    rows, cols = integers(*a_shape), integers(*b_shape)
    expected = (rows.reshape(-1, 3, 1) * a) @ (cols * f32(b))
    assert_same(multiply(place, a, b, a_scales=rows, b_scales=cols), expected)


def test_a_number_scales_a_whole_factor_and_turns_int8_into_floats(place):
    a, b = integers(2, 3, 5, dtype=np.int8), integers(5, 4, dtype=np.int8)
    for scale in 0.5, 2, np.float32(0.25), np.array(4, np.float32):
        assert_same(multiply(place, a, b, b_scales=scale), f32(scale * (a @ b)))


def test_scales_may_have_a_block(place):
    x, w, scales = integers(2, 3, 80), integers(5, 80, dtype=float8_e4m3fn), integers(3, 3)
    expected = x @ (f32(w) * np.kron(scales, np.ones((2, 32), np.float32))[:5, :80]).T
    assert_same(multiply(place, x, w.T, b_scales=(scales.T, (32, 2))), expected)


@pytest.mark.parametrize("shape", [(2, 3, 4), (3, 4), (4,), (2, 3, 1)], ids=str)
def test_the_gate_follows_the_activation_and_the_residual_follows_that(place, shape):
    a, b, bias = integers(2, 3, 5), integers(5, 4), integers(4)
    gate, residual = integers(2, 3, 4), integers(*shape)
    before = place.put(np.full((2, 3, 4), np.nan, np.float32))
    extras = {"bias": bias, "gate": gate, "residual": residual, "pre_activation": before}
    got = multiply(place, a, b, activation="relu", **extras)
    assert_same(got, np.maximum(a @ b + bias, 0) * gate + residual)
    assert_same(place.get(before), a @ b + bias)


def test_the_pre_activation_may_lie_between_the_rows_of_out_but_not_on_them(place):
    a, b = integers(3, 5), integers(5, 4)
    left, right, both = map(place.put, (a, b, np.zeros((3, 8), np.float32)))
    matmul(left, right, both[:, :4], activation="relu", pre_activation=both[:, 4:])
    assert_same(place.get(both), np.hstack([np.maximum(a @ b, 0), a @ b]))
    with pytest.raises(ValueError, match=r"^pre_activation: it shares memory with out"):
        matmul(left, right, both[:, :4], activation="relu", pre_activation=both[:, :4])


def test_the_residual_may_be_out(place):
    a, b, stream = integers(3, 5), integers(5, 4), integers(3, 4)
    expected, both = stream + 2 * a @ b, place.put(stream.copy())
    for _ in range(2):
        matmul(place.put(a), place.put(b), both, residual=both)
    assert_same(place.get(both), expected)


@pytest.mark.parametrize("as_given", [list, np.int32])
def test_each_group_of_rows_meets_its_own_expert(place, as_given):
    x, experts = integers(9, 5), integers(3, 5, 4, dtype=np.int8)
    bias, scales, offsets = integers(3, 4), integers(3, 4), [1, 3, 3, 8]
    rows = np.zeros((9, 4), np.float32)
    for g, part in enumerate(map(slice, offsets, offsets[1:])):
        rows[part] = x[part] @ experts[g] * scales[g] + bias[g]
    keywords = {"bias": bias, "b_scales": scales, "group_offsets": as_given(offsets)}
    assert_same(multiply(place, x, experts, **keywords), rows)
    rows[[0, 8]] = np.nan
    keywords |= {"bias": bias[:, None], "b_scales": scales[:, None]}
    assert_same(multiply(place, x, experts, np.full_like(rows, np.nan), **keywords), rows)


def test_offsets_are_checked_in_every_call():
    x, experts = integers(4, 5), integers(2, 5, 3)
    matmul(x, experts, group_offsets=[0, 1, 4])
    for offsets, kind, message in [
        ([0, 1, 5], ValueError, "number 2 is 5, but a has 4 rows"),
        ([0, 3, 2], ValueError, "number 2 is 2, but may not be less than 3"),
        ([-1, 3, 4], ValueError, "number 0 is -1, but may not be less than 0"),
        ([1, 4], ValueError, r"they are \(2,\), but the 2 groups of b need 3"),
        ([0.0, 1, 4], TypeError, "they are float64"),
    ]:
        with pytest.raises(kind, match=f"^group_offsets: {message}"):
            matmul(x, experts, group_offsets=offsets)


A, B = integers(3, 64), integers(64, 4, dtype=float8_e4m3fn)
REFUSALS = [
    ({"a_scales": 2}, TypeError, "a_scales: only .* take them, and a is float32"),
    ({"b_scales": 1j}, TypeError, "b_scales: they are complex128"),
    ({"b_scales": integers(3)}, ValueError, "they have 3 columns for the 4 of B"),
    ({"b_scales": (integers(2, 4), 32)}, ValueError, "b_scales: the block is 32, but must be"),
    ({"b_scales": (integers(4, 4), (16, 1))}, ValueError, "must be a multiple of 32"),
    ({"b_scales": 2, "dtype": np.float64}, TypeError, "b: it is scaled .*, which is summed"),
    ({"residual": 1.0}, TypeError, "residual: it is a number"),
    ({"gate": integers(3, 5)}, ValueError, "it is 3 x 5, but C is 3 x 4"),
    ({"pre_activation": integers(1, 4)}, ValueError, r"pre_activation: .* the result is \(3, 4\)"),
    ({"group_offsets": [0, 3]}, ValueError, "b: it has 2 dimensions, too few for a stack"),
]


@pytest.mark.parametrize(("keywords", "kind", "message"), REFUSALS, ids=[r[2] for r in REFUSALS])
def test_a_bad_extra_is_named(keywords, kind, message):
    with pytest.raises(kind, match=message):
        matmul(A, B, **keywords)


def test_groups_take_no_batch():
    with pytest.raises(ValueError, match=r"^a: it is \(2, 3, 5\), which is too many dimensions"):
        matmul(integers(2, 3, 5), integers(1, 5, 4), group_offsets=[0, 3])


def test_check_and_the_reference_take_the_same_terms():
    x, experts = integers(6, 64, dtype=bfloat16), integers(2, 64, 4, dtype=float8_e4m3fn)
    gate, residual, before, expected = integers(4, 6, 4, dtype=bfloat16)
    terms = {"b_scales": (integers(2, 2, 4), (32, 1)), "group_offsets": [0, 2, 6]}
    terms |= {"bias": integers(2, 4), "activation": "relu", "gate": gate, "residual": residual}
    got = matmul(x, experts, pre_activation=before, **terms)
    assert_same(clgemm.reference(x, experts, pre_activation=expected, **terms), got)
    assert_same(before, expected)
    assert clgemm.check(x, experts, got, pre_activation=before, **terms)
    assert not clgemm.check(x, experts, got, **terms | {"group_offsets": [0, 4, 6]})
    before[3, 1] += 512
    report = clgemm.check(x, experts, got, pre_activation=before, **terms)
    assert (report.wrong, report.of_pre_activation, report.worst.index) == (1, True, (3, 1))


def test_the_reference_broadcasts_and_scales_an_initial_c():
    a, b, c = integers(2, 1, 3, 5), integers(3, 5, 4), integers(3, 4)
    assert_same(clgemm.reference(a, b, beta=2, initial_c=c), a @ b + 2 * c)
    assert clgemm.reference(a[0, 0, 0], a[0, 0, 1]) == a[0, 0, 0] @ a[0, 0, 1]


def test_a_copy_divides_by_its_scales_and_the_next_multiplies(place):
    values, rows = integers(3, 64), np.float32([[0.5], [2], [4]])
    scales = place.put(rows)
    stored = clgemm.convert(place.put(values), dtype=float8_e4m3fn, out_scales=scales)
    assert_same(place.get(stored), (values / rows).astype(float8_e4m3fn))
    out = place.put(np.zeros((3, 64), np.float16))
    assert clgemm.convert(stored, out, scales=(scales, (1, 64))) is out
    assert_same(place.get(out), values.astype(np.float16))


def test_prepared_weights_are_a_copy(place):
    a, b = integers(2, 3, 5), integers(5, 4, dtype=np.float16)
    source = place.put(b.copy())
    weights = clgemm.prepare(source, activations=np.float32)
    clgemm.copy(place.put(0 * b), source)
    del source
    assert_same(place.get(clgemm.matmul(place.put(a), weights)), a @ b)
    with pytest.raises(TypeError, match=r"^b: it is .*float16, but the call needs float64"):
        clgemm.matmul(place.put(a.astype(float)), weights)


def test_no_view_of_prepared_weights_is_ignored():
    z = integers(3, 3, dtype=np.complex64)
    weights = clgemm.prepare(z)
    for view in weights.H, clgemm.lower(weights):
        with pytest.raises(ValueError, match=r"^b: prepared weights take no triangle or conjugate"):
            matmul(z, view)


def test_those_that_take_matmuls_arguments_name_a_wrong_one():
    for routine in clgemm.explain, clgemm.reference:
        with pytest.raises(TypeError, match=r"^alfa: the routine takes no such keyword"):
            routine(A, B, alfa=2)
    for product in (A,), {"a": A}:
        with pytest.raises(TypeError, match=r"^products: each must be \(a, b\)"):
            clgemm.build_ahead([product])


def test_a_copy_makes_no_blocks():
    with pytest.raises(TypeError, match=r"^out: it is q4_0, but blocks are only decoded"):
        clgemm.convert(A, clgemm.quantized(np.zeros((3, 36), np.uint8), "q4_0"))


def test_what_is_built_ahead_is_not_built_again(cl, context):
    queue = cl.CommandQueue(cl.Context(context.devices))  # Handles of one context share programs.
    a, out = (cl.array.to_device(queue, each) for each in integers(2, 4, 4))
    before = out.get()
    clgemm.build_ahead([(a, a, a), {"a": a, "b": a, "out": out, "plan": "plain"}])
    built = clgemm.statistics(queue)
    assert built.programs_built + built.programs_loaded >= 2
    assert_same(out.get(), before)
    clgemm.matmul(a, a)
    clgemm.matmul(a, a, out, plan="plain")
    assert clgemm.statistics(queue).build_seconds == built.build_seconds


def test_explain_builds_nothing_and_names_the_plan_that_then_runs(place):
    a, b = place.put(integers(2, 8, 16)), place.put(integers(16, 16))
    queue = getattr(place, "queue", None)
    before = clgemm.statistics(queue)
    (plan, *_) = clgemm.explain(a, b, activation="silu", plan="plain")["plans"]
    assert clgemm.statistics(queue) == before
    clgemm.matmul(a, b, activation="silu", plan="plain")
    assert plan["name"] == clgemm.last_plan()
    after = clgemm.statistics(queue)
    assert (
        after.programs_built + after.programs_loaded
        > before.programs_built + before.programs_loaded
    )
