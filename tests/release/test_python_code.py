"""The manual's Python runs."""

import numpy as np
import pytest

import clgemm
from pages import blocks


def free_names():
    """What the fragments take for granted."""
    a, b, c, y = np.random.default_rng(1).standard_normal((4, 8, 8), np.float32)
    return {
        "clgemm": clgemm,
        "my_kernel": np.matmul,
        "factor": np.eye(8, dtype=np.float32),
        **{"a": a, "b": b, "c": c, "y": y},
    }


@pytest.mark.parametrize("block", blocks("python"), ids=str)
def test_the_block_runs(block):
    exec(compile("\n" * (block.line - 1) + block.text, block.page, "exec"), free_names())
