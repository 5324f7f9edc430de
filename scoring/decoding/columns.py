"""The decoder's features, as columns of one matrix: Moses's own, and then the models'."""

from collections.abc import Sequence

import numpy as np

from ...schemas.protocols import SearchFeature
from ...schemas.ragged import Array
from ..nbest.values import Column, number_feature_names
from ..nbest.weights import Weights, as_vector, from_vector

REORDERING, DISTORTION, WORDS, PHRASES, TRANSLATION, COPIES, MODELS = 0, 8, 9, 10, 11, 15, 16
COPY_PENALTY = "UnknownWordPenalty0"  # its weight is never tuned

_UNTUNED = {
    "LexicalReordering0": [0.06] * 8,
    "Distortion0": [0.06],
    "WordPenalty0": [-0.2],
    "PhrasePenalty0": [0.04],
    "TranslationModel0": [0.04] * 4,
    COPY_PENALTY: [1.0],
}


class Columns:
    def __init__(self, features: Sequence[SearchFeature], reordering: bool) -> None:
        names = number_feature_names([name for each in features for name in each.names], _UNTUNED)
        untuned = [[weight] for each in features for weight in each.untuned_weights]
        weights = _UNTUNED | dict(zip(names, untuned, strict=True))
        self.all: list[Column] = [(name, k) for name in weights for k in range(len(weights[name]))]
        self.first_used = REORDERING if reordering else DISTORTION
        vector = np.concatenate([*weights.values()])
        self.untuned = from_vector(vector[self.first_used :], self.all[self.first_used :])

    def vector(self, weights: Weights) -> Array:
        return as_vector(weights, self.all, {name: len(w) for name, w in self.untuned.items()})
