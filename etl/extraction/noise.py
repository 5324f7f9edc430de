"""Noise for noise-contrastive training: target words drawn from IBM-1's t(target | source).

A draw is fixed by the seed, the pair's id and the target word's position. So it does not depend on
how the corpus is cut into shards, or on which worker makes it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import UNKNOWN
from ..alignment.lexicon import Lexicon
from ..runtime.kernels import kernel
from ..text.vocabulary import cap_ids

_POSITION_BITS = 16  # of a token's key, below its pair's id; no sentence is that long
_SPLITMIX_STEP = np.uint64(0x9E3779B97F4A7C15)  # what SplitMix64 adds to its state for each output
_FRACTION_BITS = 53  # the precision of a float64


class NoiseTable(NamedTuple):
    """Walker's alias tables, one for each source word, which give a draw in constant time.

    A source word has an entry for each of its translations. A draw picks one of those entries
    uniformly, and then takes either the entry's own target word or its alias.
    """

    offsets: Array  # [source ids + 1]: where each source word's entries start
    targets: Array  # [entries]: the entry's own target word
    aliases: Array  # [entries]: the target word that it gives otherwise
    shares: Array  # float32 [entries]: the probability that it gives its own target

    @classmethod
    def from_lexicon(cls, ibm1: Lexicon) -> NoiseTable:
        """The alias tables that draw each target word in proportion to its weight in `ibm1`."""
        entry_counts = np.diff(ibm1.offsets)  # [source ids]
        mean_weights = ibm1.source_totals() / np.maximum(entry_counts, 1)
        shares = ibm1.weights / ibm1.repeat_by_source(mean_weights)
        table = cls(
            offsets=ibm1.offsets,
            targets=ibm1.targets,
            aliases=ibm1.targets.copy(),
            shares=shares.astype(np.float32),
        )
        _assign_aliases(table)
        return table

    def draw(self, source_words: Ragged, pair_ids: Array, seed: int, draws: int) -> Array:
        """Noise words [target tokens, draws] for the target tokens of some pairs.

        `source_words` has a row for each pair, with the id of the source word that each target
        token translates. A source word without entries gives the unknown word.
        """
        keys = (pair_ids[source_words.row_ids()] << _POSITION_BITS) | source_words.positions()
        words = cap_ids(source_words.values, len(self.offsets) - 1)
        order = np.argsort(words)  # drawing word by word keeps a word's entries in the cache
        noise = np.full((len(words), draws), UNKNOWN, np.int32)
        _draw_noise(self, words, keys, order, seed, noise)
        return noise


@kernel
def _assign_aliases(table: NoiseTable) -> None:
    """Give each entry whose share is below 1 an alias, in place.

    At the start, the shares of a source word's entries have a mean of 1. An entry that falls short
    takes the rest from a donor, whose share is 1 or more, and that donor's target is its alias.
    """
    shares = table.shares
    for word in range(len(table.offsets) - 1):
        start = table.offsets[word]
        end = table.offsets[word + 1]
        donor = start
        for entry in range(start, end):
            receiver = entry
            while receiver <= entry and shares[receiver] < 1:
                while donor < end and shares[donor] < 1:
                    donor += 1
                if donor == end:  # only rounding left the receiver short
                    break
                table.aliases[receiver] = table.targets[donor]
                shares[donor] -= 1 - shares[receiver]
                # If the gift left the donor short, and the scan has passed it, it receives next.
                receiver = donor


@kernel
def _splitmix(state: np.uint64) -> np.uint64:
    """The 64 random bits of a state: the output function of SplitMix64, with its constants."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def _uniform(state: np.uint64) -> float:
    """The random number in [0, 1) of a SplitMix64 state."""
    return float(_splitmix(state) >> np.uint64(64 - _FRACTION_BITS)) / 2.0**_FRACTION_BITS


@kernel
def _draw_noise(
    table: NoiseTable, words: Array, keys: Array, order: Array, seed: int, noise: Array
) -> None:
    """Fill `noise` [tokens, draws] from the entries of each token's source word in `words`.

    Each token has a random sequence of its own, which starts from the seed and the token's key.
    So the `order` in which the tokens are visited changes only the speed.
    """
    for token in order:
        first_entry = table.offsets[words[token]]
        entry_count = table.offsets[words[token] + 1] - first_entry
        if entry_count == 0:
            continue
        state = _splitmix(_splitmix(np.uint64(seed)) ^ np.uint64(keys[token]))
        for draw in range(noise.shape[1]):
            state += _SPLITMIX_STEP
            # The whole part of one number picks the entry, and its fraction the target or alias.
            scaled = _uniform(state) * entry_count
            entry = first_entry + int(scaled)
            takes_target = scaled - int(scaled) < table.shares[entry]
            noise[token, draw] = table.targets[entry] if takes_target else table.aliases[entry]
