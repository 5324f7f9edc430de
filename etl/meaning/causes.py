"""Which source words bring about which target words, as a sum of rates that EM estimates.

Each source token adds its own rate to every target word of its pair. Unlike IBM-1's probabilities,
a word's rates need not add up to 1, so *cannot* may bring about both *kann* and *nicht*. And unlike
an aligner's links, they leave nothing for *be*, which only often stands beside *cannot*.
"""

from typing import NamedTuple

import numpy as np

from ...schemas.ragged import Array, Ragged
from .cells import Cells

_ITERATIONS = 6
_LINK_WEIGHT = 4  # a link makes its cell so many times as likely, which settles rare words
_UNSEEN_USES = 2  # are added to each word's, so that a rare one does not explain everything
_STARTING_SHARE = 0.2  # of each cell, that EM starts with


class Causes(NamedTuple):
    """How far the source explains the target."""

    rates: Array  # [word pairs]: how often one use of the source word brings about the target word
    shares: Array  # [cells]: the probability that its source token brought about its target token


def estimate_causes(source: Ragged, target: Ragged, cells: Cells, word_pairs: Array) -> Causes:
    """The causes in some sentence pairs of word codes. `word_pairs` numbers each cell's two words.

    A target word may also come for no reason, at a rate for each source token.
    """
    uses = np.zeros(word_pairs.max() + 1)  # [word pairs]: of the source word
    uses[word_pairs] = np.bincount(source.values)[source.values[cells.source]] + _UNSEEN_USES
    source_lengths = source.lengths[target.row_ids()]  # [target tokens]
    weights = np.where(cells.is_linked, _LINK_WEIGHT, 1).astype(np.float32)

    shares = _STARTING_SHARE * weights
    idle_shares = np.ones(len(target.values))
    for _ in range(_ITERATIONS):
        rates = (np.bincount(word_pairs, shares) / uses).astype(np.float32)
        idle_rates = np.bincount(target.values, idle_shares) / len(source.values)

        shares = rates[word_pairs] * weights
        idle_shares = idle_rates[target.values] * source_lengths
        totals = np.bincount(cells.target, shares, len(idle_shares)) + idle_shares
        shares /= totals.astype(np.float32)[cells.target]
        idle_shares /= totals
    return Causes(rates, shares)
