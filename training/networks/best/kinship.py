"""Kinship: what one word of a dependency tree is to another."""

import numpy as np

from ....schemas.ragged import Array, Ragged

UNRELATED, SELF, PARENT, CHILD, SIBLING, GRANDPARENT, GRANDCHILD = range(7)
TREE_CLASSES = 2 * 7  # a class is twice the kind, plus 1 for a relative on the left

_NO_PARENT = -1


def kinship_classes(near_words: int) -> int:
    """The number of classes, if each distance up to `near_words` has its own."""
    return TREE_CLASSES * (1 + near_words)


def kinships(heads: Ragged, near_words: int) -> Array:
    """The class of what word j is to word i: [sentences, i, j], padded to the longest sentence.

    Roots count as siblings of one another.
    """
    longest = heads.lengths.max()
    # The spare last column is what _NO_PARENT indexes, so that a root has no grandparent either.
    parents = np.full((heads.row_count, longest + 1), _NO_PARENT, np.int16)
    parents[heads.row_ids(), heads.positions()] = heads.values - 1
    grandparents = np.take_along_axis(parents, parents, 1)

    # Word i runs along axis 1, and the other word j along axis 2.
    word = np.arange(longest, dtype=np.int16)[None, :, None]
    parent = parents[:, :-1, None]
    grandparent = grandparents[:, :-1, None]
    other = word.swapaxes(1, 2)
    others_parent = parent.swapaxes(1, 2)
    others_grandparent = grandparent.swapaxes(1, 2)

    conditions = {
        SELF: word == other,
        PARENT: parent == other,
        CHILD: word == others_parent,
        SIBLING: parent == others_parent,
        GRANDPARENT: grandparent == other,
        GRANDCHILD: word == others_grandparent,
    }
    kinds = np.select(list(conditions.values()), np.array(list(conditions), np.int8), UNRELATED)
    distances = np.abs(other - word).astype(np.int16)
    near_distances = np.where(distances <= near_words, distances, 0).astype(np.int8)
    return TREE_CLASSES * near_distances + 2 * kinds + (other < word)
