"""The Llama example on SmolLM2-135M, which this downloads: 270 MB."""

import json
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  It lets safetensors give bfloat16.
import numpy as np
import pytest
import tokenizers
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

import clgemm
import llama_files
from llama_files import Format
from text import Tokenizer
from weights import Weights
from with_numpy import NumpyModel


def download(name):
    return Path(hf_hub_download("HuggingFaceTB/SmolLM2-135M", name))


def quantised(path, stored):
    sizes = json.loads(download("config.json").read_text())
    words = json.loads(download("tokenizer.json").read_text())
    tokens = sorted(words["model"]["vocab"], key=words["model"]["vocab"].get)
    special = {each["content"] for each in words["added_tokens"]}
    tokenizer = {"model": "gpt2", "pre": "smollm", "tokens": tokens}
    tokenizer["token_type"] = [3 if each in special else 1 for each in tokens]
    tokenizer["merges"] = words["model"]["merges"]

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, sizes["num_hidden_layers"])
    half = sizes["hidden_size"] // sizes["num_attention_heads"] // 2
    tensors = {}
    for name, tensor in load_file(download("model.safetensors")).items():
        if "q_proj" in name or "k_proj" in name:
            # What a position turns lies half a head apart there, and side by side in GGUF.
            tensor = (
                tensor.reshape(-1, 2, half, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
            )
        tensors[names.get_name(name, [".weight"])] = tensor
    # As is usual, the embeddings, which also give the logits, keep 8 bits.
    return llama_files.write(
        path, sizes, tokenizer, tensors, lambda name: Format.Q8_0 if "embd" in name else stored
    )


@pytest.mark.parametrize("stored", [Format.Q4_0, Format.Q8_0, Format.MXFP4], ids=lambda x: x.name)
def test_it_writes_what_numpy_does_with_the_decoded_weights(cl, tmp_path, stored):
    from with_clgemm import ClgemmModel

    weights = Weights(quantised(tmp_path / "smollm.gguf", stored))
    tokenizer = Tokenizer(weights)
    published = tokenizers.Tokenizer.from_file(str(download("tokenizer.json"))).compile()
    odd = "In 1912,  Zoë's cat\n said: 猫!"
    assert tokenizer.encode(odd) == list(published.encode(odd).ids)

    prompt = "The capital of Germany is Berlin. The capital of France is"
    ours, numpys = ClgemmModel(weights, 64, clgemm.select_device()), NumpyModel(weights, 64)
    tokens, start = tokenizer.encode(prompt), 0
    for _ in range(24):
        logits, expected = (model.forward(tokens[start:], start) for model in (ours, numpys))
        np.testing.assert_allclose(logits, expected, 0, 2e-3)
        start = len(tokens)
        tokens.append(int(logits.argmax()))
    # So small a model loses much to 4 bits.
    if stored == Format.Q8_0:
        assert tokenizer.decode(tokens).startswith(prompt + " Paris")
