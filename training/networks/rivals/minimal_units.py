"""Minimal translation units: the connected components of the links, in target order.

An unlinked word is a unit of its own. On the source side it follows the unit of the word before it.
"""

from typing import NamedTuple

import numpy as np

from ....schemas.ragged import Array, Ragged, offsets_of
from ....schemas.sentences import Hypotheses
from ...data.vocabularies import Vocabularies
from ...sequences.cepts import UNLINKED, find_cepts

_POSITION_BITS = 20  # in a unit's sort key; no sentence is nearly as long
_BEFORE_FIRST = -1  # the target position of unlinked source words that precede every linked one


class MinimalUnits(NamedTuple):
    """The minimal translation units of some hypotheses. Each `Ragged` has a row for each unit."""

    offsets: Array  # [hypotheses + 1]: where each one's units start
    source: Ragged  # word ids
    target: Ragged  # word ids
    source_positions: Ragged  # of the source words, in their sentence

    def by_hypothesis(self, side: Ragged) -> Ragged:
        """One of the fields, with a row for each hypothesis in place of one for each unit."""
        return Ragged(side.values, side.offsets[self.offsets])


def find_minimal_units(hypotheses: Hypotheses, vocabularies: Vocabularies) -> MinimalUnits:
    """Cut each hypothesis and its source into minimal translation units."""
    source_cepts, target_cepts = find_cepts(hypotheses)
    word_keys = np.append(_source_keys(source_cepts), _target_keys(target_cepts))
    unit_keys, unit_of_word = np.unique(word_keys, return_inverse=True)
    source_units, target_units = np.split(unit_of_word, [len(source_cepts.values)])
    hypothesis_of_unit = unit_keys >> (2 * _POSITION_BITS)

    source_ids = vocabularies.source.encode(hypotheses.trees.words).take(hypotheses.sentence)
    target_ids = vocabularies.target.encode(hypotheses.target)
    return MinimalUnits(
        offsets=offsets_of(np.bincount(hypothesis_of_unit, minlength=source_cepts.row_count)),
        source=_group_by_unit(source_ids.values, source_units, len(unit_keys)),
        target=_group_by_unit(target_ids.values, target_units, len(unit_keys)),
        source_positions=_group_by_unit(source_cepts.positions(), source_units, len(unit_keys)),
    )


def _source_keys(cepts: Ragged) -> Array:
    """The sort key of each source word's unit, given each word's cept or UNLINKED.

    An unlinked word sorts after the cept of the last linked word before it.
    """
    hypothesis = cepts.row_ids()
    is_linked = cepts.values != UNLINKED
    last_linked = np.maximum.accumulate(np.where(is_linked, np.arange(len(hypothesis)), -1))
    follows_a_link = last_linked >= cepts.offsets[hypothesis]
    target_position = np.where(follows_a_link, cepts.values[last_linked], _BEFORE_FIRST)
    tie_break = np.where(is_linked, 0, cepts.positions() + 1)  # the cept first, then source order
    return _sort_keys(hypothesis, target_position, tie_break)


def _target_keys(cepts: Ragged) -> Array:
    """The sort key of each target word's unit, given each word's cept or UNLINKED.

    A cept is named by its first target position, and an unlinked word stands at its own.
    """
    target_position = np.where(cepts.values != UNLINKED, cepts.values, cepts.positions())
    return _sort_keys(cepts.row_ids(), target_position, tie_break=0)


def _sort_keys(hypothesis: Array, target_position: Array, tie_break: Array | int) -> Array:
    """Integers that order units by their hypothesis, then target position, then tie-break."""
    keys = (hypothesis << _POSITION_BITS) | (target_position - _BEFORE_FIRST)
    return (keys << _POSITION_BITS) | tie_break


def _group_by_unit(values: Array, units: Array, unit_count: int) -> Ragged:
    """A row for each unit, with the values of its words in their order in the sentence."""
    return Ragged.from_row_ids(values[np.argsort(units, kind="stable")], units, unit_count)
