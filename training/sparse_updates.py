"""Sparse gradients on the CPU: one pass to add up a row's parts, and one to update the row."""

import numpy as np
import torch
from torch import Tensor

from ..etl.runtime.distinct import distinct_rows
from ..etl.runtime.kernels import vector_kernel
from ..schemas.ragged import Array

BETAS, EPSILON = (0.9, 0.999), 1e-8


def summed_rows(gradient: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct rows that a sparse gradient names, and each one's sum."""
    if not gradient.is_cpu:
        gradient = gradient.coalesce()
        return gradient.indices()[0], gradient.values()
    rows, parts = gradient._indices()[0].numpy(), gradient._values().contiguous().numpy()
    codes, first = distinct_rows(rows)
    if len(first) == len(rows):
        return torch.from_numpy(rows), torch.from_numpy(parts)
    sums = np.zeros((len(first), parts.shape[1]), np.float32)
    _add_rows(parts, codes, sums)
    return torch.from_numpy(rows[first]), torch.from_numpy(sums)


def adam_rows(tensors: list[Tensor], rows: Tensor, sums: Tensor, step: float, rate: float) -> None:
    """Adam's step on some rows of the weights, the mean and the square."""
    correction = (1 - BETAS[1] ** step) ** 0.5
    weights, mean, square = (tensor.detach().numpy() for tensor in tensors)
    scales = np.array([rate / (1 - BETAS[0] ** step), EPSILON], np.float32) * correction
    _adam(weights, mean, square, rows.numpy(), sums.numpy(), scales)


@vector_kernel
def _add_rows(parts: Array, codes: Array, sums: Array) -> None:
    for part, code in enumerate(codes):
        for x in range(parts.shape[1]):
            sums[code, x] += parts[part, x]


@vector_kernel
def _adam(
    weights: Array, mean: Array, square: Array, rows: Array, sums: Array, scales: Array
) -> None:
    (rate, epsilon), quick, slow = scales, np.float32(1 - BETAS[0]), np.float32(1 - BETAS[1])
    for at, row in enumerate(rows):
        for x in range(sums.shape[1]):
            mean[row, x] += quick * (sums[at, x] - mean[row, x])
            square[row, x] += slow * (sums[at, x] * sums[at, x] - square[row, x])
        for x in range(sums.shape[1]):
            weights[row, x] -= rate * mean[row, x] / (np.sqrt(square[row, x]) + epsilon)
