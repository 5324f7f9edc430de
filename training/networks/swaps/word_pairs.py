"""Pairs of nearby source words, and what `swaps` reads of each. It needs no torch.

A family is a head and its children's subtrees, which are its members. Two words lie in different
members of just one family: that of their lowest common ancestor.
"""

from typing import NamedTuple

import numpy as np

from ....etl.extraction.units import find_parents
from ....etl.runtime.kernels import kernel
from ....schemas.ragged import Array, Ragged, concat_ranges, offsets_of

REACH = 24  # the greatest distance between the words of a pair

# A pair's hidden layer adds up a row for each of its tokens: the left word and the right, and with
# a tree also the heads of their two members and of their family.
WORD_ROLES = 2
TREE_ROLES = 5

_DEEPEST = 3  # levels below the family's head that are told apart
_LARGEST = 8  # sizes of a member that are told apart
_PLACES = (_DEEPEST + 1) * _LARGEST  # of a word in its family, by its depth and its member's size
_SHAPE_OFFSETS = offsets_of([REACH, _PLACES, _PLACES])
SHAPE_IDS = int(_SHAPE_OFFSETS[-1])

_NO_PARENT = -1


class WordPairs(NamedTuple):
    """Pairs of tokens of a batch, each as its left token and its distance to the right one."""

    left: Array
    distance: Array

    def take(self, pairs: Array) -> "WordPairs":
        """The pairs that these indices, or this mask, choose."""
        return WordPairs(self.left[pairs], self.distance[pairs])


def nearby_pairs(heads: Ragged) -> WordPairs:
    """All pairs of words within `REACH`, of sentences that have their end tokens."""
    words_after = heads.lengths[heads.row_ids()] - heads.positions() - 2
    partner_counts = words_after.clip(0, REACH)
    left = np.repeat(np.arange(len(partner_counts)), partner_counts)
    return WordPairs(left, concat_ranges(np.ones_like(partner_counts), partner_counts))


def hidden_rows(pairs: WordPairs, heads: Ragged, use_trees: bool) -> Array:
    """The rows [pairs, terms] whose sum is each pair's hidden layer.

    They index a table that has a row for each of the `SHAPE_IDS`, and then one for each token in
    each role. A sentence's end token stands for the head above its roots.
    """
    right = pairs.left + pairs.distance
    tokens = np.column_stack([pairs.left, right])
    shapes = [pairs.distance - 1]
    if use_trees:
        parents = _parents(heads)
        depths, sizes = np.zeros((2, len(parents)), np.int64)
        _measure_subtrees(parents, depths, sizes)
        members = tokens.copy()
        family_heads = np.empty(len(tokens), np.int64)
        _climb_to_families(parents, depths, members, family_heads)
        levels = (depths[tokens] - depths[family_heads, None]).clip(max=_DEEPEST)
        places = levels * _LARGEST + sizes[members].clip(max=_LARGEST) - 1
        shapes.append(places + _SHAPE_OFFSETS[1:-1])
        tokens = np.column_stack([tokens, members, family_heads])
    role_count = tokens.shape[1]
    return np.column_stack([*shapes, SHAPE_IDS + tokens * role_count + np.arange(role_count)])


def _parents(heads: Ragged) -> Array:
    """The token above each token: its head, or for a root its sentence's end token."""
    end_tokens = heads.offsets[1:] - 1
    parents = np.where(heads.values > 0, find_parents(heads), end_tokens[heads.row_ids()])
    parents[end_tokens] = _NO_PARENT
    return parents


@kernel
def _measure_subtrees(parents: Array, depths: Array, sizes: Array) -> None:
    """Count each token's ancestors into `depths`, and the tokens of its subtree into `sizes`."""
    for token in range(len(parents)):
        sizes[token] += 1
        ancestor = parents[token]
        while ancestor != _NO_PARENT:
            depths[token] += 1
            sizes[ancestor] += 1
            ancestor = parents[ancestor]


@kernel
def _climb_to_families(parents: Array, depths: Array, members: Array, family_heads: Array) -> None:
    """Find each pair's lowest common ancestor, and the last token before it on each way up.

    `members` [pairs, 2] starts as the pairs' own tokens. One that is the ancestor stays.
    """
    for pair in range(len(members)):
        left = members[pair, 0]
        right = members[pair, 1]
        while left != right:
            if depths[left] >= depths[right]:
                members[pair, 0] = left
                left = parents[left]
            else:
                members[pair, 1] = right
                right = parents[right]
        family_heads[pair] = left
