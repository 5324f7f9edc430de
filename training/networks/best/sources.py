"""Source sentences in the ids that the encoder reads. Each gets an end token."""

from __future__ import annotations

import zlib
from typing import NamedTuple

import numpy as np

from ....schemas.ragged import Array, Ragged, offsets_of
from ....schemas.sentences import Text, Trees
from ....schemas.symbols import END
from ...data.vocabularies import Vocabularies

# An LSTM's outputs lie between -1 and 1, and are mostly far smaller. This brings them nearer to
# the size of the layer-normalised vectors that they are added to or joined with.
LSTM_SCALE = 2

# A word's first and last one and two characters, which say something of an unknown word too.
_AFFIXES = (slice(1), slice(-1, None), slice(2), slice(-2, None))
# Affixes are hashed to ids. A small vocabulary gets few ids, so that its model stays small.
_AFFIX_IDS_PER_WORD = 16
_MAX_AFFIX_IDS = 1 << 15

_ROOT = 0  # the head of a word that has none


class SourceBatch(NamedTuple):
    """A batch of source sentences, each with a last token that stands for its end."""

    features: Ragged  # [tokens, features]: the rows of the embedding table that a token adds up
    heads: Ragged  # [tokens]: as in `Trees`

    def take(self, sentences: Array) -> SourceBatch:
        """The sentences at these indices."""
        return SourceBatch(self.features.take(sentences), self.heads.take(sentences))


def feature_offsets(vocabularies: Vocabularies) -> Array:
    """Where the words, tags, relations and affixes start in the embedding table, and its size."""
    affix_ids = min(_MAX_AFFIX_IDS, _AFFIX_IDS_PER_WORD * vocabularies.source.size)
    return offsets_of(
        [vocabularies.source.size, vocabularies.tags.size, vocabularies.relations.size, affix_ids]
    )


def source_sentences(trees: Trees, vocabularies: Vocabularies, use_trees: bool) -> SourceBatch:
    """The sentences as the encoder's input.

    Without `use_trees` only their words are read. Each word's head is then the word before it, so
    that kinship still tells the nearest positions apart.
    """
    _, first_tag, first_relation, first_affix, table_size = feature_offsets(vocabularies)
    tokens = vocabularies.source.encode(trees.words)
    columns = [tokens.values]
    if use_trees:
        heads = trees.heads
        columns.append(first_tag + vocabularies.tags.encode(trees.tags).values)
        columns.append(first_relation + vocabularies.relations.encode(trees.relations).values)
    else:
        heads = tokens.with_values(tokens.positions())  # positions count from 0, and heads from 1
    columns.append(first_affix + _affix_ids(trees.words, int(table_size - first_affix)))
    features = tokens.with_values(np.column_stack(columns))
    return SourceBatch(with_end_tokens(features, END), with_end_tokens(heads, _ROOT))


def with_end_tokens(rows: Ragged, ends: Array | int) -> Ragged:
    """The rows with one more item each. `ends` is one value for all, or an item for each row."""
    values = np.insert(rows.values, rows.offsets[1:], ends, axis=0)
    return Ragged(values, rows.offsets + np.arange(rows.row_count + 1))


def _affix_ids(text: Text, id_count: int) -> Array:
    """The hashes [tokens, affixes] of each token's affixes, from 0 to `id_count`."""
    ids = []
    for spelling in text.spellings:
        for affix in _AFFIXES:
            ids.append(zlib.crc32(spelling[affix].encode()) % id_count)
    return text.map_tokens(np.array(ids, np.int32).reshape(-1, len(_AFFIXES))).values
