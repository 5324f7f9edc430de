"""Windows of tokens around or before a given one, and each target word's source word."""

import numpy as np

from ...etl.extraction.units import find_units
from ...schemas.ragged import Array, Ragged, concat_ranges
from ...schemas.symbols import END, START


def windows_around(rows: Ragged, row_ids: Array, centres: Array, shifts: range) -> Array:
    """The ids [centres, shifts] at these distances from some places in `rows.values`.

    Each window stays within the row that `row_ids` gives it: it holds START before that row's
    first item, and END after its last.
    """
    ids = np.append(rows.values, np.array([START, END], np.int32))
    start_index = len(rows.values)
    end_index = start_index + 1
    indices = centres[:, None] + np.array(shifts, np.int64)
    is_before = indices < rows.offsets[row_ids, None]
    is_after = indices >= rows.offsets[row_ids + 1, None]
    indices[is_before] = start_index
    indices[is_after] = end_index
    return ids[indices]


def preceding_ids(rows: Ragged, count: int) -> Array:
    """The ids [items, count] before each item in its row, oldest first and padded with START."""
    return windows_around(rows, rows.row_ids(), np.arange(len(rows.values)), range(-count, 0))


def affiliations(target_offsets: Array, links: Ragged, phrases: Array | None = None) -> Array:
    """The one source position of each target word (Devlin et al. 2014), which is its unit's.

    An unlinked word borrows a neighbour's, within its phrase if `phrases` are given. A word with
    none to borrow gets position 0.
    """
    units = find_units(target_offsets, links, phrases)
    positions = np.zeros(target_offsets[-1], np.int32)
    unit_tokens = concat_ranges(units.start, units.length)
    positions[unit_tokens] = np.repeat(units.source.values, units.length)
    return positions
