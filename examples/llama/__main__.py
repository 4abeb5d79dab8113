"""Continues a text with a Llama from a GGUF file, whose weights stay as they are stored."""

import argparse
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import clgemm
from text import Tokenizer
from weights import Weights
from with_clgemm import ClgemmModel
from with_numpy import NumpyModel


class Generation(NamedTuple):
    tokens: list[int]
    prompt_seconds: float
    """Until the first token."""
    tokens_per_second: float
    """Of the others."""


def generate(model: ClgemmModel | NumpyModel, prompt: Sequence[int], count: int) -> Generation:
    """Always takes the likeliest token."""
    began = time.perf_counter()
    tokens = [int(model.forward(prompt, 0).argmax())]
    first = time.perf_counter()
    for position in range(len(prompt), len(prompt) + count - 1):
        tokens.append(int(model.forward(tokens[-1:], position).argmax()))
    return Generation(tokens, first - began, (count - 1) / (time.perf_counter() - first))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("llama", description=__doc__)
    parser.add_argument("model", type=Path, help="a GGUF file of the architecture llama")
    parser.add_argument("prompt", nargs="?", default="Alan Turing theorized that computers would")
    parser.add_argument(
        "-n", "--tokens", type=int, default=40, help="how many to add (default: 40)"
    )
    parser.add_argument("--device", help="an index, cpu, gpu or part of a name")
    parser.add_argument(
        "--compare",
        action="store_true",
        help="also run NumPy, on weights decoded to 4 bytes each, and exit with 1 if it differs",
    )
    arguments = parser.parse_args()
    if arguments.tokens < 2:
        parser.error("--tokens must be at least 2, to time those after the first")
    if not arguments.prompt:
        parser.error("the prompt is empty")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    weights = Weights(arguments.model)
    tokenizer = Tokenizer(weights)
    prompt = tokenizer.encode(arguments.prompt)
    positions = len(prompt) + arguments.tokens
    if positions > weights.positions:
        raise ValueError(
            f"the prompt's {len(prompt)} tokens and {arguments.tokens} more exceed the model's "
            f"{weights.positions} positions"
        )

    device = clgemm.select_device(arguments.device)
    print(f"device  {device.name}")
    models: dict[str, ClgemmModel | NumpyModel] = {
        "clgemm": ClgemmModel(weights, positions, device)
    }
    if arguments.compare:
        models["numpy"] = NumpyModel(weights, positions)
    outputs = []
    for name, model in models.items():
        generate(model, prompt, 2)  # Builds the kernels, and warms the caches.
        tokens, prompt_seconds, speed = generate(model, prompt, arguments.tokens)
        print(f"{name:8}{speed:.1f} tokens/s, after {prompt_seconds * 1e3:.1f} ms for the prompt")
        outputs.append(tokens)

    differ = outputs[0] != outputs[-1]
    if arguments.compare:
        print(f"tokens  {'DIFFERENT' if differ else 'the same'}")
    print(f"\n{tokenizer.decode(prompt + outputs[0])}")
    if differ:
        print(f"\nNumPy has:\n{tokenizer.decode(prompt + outputs[1])}")
    return int(differ)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (clgemm.Error, OSError, ValueError) as error:
        print(f"llama: {error}", file=sys.stderr)
        sys.exit(2)
