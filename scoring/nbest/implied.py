"""Two features that every line of a list implies: the decoder's total, and the length.

A decoder that divides its score by the length, as Marian does with `--normalize`, ranks by a total
that no weighted sum of its features gives. With these two, weights can keep its ranking.
"""

from collections.abc import Collection

import numpy as np

from .entries import Entries
from .layout import TOTAL
from .values import FeatureValues

LENGTH = "HypothesisLength0"  # in the list's own tokens


def with_implied_features(
    features: FeatureValues, entries: Entries, wanted: Collection[str]
) -> FeatureValues:
    """A block's feature values, with those implied features that are among the wanted names."""
    for name in (TOTAL, LENGTH):
        if name not in wanted:
            continue
        values = entries.totals() if name == TOTAL else entries.text()[0].codes.lengths
        column_indices = np.full(len(entries), len(features.columns))
        features = FeatureValues(
            columns=[*features.columns, (name, 0)],
            rows=np.concatenate([features.rows, np.arange(len(entries))]),
            column_indices=np.concatenate([features.column_indices, column_indices]),
            values=np.concatenate([features.values, values]),
        )
    return features
