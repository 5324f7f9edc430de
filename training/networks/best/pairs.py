"""Whole translations with their sources, in the ids that `best` reads and predicts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ....schemas.ragged import Array, Ragged
from ....schemas.sentences import Hypotheses
from ....schemas.symbols import END, PAD
from ...data.vocabularies import Vocabularies
from ..windows import affiliations
from .sources import SourceBatch, source_sentences, with_end_tokens

# The columns of a target token.
WORD = 0  # its id in the target vocabulary, which the next step reads
POSITION = 1  # the source position that it translates
OUTPUT = 2  # what the output layer predicts for it: its id, or COPY

COPY = PAD  # the output for a target word that is spelt as its source word; no word has this id

_NO_SPELLING = -1


class Pairs(NamedTuple):
    """A batch of translations. Each ends with a token END that translates its source's end."""

    source: SourceBatch  # each sentence once
    sentence: Array  # [translations]: the row of `source` that each translates
    target: Ragged  # for each translation, [tokens, 3]: WORD, POSITION and OUTPUT

    def take(self, translations: Array) -> Pairs:
        """The translations at these indices, with only the source sentences that they need."""
        needed, sentence = np.unique(self.sentence[translations], return_inverse=True)
        return Pairs(self.source.take(needed), sentence, self.target.take(translations))


def encode_pairs(hypotheses: Hypotheses, vocabularies: Vocabularies, use_trees: bool) -> Pairs:
    """The hypotheses in ids, with one source position for each target word."""
    target = vocabularies.target.encode(hypotheses.target)
    positions = affiliations(target.offsets, hypotheses.links)
    outputs = np.where(_is_copy(hypotheses, positions), COPY, target.values)
    tokens = target.with_values(np.column_stack([target.values, positions, outputs]))

    ends = np.full((target.row_count, tokens.values.shape[1]), END, np.int32)
    ends[:, POSITION] = hypotheses.trees.words.codes.lengths[hypotheses.sentence]
    return Pairs(
        source=source_sentences(hypotheses.trees, vocabularies, use_trees),
        sentence=hypotheses.sentence,
        target=with_end_tokens(tokens, ends),
    )


def _is_copy(hypotheses: Hypotheses, positions: Array) -> Array:
    """Whether each target token is spelt as the source word at its position."""
    source = hypotheses.trees.words
    target = hypotheses.target
    # Each side numbers its spellings in its own way, so both get the target's numbers.
    numbers = {spelling: number for number, spelling in enumerate(target.spellings)}
    target_numbers = np.array([numbers[spelling] for spelling in target.spellings], np.int64)
    source_numbers = np.array(
        [numbers.get(spelling, _NO_SPELLING) for spelling in source.spellings], np.int64
    )
    # The end token is where the words that translate an empty sentence point.
    source_tokens = with_end_tokens(source.map_tokens(source_numbers), _NO_SPELLING)
    sentence = hypotheses.sentence[target.codes.row_ids()]
    linked = source_tokens.values[source_tokens.offsets[sentence] + positions]
    return target.map_tokens(target_numbers).values == linked
