"""Spoils good pairs in each way that the classifier is to know, as its examples of bad ones."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.symbols import UNKNOWN
from .tokens import LETTERS, SHAPE, STEM, STOP, EncodedPairs, column, is_own_word
from .verdicts import CUT_SHORT, MISALIGNED, PADDED, UNTRANSLATED, WRONG_LANGUAGE

_KEPT_SHARES = (0.2, 0.75)  # of a side that is cut short. A smaller loss may be a free translation.
_MIN_CUT_TOKENS = 4
_KEPT_STOP_SHARE = 0.5  # of the sides that are cut short, those that keep their final stop
_MIN_PADDING_SHARE = 0.25  # of the side that is padded, for the same reason
_FOREIGN_SHARES = (0.3, 1.0)  # of a foreign side's words, those that the corpus has never seen
_KEPT_WORD_SHARES = (0.0, 0.3)  # of its words, those that a related language has in common

Random = np.random.Generator


class Fault(NamedTuple):
    """One way of spoiling pairs."""

    reason: str
    # Spoils the targets, and leaves out the pairs that it cannot spoil.
    spoil_targets: Callable[[EncodedPairs, Random], EncodedPairs]
    in_source: bool = False  # whether it is applied to the sources instead

    def spoil(self, pairs: EncodedPairs, random: Random) -> EncodedPairs:
        """The pairs that can have this fault, with it."""
        if not self.in_source:
            return self.spoil_targets(pairs, random)
        target, source = self.spoil_targets(EncodedPairs(pairs.target, pairs.source), random)
        return EncodedPairs(source, target)


def _misalign(pairs: EncodedPairs, random: Random) -> EncodedPairs:
    """Give each source the target of any other pair."""
    return _with_neighbours(pairs, random.permutation(pairs.target.row_count))


def _misalign_by_length(pairs: EncodedPairs, random: Random) -> EncodedPairs:
    """Give each source another target of about the right length, as a sentence aligner would."""
    letters = column(pairs.target, LETTERS).sums()
    return _with_neighbours(pairs, np.argsort(letters + random.random(len(letters))))


def _with_neighbours(pairs: EncodedPairs, order: Array) -> EncodedPairs:
    """Each source with the target of the next pair in some order."""
    return EncodedPairs(pairs.source.take(order[:-1]), pairs.target.take(order[1:]))


def _cut_end(pairs: EncodedPairs, random: Random) -> EncodedPairs:
    """Drop each target's end. Some keep their final stop."""
    source, target = pairs.take(np.flatnonzero(pairs.target.lengths >= _MIN_CUT_TOKENS))
    kept_lengths = np.ceil(target.lengths * random.uniform(*_KEPT_SHARES, target.row_count))
    keeps_stop = random.random(target.row_count) < _KEPT_STOP_SHARE
    rows = target.row_ids()
    positions = target.positions()
    is_final_stop = (positions == target.lengths[rows] - 1) & (target.values[:, SHAPE] == STOP)
    is_kept = (positions < kept_lengths[rows]) | (is_final_stop & keeps_stop[rows])
    return EncodedPairs(source, target.filter(is_kept))


def _pad_end(pairs: EncodedPairs, random: Random) -> EncodedPairs:
    """Put another pair's target after each target."""
    (source, target), padding = _with_padding(pairs, random)
    return EncodedPairs(source, _joined(target, padding))


def _pad_start(pairs: EncodedPairs, random: Random) -> EncodedPairs:
    """Put another pair's target before each target."""
    (source, target), padding = _with_padding(pairs, random)
    return EncodedPairs(source, _joined(padding, target))


def _with_padding(pairs: EncodedPairs, random: Random) -> tuple[EncodedPairs, Ragged]:
    """The pairs for which a long enough target was drawn, and those targets."""
    lengths = pairs.target.lengths
    others = random.permutation(len(lengths))
    rows = np.flatnonzero(lengths[others] >= _MIN_PADDING_SHARE * lengths)
    return pairs.take(rows), pairs.target.take(others[rows])


def _joined(first: Ragged, second: Ragged) -> Ragged:
    """Each row of `first`, followed by the same row of `second`."""
    order = np.argsort(np.concatenate([first.row_ids(), second.row_ids()]), kind="stable")
    values = np.concatenate([first.values, second.values])[order]
    return Ragged(values, offsets_of(first.lengths + second.lengths))


def _copy_source(pairs: EncodedPairs, random: Random) -> EncodedPairs:
    """Put the source in the target's place, if the two differ in any word."""
    source, target = pairs
    translated_words = source.with_values(is_own_word(source, target)).sums()
    source = source.take(np.flatnonzero(translated_words))
    return EncodedPairs(source, source)


def _make_foreign(pairs: EncodedPairs, random: Random) -> EncodedPairs:
    """Replace the targets' own words with unknown ones, and with chance ones of either language."""
    source, target = _with_own_target_words(pairs)
    rows = target.row_ids()
    is_kept = random.random(len(rows)) < random.uniform(*_KEPT_WORD_SHARES, target.row_count)[rows]
    is_unknown = random.random(len(rows)) < random.uniform(*_FOREIGN_SHARES, target.row_count)[rows]
    stems = np.unique(np.concatenate([source.values[:, STEM], target.values[:, STEM]]))
    replacements = np.where(is_unknown, UNKNOWN, random.choice(stems, len(rows)))
    is_replaced = is_own_word(target, source) & ~is_kept
    values = target.values.copy()
    values[is_replaced, STEM] = replacements[is_replaced]
    return EncodedPairs(source, target.with_values(values))


def _swap_sides(pairs: EncodedPairs, random: Random) -> EncodedPairs:
    """Put each side in the other's place, if the two differ in any word."""
    source, target = _with_own_target_words(pairs)
    return EncodedPairs(target, source)


def _with_own_target_words(pairs: EncodedPairs) -> EncodedPairs:
    """The pairs whose target has a word that its source lacks."""
    own_words = pairs.target.with_values(is_own_word(pairs.target, pairs.source)).sums()
    return pairs.take(np.flatnonzero(own_words))


FOREIGN_TARGET = Fault(WRONG_LANGUAGE, _make_foreign)
FOREIGN_SOURCE = Fault(WRONG_LANGUAGE, _make_foreign, in_source=True)
# A reason describes the target, so a source that is cut short makes a padded pair.
FAULTS = (
    Fault(MISALIGNED, _misalign),
    Fault(MISALIGNED, _misalign_by_length),
    Fault(CUT_SHORT, _cut_end),
    Fault(CUT_SHORT, _pad_end, in_source=True),
    Fault(CUT_SHORT, _pad_start, in_source=True),
    Fault(PADDED, _cut_end, in_source=True),
    Fault(PADDED, _pad_end),
    Fault(PADDED, _pad_start),
    Fault(UNTRANSLATED, _copy_source),
    Fault(UNTRANSLATED, _copy_source, in_source=True),
    FOREIGN_TARGET,
    FOREIGN_SOURCE,
    Fault(WRONG_LANGUAGE, _swap_sides),
)
