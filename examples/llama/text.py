"""The tokenizer that a GGUF file describes, in the terms of the tokenizers package."""

import json
from typing import Any

import gguf
import tokenizers

from weights import Weights

Json = dict[str, Any]

BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
LLAMA_3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# How a text is cut into words, by the file's tokenizer.ggml.pre.
CUTS: dict[str, list[Json]] = {
    "gpt-2": [BYTES],
    "smollm": [{"type": "Digits", "individual_digits": True}, BYTES],
    "llama-bpe": [
        {
            "type": "Split",
            "pattern": {"Regex": LLAMA_3_WORDS},
            "behavior": "Isolated",
            "invert": False,
        },
        BYTES | {"use_regex": False},
    ],
}


def of_bytes(weights: Weights, vocabulary: dict[str, int]) -> Json:
    """As in Llama 3 and SmolLM."""
    if (cut := weights.field("tokenizer.ggml.pre")) not in CUTS:
        raise ValueError(f"{weights.path} cuts words as {cut!r}, which is none of {list(CUTS)}")
    merges = [each.split(" ") for each in weights.field("tokenizer.ggml.merges")]
    return {
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": CUTS[cut]},
        "model": {
            "type": "BPE",
            "vocab": vocabulary,
            "merges": merges,
            "ignore_merges": cut == "llama-bpe",
        },
        "decoder": BYTES,
    }


def of_pieces(weights: Weights, vocabulary: dict[str, int]) -> Json:
    """As in Llama 2 and Mistral: neighbours merge into the piece with the highest score."""
    scores = weights.field("tokenizer.ggml.scores")
    merges = [
        (piece[:at], piece[at:])
        for piece in sorted(vocabulary, key=lambda piece: -scores[vocabulary[piece]])
        for at in range(1, len(piece))
        if piece[:at] in vocabulary and piece[at:] in vocabulary
    ]

    def replace(old: str, new: str) -> Json:
        return {"type": "Replace", "pattern": {"String": old}, "content": new}

    leads = weights.field("tokenizer.ggml.add_space_prefix", True)
    before = [{"type": "Prepend", "prepend": "▁"}] * leads + [replace(" ", "▁")]
    after = [replace("▁", " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
    after.append({"type": "Strip", "content": " ", "start": int(leads), "stop": 0})
    return {
        "normalizer": {"type": "Sequence", "normalizers": before},
        "model": {"type": "BPE", "vocab": vocabulary, "merges": merges, "byte_fallback": True},
        "decoder": {"type": "Sequence", "decoders": after},
    }


class Tokenizer:
    def __init__(self, weights: Weights) -> None:
        if (kind := weights.field("tokenizer.ggml.model")) not in ("gpt2", "llama"):
            raise ValueError(f"{weights.path} has a tokenizer of the kind {kind!r}")
        vocabulary = {text: i for i, text in enumerate(weights.field("tokenizer.ggml.tokens"))}
        description = (of_bytes if kind == "gpt2" else of_pieces)(weights, vocabulary)
        self.inner = tokenizers.Tokenizer.from_str(json.dumps(description)).compile()
        self.kinds = weights.field("tokenizer.ggml.token_type")
        usually_begins = kind == "llama" or weights.field("tokenizer.ggml.pre") == "llama-bpe"
        begins = weights.field("tokenizer.ggml.add_bos_token", usually_begins)
        self.start = [weights.field("tokenizer.ggml.bos_token_id")] if begins else []

    def encode(self, text: str) -> list[int]:
        return self.start + list(self.inner.encode(text).ids)

    def decode(self, tokens: list[int]) -> str:
        return self.inner.decode([t for t in tokens if self.kinds[t] != gguf.TokenType.CONTROL])
