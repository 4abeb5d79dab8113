import json
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import clgemm
import weights
from support import assert_same, integers, python
from with_numpy import NumpyModel

EXAMPLE = Path(weights.__file__).parent


@pytest.fixture(scope="module")
def seeded():
    return weights.seeded(1)


def test_logits_and_tokens_are_those_of_numpy(cl, seeded):
    from with_clgemm import SPAN_STEP, ClgemmModel

    ours, numpys = ClgemmModel(seeded, clgemm.select_device()), NumpyModel(seeded)
    tokens, start = list(range(1000, 1000 + SPAN_STEP - 4)), 0
    for _ in range(10):
        logits, expected = (
            ours.forward(tokens[start:], start),
            numpys.forward(tokens[start:], start),
        )
        np.testing.assert_allclose(logits, expected, 0, 1e-4)
        assert logits.argmax() == expected.argmax()
        start = len(tokens)
        tokens.append(int(expected.argmax()))

    assert len(set(tokens[-10:])) >= 8
    without_cache = NumpyModel(seeded).forward(tokens[:-1], 0)
    np.testing.assert_allclose(logits, without_cache, 0, 1e-4)


def test_the_program_prints_both_speeds(cl, seeded, monkeypatch, capsys):
    monkeypatch.setattr(weights, "seeded", lambda seed: seeded)
    monkeypatch.setattr(sys, "argv", ["gpt2", "A", "--seed", "1", "-n", "3"])
    assert runpy.run_path(str(EXAMPLE / "__main__.py"))["main"]() == 0
    device, ours, numpys, verdict = capsys.readouterr().out.splitlines()[:4]
    assert clgemm.select_device().name in device
    assert "tokens/s" in ours
    assert "tokens/s" in numpys
    assert verdict == "tokens  the same"


def test_a_folder_is_read_and_checked(tmp_path):
    safetensors = pytest.importorskip("safetensors.numpy", reason="safetensors is not installed")
    sizes = weights.Sizes(n_layer=1, n_head=2, n_embd=8, n_positions=4, vocab_size=9)
    tensors = {name: integers(*shape) for name, shape in sizes.shapes().items()}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gpt2", **vars(sizes)}))
    path = tmp_path / "model.safetensors"

    safetensors.save_file({"transformer." + name: tensors[name] for name in tensors}, path)
    loaded = weights.load(tmp_path)
    assert loaded.sizes == sizes
    assert_same(loaded.tensors["h.0.mlp.c_fc.weight"], tensors["h.0.mlp.c_fc.weight"])

    safetensors.save_file({**tensors, "wpe.weight": integers(3, 8)}, path)
    with pytest.raises(ValueError, match=r"no wpe.weight of shape \(4, 8\)"):
        weights.load(tmp_path)

    other = {"model_type": "gpt2", "activation_function": "relu"}
    (tmp_path / "config.json").write_text(json.dumps(other))
    with pytest.raises(ValueError, match="activation_function = relu, but only gelu_new"):
        weights.load(tmp_path)


def test_a_folder_without_a_model_is_named(cl, tmp_path):
    done = python(EXAMPLE, "--model", tmp_path)
    assert (done.returncode, done.stderr) == (2, f"gpt2: {tmp_path} has no config.json\n")
