"""The forward pass on an OpenCL device. Only embeddings go there, and only logits come back."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl.array import Array, empty, to_device, zeros

import clgemm
from weights import Floats, Weights

# Attention looks at a multiple of so many positions, so that its views serve for many tokens.
SPAN_STEP = 64

IN_PLACE = {"F32", "F16", "Q4_0", "Q8_0", "Q4_K", "Q5_K", "Q6_K", "MXFP4", "BF16"}

# They follow the buffers.
INTEGER_ARGUMENTS = {"normalize_rows": 0, "remember": 1, "causal_softmax": 3}


class Kernels:
    """Runs those of kernels.cl. The queue is in order, so they need no events."""

    def __init__(self, queue: cl.CommandQueue, **constants: object) -> None:
        on_cpu = queue.device.type & cl.device_type.CPU
        self.queue, self.group = queue, 1 if on_cpu else min(256, queue.device.max_work_group_size)
        options = [
            f"-D{name}={value}" for name, value in {**constants, "GROUP": self.group}.items()
        ]
        source = Path(__file__).with_name("kernels.cl").read_text()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)  # NVIDIA's log is never empty.
            program = cl.Program(queue.context, source).build(options)
        self.kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
        for name, kernel in self.kernels.items():
            # Told the types, PyOpenCL sets integers many times faster.
            integers = INTEGER_ARGUMENTS[name]
            kernel.set_scalar_arg_dtypes(
                [None] * (kernel.num_args - integers) + [np.int32] * integers
            )

    def run(self, name: str, rows: int, *arguments: Array | int) -> None:
        values = [a if isinstance(a, int) else a.base_data for a in arguments]
        self.kernels[name](self.queue, (rows * self.group,), (self.group,), *values)


class Workspace:
    """The arrays and views of a pass over `count` tokens that attends to `span` positions."""

    def __init__(self, model: "ClgemmModel", count: int, span: int) -> None:
        def floats(*shape: int) -> Array:
            return empty(model.queue, shape, np.float32)

        sizes = model.weights
        heads, kv_heads, head_width = sizes.heads, sizes.kv_heads, sizes.head_width
        self.count, self.span = count, span
        self.x, self.y, self.normal = (floats(count, sizes.width) for _ in range(3))
        self.up, self.hidden = floats(count, sizes.hidden), floats(count, sizes.hidden)
        self.logits = floats(sizes.vocabulary)
        self.last_normal = self.normal[count - 1]

        self.qkv = floats(count, (heads + 2 * kv_heads) * head_width)
        q_end, k_end = heads * head_width, (heads + kv_heads) * head_width
        self.q, self.k, self.v = self.qkv[:, :q_end], self.qkv[:, q_end:k_end], self.qkv[:, k_end:]
        # The heads that share their keys and values are rows of one product.
        rows = heads // kv_heads * count
        self.queries, self.mixed = (floats(kv_heads, rows, head_width) for _ in range(2))
        self.scores = floats(kv_heads, rows, span)
        self.keys_transposed = [keys[:, :span].transpose((0, 2, 1)) for keys in model.keys]
        self.values = [values[:, :span] for values in model.values]
        self.attended = floats(count, heads * head_width)
        self.mixed_by_head = self.mixed.reshape(heads, count, -1)
        self.attended_by_head = self.attended.reshape(count, heads, -1).transpose((1, 0, 2))


class ClgemmModel:
    def __init__(self, weights: Weights, positions: int, device: clgemm.Device) -> None:
        self.queue = cl.CommandQueue(cl.Context([cl.Device.from_int_ptr(device.int_ptr)]))
        self.weights, self.positions = weights, positions + -positions % SPAN_STEP
        names = weights.tensors.keys() - {"token_embd"} | {weights.head}
        self.tensors = {name: self.upload(name) for name in names}
        cache = weights.kv_heads, self.positions, weights.head_width
        self.keys = [zeros(self.queue, cache, np.float32) for _ in range(weights.layers)]
        self.values = [zeros(self.queue, cache, np.float32) for _ in range(weights.layers)]
        turns = np.exp(1j * weights.angles(self.positions))
        self.turns = to_device(self.queue, turns.astype(np.complex64))
        self.kernels = Kernels(
            self.queue,
            WIDTH=weights.width,
            HEADS=weights.heads,
            KV_HEADS=weights.kv_heads,
            HEAD_WIDTH=weights.head_width,
            POSITIONS=self.positions,
            EPSILON=f"{weights.epsilon:e}f",
        )
        self.work = Workspace(self, 1, SPAN_STEP)

    def upload(self, name: str) -> Any:
        """A matrix comes transposed, and stays in its blocks if clgemm knows their format."""
        tensor = self.weights.tensors[name]
        if tensor.data.ndim == 1 or tensor.tensor_type.name not in IN_PLACE:
            return to_device(self.queue, self.weights.decoded(name)).T
        return clgemm.quantized(to_device(self.queue, tensor.data), tensor.tensor_type).T

    def forward(self, tokens: Sequence[int], start: int) -> Floats:
        """The logits that follow `tokens`. Those before position `start` are in the cache."""
        count, end = len(tokens), start + len(tokens)
        span = end + -end % SPAN_STEP
        if (count, span) != (self.work.count, self.work.span):
            self.work = Workspace(self, count, span)
        work, tensors = self.work, self.tensors

        work.x.set(self.weights.decoded("token_embd", list(tokens)))
        for layer in range(self.weights.layers):
            block = f"blk.{layer}."
            self.normalize(block + "attn_norm", work.x)
            for name, out in ("attn_q", work.q), ("attn_k", work.k), ("attn_v", work.v):
                clgemm.matmul(work.normal, tensors[block + name], out)
            self.attend(layer, start)
            clgemm.matmul(work.attended, tensors[block + "attn_output"], work.y, residual=work.x)

            self.normalize(block + "ffn_norm", work.y)
            clgemm.matmul(work.normal, tensors[block + "ffn_up"], work.up)
            clgemm.matmul(
                work.normal,
                tensors[block + "ffn_gate"],
                work.hidden,
                activation="silu",
                gate=work.up,
            )
            clgemm.matmul(work.hidden, tensors[block + "ffn_down"], work.x, residual=work.y)
        self.normalize("output_norm", work.x)
        return clgemm.matmul(work.last_normal, tensors[self.weights.head], work.logits).get()

    def normalize(self, name: str, x: Array) -> None:
        self.kernels.run("normalize_rows", self.work.count, self.work.normal, x, self.tensors[name])

    def attend(self, layer: int, start: int) -> None:
        work, run, sizes = self.work, self.kernels.run, self.weights
        caches = self.keys[layer], self.values[layer]
        run("remember", work.count, work.queries, *caches, work.qkv, self.turns, start)
        clgemm.matmul(
            work.queries, work.keys_transposed[layer], work.scores, alpha=sizes.head_width**-0.5
        )
        run("causal_softmax", sizes.heads * work.count, work.scores, work.count, work.span, start)
        clgemm.matmul(work.scores, work.values[layer], work.mixed)
        clgemm.convert(work.mixed_by_head, work.attended_by_head)
