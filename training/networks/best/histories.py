"""What the decoder is told of a translation so far, before it predicts the next word."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ....schemas.ragged import Array
from ....schemas.symbols import START
from .pairs import POSITION, WORD, Pairs

BEFORE_FIRST = -1  # the source position from which a translation's first word jumps

LONGEST_JUMP = 8  # longer jumps count as this long
JUMP_CLASSES = 2 * (2 * LONGEST_JUMP + 1)  # by signed distance, and by whether it lands covered


class Histories(NamedTuple):
    """A batch of partial translations, each about to take one step."""

    sentence: Array  # [steps]: the source sentence that it translates
    previous_word: Array  # [steps]: its last target word, or START
    previous_position: Array  # [steps]: that word's source position, or BEFORE_FIRST
    coverage: Array  # bool [steps, longest source]: the positions that its words translate

    @classmethod
    def empty(cls, sentence: Array, longest_source: int) -> Histories:
        """A translation without any words for each of these sentences."""
        return cls(
            sentence=sentence,
            previous_word=np.full(len(sentence), START),
            previous_position=np.full(len(sentence), BEFORE_FIRST),
            coverage=np.zeros((len(sentence), longest_source), bool),
        )

    @classmethod
    def before(cls, pairs: Pairs, tokens: Array) -> Histories:
        """The history of each of these target tokens, which index `pairs.target.values`."""
        target = pairs.target
        translations = target.row_ids()
        depths = target.positions()
        # For each translation and source position, the depth of the first token that covers it.
        never = len(target.values)
        shape = (target.row_count, pairs.source.heads.lengths.max())
        first_covered = np.full(shape, never, np.int32)
        cells = (translations, target.values[:, POSITION])
        np.minimum.at(first_covered, cells, depths.astype(np.int32))

        is_first = depths[tokens] == 0
        return cls(
            sentence=pairs.sentence[translations[tokens]],
            previous_word=np.where(is_first, START, target.values[tokens - 1, WORD]),
            previous_position=np.where(is_first, BEFORE_FIRST, target.values[tokens - 1, POSITION]),
            coverage=first_covered[translations[tokens]] < depths[tokens, None],
        )

    def take(self, indices: Array) -> Histories:
        """The histories at these indices, which may repeat."""
        return Histories(*(column[indices] for column in self))

    def extended(self, positions: Array, words: Array) -> Histories:
        """The histories after each has translated one more source position by a target word."""
        coverage = self.coverage.copy()
        coverage[np.arange(len(positions)), positions] = True
        return Histories(self.sentence, words, positions, coverage)

    def jumps_to_all(self) -> Array:
        """The class [steps, longest source] of the jump to each source position."""
        distances = np.arange(self.coverage.shape[1]) - self.previous_position[:, None]
        return _jump_classes(distances, self.coverage)

    def jumps_to(self, positions: Array) -> Array:
        """The class [steps] of the jump to one source position for each history."""
        covered = self.coverage[np.arange(len(positions)), positions]
        return _jump_classes(positions - self.previous_position, covered)


def _jump_classes(distances: Array, covered: Array) -> Array:
    """The classes of jumps of these signed lengths, to positions that are covered or not."""
    return 2 * (distances.clip(-LONGEST_JUMP, LONGEST_JUMP) + LONGEST_JUMP) + covered
