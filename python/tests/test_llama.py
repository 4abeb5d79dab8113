import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import clgemm
import llama_files
import weights
from llama_files import Format
from support import python
from text import Tokenizer
from with_numpy import NumpyModel

EXAMPLE = Path(weights.__file__).parent
SIZES = {
    "num_hidden_layers": 2,
    "max_position_embeddings": 80,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "rms_norm_eps": 1e-5,
    "rope_theta": 1000.0,
}
WORDS = ["▁", "a", "b", "▁a", "ab", "▁ab", "ba"]
PIECES = {
    "model": "llama",
    "tokens": ["<s>", *(f"<0x{byte:02X}>" for byte in range(256)), *WORDS],
    "token_type": [3] + [6] * 256 + [1] * len(WORDS),
    "scores": [0.0] * 257 + [-9.0, -9.0, -9.0, -3.0, -2.0, -4.0, -1.0],
    "bos_token_id": 0,
}


def seeded():
    """Each layer keeps the scale of its input. With smaller weights, one token would repeat."""
    layer = {"attn_q": (64, 64), "attn_k": (32, 64), "attn_v": (32, 64), "attn_output": (64, 64)}
    layer |= {"ffn_gate": (96, 64), "ffn_up": (96, 64), "ffn_down": (64, 96)}
    layer |= {"attn_norm": (64,), "ffn_norm": (64,)}
    shapes = {f"blk.{i}.{name}": shape for i in range(2) for name, shape in layer.items()}
    shapes |= dict.fromkeys(["token_embd", "output"], (len(PIECES["tokens"]), 64))
    shapes |= {"output_norm": (64,), "rope_freqs": (8,)}
    random = np.random.default_rng(1)
    return {
        f"{name}.weight": random.normal(len(shape) == 1, 1 / 8, shape)
        for name, shape in shapes.items()
    }


def small_llama(folder, tensors=None, **more):
    def format_of(name):
        return Format.Q5_0 if "attn_v" in name else Format.Q4_0  # The first is not clgemm's.

    return llama_files.write(
        folder / "small.gguf", SIZES, PIECES, tensors or seeded(), format_of, **more
    )


def test_logits_and_tokens_are_those_of_numpy(cl, tmp_path):
    from with_clgemm import SPAN_STEP, ClgemmModel

    small = weights.Weights(small_llama(tmp_path))
    ours, numpys = ClgemmModel(small, 80, clgemm.select_device()), NumpyModel(small, 80)
    assert ours.tensors["blk.0.ffn_up"].type == "q4_0"
    tokens, start = list(range(100, 100 + SPAN_STEP - 4)), 0
    for _ in range(10):
        logits, expected = (model.forward(tokens[start:], start) for model in (ours, numpys))
        np.testing.assert_allclose(logits, expected, 0, 1e-4)
        start = len(tokens)
        tokens.append(int(expected.argmax()))

    assert len(set(tokens[-10:])) >= 5
    without_cache = NumpyModel(small, 80).forward(tokens[:-1], 0)
    np.testing.assert_allclose(logits, without_cache, 0, 1e-4)


def test_the_program_prints_both_speeds_and_the_text(cl, tmp_path, monkeypatch, capsys):
    arguments = ["llama", str(small_llama(tmp_path)), "ab é", "-n", "3", "--compare"]
    monkeypatch.setattr(sys, "argv", arguments)
    assert runpy.run_path(str(EXAMPLE / "__main__.py"))["main"]() == 0
    device, ours, numpys, verdict, _, text = capsys.readouterr().out.splitlines()[:6]
    assert clgemm.select_device().name in device
    assert "tokens/s" in ours
    assert "tokens/s" in numpys
    assert verdict == "tokens  the same"
    assert text.startswith("ab ")


def test_pieces_merge_by_their_scores_and_fall_back_on_bytes(tmp_path):
    tokenizer = Tokenizer(weights.Weights(small_llama(tmp_path)))
    tokens = tokenizer.encode("ab abaé")
    assert [PIECES["tokens"][each] for each in tokens] == [
        "<s>",
        "▁ab",
        "▁a",
        "ba",
        "<0xC3>",
        "<0xA9>",
    ]
    assert tokenizer.decode(tokens) == "ab abaé"


def test_what_is_no_plain_llama_is_named(tmp_path):
    with pytest.raises(ValueError, match="architecture 'gpt2', not llama"):
        weights.Weights(small_llama(tmp_path, architecture="gpt2"))
    with pytest.raises(ValueError, match=r"no blk.1.attn_k.weight of shape \(32, 64\)"):
        weights.Weights(
            small_llama(tmp_path, seeded() | {"blk.1.attn_k.weight": np.ones((64, 64))})
        )
    with pytest.raises(ValueError, match=r"'blk\.0\.attn_q\.bias', which a plain Llama lacks"):
        weights.Weights(small_llama(tmp_path, seeded() | {"blk.0.attn_q.bias": np.ones(64)}))


def test_a_file_that_is_cut_short_is_named(cl, tmp_path):
    path = small_llama(tmp_path)
    path.write_bytes(path.read_bytes()[:-1000])
    done = python(EXAMPLE, path)
    assert done.returncode == 2
    assert done.stderr.startswith(f"llama: {path} is not a whole GGUF file")
