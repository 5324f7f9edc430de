"""BiCNN (Chen et al. 2017, section 3): a vector for a unit, from both of its sides."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ....schemas.ragged import Array
from ....schemas.symbols import PAD
from ..indexing import EMBEDDING_STD
from ..precision import linear
from .plan import EncoderPlan
from .pooling import pool, pool_gradients


class BiCNN(nn.Module):
    """The bilingual convolutional encoder: embeddings, and two layers that convolve and pool."""

    def __init__(self, id_count: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(id_count, width, sparse=True)
        # A layer holds its two filters, the paper's W_0 above its W_1.
        self.first = nn.Linear(width, 2 * width)
        self.second = nn.Linear(width, 2 * width)
        with torch.no_grad():
            self.embedding.weight *= EMBEDDING_STD
            self.embedding.weight[PAD] = 0  # no gradient ever reaches it

    def forward(self, plan: EncoderPlan) -> Tensor:
        """The vector [units, width] of each of the plan's units."""
        words = self.embedding(plan.words)
        pools = _convolve_and_pool(self.first, words, plan.pools)  # Eq. 2 to 5
        summed_maps = _convolve_and_pool(self.second, pools, plan.units)
        return summed_maps / 2  # Eq. 6: the mean of the two feature maps


def _convolve_and_pool(filters: nn.Linear, rows: Tensor, inputs: Array) -> Tensor:
    """One layer's pools [pools, width]. `inputs` names the `rows` that each reads, as in `pool`."""
    filtered = linear(rows, filters.weight)
    operation = _PoolKernel.apply if filtered.is_cpu else pool_tensors
    return operation(filtered, filters.bias, torch.as_tensor(inputs))


def pool_tensors(filtered: Tensor, bias: Tensor, inputs: Tensor) -> Tensor:
    """The pools that the kernel `pool` gives, in tensor operations for any device and precision."""
    # [pools, 4 positions, 2 * width]
    positions = functional.embedding(inputs, filtered, padding_idx=PAD).sum(2)
    first, second, third, fourth = positions.unbind(1)
    maps = torch.relu(torch.maximum(first, fourth) + second + third + bias)
    return maps.unflatten(1, (2, -1)).sum(1)


class _PoolKernel(torch.autograd.Function):
    """The CPU kernel `pool` as an operation that autograd can differentiate."""

    @staticmethod
    def forward(context: Any, filtered: Tensor, bias: Tensor, inputs: Tensor) -> Tensor:
        """The pools. Their winning windows are kept for the gradient."""
        context.inputs = inputs.numpy()
        pools, winners = pool(filtered.detach().numpy(), bias.detach().numpy(), context.inputs)
        context.winners = winners
        context.row_count = len(filtered)
        return torch.from_numpy(pools)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        """The gradients of `filtered` and `bias`, from that of the pools. `inputs` has none."""
        filtered_gradient, bias_gradient = pool_gradients(
            gradient.contiguous().numpy(), context.winners, context.inputs, context.row_count
        )
        return torch.from_numpy(filtered_gradient), torch.from_numpy(bias_gradient), None
