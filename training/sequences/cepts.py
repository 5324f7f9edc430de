"""Cepts: the groups of source and target words that the links connect.

The operation sequence model translates a cept at a time. Cepts are also known as minimal
translation units.
"""

from typing import NamedTuple

import numpy as np

from ...etl.runtime.kernels import kernel
from ...schemas.ragged import Ragged, offsets_of
from ...schemas.sentences import Hypotheses

UNLINKED = -1  # the cept of a word that has no link


class Cepts(NamedTuple):
    """The cept of every word, or UNLINKED. A cept is named by its first target position."""

    source: Ragged  # int32: a row for each hypothesis, with an item for each source word
    target: Ragged  # the same for the target words


def find_cepts(hypotheses: Hypotheses) -> Cepts:
    """The connected components of each hypothesis's links."""
    source_offsets = offsets_of(hypotheses.trees.heads.lengths[hypotheses.sentence])
    target_offsets = hypotheses.target.codes.offsets
    cepts = Cepts(
        source=Ragged(np.full(source_offsets[-1], UNLINKED, np.int32), source_offsets),
        target=Ragged(np.full(target_offsets[-1], UNLINKED, np.int32), target_offsets),
    )
    _name_components(hypotheses.links, cepts)
    return cepts


@kernel
def _name_components(links: Ragged, cepts: Cepts) -> None:
    """Give each linked word the least target position of its connected component.

    A word starts with the target position of one of its links. The lesser position then spreads
    along every link, until none changes.
    """
    for hypothesis in range(len(links.offsets) - 1):
        source_cepts = cepts.source.values[cepts.source.offsets[hypothesis] :]
        target_cepts = cepts.target.values[cepts.target.offsets[hypothesis] :]
        alignment = links.values[links.offsets[hypothesis] : links.offsets[hypothesis + 1]]
        for link in range(len(alignment)):
            source_position = alignment[link, 0]
            target_position = alignment[link, 1]
            source_cepts[source_position] = target_position
            target_cepts[target_position] = target_position

        changed = True
        while changed:
            changed = False
            for link in range(len(alignment)):
                source_position = alignment[link, 0]
                target_position = alignment[link, 1]
                changed |= source_cepts[source_position] != target_cepts[target_position]
                least = min(source_cepts[source_position], target_cepts[target_position])
                source_cepts[source_position] = least
                target_cepts[target_position] = least
