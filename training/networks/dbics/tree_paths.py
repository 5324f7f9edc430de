"""The path through a dependency tree from one word to another.

A path climbs from its first word to the lowest ancestor that the two share, and descends to its
last. The subtree that it climbs out of, and the one that it descends into, are its two *branches*.
A path to an ancestor has only the first, and a path to a descendant only the second.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ....etl.extraction.units import find_parents
from ....etl.runtime.kernels import kernel
from ....schemas.ragged import Array, Ragged


class Forest(NamedTuple):
    """The trees of a batch, joined under one more token, the `top`, whose index follows theirs."""

    parents: Array  # [tokens]
    depths: Array  # [tokens + 1]: the top's is 0
    first_tokens: Array  # [tokens + 1]: the leftmost token of each one's subtree
    last_tokens: Array  # [tokens + 1]: the rightmost

    @classmethod
    def from_heads(cls, heads: Ragged) -> Forest:
        """The forest of the trees with these heads."""
        size = len(heads.values) + 1
        forest = cls(
            parents=find_parents(heads),
            depths=np.zeros(size, np.int64),
            first_tokens=np.arange(size),
            last_tokens=np.arange(size),
        )
        _measure_subtrees(forest)
        return forest

    @property
    def top(self) -> int:
        """The index of the token above all roots."""
        return len(self.parents)


class Branches(NamedTuple):
    """One of the two branches of each of some paths."""

    edges: Array  # [paths]: the number of the path's edges in it; 0 if there is no such branch
    roots: Array  # [paths]: the token at its head, or without edges the path's own word


def find_branches(forest: Forest, starts: Array, ends: Array) -> tuple[Branches, Branches]:
    """The branch that each path leaves and the one that it enters, given the tokens at its ends."""
    left = Branches(edges=np.zeros(len(starts), np.int64), roots=starts.astype(np.int64))
    entered = Branches(edges=np.zeros(len(ends), np.int64), roots=ends.astype(np.int64))
    _climb_until_they_meet(forest, left, entered)
    return left, entered


@kernel
def _measure_subtrees(forest: Forest) -> None:
    """Fill in each token's depth, and widen its ancestors' subtrees to hold it."""
    top = len(forest.parents)
    for token in range(top):
        ancestor = token
        while ancestor != top:
            forest.depths[token] += 1
            forest.first_tokens[ancestor] = min(forest.first_tokens[ancestor], token)
            forest.last_tokens[ancestor] = max(forest.last_tokens[ancestor], token)
            ancestor = forest.parents[ancestor]


@kernel
def _climb_until_they_meet(forest: Forest, left: Branches, entered: Branches) -> None:
    """Grow each path's branches upwards, the deeper one first, from the words at its ends."""
    for path in range(len(left.roots)):
        above_start = left.roots[path]
        above_end = entered.roots[path]
        while above_start != above_end:
            if forest.depths[above_start] >= forest.depths[above_end]:
                left.edges[path] += 1
                left.roots[path] = above_start
                above_start = forest.parents[above_start]
            else:
                entered.edges[path] += 1
                entered.roots[path] = above_end
                above_end = forest.parents[above_end]
