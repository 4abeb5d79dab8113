"""The forward pass in NumPy, for comparison."""

import math
from collections.abc import Sequence

import numpy as np

from weights import EPSILON, Floats, Weights


class NumpyModel:
    def __init__(self, weights: Weights) -> None:
        self.sizes, self.tensors = weights.sizes, weights.tensors
        heads = self.sizes.n_head
        shape = self.sizes.n_layer, heads, self.sizes.n_positions, self.sizes.n_embd // heads
        self.keys, self.values = np.zeros(shape, np.float32), np.zeros(shape, np.float32)

    def forward(self, tokens: Sequence[int], start: int) -> Floats:
        """The logits that follow `tokens`. Those before position `start` are in the cache."""
        positions = self.tensors["wpe.weight"][start : start + len(tokens)]
        x = self.tensors["wte.weight"][list(tokens)] + positions
        for layer in range(self.sizes.n_layer):
            h = f"h.{layer}."
            qkv = self.linear(h + "attn.c_attn", self.normalize(h + "ln_1", x))
            x += self.linear(h + "attn.c_proj", self.attend(layer, qkv, start))
            hidden = gelu(self.linear(h + "mlp.c_fc", self.normalize(h + "ln_2", x)))
            x += self.linear(h + "mlp.c_proj", hidden)
        return self.tensors["wte.weight"] @ self.normalize("ln_f", x[-1])

    def linear(self, name: str, x: Floats) -> Floats:
        return x @ self.tensors[name + ".weight"] + self.tensors[name + ".bias"]

    def normalize(self, name: str, x: Floats) -> Floats:
        centred = x - x.mean(-1, keepdims=True)
        centred /= np.sqrt(np.square(centred).mean(-1, keepdims=True) + EPSILON)
        return centred * self.tensors[name + ".weight"] + self.tensors[name + ".bias"]

    def attend(self, layer: int, qkv: Floats, start: int) -> Floats:
        count, end = len(qkv), start + len(qkv)
        keys, values = self.keys[layer, :, :end], self.values[layer, :, :end]
        by_head = qkv.reshape(count, 3, self.sizes.n_head, -1).transpose(1, 2, 0, 3)
        queries, keys[:, start:], values[:, start:] = by_head
        scores = queries @ keys.transpose(0, 2, 1) * queries.shape[-1] ** -0.5
        if count > 1:
            scores[:, ~np.tri(count, end, start, bool)] = -np.inf
        scores = np.exp(scores - scores.max(-1, keepdims=True))
        scores /= scores.sum(-1, keepdims=True)
        return (scores @ values).transpose(1, 0, 2).reshape(count, -1)


def gelu(x: Floats) -> Floats:
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))
