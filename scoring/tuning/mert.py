"""Minimum error rate training (Och 2003)."""

import numpy as np

from ...etl.compiled import kernel
from ...schemas.ragged import Array
from .bleu import bleu
from .scaled import ScaledPool

_LEAST_GAIN = 0.005  # BLEU; a round of directions that gains less ends a climb
_RESTART_SPREAD = 0.5


class Mert:
    def __init__(self, pool: ScaledPool) -> None:
        self._pool = pool

    def run(self, start: Array, restarts: int, rng: np.random.Generator) -> Array:
        """The best point that climbs find, from `start` and from random points near the best."""
        best = self._climb(start if start.any() else rng.standard_normal(len(start)), rng)
        for _ in range(restarts):
            point = best[1] + _RESTART_SPREAD * _unit(rng.standard_normal(len(start)))
            best = max(best, self._climb(point, rng), key=lambda found: found[0])
        return best[1]

    def line_search(self, scores: Array, slopes: Array) -> tuple[float, float]:
        """The best BLEU of `scores + step * slopes`, and a step in the middle of its interval."""
        steps, (old, new) = np.empty(len(scores)), np.empty((2, len(scores)), np.int64)
        leftmost = np.empty(len(self._pool.offsets) - 1, np.int64)
        count = _envelopes(scores, slopes, self._pool.offsets, leftmost, steps, old, new)
        order = np.argsort(steps[:count])
        steps, statistics = steps[order], self._pool.statistics
        changes = statistics[new[order]] - statistics[old[order]]
        scored = bleu(np.vstack([statistics[leftmost].sum(axis=0), changes]).cumsum(axis=0))
        if not count:
            return float(scored[0]), 0.0
        bounds = np.concatenate([[steps[0] - 1], steps, [steps[-1] + 1]])
        # An interval too narrow for float32 scores to land in is passed over.
        scored[np.diff(bounds) < 1e-5 * np.maximum(1, np.abs(bounds[1:]))] = -1
        middles = (bounds[:-1] + bounds[1:]) / 2
        best = np.flatnonzero(scored == scored.max())
        at = best[np.abs(middles[best]).argmin()]
        return float(scored[at]), float(middles[at])

    def _climb(self, point: Array, rng: np.random.Generator) -> tuple[float, Array]:
        """Search along each axis and as many random directions, until a round gains nothing."""
        point = _unit(point)
        scores = self._pool.scores(point)
        reached, before = self._pool.bleu(point), -np.inf
        while reached > before + _LEAST_GAIN:
            before = reached
            directions = np.vstack([np.eye(len(point)), rng.standard_normal((len(point),) * 2)])
            for direction in map(_unit, rng.permutation(directions)):
                found, step = self.line_search(scores, self._pool.scores(direction))
                if found > reached and (point + step * direction).any():
                    point = _unit(point + step * direction)
                    scores, reached = self._pool.scores(point), found
        return self._pool.bleu(point), point


def _unit(vector: Array) -> Array:
    return vector / (np.linalg.norm(vector) or 1)


@kernel
def _envelopes(
    scores: Array,
    slopes: Array,
    offsets: Array,
    leftmost: Array,
    steps: Array,
    old: Array,
    new: Array,
) -> int:
    """Each sentence's best hypothesis far to the left, and each step at which its best changes.

    The upper envelope runs from the flattest line to the steepest. Only a line that passes above
    their crossing can lie between them; of those, the next is always the first to cross the last.
    """
    count = 0
    lines = np.empty(len(scores), np.int64)
    for sentence in range(len(leftmost)):
        start, end = offsets[sentence], offsets[sentence + 1]
        left = right = start
        for h in range(start, end):
            if slopes[h] < slopes[left] or (slopes[h] == slopes[left] and scores[h] > scores[left]):
                left = h
            if slopes[h] > slopes[right] or (
                slopes[h] == slopes[right] and scores[h] > scores[right]
            ):
                right = h
        leftmost[sentence] = left
        if left == right:
            continue
        step = _crossing(scores, slopes, left, right)
        level, alive = scores[left] + step * slopes[left], 0
        for h in range(start, end):
            lines[alive] = h
            alive += scores[h] + step * slopes[h] > level
        while left != right:
            step, best, kept = _crossing(scores, slopes, left, right), right, 0
            for at in range(alive):
                h = lines[at]
                if slopes[h] > slopes[left]:
                    lines[kept], kept = h, kept + 1
                    crossing = _crossing(scores, slopes, left, h)
                    if crossing < step or (crossing == step and slopes[h] > slopes[best]):
                        step, best = crossing, h
            steps[count], old[count], new[count] = step, left, best
            count, alive = count + 1, kept
            left = right if slopes[best] == slopes[right] else best
    return count


@kernel
def _crossing(scores: Array, slopes: Array, flatter: int, steeper: int) -> float:
    rise = np.float64(slopes[steeper]) - slopes[flatter]
    return (np.float64(scores[flatter]) - scores[steeper]) / rise
