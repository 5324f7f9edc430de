"""Adam for the sparse gradients of embeddings, with kernels that make it fast on the CPU.

Such a gradient has a part for each token of the batch, so it may name a row many times. One pass
adds up each row's parts, and another updates the row.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...etl.runtime.distinct import distinct_rows
from ...etl.runtime.kernels import vector_kernel
from ...schemas.ragged import Array

# Adam's usual constants (Kingma and Ba 2015).
BETA1 = 0.9  # the decay of the gradient's running mean
BETA2 = 0.999  # the decay of the running mean of its square
EPSILON = 1e-8


class AdamState(NamedTuple):
    """A parameter with all that Adam keeps for it. A step changes each tensor in place."""

    weights: Tensor
    mean: Tensor  # the gradient's running mean, in the shape of the weights
    square: Tensor  # the running mean of the gradient's square, in the same shape
    step: Tensor  # a scalar: the number of steps taken


def summed_rows(gradient: Tensor) -> tuple[Tensor, Tensor]:
    """The rows that a sparse gradient names [rows], and their gradients [rows, width].

    On a CPU each row comes once. On a GPU they are as `sorted_rows` gives them.
    """
    if not gradient.is_cpu:
        return sorted_rows(gradient)
    rows = gradient._indices()[0].numpy()  # [parts]
    parts = gradient._values().contiguous().numpy()  # [parts, width]
    codes, first_parts = distinct_rows(rows)
    if len(first_parts) == len(rows):
        return torch.from_numpy(rows), torch.from_numpy(parts)
    sums = np.zeros((len(first_parts), parts.shape[1]), np.float32)
    _add_parts(parts, codes, sums)
    return torch.from_numpy(rows[first_parts]), torch.from_numpy(sums)


def sorted_rows(gradient: Tensor) -> tuple[Tensor, Tensor]:
    """A sparse gradient's rows in order. A row's first copy has its whole gradient, and others 0.

    Copies are not dropped, since the host would have to wait to learn how many rows remain.
    """
    named_rows = gradient._indices()[0]  # [parts]
    parts = gradient._values()  # [parts, width]
    rows = named_rows.sort().values
    first_copies = torch.searchsorted(rows, named_rows)
    return rows, torch.zeros_like(parts).index_add_(0, first_copies, parts)


def adam_on_rows(state: AdamState, rows: Tensor, gradients: Tensor, rate: float) -> None:
    """Take Adam's step on some distinct rows of a CPU matrix, given their gradients."""
    step = state.step.add_(1).item()
    # Both bias corrections are folded into the rate and epsilon, to keep them out of the kernel.
    mean_correction = 1 - BETA1**step
    root_square_correction = (1 - BETA2**step) ** 0.5
    step_size, epsilon = (
        np.array([rate / mean_correction, EPSILON], np.float32) * root_square_correction
    )
    _update_rows(
        state.weights.detach().numpy(),
        state.mean.numpy(),
        state.square.numpy(),
        rows.numpy(),
        gradients.numpy(),
        step_size,
        epsilon,
    )


@vector_kernel
def _add_parts(parts: Array, codes: Array, sums: Array) -> None:
    """Add each row of `parts` to the row of `sums` that its code names."""
    for part, code in enumerate(codes):
        for column in range(parts.shape[1]):
            sums[code, column] += parts[part, column]


@vector_kernel
def _update_rows(
    weights: Array,
    mean: Array,
    square: Array,
    rows: Array,
    gradients: Array,
    step_size: np.float32,
    epsilon: np.float32,
) -> None:
    """Update Adam's two running means and then the weights, for `rows` with these `gradients`.

    `step_size` and `epsilon` already include the bias corrections.
    """
    mean_rate = np.float32(1 - BETA1)
    square_rate = np.float32(1 - BETA2)
    width = gradients.shape[1]
    for index, row in enumerate(rows):
        for column in range(width):
            gradient = gradients[index, column]
            mean[row, column] += mean_rate * (gradient - mean[row, column])
            square[row, column] += square_rate * (gradient * gradient - square[row, column])
        for column in range(width):
            denominator = np.sqrt(square[row, column]) + epsilon
            weights[row, column] -= step_size * mean[row, column] / denominator
