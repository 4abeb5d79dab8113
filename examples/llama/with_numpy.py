"""The forward pass in NumPy, on weights that the gguf package has decoded, for comparison."""

from collections.abc import Sequence

import numpy as np

from weights import Floats, Weights


class NumpyModel:
    def __init__(self, weights: Weights, positions: int) -> None:
        self.sizes = weights
        self.tensors = {name: weights.decoded(name) for name in weights.tensors}
        shape = weights.layers, weights.kv_heads, 1, positions, weights.head_width
        self.keys, self.values = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        self.turns = np.exp(1j * weights.angles(positions)).astype(np.complex64)

    def forward(self, tokens: Sequence[int], start: int) -> Floats:
        """The logits that follow `tokens`. Those before position `start` are in the cache."""
        x = self.tensors["token_embd"][list(tokens)]
        for layer in range(self.sizes.layers):
            block = f"blk.{layer}."
            normal = self.normalize(block + "attn_norm", x)
            x += self.linear(block + "attn_output", self.attend(layer, normal, start))
            normal = self.normalize(block + "ffn_norm", x)
            gate, up = (self.linear(block + name, normal) for name in ("ffn_gate", "ffn_up"))
            x += self.linear(block + "ffn_down", gate * (1 + np.tanh(gate / 2)) / 2 * up)
        return self.linear(self.sizes.head, self.normalize("output_norm", x[-1]))

    def linear(self, name: str, x: Floats) -> Floats:
        return x @ self.tensors[name].T

    def normalize(self, name: str, x: Floats) -> Floats:
        mean_square = np.square(x).mean(-1, keepdims=True)
        return x / np.sqrt(mean_square + self.sizes.epsilon) * self.tensors[name]

    def attend(self, layer: int, x: Floats, start: int) -> Floats:
        count, end, head_width = len(x), start + len(x), self.sizes.head_width

        def by_head(name: str, turns: bool) -> Floats:
            heads = self.linear(f"blk.{layer}.attn_{name}", x)
            heads = heads.reshape(count, self.sizes.kv_heads, -1, head_width)
            if turns:
                heads.view(np.complex64)[:] *= self.turns[start:end, None, None]
            return heads.transpose(1, 2, 0, 3)

        keys, values = self.keys[layer, ..., :end, :], self.values[layer, ..., :end, :]
        keys[..., start:, :], values[..., start:, :] = by_head("k", True), by_head("v", False)
        scores = by_head("q", True) @ keys.swapaxes(-1, -2) * head_width**-0.5
        scores[..., ~np.tri(count, end, start, bool)] = -np.inf
        scores = np.exp(scores - scores.max(-1, keepdims=True))
        scores /= scores.sum(-1, keepdims=True)
        return (scores @ values).transpose(2, 0, 1, 3).reshape(count, -1)
