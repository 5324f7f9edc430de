"""Minimal translation units: the connected components of the links, in target order.

An unlinked word is a unit of its own. On the source side it follows the unit of the word before it.
"""

from typing import NamedTuple

import numpy as np

from ....schemas.ragged import Array, Ragged, offsets_of
from ....schemas.sentences import Hypotheses
from ...sequences.steps import find_cepts
from ...vocabularies import Vocabularies

_BITS = 20  # for a position, in a sort key


class MinimalUnits(NamedTuple):
    offsets: Array  # [hypotheses + 1]: each one's units
    source: Ragged  # each unit's word ids
    target: Ragged
    positions: Ragged  # of its source words

    def in_order(self, side: Ragged) -> Ragged:
        """One side's words, with a row for each hypothesis."""
        return Ragged(side.values, side.offsets[self.offsets])

    def row_ids(self) -> Array:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


def find_minimal_units(hypotheses: Hypotheses, words: Vocabularies) -> MinimalUnits:
    source, target = find_cepts(hypotheses)
    rows, linked = source.row_ids(), source.values >= 0
    last = np.maximum.accumulate(np.where(linked, np.arange(len(rows)), -1))
    anchors = np.where(last >= source.offsets[rows], source.values[last], -1)
    names = np.where(target.values >= 0, target.values, target.positions())
    keys, units = np.unique(
        np.append(
            (rows << _BITS | anchors + 1) << _BITS | np.where(linked, 0, source.positions() + 1),
            (target.row_ids() << _BITS | names + 1) << _BITS,
        ),
        return_inverse=True,
    )

    def grouped(values: Array, owners: Array) -> Ragged:
        return Ragged.from_row_ids(values[np.argsort(owners, kind="stable")], owners, len(keys))

    of_source, of_target = np.split(units, [len(rows)])
    source_ids = words.source.encode(hypotheses.trees.words).take(hypotheses.sentence)
    return MinimalUnits(
        offsets_of(np.bincount(keys >> 2 * _BITS, minlength=source.row_count)),
        grouped(source_ids.values, of_source),
        grouped(words.target.encode(hypotheses.target).values, of_target),
        grouped(source.positions(), of_source),
    )
