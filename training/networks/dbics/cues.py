"""What DBiCSNNLM reads of a source sentence beside BiCNN's contexts: cues and jumps.

A word's *cues* are the words that have slots of their own, and the labels of its place in the tree.
A *jump* leads from the source word of one unit to that of the next.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....schemas.network_settings import DBiCSNNLMSettings
from ....schemas.ragged import Array, Ragged
from ....schemas.search import SENTENCE_START
from ....schemas.symbols import EMPTY, PAD
from ..windows import windows_around
from .labels import LabelTable
from .tree_paths import Branches, Forest, find_branches

JUMP_REACH = 20  # of a jump over so many words or more, only the direction is known

_NEIGHBOURS = {"tree": 2, "both": 2, "window": 4, "word": 0}  # on each side, for each context
_MOST_EDGES = 4  # a branch with more of a path's edges counts as having so many
_DIRECTIONS = 2  # leftwards or on the spot, and rightwards
# A path's word is in no branch, or within it, or its first word, its last, or its only one.
_PLACES_IN_BRANCH = 5


class EncodedTrees(NamedTuple):
    """Source sentences in a model's ids. Each field has a row for a sentence."""

    words: Ragged
    heads: Ragged
    tags: Ragged
    relations: Ragged


class CueLayout(NamedTuple):
    """The sizes of a model's cues. Without trees it has no labels, and a jump is only a length."""

    settings: DBiCSNNLMSettings
    tag_ids: int  # in the model's vocabulary of tags
    relation_ids: int

    @property
    def slot_count(self) -> int:
        """The number of words among a word's cues: its neighbours, itself, and any parent."""
        return 2 * _NEIGHBOURS[self.settings.context] + 1 + self.settings.needs_trees

    @property
    def word_labels(self) -> LabelTable:
        """The table of `SourceCues.labels`."""
        if not self.settings.needs_trees:
            return LabelTable([1])
        return LabelTable([self.tag_ids] * 4 + [self.relation_ids] * 4 + [_DIRECTIONS])

    @property
    def jump_labels(self) -> LabelTable:
        """The table of `SourceCues.jumps`."""
        lengths = 2 * JUMP_REACH + 1
        if not self.settings.needs_trees:
            return LabelTable([lengths])
        shapes = (_MOST_EDGES + 1) ** 2 * _DIRECTIONS
        borders = _PLACES_IN_BRANCH**2 * 2 * _DIRECTIONS
        branches = self.relation_ids * _DIRECTIONS
        return LabelTable([lengths, shapes, borders, branches, branches])


class SourceCues:
    """The cues of every token of some sentences, and the labels of any jump between two."""

    def __init__(self, trees: EncodedTrees, layout: CueLayout) -> None:
        self._trees = trees
        self._layout = layout
        self._reads_trees = layout.settings.needs_trees
        self._positions = trees.words.positions()

    @cached_property
    def _forest(self) -> Forest:
        """The sentences' trees."""
        return Forest.from_heads(self._trees.heads)

    def words(self) -> Array:
        """The words in each token's slots [tokens, slots]."""
        window = _around(self._trees.words, _NEIGHBOURS[self._layout.settings.context])
        if not self._reads_trees:
            return window
        return np.column_stack([window, self._of_parents(self._trees.words)])

    def labels(self) -> Array:
        """Each token's labels [tokens, facts].

        They are the tags and relations of itself, its two neighbours and its parent, and on which
        side that parent stands.
        """
        if not self._reads_trees:
            return np.full((len(self._positions), 1), PAD, np.int32)
        facts = []
        for column in (self._trees.tags, self._trees.relations):
            facts += [*_around(column, 1).T, self._of_parents(column)]
        is_before_parent = self._forest.parents > np.arange(len(self._positions))
        return self._layout.word_labels.ids([*facts, is_before_parent])

    def jumps(self, starts: Array, ends: Array) -> Array:
        """The labels [jumps, facts] of the jumps between these tokens, or from SENTENCE_START."""
        opens_sentence = starts == SENTENCE_START
        lengths = np.where(opens_sentence, self._positions[ends] + 1, ends - starts)
        facts = [lengths.clip(-JUMP_REACH, JUMP_REACH) + JUMP_REACH]
        if self._reads_trees:
            path_starts = np.where(opens_sentence, self._forest.top, starts)
            facts += self._path_facts(path_starts, ends, is_rightward=lengths > 0)
        labels = self._layout.jump_labels.ids(facts)
        labels[np.abs(lengths) >= JUMP_REACH, 1:] = PAD
        return labels

    def _path_facts(self, starts: Array, ends: Array, is_rightward: Array) -> list[Array]:
        """What the tree says of some jumps, with a value of each fact for each direction.

        The facts are a path's shape, how it crosses its branches' borders, and their relations.
        """
        forest = self._forest
        left, entered = find_branches(forest, starts, ends)
        climbs = left.edges.clip(max=_MOST_EDGES)
        descents = entered.edges.clip(max=_MOST_EDGES)
        shapes = climbs * (_MOST_EDGES + 1) + descents

        exits = self._places_in_branch(starts, left)
        entries = self._places_in_branch(ends, entered)
        left_first, left_last = self._span(left)
        entered_first, entered_last = self._span(entered)
        leaves_a_gap = (entered_first > left_last + 1) | (left_first > entered_last + 1)
        leaves_a_gap &= starts != forest.top
        borders = (exits * _PLACES_IN_BRANCH + entries) * 2 + leaves_a_gap

        facts = [shapes, borders, self._relations(left), self._relations(entered)]
        return [fact * _DIRECTIONS + is_rightward for fact in facts]

    def _places_in_branch(self, tokens: Array, branches: Branches) -> Array:
        """Which of the `_PLACES_IN_BRANCH` each token has in its branch."""
        first, last = self._span(branches)
        return np.where(branches.edges > 0, 1 + (tokens == first) + 2 * (tokens == last), 0)

    def _span(self, branches: Branches) -> tuple[Array, Array]:
        """The first and the last token of each branch. A missing one spans its path's word."""
        exists = branches.edges > 0
        first = np.where(exists, self._forest.first_tokens[branches.roots], branches.roots)
        last = np.where(exists, self._forest.last_tokens[branches.roots], branches.roots)
        return first, last

    def _relations(self, branches: Branches) -> Array:
        """The relation of each branch to the path's highest word, or ε for a missing branch."""
        relations = self._trees.relations.values.take(branches.roots, mode="clip")
        return np.where(branches.edges > 0, relations, EMPTY)

    def _of_parents(self, column: Ragged) -> Array:
        """The id that each token's parent has in a column, or ε for a root."""
        return np.append(column.values, np.int32(EMPTY))[self._forest.parents]


def _around(column: Ragged, reach: int) -> Array:
    """The ids [tokens, 2 * reach + 1] of each token and of so many neighbours on each side."""
    tokens = np.arange(len(column.values))
    return windows_around(column, column.row_ids(), tokens, range(-reach, reach + 1))
