"""The decoder's features, as columns of one matrix: Moses's own, and then the models'."""

from collections.abc import Sequence

import numpy as np

from ...etl.phrase_tables.columns import SCORES_WIDTH
from ...etl.phrase_tables.layout import TableLayout
from ...schemas.protocols import SearchFeature
from ...schemas.ragged import Array
from ..nbest.values import Column, number_feature_names
from ..nbest.weights import UNKNOWN_WORD_NAME, Weights, weights_to_vector

# The first column of each of Moses's features.
REORDERING = 0
DISTORTION = 8
WORD_PENALTY = 9
PHRASE_PENALTY = 10
TRANSLATION_MODEL = 11
UNKNOWN_WORD_PENALTY = 15
FIRST_MODEL_COLUMN = 16  # unless an imported table has further scores, which then come first

TRANSLATION_SCORES = SCORES_WIDTH  # a feature for each of a phrase pair's scores

REORDERING_NAME = "LexicalReordering0"
TRANSLATION_NAME = "TranslationModel0"

# The weights that tuning starts from.
_UNTUNED_REORDERING = 0.06
_UNTUNED_TRANSLATION = 0.04
_UNTUNED_PENALTIES = {"Distortion0": 0.06, "WordPenalty0": -0.2, "PhrasePenalty0": 0.04}

_LEAST_BONUS_WEIGHT = 0.01  # tuning on very few pairs can leave no model with a positive weight


class FeatureColumns:
    """The names and the untuned weights of a decoder's features, and their columns in the search.

    The search has the columns of dbics's own tables, so that one compiled search serves any table.
    A feature may take several: the discontinuous orientation of an msd model takes left and right.
    A column that no feature takes, as without a reordering table, weighs nothing.
    """

    def __init__(
        self, features: Sequence[SearchFeature], has_reordering: bool, layout: TableLayout
    ) -> None:
        self.untuned_weights: Weights = {}
        if has_reordering:
            self.untuned_weights[REORDERING_NAME] = [_UNTUNED_REORDERING] * layout.reordering.width
        self.untuned_weights |= {name: [weight] for name, weight in _UNTUNED_PENALTIES.items()}
        self.untuned_weights[TRANSLATION_NAME] = [_UNTUNED_TRANSLATION] * layout.score_count
        self.untuned_weights[UNKNOWN_WORD_NAME] = [1.0]

        in_search = _table_columns(layout)
        self.of_models: list[Column] = []
        self.model_starts: list[int] = []  # each model's first column in the search
        for feature in features:
            self.model_starts.append(len(in_search))
            names = number_feature_names(feature.names, self.untuned_weights)
            for name, weight in zip(names, feature.untuned_weights, strict=True):
                self.untuned_weights[name] = [float(weight)]
                in_search.append((name, 0))
                self.of_models.append((name, 0))

        self.used: list[Column] = []  # those that lists and weights have
        for name, weights in self.untuned_weights.items():
            self.used += [(name, index) for index in range(len(weights))]
        # [columns of the search, used columns]: whether the one counts towards the other.
        self._counts_towards = np.array(
            [[column == used for used in self.used] for column in in_search], np.float32
        )

    def used_values(self, search_values: Array) -> Array:
        """Rows of values in the search's columns, as the values of the `used` columns."""
        return search_values @ self._counts_towards

    def bonus_weight(self, weights: Array) -> float:
        """What a unit of log probability is worth: the sum of the table's and the models' weights.

        Tuning fixes no scale for those, so a bonus must follow theirs.
        """
        translation_columns = range(TRANSLATION_MODEL, TRANSLATION_MODEL + TRANSLATION_SCORES)
        total = weights[[*translation_columns, *self.model_starts]].clip(min=0).sum()
        return max(float(total), _LEAST_BONUS_WEIGHT)

    def weight_vector(self, weights: Weights) -> Array:
        """The weight of each column of the search: 0 for a feature that the weights leave out.

        A feature with the wrong number of weights is refused.
        """
        sizes = {name: len(untuned) for name, untuned in self.untuned_weights.items()}
        return self._counts_towards @ weights_to_vector(weights, self.used, sizes)


def _table_columns(layout: TableLayout) -> list[tuple[str, int | None]]:
    """The feature that each column of the search counts towards, up to the first model's."""
    columns = [(REORDERING_NAME, score) for score in layout.reordering.score_indices]
    columns += [(name, 0) for name in _UNTUNED_PENALTIES]
    columns += [(TRANSLATION_NAME, score) for score in range(TRANSLATION_SCORES)]
    columns.append((UNKNOWN_WORD_NAME, 0))
    columns += [(TRANSLATION_NAME, score) for score in range(SCORES_WIDTH, layout.score_count)]
    return columns
