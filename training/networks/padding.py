"""Between ragged rows, whose items lie end to end, and tables padded to the longest row."""

from torch import Tensor

from ...schemas.ragged import Array, Ragged
from .indexing import index_tensor, select_rows


def padded(items: Tensor, rows: Ragged) -> Tensor:
    """Items [items, width] as a table [rows, longest, width], with zeros on the right.

    Only the lengths of `rows` are read.
    """
    cells = items.new_zeros(rows.row_count * rows.lengths.max(), items.shape[1])
    cells = cells.index_copy(0, index_tensor(items, _cell_indices(rows)), items)
    return cells.unflatten(0, (rows.row_count, -1))


def unpadded(table: Tensor, rows: Ragged) -> Tensor:
    """The items [items, ...] of a table [rows, longest, ...], without its padding."""
    return select_rows(table.flatten(0, 1), _cell_indices(rows))


def _cell_indices(rows: Ragged) -> Array:
    """Where each item lies in a table [rows, longest] that has been flattened."""
    return rows.row_ids() * rows.lengths.max() + rows.positions()
