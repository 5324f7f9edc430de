"""From a pool of hypotheses to the point that gives them the best BLEU."""

import logging

import numpy as np
from threadpoolctl import threadpool_limits

from ...etl.runtime.runners.threads import ordered_map
from ...schemas.errors import DbicsError
from ...schemas.ragged import Array
from ...schemas.settings import TuneSettings
from .expected import maximise_expected_bleu
from .mert import Mert
from .pool import Pool
from .scaled import ScaledPool

log = logging.getLogger(__name__)


def scaled_for_tuning(pool: Pool, origin: str) -> ScaledPool:
    scaled = ScaledPool(pool)
    if not len(scaled.features):
        raise DbicsError(f"nothing to tune: no feature tells two hypotheses of {origin} apart")
    if not pool.statistics[:, 2].any():
        raise DbicsError(f"nothing to tune: no hypothesis of {origin} has a word of its reference")
    return scaled


def optimise(pool: ScaledPool, start: Array, settings: TuneSettings) -> Array:
    """MERT climbs from the best expected BLEU, since alone it stalls among many features."""
    smooth = maximise_expected_bleu(pool, start)
    log.info("BLEU %.2f at the best expected BLEU", pool.bleu(smooth))
    if settings.method == "expected-bleu" and smooth.any():
        return smooth

    def run(number: int) -> Array:
        rng = np.random.default_rng([settings.seed, number])
        point = Mert(pool).run(max(smooth, start, key=pool.bleu), settings.restarts, rng)
        log.info("run %d of %d: BLEU %.2f", number + 1, settings.runs, pool.bleu(point))
        return point

    with threadpool_limits(1, "blas"):
        runs = list(ordered_map(run, range(settings.runs)))
    mean = np.mean(runs, axis=0)
    point = mean if mean.any() else runs[0]
    log.info("BLEU %.2f with the runs' average", pool.bleu(point))
    return point
