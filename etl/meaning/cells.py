"""The cells of some pairs of phrases or sentences: each source token with each target token."""

from typing import NamedTuple

import numpy as np

from ...schemas.ragged import Array, Ragged, concat_ranges, offsets_of


class Cells(NamedTuple):
    """Pairs of tokens, each by its index among all the tokens of its side."""

    source: Array
    target: Array
    is_linked: Array

    @classmethod
    def of_pairs(cls, source: Ragged, target: Ragged, links: Ragged) -> "Cells":
        """Every cell of the pairs that have these rows of tokens, and these links."""
        rows = target.row_ids()  # [target tokens]
        widths = source.lengths[rows]
        source_tokens = concat_ranges(source.offsets[rows], widths)
        target_tokens = np.repeat(np.arange(len(rows)), widths)

        linked_targets = target.offsets[links.row_ids()] + links.values[:, 1]
        is_linked = np.zeros(len(target_tokens), bool)
        is_linked[offsets_of(widths)[linked_targets] + links.values[:, 0]] = True
        return cls(source_tokens, target_tokens, is_linked)

    def filter(self, keep: Array) -> "Cells":
        """The cells that a mask or some indices choose."""
        return Cells(self.source[keep], self.target[keep], self.is_linked[keep])

    def reversed(self) -> "Cells":
        """The same cells, with the target in the source's place."""
        return Cells(self.target, self.source, self.is_linked)
