"""What DBiCSNNLM sets against a gold unit, beside the paper's draws from IBM-1.

The paper's noise only changes target words, so it never asks whether a unit comes now or later. Nor
does it change their number, which a decoder's other phrases do.
"""

from typing import NamedTuple

import numpy as np

from ....schemas.network_settings import DBiCSNNLMSettings
from ....schemas.ragged import Array, offsets_of
from ...data.shuffle_buffer import ShuffleBuffer


class Contenders(NamedTuple):
    """The units that might come in each gold unit's place. The first is the gold unit itself."""

    units: Array  # [examples, 1 + later units]
    exists: Array  # the same shape: false past its pair's end, where `units` repeats the gold one


class UnitNoise:
    """Other units of a shuffle buffer as noise. A unit is named by its index in the buffer."""

    def __init__(self, buffer: ShuffleBuffer, settings: DBiCSNNLMSettings) -> None:
        units = buffer.unit_spans
        self._distances = np.arange(1 + settings.later_units)
        self._pair_ends = np.repeat(units.source.offsets[1:], units.source.lengths)  # [units]
        source = buffer.column("source")
        words = source.values[units.source_tokens(source)]
        # [units, draws]: units of the same source word, whose target sides might stand for its own
        self.namesakes = _draw_namesakes(words, settings.attested_noise, buffer.rng)

    def contenders(self, start: int, end: int) -> Contenders:
        """The units from `start` to `end`, each with those that follow it in its pair."""
        gold = np.arange(start, end)[:, None]
        later = gold + self._distances
        exists = later < self._pair_ends[gold]
        return Contenders(np.where(exists, later, gold), exists)


def _draw_namesakes(words: Array, draws: int, rng: np.random.Generator) -> Array:
    """For each of some words, so many places [words, draws] at which the same word stands."""
    places_by_word = np.argsort(words, kind="stable")
    counts = np.bincount(words)
    choices = rng.integers(counts[words][:, None], size=(len(words), draws))
    return places_by_word[offsets_of(counts)[words][:, None] + choices]
