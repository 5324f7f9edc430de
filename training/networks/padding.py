"""Between ragged rows, whose items lie end to end, and tables padded to the longest row."""

from __future__ import annotations

from typing import NamedTuple

from torch import Tensor

from ...schemas.ragged import Array, Ragged
from .indexing import index_tensor, select_rows


class Padding(NamedTuple):
    """Where the items of some ragged rows lie in a table [rows, longest]."""

    cells: Array  # [items]: each one's place in the table when that is flattened
    row_count: int
    longest: int

    @classmethod
    def of(cls, rows: Ragged) -> Padding:
        """The padding of these rows. Only their lengths are read."""
        longest = int(rows.lengths.max())
        return cls(rows.row_ids() * longest + rows.positions(), rows.row_count, longest)


def padded(items: Tensor, padding: Padding) -> Tensor:
    """Items [items, width] as a table [rows, longest, width], with zeros on the right."""
    cells = items.new_zeros(padding.row_count * padding.longest, items.shape[1])
    cells = cells.index_copy(0, index_tensor(items, padding.cells), items)
    return cells.unflatten(0, (padding.row_count, -1))


def unpadded(table: Tensor, padding: Padding) -> Tensor:
    """The items [items, ...] of a table [rows, longest, ...], without its padding."""
    return select_rows(table.flatten(0, 1), padding.cells)
