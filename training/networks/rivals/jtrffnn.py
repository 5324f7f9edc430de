"""The feed-forward model of joint translation and reordering sequences (Guta et al. 2015)."""

import numpy as np

from ....schemas.ragged import Array, Ragged, offsets_of
from ....schemas.sentences import Hypotheses
from ..feedforward import FeedForward
from ..output_layers import ClassTree
from ..predictor import TokenSequences, WindowShape
from ..windows import preceding_ids
from .minimal_units import MinimalUnits, find_minimal_units

_HISTORY_TOKENS = 4

# The symbols that a token's half may hold in place of a word. Their ids follow the words'.
_NO_WORD = 0  # the unit has no word on this side
_SAME_WORD = 1  # the unit's last word on this side goes with a further word of the other
_STEP_BACK = 2
_JUMP_FORWARD = 3
_JUMP_BACK = 4
_SYMBOL_COUNT = 5

_MONOTONE = 0  # in place of a reordering symbol, where a unit needs none


class JTRFFNN(FeedForward):
    """A model of a translation as tokens, each of which is a pair of words or a reordering.

    A token's source half is predicted first, and then its target half.
    """

    names = ("JTRTarget", "JTRSource")

    def shapes(self) -> list[WindowShape]:
        """A predictor for target halves, which sees one more source half, and one for those."""
        source_ids = self.vocabularies.source.size + _SYMBOL_COUNT
        target_ids = self.vocabularies.target.size + _SYMBOL_COUNT
        return [
            WindowShape(target_ids, _HISTORY_TOKENS, source_ids, _HISTORY_TOKENS + 1),
            WindowShape(source_ids, _HISTORY_TOKENS, target_ids, _HISTORY_TOKENS),
        ]

    def build_output(self, id_count: int) -> ClassTree:
        """A class tree."""
        return ClassTree(id_count, self.settings.hidden_width)

    def tokens(self, hypotheses: Hypotheses) -> list[TokenSequences]:
        """The tokens' target halves and their source halves, each with the other as context.

        The source half is predicted first, so it sees only earlier tokens' target halves. The
        target half sees its own token's source half too.
        """
        units = find_minimal_units(hypotheses, self.vocabularies)
        reorderings = _reorderings(units)
        source = _token_halves(units, reorderings, units.source, self.vocabularies.source.size)
        target = _token_halves(units, reorderings, units.target, self.vocabularies.target.size)
        source_history = preceding_ids(source, _HISTORY_TOKENS)  # [tokens, history]
        target_history = preceding_ids(target, _HISTORY_TOKENS)  # [tokens, history]
        source_so_far = np.column_stack([source_history, source.values])  # [tokens, history + 1]
        return [TokenSequences(target, source_so_far), TokenSequences(source, target_history)]


def _token_halves(
    units: MinimalUnits, reorderings: Array, side: Ragged, first_symbol_id: int
) -> Ragged:
    """One side's half of every token, with a row for each hypothesis.

    A unit gives a token for its reordering, if it has one, and then one for each word of its longer
    side. `side` is the units' source or target.
    """
    is_reordered = reorderings != _MONOTONE
    token_counts = np.maximum(units.source.lengths, units.target.lengths) + is_reordered
    tokens = Ragged(np.empty(token_counts.sum()), offsets_of(token_counts))
    unit = tokens.row_ids()
    word_index = tokens.positions() - is_reordered[unit]  # within the unit; -1 for a reordering
    word_count = side.lengths[unit]

    symbols = np.select([word_index < 0, word_count > 0], [reorderings[unit], _SAME_WORD], _NO_WORD)
    ids = first_symbol_id + symbols
    holds_a_word = (word_index >= 0) & (word_index < word_count)
    ids[holds_a_word] = side.values
    return Ragged(ids.astype(np.int32), tokens.offsets[units.offsets])


def _reorderings(units: MinimalUnits) -> Array:
    """The reordering symbol before each unit, or _MONOTONE if it goes on from the last word."""
    positions = units.by_hypothesis(units.source_positions)
    previous = np.where(positions.positions() > 0, np.roll(positions.values, 1), -1)
    has_source = units.source.lengths > 0
    first_words = units.source.offsets[:-1][has_source]
    jumps = (positions.values - previous)[first_words]

    reorderings = np.full(units.source.row_count, _MONOTONE, np.int64)
    reorderings[has_source] = np.select(
        [jumps == -1, jumps < 0, jumps > 1], [_STEP_BACK, _JUMP_BACK, _JUMP_FORWARD], _MONOTONE
    )
    return reorderings
