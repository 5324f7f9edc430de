"""Tuning with the decoder: decode, merge the lists, optimise, until the weights settle."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.runtime.files.outputs import atomic_write
from ...etl.runtime.files.workspace import Workspace, file_workspace
from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...schemas.settings import DecoderTuneSettings, ParseSettings
from ..decoding.columns import COPY_PENALTY
from ..decoding.decode_job import fingerprints, translate
from ..decoding.decoder import Decoder, System
from ..inputs import SourceInput
from ..nbest.weights import Weights, check_weights_match, from_vector, write_weights
from .bleu import bleu
from .optimising import optimise, scaled_for_tuning
from .pool import Pool, merged, read_pool

log = logging.getLogger(__name__)

# Distances between two rounds' points, each scaled to length 1. The lists say nothing of weights
# far from those that made them: a longer step can turn even the language model's negative.
_SETTLED, _TRUSTED = 0.05, 0.35
_NEARLY_BEST = 0.98  # of the best BLEU that any round decoded


def tune_decoder(
    files: dict[str, UPath],
    folders: list[UPath],
    references: Sequence[Sequence[str]],
    init: Weights,
    out: UPath,
    settings: DecoderTuneSettings,
    runner: Runner | None,
) -> Weights:
    """`files` are all the inputs by role, and `folders` are the tables and then the models."""
    system = System(folders[0], folders[1:])
    untuned, parsing = system.columns.untuned, settings.subset(ParseSettings)
    if init:
        check_weights_match(init, set(untuned))
        system.columns.vector(init)  # refuses a wrong size
    text = SourceInput(files.get("trees"), files.get("source"), parsing, system.needs_trees)
    plan = Manifest(kind="weights", settings=asdict(settings), inputs=fingerprints(files, folders))
    with file_workspace(out, plan, [*files.values(), *folders]) as space:
        batches = [batch for group in text.read(space.scratch, runner) for batch in group]
        if (sentences := sum(map(len, batches))) != len(references):
            raise DbicsError(f"there are {sentences} sentences and {len(references)} references")
        rounds = _Rounds(system, batches, references, space, settings, runner)
        start = {name: init.get(name, untuned[name]) for name in untuned}
        weights = rounds.run(start if settings.seed == 1 else _shaken(start, settings.seed))
        write_weights(out, weights)
    return weights


def _shaken(weights: Weights, seed: int) -> Weights:
    """Expected BLEU draws nothing at random, so runs differ by where they start."""
    rng = np.random.default_rng(seed)
    shaken = {name: [w * rng.uniform(0.5, 1.5) for w in each] for name, each in weights.items()}
    return shaken | {COPY_PENALTY: weights[COPY_PENALTY]}


class _Rounds:
    """Each round's list and weights are kept in the workspace, so a stopped run goes on."""

    def __init__(
        self,
        system: System,
        batches: list[pa.RecordBatch],
        references: Sequence[Sequence[str]],
        space: Workspace,
        settings: DecoderTuneSettings,
        runner: Runner | None,
    ) -> None:
        self._system, self._batches, self._references = system, batches, references
        self._space, self._settings, self._runner = space, settings, runner

    def run(self, weights: Weights) -> Weights:
        """The weights that settle, if they do so near the best BLEU; or else the best decoded."""
        pool, tried = None, []
        for number in range(1, self._settings.rounds + 1):
            nbest = self._space.scratch / f"round{number}.nbest"
            self._space.run_once(f"decoding {number}", partial(self._decode, weights, nbest))
            found = read_pool(nbest, self._references, self._settings.tokenize)
            tried.append((float(bleu(found.statistics[found.offsets[:-1]].sum(axis=0))), weights))
            pool = merged(pool, found) if pool else found
            log.info("round %d: BLEU %.2f, %d hypotheses", number, tried[-1][0], len(pool.totals))
            if number == self._settings.rounds > 1:
                break
            step = partial(self._optimise, pool, weights, 1 / max(1, number - 1))
            weights, moved = self._space.run_once(f"optimising {number}", step)
            if moved < _SETTLED or self._settings.rounds == 1:
                if tried[-1][0] >= _NEARLY_BEST * max(score for score, _ in tried):
                    return weights
                break
        return max(tried, key=lambda result: result[0])[1]

    def _decode(self, weights: Weights, nbest: UPath) -> None:
        decoder = Decoder(self._system, weights, self._settings, as_list=True)
        with atomic_write(nbest) as file:
            translate(decoder, self._batches, file, nbest.with_suffix(".spool"), self._runner)

    def _optimise(self, pool: Pool, weights: Weights, share: float) -> tuple[Weights, float]:
        """The weights, moved this share of the trusted way to the best; and how far they moved.

        Each round finds another local optimum. With falling shares the weights are the mean of
        those after the first round. A feature that tells no hypotheses apart keeps its weight.
        """
        tuned = [at for at, (name, _) in enumerate(pool.columns) if name != COPY_PENALTY]
        columns = [pool.columns[at] for at in tuned]
        scaled = scaled_for_tuning(pool._replace(features=pool.features[tuned]), "the decoder")
        old = np.array([weights[name][at] for name, at in columns])
        start = scaled.point(old)
        best, length = optimise(scaled, start, self._settings), np.linalg.norm(start) or 1
        step = best / np.linalg.norm(best) - start / length
        step *= share / max(1, float(np.linalg.norm(step)) / _TRUSTED)
        vector = old + scaled.weights(step * length)
        found = from_vector(vector / np.abs(vector).sum(), columns)
        return weights | found, float(np.linalg.norm(step))
