"""Continues a text with GPT-2, in clgemm and in NumPy, and compares their tokens and speeds."""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import clgemm
import weights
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
    parser = argparse.ArgumentParser("gpt2", description=__doc__)
    parser.add_argument("prompt", nargs="?", default="Alan Turing theorized that computers would")
    parser.add_argument(
        "-n", "--tokens", type=int, default=40, help="how many to add (default: 40)"
    )
    parser.add_argument("--device", help="an index, cpu, gpu or part of a name")
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--model",
        default="openai-community/gpt2",
        help=f"a name on the Hugging Face hub, or a folder with {', '.join(weights.FILES)}",
    )
    source.add_argument(
        "--seed", type=int, help="use random weights, and the prompt's bytes as tokens"
    )
    arguments = parser.parse_args()
    if arguments.tokens < 2:
        parser.error("--tokens must be at least 2, to time those after the first")
    if not arguments.prompt:
        parser.error("the prompt is empty")
    return arguments


def prepare(
    arguments: argparse.Namespace,
) -> tuple[weights.Weights, list[int], Callable[[list[int]], str]]:
    """The weights, the prompt's tokens, and what turns tokens into text."""
    if arguments.seed is not None:
        return weights.seeded(arguments.seed), list(arguments.prompt.encode()), str
    folder = weights.find(arguments.model)
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    if hasattr(tokenizer, "compile"):  # From tokenizers 1.0 on.
        tokenizer = tokenizer.compile()
    prompt = list(tokenizer.encode(arguments.prompt).ids)
    return weights.load(folder), prompt, lambda tokens: tokenizer.decode(prompt + tokens)


def main() -> int:
    arguments = parse_arguments()
    device = clgemm.select_device(arguments.device)
    parameters, prompt, to_text = prepare(arguments)
    if len(prompt) + arguments.tokens > parameters.sizes.n_positions:
        raise ValueError(
            f"the prompt's {len(prompt)} tokens and {arguments.tokens} more exceed the model's "
            f"{parameters.sizes.n_positions} positions"
        )

    print(f"device  {device.name}")
    models: dict[str, ClgemmModel | NumpyModel] = {
        "clgemm": ClgemmModel(parameters, device),
        "numpy": NumpyModel(parameters),
    }
    outputs = []
    for name, model in models.items():
        generate(model, prompt, arguments.tokens)  # Builds the kernels, and warms the caches.
        tokens, prompt_seconds, speed = generate(model, prompt, arguments.tokens)
        print(f"{name:8}{speed:.1f} tokens/s, after {prompt_seconds * 1e3:.1f} ms for the prompt")
        outputs.append(tokens)

    ours, numpys = outputs
    print(f"tokens  {'the same' if ours == numpys else 'DIFFERENT'}\n\n{to_text(ours)}")
    if ours != numpys:
        print(f"\nNumPy has:\n{to_text(numpys)}")
    return int(ours != numpys)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (clgemm.Error, ImportError, OSError, ValueError) as error:
        print(f"gpt2: {error}", file=sys.stderr)
        sys.exit(2)
