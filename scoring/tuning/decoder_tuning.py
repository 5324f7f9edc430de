"""Tuning a decoder: decode, merge the n-best lists and optimise, until the weights settle."""

import logging
from collections import deque
from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from ...etl.runtime.files.workspace import Workspace
from ...schemas.settings import DecoderTuneSettings
from ..decoding.columns import UNKNOWN_WORD_NAME
from ..nbest.weights import Weights, vector_to_weights
from .expected_bleu import Penalties
from .optimising import optimise, scaled_for_tuning
from .pool import Pool

log = logging.getLogger(__name__)

DecodeToPool = Callable[[Weights], Pool]

# Distances between two rounds' points, each scaled to length 1. The lists say nothing of weights
# far from those that made them: a longer step can turn even the language model's negative.
_TRUSTED_STEP = 0.35
_SETTLED_STEP = 0.02
# Shares of the best BLEU that any round has decoded.
_RUINED = 0.9  # a step that leads under this is taken back
_NEARLY_BEST = 0.98  # the last weights must reach this
_POOLED_ROUNDS = 3  # earlier lists are dropped, so that the result does not depend on the start
# A softer optimum moves less from round to round. Where few words match, BLEU hardly falls as
# translations grow too long, and only a penalty settles their length.
_PENALTIES = Penalties(l2=0.01, longest_ratio=1.01)

_DEFAULT_SEED = 1  # the one that starts from the given weights as they are
_SHAKE_FACTORS = (0.5, 1.5)  # with any other, each is multiplied by a factor in this range


class _DecodedRound(NamedTuple):
    """The weights that a round decoded with, and the BLEU of its best translations."""

    weights: Weights
    bleu: float


def tune_by_decoding(
    decode: DecodeToPool,
    start: Weights,
    settings: DecoderTuneSettings,
    workspace: Workspace | None = None,
) -> Weights:
    """The last weights, if they decode near the best BLEU; or else the best that any round had.

    They are then moved back towards the start, as far as the settings' shrinkage says.

    `decode` gives the development set's n-best lists under some weights, best first, and `start`
    must weigh all their columns. A `workspace` keeps each round, so that a stopped run can go on.
    """
    weights = start if settings.seed == _DEFAULT_SEED else _shaken(start, settings.seed)
    pools = deque([_decode_once(decode, weights, 0, workspace)], maxlen=_POOLED_ROUNDS)
    last = best = _DecodedRound(weights, pools[-1].bleu_of_firsts())
    log.info("BLEU %.2f at the start", last.bleu)

    steps_kept = 0
    caution = 1.0
    for number in range(1, settings.rounds + 1):
        # Each round finds another optimum. With these falling shares the weights are a mean of
        # those after the first round, in which a later one counts for more.
        share = caution * min(1, 2 / (steps_kept + 1))
        pool = reduce(Pool.merged_with, pools)
        step = partial(_step_towards_optimum, pool, last.weights, share, settings)
        weights, distance = (
            workspace.run_once(f"optimising {number}", step) if workspace else step()
        )

        pools.append(_decode_once(decode, weights, number, workspace))
        bleu = pools[-1].bleu_of_firsts()
        if bleu < _RUINED * best.bleu:
            # Its lists stay in the pool, and show the next step what to avoid.
            log.info("round %d: BLEU %.2f, so its step is taken back", number, bleu)
            caution /= 2
            continue
        log.info("round %d: BLEU %.2f, from %d hypotheses", number, bleu, len(pool.totals))
        steps_kept += 1
        caution = 1.0
        last = _DecodedRound(weights, bleu)
        best = max(best, last, key=lambda decoded: decoded.bleu)
        if distance < _SETTLED_STEP:
            break
    chosen = last if last.bleu >= _NEARLY_BEST * best.bleu else best
    return _shrunk(chosen.weights, start, settings.shrinkage)


def _shrunk(weights: Weights, start: Weights, shrinkage: float) -> Weights:
    """The weights, moved a share of the way to `start` once that is brought to their scale."""
    names = [name for name in start if name != UNKNOWN_WORD_NAME]
    size = sum(abs(value) for name in names for value in weights[name])
    start_size = sum(abs(value) for name in names for value in start[name]) or 1
    shrunk = dict(weights)
    for name in names:
        way_back = np.multiply(start[name], size / start_size) - weights[name]
        shrunk[name] = (weights[name] + shrinkage * way_back).tolist()
    return shrunk


def _shaken(weights: Weights, seed: int) -> Weights:
    """The weights, each scaled at random, except that of the unknown word penalty.

    Expected BLEU draws nothing at random, so runs can differ only by where they start.
    """
    rng = np.random.default_rng(seed)
    shaken = {}
    for name, values in weights.items():
        scaled_values = [value * rng.uniform(*_SHAKE_FACTORS) for value in values]
        shaken[name] = values if name == UNKNOWN_WORD_NAME else scaled_values
    return shaken


def _decode_once(
    decode: DecodeToPool, weights: Weights, round_number: int, workspace: Workspace | None
) -> Pool:
    """The pool of a round: decoded, or taken from the workspace if an earlier run left it."""
    if workspace is None:
        return decode(weights)
    checkpoint = workspace.scratch / f"round{round_number}.npz"
    workspace.run_once(f"decoding {round_number}", lambda: decode(weights).save(checkpoint))
    return Pool.load(checkpoint)


def _step_towards_optimum(
    pool: Pool, weights: Weights, share: float, settings: DecoderTuneSettings
) -> tuple[Weights, float]:
    """Move weights towards the pool's best, and return them and the distance that they moved.

    The way there is first cut to the trusted length, and then `share` of it is gone. A feature that
    tells no hypotheses apart keeps its weight, but for the common scale.
    """
    tuned = pool.without_features([UNKNOWN_WORD_NAME])
    scaled = scaled_for_tuning(tuned, "the decoder")
    old_vector = np.array([weights[name][index] for name, index in tuned.columns])
    old_point = scaled.to_point(old_vector)
    old_length = np.linalg.norm(old_point) or 1
    best_point = optimise(scaled, old_point, settings, _PENALTIES)

    step = best_point / np.linalg.norm(best_point) - old_point / old_length
    step *= share / max(1, float(np.linalg.norm(step)) / _TRUSTED_STEP)
    new_vector = old_vector + scaled.to_weights(step * old_length)
    new_weights = vector_to_weights(new_vector / np.abs(new_vector).sum(), tuned.columns)
    return weights | new_weights, float(np.linalg.norm(step))
