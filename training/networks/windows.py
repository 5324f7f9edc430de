"""Tokens near a given one, and the source word that each target word belongs to."""

import numpy as np

from ...etl.extraction.units import find_units
from ...schemas.ragged import Array, Ragged, concat_ranges
from ...schemas.symbols import END, START


def near(rows: Ragged, owners: Array, items: Array, shifts: range) -> Array:
    """[items, shifts]: the ids at these distances from each item, within its owner's row."""
    at = items[:, None] + np.array(shifts, np.int64)
    late, early = at >= rows.offsets[owners + 1, None], at < rows.offsets[owners, None]
    at[late], at[early] = -2, -1
    return np.append(rows.values, np.array([END, START], np.int32))[at]


def before(rows: Ragged, count: int) -> Array:
    """[items, count]: the ids before each, oldest first."""
    return near(rows, rows.row_ids(), np.arange(len(rows.values)), range(-count, 0))


def affiliations(target_offsets: Array, links: Ragged, phrases: Array | None = None) -> Array:
    """Each target word's source position, as in its unit. Without any link it is the first."""
    units = find_units(target_offsets, links, phrases)
    positions = np.zeros(target_offsets[-1], np.int32)
    positions[concat_ranges(units.start, units.length)] = np.repeat(
        units.source.values, units.length
    )
    return positions
