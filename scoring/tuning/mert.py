"""Minimum error rate training (Och 2003)."""

from typing import NamedTuple

import numpy as np

from ...etl.runtime.kernels import allocating_kernel, kernel
from ...schemas.ragged import Array
from .bleu import bleu
from .scaled import ScaledPool

_LEAST_GAIN = 0.005  # BLEU; a round of directions that gains less ends a climb
_RESTART_SPREAD = 0.5


class _Changes(NamedTuple):
    """Each step along a line at which a sentence's best hypothesis becomes another."""

    steps: Array  # [changes]
    old: Array
    new: Array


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
        found = _Changes(np.empty(len(scores)), *np.empty((2, len(scores)), np.int64))
        leftmost = np.empty(len(self._pool.offsets) - 1, np.int64)
        count = _envelopes(scores, slopes, self._pool.offsets, leftmost, found)
        order, statistics = np.argsort(found.steps[:count]), self._pool.statistics
        steps, old, new = (column[order] for column in found)
        changes = statistics[new] - statistics[old]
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


@allocating_kernel
def _envelopes(scores: Array, slopes: Array, offsets: Array, leftmost: Array, out: _Changes) -> int:
    """Each sentence's best hypothesis far to the left, and its changes. Returns their number.

    The upper envelope runs from the flattest line, over the one that is best at step 0, to the
    steepest. Only a line that passes above one of their two crossings can lie on it; of those, the
    next is always the first to cross the last.
    """
    count = 0
    lines = np.empty(len(scores) + 1, np.int64)
    for sentence in range(len(leftmost)):
        start, end = offsets[sentence], offsets[sentence + 1]
        heights, rises = scores[start:end], slopes[start:end]
        flattest, top, steepest = _extremes(heights, rises)
        left, top, right = start + flattest, start + top, start + steepest
        leftmost[sentence] = left
        if left == right:
            continue
        early = _crossing(scores, slopes, left, top if slopes[top] > slopes[left] else right)
        late = _crossing(scores, slopes, top if slopes[top] < slopes[right] else left, right)
        low, high = scores[left] + early * slopes[left], scores[right] + late * slopes[right]
        lines[0], alive = top, 1
        for h in range(len(heights)):
            if (heights[h] + early * rises[h] > low) | (heights[h] + late * rises[h] > high):
                lines[alive], alive = start + h, alive + 1
        while left != right:
            step, best, kept = _crossing(scores, slopes, left, right), right, 0
            for at in range(alive):
                h = lines[at]
                if slopes[h] > slopes[left]:
                    lines[kept], kept = h, kept + 1
                    crossing = _crossing(scores, slopes, left, h)
                    if crossing < step or (crossing == step and slopes[h] > slopes[best]):
                        step, best = crossing, h
            out.steps[count], out.old[count], out.new[count] = step, left, best
            count, alive = count + 1, kept
            left = right if slopes[best] == slopes[right] else best
    return count


@kernel
def _extremes(scores: Array, slopes: Array) -> tuple[int, int, int]:
    """The best line far to the left, at step 0, and far to the right."""
    left = top = right = 0
    least, highest, most = slopes[0], scores[0], slopes[0]
    for h in range(len(scores)):
        if slopes[h] <= least and (slopes[h] < least or scores[h] > scores[left]):
            left, least = h, slopes[h]
        if slopes[h] >= most and (slopes[h] > most or scores[h] > scores[right]):
            right, most = h, slopes[h]
        if scores[h] > highest:
            top, highest = h, scores[h]
    return left, top, right


@kernel
def _crossing(scores: Array, slopes: Array, flatter: int, steeper: int) -> float:
    rise = np.float64(slopes[steeper]) - slopes[flatter]
    return (np.float64(scores[flatter]) - scores[steeper]) / rise
