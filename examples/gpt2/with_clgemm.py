"""The forward pass on an OpenCL device. Only tokens go there, and only logits come back."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyopencl as cl
from pyopencl.array import Array, empty, to_device, zeros

import clgemm
from weights import EPSILON, Floats, Weights

# Attention looks at a multiple of so many positions, so that its views serve for many tokens.
SPAN_STEP = 64

# They follow the buffers.
INTEGER_ARGUMENTS = {"embed": 1, "layer_norm": 0, "remember": 1, "causal_softmax": 3}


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
        def rows_of(width: int) -> Array:
            return empty(model.queue, (count, width), np.float32)

        width, heads = model.sizes.n_embd, model.sizes.n_head
        self.count, self.span = count, span
        self.tokens = empty(model.queue, (count,), np.int32)
        self.x, self.normal, self.attended = rows_of(width), rows_of(width), rows_of(width)
        self.qkv, self.hidden = rows_of(3 * width), rows_of(4 * width)
        self.scores = empty(model.queue, (heads, count, span), np.float32)
        self.logits = empty(model.queue, (model.sizes.vocab_size,), np.float32)

        self.last_normal = self.normal[count - 1]
        self.queries = self.qkv.reshape(count, 3 * heads, -1).transpose((1, 0, 2))[:heads]
        self.attended_by_head = self.attended.reshape(count, heads, -1).transpose((1, 0, 2))
        self.keys_transposed = [keys[:, :span].transpose((0, 2, 1)) for keys in model.keys]
        self.values = [values[:, :span] for values in model.values]


class ClgemmModel:
    def __init__(self, weights: Weights, device: clgemm.Device) -> None:
        self.queue = cl.CommandQueue(cl.Context([cl.Device.from_int_ptr(device.int_ptr)]))
        self.sizes = sizes = weights.sizes
        self.tensors = {name: to_device(self.queue, t) for name, t in weights.tensors.items()}
        cache = sizes.n_head, sizes.n_positions, sizes.n_embd // sizes.n_head
        self.keys = [zeros(self.queue, cache, np.float32) for _ in range(sizes.n_layer)]
        self.values = [zeros(self.queue, cache, np.float32) for _ in range(sizes.n_layer)]
        self.kernels = Kernels(
            self.queue,
            WIDTH=sizes.n_embd,
            HEADS=sizes.n_head,
            POSITIONS=sizes.n_positions,
            EPSILON=f"{EPSILON}f",
        )
        self.work = Workspace(self, 1, min(SPAN_STEP, sizes.n_positions))

    def forward(self, tokens: Sequence[int], start: int) -> Floats:
        """The logits that follow `tokens`. Those before position `start` are in the cache."""
        count, end = len(tokens), start + len(tokens)
        span = min(end + -end % SPAN_STEP, self.sizes.n_positions)
        if (count, span) != (self.work.count, self.work.span):
            self.work = Workspace(self, count, span)
        work, words, positions = self.work, self.tensors["wte.weight"], self.tensors["wpe.weight"]

        work.tokens.set(np.array(tokens, np.int32), async_=True)
        self.kernels.run("embed", count, work.x, work.tokens, words, positions, start)
        for layer in range(self.sizes.n_layer):
            h = f"h.{layer}."
            self.normalize(h + "ln_1")
            self.linear(h + "attn.c_attn", work.normal, work.qkv)
            self.attend(layer, start)
            self.linear(h + "attn.c_proj", work.attended, work.x, beta=1)
            self.normalize(h + "ln_2")
            self.linear(h + "mlp.c_fc", work.normal, work.hidden, gelu=True)
            self.linear(h + "mlp.c_proj", work.hidden, work.x, beta=1)
        self.normalize("ln_f")
        return clgemm.matmul(words, work.last_normal, work.logits).get()

    def linear(self, name: str, x: Array, out: Array, beta: float = 0, gelu: bool = False) -> None:
        """One call makes the product, and applies the bias, the residual and the activation."""
        weight, bias = self.tensors[name + ".weight"], self.tensors[name + ".bias"]
        clgemm.matmul(
            x, weight, out, beta=beta, bias=bias, activation="gelu_tanh" if gelu else None
        )

    def normalize(self, name: str) -> None:
        weight, bias = self.tensors[name + ".weight"], self.tensors[name + ".bias"]
        self.kernels.run("layer_norm", self.work.count, self.work.normal, self.work.x, weight, bias)

    def attend(self, layer: int, start: int) -> None:
        work, run = self.work, self.kernels.run
        heads, count, head_width = work.queries.shape
        run("remember", count, self.keys[layer], self.values[layer], work.qkv, start)
        clgemm.matmul(
            work.queries, work.keys_transposed[layer], work.scores, alpha=head_width**-0.5
        )
        run("causal_softmax", heads * count, work.scores, count, work.span, start)
        clgemm.matmul(work.scores, work.values[layer], work.attended_by_head)
