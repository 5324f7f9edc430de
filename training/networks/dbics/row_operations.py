"""Sums and products of chosen rows, as operations on tensors. On a CPU, kernels do them."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ....schemas.ragged import Array
from ....schemas.symbols import PAD
from . import row_kernels


def sum_rows(table: Tensor, ids: Array) -> Tensor:
    """The sums [items, width] of the rows that `ids` [items, k] names. Row PAD counts as zero."""
    operation = _SumRowsKernel.apply if table.is_cpu else sum_rows_of_tensors
    return operation(table, torch.as_tensor(ids))


def sum_rows_of_tensors(table: Tensor, ids: Tensor) -> Tensor:
    """`sum_rows` for any device and precision."""
    rows = functional.embedding(ids, table)  # [items, k, width]
    return rows.masked_fill((ids == PAD)[:, :, None], 0).sum(1)


def row_products(left: Tensor, right: Tensor, pairs: Array) -> Tensor:
    """The dot products [pairs] of the rows of two matrices that `pairs` [pairs, 2] names."""
    operation = _RowProductsKernel.apply if left.is_cpu else row_products_of_tensors
    return operation(left, right, torch.as_tensor(pairs))


def row_products_of_tensors(left: Tensor, right: Tensor, pairs: Tensor) -> Tensor:
    """`row_products` for any device and precision."""
    return (left.index_select(0, pairs[:, 0]) * right.index_select(0, pairs[:, 1])).sum(1)


class _SumRowsKernel(torch.autograd.Function):
    """The CPU kernel `sum_rows` as an operation that autograd can differentiate."""

    @staticmethod
    def forward(context: Any, table: Tensor, ids: Tensor) -> Tensor:
        """The sums."""
        context.ids = ids.numpy()
        context.row_count = len(table)
        return torch.from_numpy(row_kernels.sum_rows(table.detach().numpy(), context.ids))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        """The gradient of the table. The ids have none."""
        flow = gradient.contiguous().numpy()
        table_gradient = row_kernels.sum_rows_gradient(flow, context.ids, context.row_count)
        return torch.from_numpy(table_gradient), None


class _RowProductsKernel(torch.autograd.Function):
    """The CPU kernel `row_products` as an operation that autograd can differentiate."""

    @staticmethod
    def forward(context: Any, left: Tensor, right: Tensor, pairs: Tensor) -> Tensor:
        """The products."""
        context.operands = left.detach().numpy(), right.detach().numpy(), pairs.numpy()
        return torch.from_numpy(row_kernels.row_products(*context.operands))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        """The gradients of the two matrices. The pairs have none."""
        flow = gradient.contiguous().numpy()
        left, right = row_kernels.row_products_gradients(flow, *context.operands)
        return torch.from_numpy(left), torch.from_numpy(right), None
