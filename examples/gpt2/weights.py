"""GPT-2's parameters: published ones, or seeded ones of the same shapes."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

FILES = "config.json", "model.safetensors", "tokenizer.json"
EPSILON = 1e-5

# What both forward passes take for granted. These are also the defaults of config.json.
ASSUMED = {
    "activation_function": "gelu_new",
    "layer_norm_epsilon": EPSILON,
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
}


@dataclass(frozen=True)
class Sizes:
    """Named as in config.json. The defaults are those of openai-community/gpt2."""

    n_layer: int = 12
    n_head: int = 12
    n_embd: int = 768
    n_positions: int = 1024
    vocab_size: int = 50257

    def shapes(self) -> dict[str, tuple[int, ...]]:
        width = self.n_embd
        norm = (width,)
        layer = {
            "ln_1": norm,
            "attn.c_attn": (width, 3 * width),
            "attn.c_proj": (width, width),
            "ln_2": norm,
            "mlp.c_fc": (width, 4 * width),
            "mlp.c_proj": (4 * width, width),
        }
        parts = {f"h.{i}.{name}": layer[name] for i in range(self.n_layer) for name in layer}
        parts["ln_f"] = norm
        return {
            "wte.weight": (self.vocab_size, width),
            "wpe.weight": (self.n_positions, width),
            **{f"{name}.weight": shape for name, shape in parts.items()},
            **{f"{name}.bias": shape[-1:] for name, shape in parts.items()},
        }


@dataclass(frozen=True)
class Weights:
    sizes: Sizes
    tensors: dict[str, Floats]


def seeded(seed: int) -> Weights:
    """Each layer keeps the scale of its input. With smaller weights, one token would repeat."""
    sizes, random = Sizes(), np.random.default_rng(seed)
    tensors = {}
    for name, shape in sizes.shapes().items():
        tensor = random.standard_normal(shape, np.float32)
        if name == "wpe.weight":
            tensor *= 2
        elif name.startswith("h.") and len(shape) == 2:
            tensor *= shape[0] ** -0.5
        else:
            tensor *= 0.05
        tensors[name] = tensor + np.float32(1) if "ln_" in name and "weight" in name else tensor
    return Weights(sizes, tensors)


def find(model: str) -> Path:
    """The folder of that name, or else the hub's model, downloaded once."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        if model.startswith(("/", ".", "~")):
            raise ValueError(f"{model} is not a folder")
        from huggingface_hub import hf_hub_download

        folder = [Path(hf_hub_download(model, name)) for name in FILES][-1].parent
    for name in FILES:
        if not (folder / name).is_file():
            raise ValueError(f"{folder} has no {name}")
    return folder


def load(folder: Path) -> Weights:
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    config = json.loads((folder / "config.json").read_text())
    if config.get("model_type") != "gpt2":
        raise ValueError(f"{folder} holds a model of type {config.get('model_type')}, not gpt2")
    for name, value in ASSUMED.items():
        if config.get(name, value) != value:
            raise ValueError(f"{folder} has {name} = {config[name]}, but only {value} is supported")
    sizes = Sizes(**{name: config[name] for name in Sizes.__annotations__ if name in config})
    path = folder / "model.safetensors"
    try:
        stored = {name.removeprefix("transformer."): t for name, t in load_file(path).items()}
    except SafetensorError as error:
        raise ValueError(f"{path}: {error}") from None
    for name, shape in sizes.shapes().items():
        if name not in stored or stored[name].shape != shape:
            raise ValueError(f"{path} has no {name} of shape {shape}")
    return Weights(sizes, {name: np.asarray(stored[name], np.float32) for name in sizes.shapes()})
