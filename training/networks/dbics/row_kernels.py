"""Kernels that read chosen rows of a matrix without copying them, and their gradients."""

import numpy as np

from ....etl.runtime.kernels import vector_kernel
from ....schemas.ragged import Array
from ....schemas.symbols import PAD


def sum_rows(table: Array, ids: Array) -> Array:
    """The sums [items, width] of the rows that `ids` [items, k] names. Row PAD counts as zero."""
    sums = np.zeros((len(ids), table.shape[1]), np.float32)
    _add_rows(table, ids, sums)
    return sums


def sum_rows_gradient(gradient: Array, ids: Array, row_count: int) -> Array:
    """The gradient of `sum_rows`'s table, which had so many rows, from that of the sums."""
    table_gradient = np.zeros((row_count, gradient.shape[1]), np.float32)
    _spread_rows(gradient, ids, table_gradient)
    return table_gradient


def row_products(left: Array, right: Array, pairs: Array) -> Array:
    """The dot products [pairs] of the rows of two matrices that `pairs` [pairs, 2] names."""
    products = np.empty(len(pairs), np.float32)
    _multiply_rows(left, right, pairs, products)
    return products


def row_products_gradients(
    gradient: Array, left: Array, right: Array, pairs: Array
) -> tuple[Array, Array]:
    """The gradients of `row_products`'s two matrices, from that of the products."""
    left_gradient = np.zeros_like(left)
    right_gradient = np.zeros_like(right)
    _add_scaled_rows(gradient, right, pairs[:, 1], pairs[:, 0], left_gradient)
    _add_scaled_rows(gradient, left, pairs[:, 0], pairs[:, 1], right_gradient)
    return left_gradient, right_gradient


@vector_kernel
def _add_rows(table: Array, ids: Array, sums: Array) -> None:
    """Add to each item's sum the rows of the table that it names."""
    for item in range(len(ids)):
        for row in ids[item]:
            if row != PAD:
                for column in range(table.shape[1]):
                    sums[item, column] += table[row, column]


@vector_kernel
def _spread_rows(values: Array, ids: Array, table: Array) -> None:
    """Add each item's values to the rows of the table that it names."""
    for item in range(len(ids)):
        for row in ids[item]:
            if row != PAD:
                for column in range(table.shape[1]):
                    table[row, column] += values[item, column]


@vector_kernel
def _multiply_rows(left: Array, right: Array, pairs: Array, products: Array) -> None:
    """Fill `products` with the dot product of each pair of rows."""
    for pair in range(len(pairs)):
        left_row = left[pairs[pair, 0]]
        right_row = right[pairs[pair, 1]]
        product = np.float32(0)
        for column in range(len(left_row)):
            product += left_row[column] * right_row[column]
        products[pair] = product


@vector_kernel
def _add_scaled_rows(
    scales: Array, table: Array, from_rows: Array, to_rows: Array, sums: Array
) -> None:
    """Add rows of the table to rows of `sums`, each multiplied by its scale."""
    for item, scale in enumerate(scales):
        row = table[from_rows[item]]
        total = sums[to_rows[item]]
        for column in range(len(row)):
            total[column] += scale * row[column]
