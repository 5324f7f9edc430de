"""The decoder's features, as columns of one matrix: Moses's own, and then the models'."""

from collections.abc import Sequence

from ...etl.phrase_tables.columns import REORDERING_WIDTH, SCORES_WIDTH
from ...schemas.protocols import SearchFeature
from ...schemas.ragged import Array
from ..nbest.values import Column, number_feature_names
from ..nbest.weights import Weights, weights_to_vector

# The first column of each of Moses's features.
REORDERING = 0
DISTORTION = 8
WORD_PENALTY = 9
PHRASE_PENALTY = 10
TRANSLATION_MODEL = 11
UNKNOWN_WORD_PENALTY = 15
FIRST_MODEL_COLUMN = 16

TRANSLATION_SCORES = SCORES_WIDTH  # a feature for each of a phrase pair's scores

REORDERING_NAME = "LexicalReordering0"
UNKNOWN_WORD_NAME = "UnknownWordPenalty0"  # its weight is never tuned

# Moses's features in the order of their columns, with the weights that tuning starts from.
_UNTUNED_WEIGHTS = {
    REORDERING_NAME: [0.06] * REORDERING_WIDTH,
    "Distortion0": [0.06],
    "WordPenalty0": [-0.2],
    "PhrasePenalty0": [0.04],
    "TranslationModel0": [0.04] * TRANSLATION_SCORES,
    UNKNOWN_WORD_NAME: [1.0],
}


class FeatureColumns:
    """The names and the untuned weights of a decoder's feature columns.

    The search always has the reordering columns, so that the others keep their places. Without a
    reordering table they stay zero, and only the columns from `first_used` on are reported.
    """

    def __init__(self, features: Sequence[SearchFeature], has_reordering: bool) -> None:
        self.model_starts: list[int] = []  # each model's first column
        model_names: list[str] = []
        model_weights: list[float] = []
        for feature in features:
            self.model_starts.append(FIRST_MODEL_COLUMN + len(model_names))
            model_names += feature.names
            model_weights += feature.untuned_weights

        self.untuned_weights: Weights = {
            name: list(weights) for name, weights in _UNTUNED_WEIGHTS.items()
        }
        numbered_names = number_feature_names(model_names, _UNTUNED_WEIGHTS)
        for name, weight in zip(numbered_names, model_weights, strict=True):
            self.untuned_weights[name] = [float(weight)]

        self._all: list[Column] = []
        for name, weights in self.untuned_weights.items():
            self._all += [(name, index) for index in range(len(weights))]

        self.first_used = REORDERING if has_reordering else DISTORTION
        self.used = self._all[self.first_used :]
        if not has_reordering:
            del self.untuned_weights[REORDERING_NAME]

    def bonus_weight(self, weights: Array) -> float:
        """What a unit of log probability is worth: the sum of the table's and the models' weights.

        Tuning fixes no scale for those, so a bonus must follow theirs.
        """
        translation_columns = range(TRANSLATION_MODEL, TRANSLATION_MODEL + TRANSLATION_SCORES)
        return float(weights[[*translation_columns, *self.model_starts]].clip(min=0).sum())

    def weight_vector(self, weights: Weights) -> Array:
        """The weight of each column of the search: 0 for a feature that the weights leave out.

        A feature with the wrong number of weights is refused.
        """
        sizes = {name: len(untuned) for name, untuned in self.untuned_weights.items()}
        return weights_to_vector(weights, self._all, sizes)
