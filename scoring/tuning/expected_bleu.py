"""Expected BLEU (Smith and Eisner 2006; Rosti et al. 2011): a smooth stand-in with a gradient.

Each sentence's hypotheses get softmax probabilities, and BLEU is taken of the expected statistics.
A penalty on the point's length keeps the softmax soft, and so keeps it from fitting noise.
"""

from typing import NamedTuple

import numpy as np
import scipy  # it loads its slow subpackages when they are first used

from ...schemas.ragged import Array
from ..evaluation.bleu import LENGTH, MATCHES, NGRAMS, ORDER, REFERENCE_LENGTH
from .scaled_pool import ScaledPool, unit_vector

_LENGTH_SOFTNESS = 0.002  # a length penalty's corner is rounded over this share of the length
_PSEUDO_COUNT = 0.01  # added to every expected statistic, so that its logarithm is finite
_LBFGS_OPTIONS = {"maxiter": 200, "ftol": 1e-8}


class Penalties(NamedTuple):
    """What is taken off log expected BLEU. The defaults suit a fixed list."""

    l2: float = 0.003  # on the point's squared length, for each sentence's share of log BLEU
    # Translations that are more than this times as long as their references lose as short ones do.
    longest_ratio: float = np.inf


LIST_PENALTIES = Penalties()


def maximise_expected_bleu(pool: ScaledPool, start: Array, penalties: Penalties) -> Array:
    """The weights of highest penalised expected BLEU that L-BFGS reaches from `start`.

    Both are points [features] in the pool's scaled space.
    """
    result = scipy.optimize.minimize(
        loss,
        unit_vector(start),
        args=(pool, pool.statistics.astype(np.float32), penalties),
        method="L-BFGS-B",
        jac=True,  # the loss comes with its gradient
        options=_LBFGS_OPTIONS,
    )
    return result.x


def loss(
    point: Array, pool: ScaledPool, statistics: Array, penalties: Penalties
) -> tuple[float, Array]:
    """Minus log expected BLEU plus the penalties at a point, and the gradient of that.

    `statistics` is the pool's, converted to float32 once for all calls.
    """
    sentence_starts = pool.offsets[:-1]
    scores = pool.scores(point)  # [hypotheses]
    best_scores = np.maximum.reduceat(scores, sentence_starts)  # [sentences]
    probabilities = np.exp(scores - pool.for_each_hypothesis(best_scores))
    probabilities /= pool.for_each_hypothesis(np.add.reduceat(probabilities, sentence_starts))
    expected_statistics = np.einsum("h,hs->s", probabilities, statistics, dtype=np.float64)
    expected_statistics += _PSEUDO_COUNT
    log_bleu, statistics_gradient = _smooth_log_bleu(expected_statistics, penalties.longest_ratio)

    # Back through the softmax: what each hypothesis gains over its sentence's expectation.
    gains = statistics @ statistics_gradient.astype(np.float32)  # [hypotheses]
    gains -= pool.for_each_hypothesis(np.add.reduceat(probabilities * gains, sentence_starts))
    penalty = penalties.l2 / len(sentence_starts)
    gradient = 2 * penalty * point - pool.features @ (probabilities * gains)
    return float(penalty * point @ point - log_bleu), gradient


def _smooth_log_bleu(statistics: Array, longest_ratio: float) -> tuple[float, Array]:
    """Log BLEU of summed statistics, with soft penalties for their length; and its gradient."""
    length = statistics[LENGTH]
    reference_length = statistics[REFERENCE_LENGTH]
    matches = statistics[MATCHES]
    ngrams = statistics[NGRAMS]
    brevity, brevity_slope = _soft_hinge(reference_length / length - 1)
    excess, excess_slope = _soft_hinge(length / reference_length - longest_ratio)
    log_bleu = np.log(matches / ngrams).mean() - brevity - excess

    gradient = np.empty(len(statistics))
    gradient[LENGTH] = brevity_slope * reference_length / length**2
    gradient[LENGTH] -= excess_slope / reference_length
    gradient[REFERENCE_LENGTH] = -gradient[LENGTH] * length / reference_length
    gradient[MATCHES] = 1 / (ORDER * matches)
    gradient[NGRAMS] = -1 / (ORDER * ngrams)
    return log_bleu, gradient


def _soft_hinge(value: float) -> tuple[float, float]:
    """max(value, 0) with its corner rounded, and the slope of that."""
    scaled = value / _LENGTH_SOFTNESS
    softplus = np.logaddexp(0, scaled)
    return _LENGTH_SOFTNESS * softplus, np.exp(scaled - softplus)
