"""From a pool of hypotheses to the weights that give them the best BLEU."""

import logging
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from ...etl.runtime.threads import ordered_map
from ...schemas.errors import DbicsError
from ...schemas.ragged import Array
from ...schemas.settings import TuneSettings
from ..evaluation.bleu import UNIGRAM_MATCHES
from ..nbest.weights import Weights, check_weights_match, vector_to_weights, weights_to_vector
from .expected_bleu import LIST_PENALTIES, Penalties, maximise_expected_bleu
from .mert import Mert
from .pool import Pool
from .scaled_pool import ScaledPool

log = logging.getLogger(__name__)


def tune_pool(
    pool: Pool, start: Weights | None, settings: TuneSettings, origin: str = "the pool"
) -> Weights:
    """The weights that give a pool the best BLEU, scaled so that their absolute values sum to 1.

    Without `start`, the search starts from weights that imitate the pool's own totals. A feature
    that tells no hypotheses apart gets 0. `origin` names the pool in a refusal.
    """
    scaled = scaled_for_tuning(pool, origin)
    start_point = scaled.to_point(_as_vector(start, pool) if start else _imitating_weights(pool))
    log.info("BLEU %.2f at the start", scaled.bleu(start_point))
    vector = scaled.to_weights(optimise(scaled, start_point, settings))
    return vector_to_weights(vector / np.abs(vector).sum(), pool.columns)


def scaled_for_tuning(pool: Pool, origin: str) -> ScaledPool:
    """The pool with its features scaled. It is refused if no weights could change its BLEU."""
    scaled = ScaledPool(pool)
    if len(scaled.features) == 0:
        raise DbicsError(f"nothing to tune: no feature tells two hypotheses of {origin} apart")
    if not pool.statistics[:, UNIGRAM_MATCHES].any():
        raise DbicsError(f"nothing to tune: no hypothesis of {origin} has a word of its reference")
    return scaled


def optimise(
    pool: ScaledPool, start: Array, settings: TuneSettings, penalties: Penalties = LIST_PENALTIES
) -> Array:
    """The best point that the settings' method finds: by expected BLEU, or the mean of MERT runs.

    MERT climbs from the best expected BLEU, since alone it stalls among many features.
    """
    with threadpool_limits(1, "blas"):  # the sums must not depend on the number of cores
        expected_best = maximise_expected_bleu(pool, start, penalties)
    log.info("BLEU %.2f at the best expected BLEU", pool.bleu(expected_best))
    if settings.method == "expected-bleu" and expected_best.any():
        return expected_best

    with threadpool_limits(1, "blas"):  # the runs already keep the cores busy
        mert_start = max(expected_best, start, key=pool.bleu)
        run_mert = partial(_run_mert, pool, mert_start, settings)
        points = list(ordered_map(run_mert, range(settings.runs)))
    mean = np.mean(points, axis=0)
    point = mean if mean.any() else points[0]
    log.info("BLEU %.2f with the runs' average", pool.bleu(point))
    return point


def _run_mert(pool: ScaledPool, start: Array, settings: TuneSettings, run: int) -> Array:
    """The point that one run of MERT finds. Each run has its own random numbers."""
    rng = np.random.default_rng([settings.seed, run])
    point = Mert(pool).run(start, settings.restarts, rng)
    log.info("run %d of %d: BLEU %.2f", run + 1, settings.runs, pool.bleu(point))
    return point


def _as_vector(weights: Weights, pool: Pool) -> Array:
    """The weight of each of the pool's columns. Weights that do not fit them are refused."""
    sizes = {name: index + 1 for name, index in pool.columns}
    check_weights_match(weights, set(sizes))
    return weights_to_vector(weights, pool.columns, sizes)


def _imitating_weights(pool: Pool) -> Array:
    """The weights that best give the pool's totals within each sentence, by least squares.

    They are the decoder's own weights, if the pool has all its features.
    """
    first = pool.first_of_sentence()
    features = pool.features - pool.features[:, first]
    totals = pool.totals - pool.totals[first]
    with threadpool_limits(1, "blas"):  # the sums must not depend on the number of cores
        return np.linalg.lstsq(features @ features.T, features @ totals, rcond=None)[0]
