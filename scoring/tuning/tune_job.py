"""`tune`: feature weights that raise BLEU on a development set."""

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np

from ...etl.runtime.files.paths import PathLike, as_path, as_paths, check_not_an_input, given_paths
from ...schemas.errors import DbicsError
from ...schemas.protocols import Runner
from ...schemas.ragged import Array
from ...schemas.settings import DecoderTuneSettings, TuneSettings
from ..nbest.weights import (
    Weights,
    as_vector,
    check_weights_match,
    from_vector,
    read_weights,
    write_weights,
)
from ..references import read_parallel_lines, references_by_sentence
from .decoding import tune_decoder
from .optimising import optimise, scaled_for_tuning
from .pool import Pool, read_pool

log = logging.getLogger(__name__)


def tune(
    *,
    reference: PathLike | Iterable[PathLike],
    out: PathLike,
    nbest: PathLike | None = None,
    init: PathLike | None = None,
    tables: PathLike | None = None,
    trees: PathLike | None = None,
    source: PathLike | None = None,
    model: PathLike | Iterable[PathLike] = (),
    runner: Runner | None = None,
    **settings: Any,
) -> Weights:
    """Write weights for a list, or for the decoder with these tables and models, and return them.

    The search starts from `init`; or else from weights that give the list's own totals, or from
    the decoder's untuned ones. Other keywords are fields of `TuneSettings` or, with `tables`, of
    `DecoderTuneSettings`.
    """
    references, out, models = as_paths(reference), as_path(out), as_paths(model)
    files = given_paths(nbest=nbest, init=init, trees=trees, source=source)
    files |= {f"reference{at}": path for at, path in enumerate(references)}
    if bool(nbest) == bool(tables) or (nbest and (trees or source or models or runner)):
        raise DbicsError("give either --nbest, or --tables with the decoder's other inputs")
    if not references:
        raise DbicsError("tuning needs at least one reference")
    check_not_an_input(out, files.values())
    given = read_weights(files["init"]) if init else {}
    wanted = references_by_sentence(read_parallel_lines(references))
    if tables:
        decoding, folders = (
            DecoderTuneSettings().with_overrides(settings),
            [as_path(tables), *models],
        )
        return tune_decoder(files, folders, wanted, given, out, decoding, runner)

    chosen = TuneSettings().with_overrides(settings)
    pool = read_pool(files["nbest"], wanted, chosen.tokenize)
    scaled = scaled_for_tuning(pool, str(nbest))
    start = scaled.point(_given_start(given, pool) if given else _imitating_start(pool))
    log.info("BLEU %.2f at the start", scaled.bleu(start))
    vector = scaled.weights(optimise(scaled, start, chosen))
    weights = from_vector(vector / np.abs(vector).sum(), pool.columns)
    write_weights(out, weights)
    return weights


def _given_start(weights: Weights, pool: Pool) -> Array:
    sizes = {name: index + 1 for name, index in pool.columns}
    check_weights_match(weights, set(sizes))
    return as_vector(weights, pool.columns, sizes)


def _imitating_start(pool: Pool) -> Array:
    """The weights that best give the decoder's own totals: its weights, if it gave all features."""
    first = pool.firsts()
    features, totals = pool.features - pool.features[:, first], pool.totals - pool.totals[first]
    return np.linalg.lstsq(features @ features.T, features @ totals, rcond=None)[0]
