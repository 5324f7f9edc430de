"""Draws from IBM-1, each fixed by the seed, the pair's id and the target word's position."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import UNKNOWN
from ..alignment.lexicon import Lexicon
from ..runtime.kernels import kernel
from ..text.vocabulary import cap_ids


class NoiseTable(NamedTuple):
    """Walker's alias table: a draw picks an entry, and then its target or its alias."""

    offsets: Array  # [source ids + 1]
    targets: Array
    aliases: Array
    shares: Array  # float32: how often the entry gives its own target

    @classmethod
    def from_lexicon(cls, table: Lexicon) -> NoiseTable:
        sizes = np.diff(table.offsets)
        shares = table.weights / table.spread(table.source_totals() / np.maximum(sizes, 1))
        noise = cls(table.offsets, table.targets, table.targets.copy(), shares.astype(np.float32))
        _pair_up(noise)
        return noise

    def draw(self, sources: Ragged, ids: Array, seed: int, draws: int) -> Array:
        """[target words, draws], given the source word of each target word in the pairs `ids`."""
        keys = ids[sources.row_ids()] << 16 | sources.positions()
        words = cap_ids(sources.values, len(self.offsets) - 1)
        noise = np.full((len(words), draws), UNKNOWN, np.int32)
        _draw(self, words, keys, np.argsort(words), seed, noise)
        return noise


@kernel
def _pair_up(table: NoiseTable) -> None:
    """Top each entry whose share is below 1 up from one whose share is above."""
    shares = table.shares
    for word in range(len(table.offsets) - 1):
        rich, end = table.offsets[word], table.offsets[word + 1]
        for entry in range(rich, end):
            poor = entry
            while poor <= entry and shares[poor] < 1:
                while rich < end and shares[rich] < 1:
                    rich += 1
                if rich == end:
                    break
                table.aliases[poor] = table.targets[rich]
                shares[rich] -= 1 - shares[poor]
                poor = rich  # if the gift left it short and the scan has passed it, it is next


@kernel
def _mix(state: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


@kernel
def _draw(
    table: NoiseTable, words: Array, keys: Array, order: Array, seed: int, noise: Array
) -> None:
    """`order` groups the tokens by word, which keeps the word's entries in the cache."""
    for token in order:
        first = table.offsets[words[token]]
        size = table.offsets[words[token] + 1] - first
        state = _mix(_mix(np.uint64(seed)) ^ np.uint64(keys[token]))
        for draw in range(noise.shape[1] if size else 0):
            state += np.uint64(0x9E3779B97F4A7C15)
            point = (_mix(state) >> np.uint64(11)) / 2.0**53 * size
            entry = first + int(point)
            own = point - int(point) < table.shares[entry]
            noise[token, draw] = table.targets[entry] if own else table.aliases[entry]
