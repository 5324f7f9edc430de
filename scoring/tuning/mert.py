"""Minimum error rate training (Och 2003): exact line searches for the highest BLEU."""

import numpy as np

from ...schemas.ragged import Array
from ..evaluation.bleu import bleu
from .envelopes import upper_envelopes
from .scaled_pool import ScaledPool, unit_vector

_LEAST_GAIN = 0.005  # in BLEU; a round of directions that gains less ends a climb
_RESTART_DISTANCE = 0.5  # from the best point so far, whose length is 1
_NARROWEST_INTERVAL = 1e-5  # relative to its step; float32 scores cannot land in a narrower one
_UNUSABLE = -1  # below any BLEU


class Mert:
    """MERT on one pool of hypotheses."""

    def __init__(self, pool: ScaledPool) -> None:
        self._pool = pool

    def run(self, start: Array, restarts: int, rng: np.random.Generator) -> Array:
        """The best point that climbs reach, from `start` and from random points near the best."""
        if not start.any():
            start = rng.standard_normal(len(start))
        best_bleu, best_point = self._climb(start, rng)
        for _ in range(restarts):
            offset = _RESTART_DISTANCE * unit_vector(rng.standard_normal(len(start)))
            reached_bleu, point = self._climb(best_point + offset, rng)
            if reached_bleu > best_bleu:
                best_bleu = reached_bleu
                best_point = point
        return best_point

    def line_search(self, scores: Array, slopes: Array) -> tuple[float, float]:
        """The best BLEU of `scores + step * slopes` over all steps, and a step that gives it.

        The step is the middle of its interval. Of equally good intervals, the nearest to 0 wins.
        """
        statistics = self._pool.statistics
        leftmost, breakpoints = upper_envelopes(scores, slopes, self._pool.offsets)
        changes = statistics[breakpoints.best_after] - statistics[breakpoints.best_before]
        leftmost_sums = statistics[leftmost].sum(axis=0)
        interval_bleus = bleu(np.vstack([leftmost_sums, changes]).cumsum(axis=0))
        steps = breakpoints.steps
        if len(steps) == 0:
            return float(interval_bleus[0]), 0.0

        # The two unbounded intervals are given a width of 1.
        bounds = np.concatenate([[steps[0] - 1], steps, [steps[-1] + 1]])
        too_narrow = np.diff(bounds) < _NARROWEST_INTERVAL * np.maximum(1, np.abs(bounds[1:]))
        interval_bleus[too_narrow] = _UNUSABLE
        middles = (bounds[:-1] + bounds[1:]) / 2
        best_intervals = np.flatnonzero(interval_bleus == interval_bleus.max())
        nearest = best_intervals[np.abs(middles[best_intervals]).argmin()]
        return float(interval_bleus[nearest]), float(middles[nearest])

    def _climb(self, point: Array, rng: np.random.Generator) -> tuple[float, Array]:
        """Climb from a point to a local optimum, and return its BLEU and that optimum.

        Each round searches along every axis and as many random directions, in random order.
        """
        dimensions = len(point)
        point = unit_vector(point)
        scores = self._pool.scores(point)
        best_bleu = self._pool.bleu(point)
        bleu_before_round = -np.inf
        while best_bleu > bleu_before_round + _LEAST_GAIN:
            bleu_before_round = best_bleu
            random_directions = rng.standard_normal((dimensions, dimensions))
            directions = rng.permutation(np.vstack([np.eye(dimensions), random_directions]))
            for direction in map(unit_vector, directions):
                line_bleu, step = self.line_search(scores, self._pool.scores(direction))
                moved_point = point + step * direction
                if line_bleu > best_bleu and moved_point.any():
                    point = unit_vector(moved_point)
                    scores = self._pool.scores(point)
                    best_bleu = line_bleu
        return self._pool.bleu(point), point
