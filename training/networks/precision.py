"""Training in bfloat16: autocast on a GPU, and on a CPU only the products that gain by it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

# oneDNN compiles a product anew for each shape, which costs more than the product itself. So sizes
# are rounded up to one of 16 in each doubling, and at least to a multiple of 32.
_SIZE_BITS = 5
_MIN_SIZE_STEP = 32

_cpu_bfloat16 = ContextVar("cpu_bfloat16", default=False)  # set within `bfloat16` on a CPU


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device has bfloat16 in hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


@contextmanager
def bfloat16(device: torch.device, enabled: bool) -> Iterator[None]:
    """A context in which a network on this device multiplies in bfloat16, if it is `enabled`.

    On a CPU that holds only for `linear`, `Linear`, and what runs under `cpu_autocast`.
    """
    token = _cpu_bfloat16.set(enabled and device.type == "cpu")
    try:
        with torch.autocast("cuda", torch.bfloat16, enabled and device.type == "cuda"):
            yield
    finally:
        _cpu_bfloat16.reset(token)


def cpu_autocast() -> torch.autocast:
    """PyTorch's autocast for the CPU, which is on only within an enabled `bfloat16` context."""
    return torch.autocast("cpu", torch.bfloat16, _cpu_bfloat16.get())


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`functional.linear` for a matrix of inputs, in the precision that `bfloat16` has set."""
    if not _cpu_bfloat16.get():
        return functional.linear(inputs, weight, bias)
    return _BFloat16Linear.apply(inputs, weight, bias)


class Linear(nn.Linear):
    """`nn.Linear` for a matrix of inputs, in the precision that `bfloat16` has set."""

    def forward(self, inputs: Tensor) -> Tensor:
        """The outputs [rows, out features] of inputs [rows, in features]."""
        return linear(inputs, self.weight, self.bias)


class _BFloat16Linear(torch.autograd.Function):
    """A linear layer with float32 in and out, whose products are in bfloat16 and of few shapes."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        """`inputs @ weight.T + bias`. The padded operands are kept for the gradient."""
        context.rows = len(inputs)
        context.columns = len(weight)
        context.inputs = _padded_bfloat16(inputs, _rounded_up(len(inputs)), inputs.shape[1])
        context.weight = _padded_bfloat16(weight, _rounded_up(len(weight)), weight.shape[1])
        products = (context.inputs @ context.weight.T)[: len(inputs), : len(weight)].float()
        return products if bias is None else products.add_(bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        """The gradients of the inputs, the weight and the bias, from that of the outputs."""
        padded = _padded_bfloat16(gradient, len(context.inputs), len(context.weight))
        input_gradient = (padded @ context.weight)[: context.rows].float()
        weight_gradient = (padded.T @ context.inputs)[: context.columns].float()
        _, _, needs_bias_gradient = context.needs_input_grad
        bias_gradient = gradient.sum(0) if needs_bias_gradient else None
        return input_gradient, weight_gradient, bias_gradient


def _rounded_up(size: int) -> int:
    """The least of the few sizes that products are compiled for which holds this one."""
    step = max(_MIN_SIZE_STEP, (1 << size.bit_length()) >> _SIZE_BITS)
    return math.ceil(size / step) * step


def _padded_bfloat16(matrix: Tensor, rows: int, columns: int) -> Tensor:
    """A copy of the matrix in bfloat16, padded with zeros to [rows, columns]."""
    padded = torch.empty(rows, columns, dtype=torch.bfloat16)
    padded[: len(matrix), : matrix.shape[1]] = matrix
    padded[len(matrix) :] = 0
    padded[:, matrix.shape[1] :] = 0
    return padded
