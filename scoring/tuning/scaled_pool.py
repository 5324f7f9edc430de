"""The space in which optimisers search: a pool whose features have been scaled."""

import numpy as np

from ...schemas.ragged import Array
from ..evaluation.bleu import bleu
from .pool import Pool


class ScaledPool:
    """A pool whose features are scaled to vary alike among the hypotheses of a sentence.

    Random directions and penalties then treat them alike. A feature that never tells two
    hypotheses apart is left out. A vector of weights for the scaled features is called a point.
    """

    def __init__(self, pool: Pool) -> None:
        self.statistics = pool.statistics
        self.offsets = pool.offsets
        differences = pool.features - pool.features[:, pool.first_of_sentence()]
        self._scales = np.sqrt((differences**2).mean(axis=1))  # [columns]
        self._varies = self._scales > 0
        scaled = differences[self._varies] / self._scales[self._varies, None]
        self.features = scaled.astype(np.float32)  # [varying columns, hypotheses]

    def to_point(self, weights: Array) -> Array:
        """The point that ranks hypotheses as these weights of the pool's columns do."""
        return (weights * self._scales)[self._varies]

    def to_weights(self, point: Array) -> Array:
        """A point as a weight for each of the pool's columns: 0 for those that were left out."""
        weights = np.zeros(len(self._scales))
        weights[self._varies] = point / self._scales[self._varies]
        return weights

    def scores(self, point: Array) -> Array:
        """Each hypothesis's score at a point, less that of its sentence's first."""
        nonzero = np.flatnonzero(point)
        if len(nonzero) == 1:  # half of MERT's directions are axes, which need only one row
            axis = nonzero[0]
            return self.features[axis] * np.float32(point[axis])
        return point.astype(np.float32) @ self.features

    def for_each_hypothesis(self, by_sentence: Array) -> Array:
        """A value for each sentence, repeated for each of its hypotheses."""
        return np.repeat(by_sentence, np.diff(self.offsets))

    def best_hypotheses(self, point: Array) -> Array:
        """The index of each sentence's best hypothesis at a point, the earliest on a tie."""
        scores = self.scores(point)
        sentence_starts = self.offsets[:-1]
        best_scores = np.maximum.reduceat(scores, sentence_starts)
        tied_for_best = np.flatnonzero(scores == self.for_each_hypothesis(best_scores))
        return tied_for_best[np.searchsorted(tied_for_best, sentence_starts)]

    def bleu(self, point: Array) -> float:
        """The corpus BLEU of the hypotheses that are best at a point."""
        return float(bleu(self.statistics[self.best_hypotheses(point)].sum(axis=0)))


def unit_vector(vector: Array) -> Array:
    """The vector scaled to length 1. A vector of zeros stays as it is."""
    return vector / (np.linalg.norm(vector) or 1)
