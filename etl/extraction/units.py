"""Dependency-based bilingual context units (Chen et al. 2017, section 2).

A unit is a run of target words that translate one source word. Its source side is that word's
context in the tree: its parent, its siblings, the word itself and its children. Each side fills
SLOTS slots, padded on the left.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import EMPTY, PAD, SLOTS, START
from .context_slots import PADDING_SLOT, fill_context_slots
from .target_runs import UNLINKED, borrow_positions, choose_middle_links, cut_runs


class Units(NamedTuple):
    """The units of a batch of sentence pairs, in the order of their target words."""

    source: Ragged  # int32: a row for each pair, with the source position of each of its units
    start: Array  # [units]: the index of each one's first token among the batch's target tokens
    length: Array  # int32 [units]: its number of target tokens

    def source_tokens(self, source: Ragged) -> Array:
        """The index of each unit's source word [units] among the tokens of the pairs' `source`."""
        return source.offsets[self.source.row_ids()] + self.source.values

    def source_word_of_each_target(self, source: Ragged) -> Array:
        """For each target token that is in a unit, the id of that unit's word in `source`."""
        return np.repeat(source.values[self.source_tokens(source)], self.length)


class Contexts(NamedTuple):
    """The context of each source token of a batch: its parent, siblings, itself and children.

    A slot holds a token's index in the batch. It is negative for padding, and for ε, which stands
    where a word has no parent, no siblings or no children.
    """

    tokens: Array  # int32 [source tokens, SLOTS]
    word_slot: Array  # int32 [source tokens]: the slot in which the token itself stands

    def ids(self, words: Array) -> Array:
        """The contexts as word ids [source tokens, SLOTS], given each source token's id."""
        # As indices from the end, padding's -2 picks PAD and ε's -1 picks EMPTY.
        lookup = np.append(words, np.array([PAD, EMPTY], words.dtype))
        return lookup[self.tokens]


def find_units(target_offsets: Array, links: Ragged, phrases: Array | None = None) -> Units:
    """Cut the target sentences with these offsets into units, by their links.

    A linked target word takes the middle one of its source positions. An unlinked word borrows the
    position of the nearest linked word in its phrase; if there is none, it is in no unit.
    `phrases` is as in `Hypotheses`; without it a sentence is one phrase.
    """
    token_count = target_offsets[-1]
    phrase_ids = np.zeros(token_count, np.int32) if phrases is None else phrases[:, 0].copy()

    positions = Ragged(np.full(token_count, UNLINKED, np.int32), target_offsets)
    sort_space = np.empty(links.lengths.max(initial=0), np.int64)
    choose_middle_links(links, sort_space, positions)
    borrow_positions(positions, phrase_ids)

    # There is at most one unit for each target token.
    source = Ragged(np.empty(token_count, np.int32), np.zeros_like(target_offsets))
    start = np.empty(token_count, np.int64)
    length = np.empty(token_count, np.int32)
    count = cut_runs(positions, source, start, length)
    return Units(source.with_values(source.values[:count]), start[:count], length[:count])


def find_pair_units(pairs: pa.RecordBatch) -> Units:
    """The units of some rows of a shard, from their `target` and `links` columns."""
    target_offsets = pairs["target"].offsets.to_numpy().astype(np.int64)
    target_offsets -= target_offsets[0]  # a slice keeps the offsets that it had in the whole
    return find_units(target_offsets, Ragged.from_arrow(pairs["links"], width=2))


def unit_words(target: Array, start: Array, length: Array) -> Array:
    """The target sides [units, SLOTS, ...] of the units with these starts and lengths.

    `target` [target tokens, ...] has an id, or a vector of ids, for each token. Each unit's go in
    its last slots, and the slots before them hold PAD.
    """
    words = np.full((len(start), SLOTS, *target.shape[1:]), PAD, target.dtype)
    end = start + length
    for from_end in range(1, length.max(initial=0) + 1):
        long_enough = np.flatnonzero(length >= from_end)
        words[long_enough, -from_end] = target[end[long_enough] - from_end]
    return words


def with_start_unit(side: Array) -> Array:
    """One side of some units [units, SLOTS], after a new row 0 for the start unit.

    The start unit fills a history before a sentence's first unit, as <s> does in an n-gram.
    """
    start_unit = np.full((1, SLOTS), PAD, side.dtype)
    start_unit[0, -1] = START
    return np.concatenate([start_unit, side])


def find_parents(heads: Ragged) -> Array:
    """The index of each token's head among all the tokens. A root gets the index past the last."""
    sentence_starts = heads.offsets[heads.row_ids()]
    parents = sentence_starts + heads.values - 1  # heads count from 1
    return np.where(heads.values > 0, parents, len(heads.values))


def find_contexts(heads: Ragged) -> Contexts:
    """The context of every token of the trees with these heads."""
    token_count = len(heads.values)
    parents = find_parents(heads)
    tokens_by_parent = np.argsort(parents, kind="stable")
    children = Ragged.from_row_ids(tokens_by_parent, parents, token_count + 1)
    slots = np.full((token_count, SLOTS), PADDING_SLOT, np.int32)
    own_slots = np.empty(token_count, np.int32)
    fill_context_slots(parents, children, slots, own_slots)
    return Contexts(slots, own_slots)
