"""A system's tuned weights as one feature, on which the weights for candidates stand."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...schemas.ragged import Array
from ..decoding.columns import TRANSLATION_NAME, UNKNOWN_WORD_NAME
from ..decoding.rescored_search import RescoredSearch
from ..nbest.values import Column
from ..nbest.weights import Weights, weights_to_vector
from .engine_weights import SYSTEM_NAME


class SystemWeights(NamedTuple):
    """A system's tuned weights for its search or its rescoring."""

    tuned: Weights
    unit: float  # what they give for a unit of log probability

    @classmethod
    def of_search(cls, system: RescoredSearch) -> "SystemWeights":
        """The weights of a system's search."""
        unit = system.decoder.bonus_weight
        return cls(_without_rewards_for_rarity(system.decoder.weights), unit)

    @classmethod
    def of_rescoring(cls, system: RescoredSearch) -> "SystemWeights":
        """The weights of a system's rescoring, or of its search if it has no second pass."""
        if system.rescorer is None:
            return cls.of_search(system)
        unit = system.rescorer.bonus_weight(system.decoder)
        return cls(_without_rewards_for_rarity(system.rescorer.weights), unit)

    def with_added(self, added: Weights) -> Weights:
        """The weight of every feature, once these stand on top."""
        share = added[SYSTEM_NAME][0] / self.unit
        weights = {name: [share * value for value in values] for name, values in self.tuned.items()}
        for name, (value,) in added.items():
            weights[name] = [value + weights.get(name, [0.0])[0]]
        del weights[SYSTEM_NAME]
        if UNKNOWN_WORD_NAME in self.tuned:
            weights[UNKNOWN_WORD_NAME] = self.tuned[UNKNOWN_WORD_NAME]
        return weights

    def project(self, features: Array, columns: Sequence[Column], names: Sequence[str]) -> Array:
        """The values that these names' weights multiply, from features [hypotheses, columns]."""
        tuned = self.tuned | {UNKNOWN_WORD_NAME: [0.0]}
        values = np.zeros((len(features), len(names)))
        for place, name in enumerate(names):
            if name == SYSTEM_NAME:
                values[:, place] = features @ weights_to_vector(tuned, columns, {}) / self.unit
            elif (name, 0) in columns:
                values[:, place] = features[:, columns.index((name, 0))]
        return values


def _without_rewards_for_rarity(weights: Weights) -> Weights:
    """The weights, with none of the phrase table's below 0.

    Tuning on few pairs can leave one so. An engine's phrases are far less likely than the table's,
    and the search would then seek out the least likely.
    """
    return weights | {TRANSLATION_NAME: [max(weight, 0.0) for weight in weights[TRANSLATION_NAME]]}
