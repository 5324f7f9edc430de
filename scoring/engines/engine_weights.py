"""The weights for another engine's candidates, which stand on top of a system's own.

`System0` weighs the system's tuned score, as a log probability. Every other weight is added to that
of the feature with its name. So there are few to tune, and the defaults suit any system.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...schemas.errors import DbicsError
from ...schemas.ragged import Array
from ..decoding.columns import UNKNOWN_WORD_NAME
from ..nbest.values import Column
from ..nbest.weights import Weights, weights_to_vector
from ..translation.rescored_search import RescoredSearch

SYSTEM_NAME = "System0"
_RESCORING_PREFIX = "Rescoring"  # of the second set's names, where one file holds two sets
_LEAST_UNIT = 0.01  # tuning on very few pairs can leave no model with a positive weight

# The defaults are rounded weights that were tuned for t5-small on the English-French dev set.
DEFAULT_SEARCH: Weights = {
    SYSTEM_NAME: [1.0],
    "WordPenalty0": [0.15],
    "PhrasePenalty0": [0.0],
    "LM0": [0.0],
    "LMUnknown0": [0.0],
    "Agreement1gram0": [0.25],
    "Agreement2gram0": [0.3],
    "Agreement3gram0": [0.15],
    "Agreement4gram0": [0.05],
    "EnginePairs0": [0.1],
    "EngineNewWords0": [2.0],
}
DEFAULT_RESCORING: Weights = DEFAULT_SEARCH | {"BestOrder0": [0.0], "BestWords0": [0.0]}


class CombiningWeights(NamedTuple):
    """The weights of the search that combines, and of its rescoring if the system has that."""

    search: Weights = DEFAULT_SEARCH
    rescoring: Weights = DEFAULT_RESCORING

    @classmethod
    def from_joined(cls, weights: Weights) -> "CombiningWeights":
        """From what `joined` gives. Weights that were tuned for anything else are refused."""
        search = {}
        rescoring = {}
        for name, values in weights.items():
            if name.startswith(_RESCORING_PREFIX):
                rescoring[name.removeprefix(_RESCORING_PREFIX)] = values
            else:
                search[name] = values
        check_weights(search, DEFAULT_SEARCH, "combining", "--combine")
        if not rescoring:
            return cls(search)
        check_weights(rescoring, DEFAULT_RESCORING, "combining", "--combine")
        return cls(search, rescoring)

    def joined(self) -> Weights:
        """Both sets as one, for a file."""
        prefixed = {_RESCORING_PREFIX + name: values for name, values in self.rescoring.items()}
        return self.search | prefixed


def check_weights(weights: Weights, defaults: Weights, purpose: str, flags: str) -> None:
    """Refuse weights unless they have one number for each name of the defaults, and no others."""
    if {name: len(values) for name, values in weights.items()} != dict.fromkeys(defaults, 1):
        raise DbicsError(
            f"these weights are not for {purpose}: make some with tune --candidates {flags}".strip()
        )


class SystemWeights(NamedTuple):
    """A system's tuned weights for its search or its rescoring."""

    tuned: Weights
    unit: float  # what they give for a unit of log probability

    @classmethod
    def of_search(cls, system: RescoredSearch) -> "SystemWeights":
        """Those of a system's search."""
        return cls(system.decoder.weights, max(system.decoder.bonus_weight, _LEAST_UNIT))

    @classmethod
    def of_rescoring(cls, system: RescoredSearch) -> "SystemWeights":
        """Those of a system's rescoring, which are its search's if it has no such models."""
        if system.rescorer is None:
            return cls.of_search(system)
        unit = system.rescorer.bonus_weight(system.decoder)
        return cls(system.rescorer.weights, max(unit, _LEAST_UNIT))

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
        """From [hypotheses, columns], the values that the weights of these names multiply."""
        tuned = self.tuned | {UNKNOWN_WORD_NAME: [0.0]}
        values = np.zeros((len(features), len(names)))
        for place, name in enumerate(names):
            if name == SYSTEM_NAME:
                values[:, place] = features @ weights_to_vector(tuned, columns, {}) / self.unit
            elif (name, 0) in columns:
                values[:, place] = features[:, columns.index((name, 0))]
        return values
