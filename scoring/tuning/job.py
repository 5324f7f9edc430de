"""`tune`: feature weights that raise BLEU on a development list."""

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ...etl.files.paths import PathLike, as_path, as_paths, check_apart
from ...etl.runners.threads import ordered_map
from ...schemas.errors import DbicsError
from ...schemas.ragged import Array
from ...schemas.settings import TuneSettings
from ..nbest.weights import (
    Weights,
    as_vector,
    check_shared,
    from_vector,
    read_weights,
    write_weights,
)
from ..references import by_sentence, read_aligned
from .expected import maximise_expected_bleu
from .mert import Mert
from .pool import Pool, read_pool
from .scaled import ScaledPool

log = logging.getLogger(__name__)


def tune(
    *,
    nbest: PathLike,
    reference: PathLike | Iterable[PathLike],
    out: PathLike,
    init: PathLike | None = None,
    **settings: Any,
) -> Weights:
    """Write weights, by default the average of several MERT runs, and return them.

    The search starts from `init`, or else from weights that give the list's own totals. Other
    keywords are fields of `TuneSettings`.
    """
    chosen = TuneSettings().changed(settings)
    nbest, references, out = as_path(nbest), as_paths(reference), as_path(out)
    initial = as_path(init) if init else None
    check_apart(out, [nbest, initial, *references])
    if not references:
        raise DbicsError("tuning needs at least one reference")
    given = read_weights(initial) if initial else None
    pool = read_pool(nbest, by_sentence(read_aligned(references)), chosen.tokenize)
    scaled = ScaledPool(pool)
    if not len(scaled.features):
        raise DbicsError(f"nothing to tune: no feature tells two hypotheses of {nbest} apart")
    if not pool.statistics[:, 2].any():
        raise DbicsError(f"nothing to tune: no hypothesis of {nbest} has a word of its reference")

    start = scaled.point(_given_start(given, pool) if given else _imitating_start(pool))
    log.info("BLEU %.2f at the start", scaled.bleu(start))
    vector = scaled.weights(optimise(scaled, start, chosen))
    weights = from_vector(vector / np.abs(vector).sum(), pool.columns)
    write_weights(out, weights)
    return weights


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


def _given_start(weights: Weights, pool: Pool) -> Array:
    sizes = {name: index + 1 for name, index in pool.columns}
    check_shared(weights, set(sizes))
    return as_vector(weights, pool.columns, sizes)


def _imitating_start(pool: Pool) -> Array:
    """The weights that best give the decoder's own totals: its weights, if it gave all features."""
    first = pool.firsts()
    features, totals = pool.features - pool.features[:, first], pool.totals - pool.totals[first]
    return np.linalg.lstsq(features @ features.T, features @ totals, rcond=None)[0]
