"""The indices that the layers of `best` read. The host works them out, so a device need not wait.

A step is one target token with the history before it. Source tokens are numbered through all the
sentences of a batch.
"""

from __future__ import annotations

from typing import NamedTuple

from ....schemas.ragged import Array, Ragged
from ..padding import Padding
from .histories import Histories
from .kinship import kinships
from .pairs import POSITION, Pairs
from .sources import SourceBatch


class SourcePlan(NamedTuple):
    """What the encoder reads of some source sentences."""

    features: Ragged  # as in `SourceBatch`
    padding: Padding
    reversal: Array  # [tokens]: reverses each sentence, and is its own inverse
    kinship: Array  # [sentences, longest, longest]: as `kinships` gives it

    @classmethod
    def of(cls, sentences: SourceBatch, near_words: int) -> SourcePlan:
        """The plan for a network whose kinship tells so many distances apart."""
        rows = sentences.features
        last_tokens = rows.offsets[rows.row_ids() + 1] - 1
        reversal = last_tokens - rows.positions()
        return cls(rows, Padding.of(rows), reversal, kinships(sentences.heads, near_words))

    def tokens(self, histories: Histories, positions: Array) -> Array:
        """The token at a position of each history's sentence."""
        return self.features.offsets[histories.sentence] + positions

    def previous_positions(self, histories: Histories) -> Array:
        """The source position of each history's last word. An empty history has the end token's."""
        return histories.previous_position % self.features.lengths[histories.sentence]


class LastWords(NamedTuple):
    """What the decoder's LSTM reads at each step."""

    words: Array  # [steps]: the history's last target word
    tokens: Array  # [steps]: the source token that it translates

    @classmethod
    def of(cls, source: SourcePlan, histories: Histories) -> LastWords:
        """The last words of these histories."""
        tokens = source.tokens(histories, source.previous_positions(histories))
        return cls(histories.previous_word, tokens)


class OpenPositions(NamedTuple):
    """What the decoder knows of every source position that each step might point at."""

    by_sentence: Padding  # of the steps, with a row for each source sentence
    jumps: Array  # [steps, longest source]: the class of the jump to it
    kinship: Array  # [steps, longest source]: to the previous position
    uncovered: Array  # bool [steps, longest source]: whether it is still untranslated

    @classmethod
    def of(cls, source: SourcePlan, histories: Histories) -> OpenPositions:
        """The positions after these histories, which must be in the order of their sentences."""
        sentence = histories.sentence
        return cls(
            by_sentence=Padding.of(
                Ragged.from_row_ids(sentence, sentence, source.features.row_count)
            ),
            jumps=histories.jumps_to_all(),
            kinship=source.kinship[sentence, source.previous_positions(histories)],
            uncovered=~histories.coverage,
        )


class TakenPositions(NamedTuple):
    """The source position that each step points at."""

    positions: Array  # [steps]: within the sentence
    tokens: Array  # [steps]
    jumps: Array  # [steps]: the class of the jump to it

    @classmethod
    def of(cls, source: SourcePlan, histories: Histories, positions: Array) -> TakenPositions:
        """The given position after each of these histories."""
        return cls(positions, source.tokens(histories, positions), histories.jumps_to(positions))


class TranslationPlan(NamedTuple):
    """All that the network reads to follow known translations."""

    source: SourcePlan
    last_words: LastWords
    open_positions: OpenPositions
    taken_positions: TakenPositions

    @classmethod
    def of(cls, pairs: Pairs, tokens: Array, near_words: int) -> TranslationPlan:
        """The plan with a step for each of these tokens, which index `pairs.target.values`."""
        source = SourcePlan.of(pairs.source, near_words)
        histories = Histories.before(pairs, tokens)
        positions = pairs.target.values[tokens, POSITION]
        return cls(
            source=source,
            last_words=LastWords.of(source, histories),
            open_positions=OpenPositions.of(source, histories),
            taken_positions=TakenPositions.of(source, histories, positions),
        )
