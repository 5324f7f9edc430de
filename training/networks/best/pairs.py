"""Hypotheses in the ids that `best` reads. Each source and each target gets an end token."""

from __future__ import annotations

import zlib
from typing import NamedTuple

import numpy as np

from ....schemas.ragged import Array, Ragged, offsets_of
from ....schemas.sentences import Hypotheses
from ....schemas.symbols import END, PAD
from ...vocabularies import Vocabularies
from ..windows import affiliations

WORD, POSITION, OUTPUT = range(3)  # a target token's columns
COPY = PAD  # the output for a target word that is spelt as its source word

_PIECES = (slice(1), slice(-1, None), slice(2), slice(-2, None))  # of a source word's spelling
_MOST_PIECE_IDS = 1 << 15


class Pairs(NamedTuple):
    source: Ragged  # for each sentence, [tokens, features]: word, tag, relation and pieces
    heads: Ragged
    sentence: Array  # [hypotheses]
    target: Ragged  # for each hypothesis, [tokens, columns]

    def take(self, rows: Array) -> Pairs:
        used, sentence = np.unique(self.sentence[rows], return_inverse=True)
        trees = self.source.take(used), self.heads.take(used)
        return Pairs(*trees, sentence, self.target.take(rows))


def source_ids(words: Vocabularies) -> Array:
    """Where each kind of source feature starts in the one embedding table, and its size."""
    pieces = min(_MOST_PIECE_IDS, 16 * words.source.size)
    return offsets_of([words.source.size, words.tags.size, words.relations.size, pieces])


def encode_pairs(hypotheses: Hypotheses, words: Vocabularies) -> Pairs:
    trees, target = hypotheses.trees, words.target.encode(hypotheses.target)
    positions = affiliations(target.offsets, hypotheses.links)
    lengths = trees.heads.lengths[hypotheses.sentence]
    linked = hypotheses.source_starts()[target.row_ids()] + positions
    linked[lengths[target.row_ids()] == 0] = -1

    spellings = np.append(trees.words.codes.values, -1)[linked]
    codes = {word: code for code, word in enumerate(hypotheses.target.spellings)}
    twins = np.array([*(codes.get(word, -1) for word in trees.words.spellings), -1])[spellings]
    own = np.array([codes[word] for word in hypotheses.target.spellings], np.int64)
    copied = own[hypotheses.target.codes.values] == twins
    tokens = np.column_stack([target.values, positions, np.where(copied, COPY, target.values)])
    ends = np.full((target.row_count, 3), END, np.int32)
    ends[:, POSITION] = lengths
    source, heads = _ended(_source_features(hypotheses, words), END), _ended(trees.heads, 0)
    return Pairs(source, heads, hypotheses.sentence, _ended(target.with_values(tokens), ends))


def _source_features(hypotheses: Hypotheses, words: Vocabularies) -> Ragged:
    trees, starts = hypotheses.trees, source_ids(words)
    piece_ids = int(starts[-1] - starts[-2])
    pieces = [
        [zlib.crc32(word[piece].encode()) % piece_ids for piece in _PIECES]
        for word in trees.words.spellings
    ]
    columns = (
        words.source.encode(trees.words),
        words.tags.encode(trees.tags),
        words.relations.encode(trees.relations),
        trees.words.map_tokens(np.array(pieces, np.int32).reshape(-1, len(_PIECES))),
    )
    ids = [column.values + start for column, start in zip(columns, starts, strict=False)]
    return trees.heads.with_values(np.column_stack(ids))


def _ended(rows: Ragged, ends: Array | int) -> Ragged:
    values = np.insert(rows.values, rows.offsets[1:], ends, axis=0)
    return Ragged(values, rows.offsets + np.arange(rows.row_count + 1))
