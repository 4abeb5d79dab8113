"""GGUF's blocks, with the gguf package as the judge of what they hold."""

import numpy as np
import pytest

import clgemm
from support import assert_same, integers, matmul

gguf = pytest.importorskip("gguf", reason="gguf is not installed")

TYPES = [
    gguf.GGMLQuantizationType[name] for name in ["Q4_0", "Q8_0", "Q4_K", "Q5_K", "Q6_K", "MXFP4"]
]
each_type = pytest.mark.parametrize("kind", TYPES, ids=lambda kind: kind.name)


def decoded(data, kind):
    with np.errstate(all="ignore"):
        return gguf.dequantize(data, kind)


def random_bytes(kind, rows, cols):
    shape = gguf.quant_shape_to_byte_shape((rows, cols), kind)
    return np.random.default_rng(kind.value).integers(0, 256, shape, np.uint8)


def finite_bytes(kind, rows, cols):
    """In a product, one infinity would spoil a whole row."""
    data = random_bytes(kind, 2 * rows, cols)
    return data[np.isfinite(decoded(data, kind)).all(axis=1)][:rows]


def assert_same_bits(got, expected):
    """But for what a NaN carries."""
    bits = (
        np.where(np.isnan(each), np.float32("nan"), each).view("u4") for each in (got, expected)
    )
    assert_same(*bits)


def exact_weights(*shape):
    """Q8_0 holds these exactly, as each block's largest is 127."""
    values = integers(*shape)
    values[..., ::32] = 127
    return values, gguf.quantize(values, gguf.GGMLQuantizationType.Q8_0)


@each_type
def test_a_copy_decodes_as_gguf_does(place, kind):
    data = random_bytes(kind, 200, 512)
    got = clgemm.convert(clgemm.quantized(place.put(data), kind))
    assert_same_bits(place.get(got), decoded(data, kind))


@each_type
def test_the_reference_decodes_as_gguf_does(kind):
    data = finite_bytes(kind, 40, 512)
    got = clgemm.reference(clgemm.quantized(data, kind.name), np.eye(512, dtype=np.float32))
    assert_same_bits(got + 0, decoded(data, kind) + 0)


@each_type
def test_a_product_with_the_identity_decodes_as_gguf_does(kind):
    data = finite_bytes(kind, 40, 512)
    got = clgemm.matmul(np.eye(512, dtype=np.float32), clgemm.quantized(data, kind).T)
    assert_same_bits(got.T + 0, decoded(data, kind) + 0)  # A sum loses the sign of a zero.


@pytest.mark.parametrize(
    "pick",
    [
        lambda w: w,
        lambda w: w[1],
        lambda w: w[::-2, 1:4],
        lambda w: w[2, 3],
        lambda w: w[:, 3],
        lambda w: w[0, :, 32:],
        lambda w: w[..., :32],
        lambda w: w.mT[1, 32:, 2:].mT,
        lambda w: w.mT[..., 4],
        lambda w: w[:, :0],
    ],
)
def test_weights_are_indexed_as_the_numbers_that_they_hold(place, pick):
    values, data = exact_weights(3, 5, 96)
    if not hasattr(values, "mT"):
        pytest.skip("NumPy is older than 2.0")
    weights, values = pick(clgemm.quantized(place.put(data), "q8_0")), pick(values)
    assert weights.shape == values.shape
    x = integers(values.shape[-1], 2)
    assert_same(place.get(matmul(weights, place.put(x))), values @ x)
    if values.ndim > 1:
        assert_same(place.get(matmul(place.put(x.T), weights.T)), x.T @ values.mT)


def test_a_tensor_may_start_at_any_even_byte_and_on_the_host_at_any(place):
    (values, data), x = exact_weights(5, 64), integers(64, 2)
    for start in (6, 7) if type(place.put(x)) is np.ndarray else (6,):
        file = np.concatenate([np.zeros(start, np.uint8), data.ravel()])
        weights = clgemm.quantized(place.put(file[start:].reshape(data.shape)), "Q8_0")
        assert_same(place.get(matmul(weights, place.put(x))), values @ x)


def test_a_files_tensors_serve_as_the_reader_gives_them(tmp_path):
    (values, data), x, kinds = exact_weights(5, 64), integers(64, 2), gguf.GGMLQuantizationType
    writer = gguf.GGUFWriter(tmp_path / "model.gguf", "llama")
    writer.add_tensor("q8_0", data, raw_dtype=kinds.Q8_0)
    writer.add_tensor("bf16", gguf.quantize(values, kinds.BF16), raw_dtype=kinds.BF16)
    writer.add_tensor("f16", values.astype(np.float16))
    writer.add_tensor("f32", values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    tensors = gguf.GGUFReader(tmp_path / "model.gguf").tensors
    assert len(tensors) == 4
    for tensor in tensors:
        weights = clgemm.quantized(tensor.data, tensor.tensor_type)
        assert_same(matmul(weights, x), values @ x)


def test_experts_may_be_blocks(place):
    (values, data), x = exact_weights(3, 5, 64), integers(7, 64)
    experts = clgemm.quantized(place.put(data), "Q8_0")
    got = matmul(place.put(x), experts.T, group_offsets=[0, 2, 2, 7])
    assert_same(place.get(got), np.concatenate([x[:2] @ values[0].T, x[2:] @ values[2].T]))


def test_prepared_experts_serve_alone_in_a_batch_and_in_groups(place):
    (values, data), x = exact_weights(3, 5, 64), integers(7, 64)
    experts, rows = clgemm.prepare(clgemm.quantized(place.put(data), "Q8_0").T), place.put(x)
    products = np.stack([x @ each.T for each in values])
    assert experts.shape == (3, 64, 5)
    assert_same(place.get(clgemm.matmul(rows, experts)), products)
    for entry in 1, -1:
        assert_same(place.get(clgemm.matmul(rows, experts[entry])), products[entry])
    assert_same(place.get(clgemm.matmul(experts[1].T, place.put(x.T))), products[1].T)
    got = clgemm.matmul(rows, experts, group_offsets=[0, 2, 2, 7])
    assert_same(place.get(got), np.concatenate([products[0, :2], products[2, 2:]]))


def test_check_reads_blocks_and_names_swapped_nibbles(place):
    kind, x = gguf.GGMLQuantizationType.Q4_0, integers(16, 64)
    data = gguf.quantize(integers(24, 64), kind)
    weights, values = clgemm.quantized(place.put(data), kind), decoded(data, kind)
    assert clgemm.check(x, weights.T, x @ values.T)
    swapped = values.reshape(-1, 2, 16)[:, ::-1].reshape(values.shape)
    assert clgemm.check(x, weights.T, x @ swapped.T).causes[0].name == "nibble-order"


def test_blocks_leave_the_type_of_the_result_to_the_other_factor():
    (values, data), x = exact_weights(5, 32), integers(32, 2, dtype=np.float16)
    assert_same(matmul(clgemm.quantized(data, "Q8_0"), x), (values @ x).astype(x.dtype))


DATA = np.zeros((4, 36), np.uint8)
W, X = clgemm.quantized(DATA, "Q4_0"), integers(2, 64)
REFUSALS = [
    (lambda: clgemm.quantized(DATA, "Q4_K"), ValueError, "data: .* blocks of 144 bytes"),
    (lambda: clgemm.quantized(DATA, gguf.GGMLQuantizationType.Q2_K), ValueError, "Q2_K is none"),
    (lambda: clgemm.quantized(X, "Q4_0"), TypeError, "data: it is float32"),
    (lambda: clgemm.quantized(DATA[:, ::2], "Q4_0"), ValueError, "data: .* follow each other"),
    (lambda: W[:, 16:], IndexError, "whole blocks of q4_0, of 32"),
    (lambda: W.T[3], IndexError, "whole blocks"),
    (lambda: W.T[:, [0, 1]], IndexError, r"no index into \(64, 4\)"),
    (lambda: W[0, :, :], IndexError, r"no index into \(4, 64\)"),
    (lambda: matmul(X[:, :4], W), ValueError, "B: blocks of q4_0 must run along k"),
    (lambda: matmul(X.astype(float), W.T), TypeError, r"b: it is q4_0.*dtype=np\.float32"),
    (lambda: matmul(X, W.T, b_scales=2), TypeError, "b_scales: .* and b is q4_0"),
    (lambda: matmul(integers(4, 2), X, W), TypeError, "out: it is q4_0"),
    (lambda: clgemm.gemv(clgemm.prepare(W.T), X), TypeError, "a: it is prepared"),
    (lambda: clgemm.prepare(W), ValueError, "B: blocks of q4_0 must run down its columns"),
    (lambda: clgemm.gemv(W, X), TypeError, "a: it is q4_0, which only a factor of matmul"),
]


@pytest.mark.parametrize(("call", "kind", "message"), REFUSALS, ids=[row[2] for row in REFUSALS])
def test_what_blocks_cannot_do_is_named(call, kind, message):
    with pytest.raises(kind, match=message):
        call()
