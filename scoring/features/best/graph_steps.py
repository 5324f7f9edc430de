"""The edges of a search graph in the steps that `best` reads: a source position and a word each.

A word without links takes the position of the nearest linked word, or of the right one on a tie.
That may lie in a neighbouring phrase. So the unlinked words that end an edge wait, and are read as
the first steps of the next edge, where they have negative offsets.
"""

import numpy as np

from ....etl.runtime.containers import NONE
from ....schemas.ragged import Array
from ....schemas.sentences import Hypotheses
from ....training.networks.windows import affiliations


class GraphSteps:
    """The steps of each edge, given the edge before it.

    `edge_options` names each edge's row of `options`. An edge that `is_last` ends its sentence, and
    so has no words that wait.
    """

    def __init__(self, options: Hypotheses, edge_options: Array, is_last: Array) -> None:
        words = options.target.codes
        self._positions = affiliations(words.offsets, options.links, options.phrases)
        # Few of all the options' words are in the graph, and only those are looked up.
        is_used = np.bincount(edge_options, minlength=words.row_count) > 0
        used_codes = np.unique(words.values[is_used[words.row_ids()]])
        self._words = np.searchsorted(used_codes, words.values)
        self.spellings = [options.target.spellings[code] for code in used_codes.tolist()]

        leading, trailing = _unlinked_ends(options)
        self.word_counts = words.lengths[edge_options]
        self._starts = words.offsets[edge_options]
        self._leading = leading[edge_options]
        # These have a last entry for NONE, which stands before a sentence's first edge.
        self._ends = np.append(self._starts + self.word_counts, 0)
        self.waiting = np.append(np.where(is_last, 0, trailing[edge_options]), 0)

    def at(self, before: Array, edges: Array, offsets: Array) -> tuple[Array, Array]:
        """The positions, and the indices of `spellings`, at these offsets into these edges."""
        starts = self._starts[edges]
        tokens = np.where(offsets < 0, self._ends[before], starts) + offsets

        leading = self._leading[edges]
        distance_left = self.waiting[before] + 1 + offsets
        distance_right = leading - offsets
        goes_left = (before != NONE) & (distance_left < distance_right)
        lenders = np.where(goes_left, self._ends[before] - 1, starts)
        positions = self._positions[np.where(offsets < leading, lenders, tokens)]
        return positions, self._words[tokens]


def _unlinked_ends(options: Hypotheses) -> tuple[Array, Array]:
    """How many words of each option stand before its first linked one, and after its last."""
    links = options.links
    has_links = links.lengths > 0
    first_links = links.offsets[:-1][has_links]
    leading, trailing = np.zeros((2, links.row_count), np.int64)
    leading[has_links] = np.minimum.reduceat(links.values[:, 1], first_links)
    last_linked = np.maximum.reduceat(links.values[:, 1], first_links)
    trailing[has_links] = options.target.codes.lengths[has_links] - 1 - last_linked
    return leading, trailing
