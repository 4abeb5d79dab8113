"""A Llama's sizes and tensors, mapped from a GGUF file."""

from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Weights:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.file = gguf.GGUFReader(path)
        except (IndexError, ValueError) as error:
            raise ValueError(f"{path} is not a whole GGUF file: {error}") from None
        if (kind := self.field("general.architecture")) != "llama":
            raise ValueError(f"{path} holds a model of the architecture {kind!r}, not llama")
        if (scaling := self.field("llama.rope.scaling.type", "none")) != "none":
            raise ValueError(f"{path} scales its positions by {scaling!r}, which this cannot")

        self.layers: int = self.field("llama.block_count")
        self.positions: int = self.field("llama.context_length")
        self.width: int = self.field("llama.embedding_length")
        self.hidden: int = self.field("llama.feed_forward_length")
        self.heads: int = self.field("llama.attention.head_count")
        self.kv_heads: int = self.field("llama.attention.head_count_kv", self.heads)
        self.head_width: int = self.field("llama.attention.key_length", self.width // self.heads)
        if self.field("llama.rope.dimension_count", self.head_width) != self.head_width:
            raise ValueError(f"{path} turns only a part of each head, which this cannot")
        self.epsilon: float = self.field("llama.attention.layer_norm_rms_epsilon")
        self.vocabulary = len(self.field("tokenizer.ggml.tokens"))

        self.tensors = {each.name.removesuffix(".weight"): each for each in self.file.tensors}
        self.head = "output" if "output" in self.tensors else "token_embd"
        self._check_shapes()

    def field(self, key: str, default: object = None) -> Any:
        if found := self.file.get_field(key):
            return found.contents()
        if default is None:
            raise ValueError(f"{self.path} has no {key}")
        return default

    def decoded(self, name: str, rows: Any = ...) -> Floats:
        tensor = self.tensors[name]
        return np.asarray(gguf.dequantize(tensor.data[rows], tensor.tensor_type), np.float32)

    def angles(self, positions: int) -> NDArray[np.float64]:
        """By which each position turns each pair of a head's neighbouring elements."""
        pairs = self.head_width // 2
        rates = self.field("llama.rope.freq_base", 10000.0) ** -(np.arange(pairs) / pairs)
        if "rope_freqs" in self.tensors:
            rates /= self.decoded("rope_freqs")
        return np.outer(np.arange(positions), rates)

    def _check_shapes(self) -> None:
        width, queries, keys = (
            self.width,
            *(self.head_width * n for n in (self.heads, self.kv_heads)),
        )
        layer = {
            "attn_norm": (width,),
            "attn_q": (queries, width),
            "attn_k": (keys, width),
            "attn_v": (keys, width),
            "attn_output": (width, queries),
            "ffn_norm": (width,),
            "ffn_gate": (self.hidden, width),
            "ffn_up": (self.hidden, width),
            "ffn_down": (width, self.hidden),
        }
        shapes = {f"blk.{i}.{name}": layer[name] for i in range(self.layers) for name in layer}
        shapes |= dict.fromkeys(["token_embd", self.head], (self.vocabulary, width))
        shapes["output_norm"] = (width,)
        for name, shape in shapes.items():
            if name not in self.tensors or tuple(self.tensors[name].shape[::-1]) != shape:
                raise ValueError(f"{self.path} has no {name}.weight of shape {shape}")
        if unknown := self.tensors.keys() - shapes.keys() - {"rope_freqs"}:
            raise ValueError(f"{self.path} has {min(unknown)!r}, which a plain Llama lacks")
