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
_NEARLY_BEST = 0.98  # the last round must come this near the best BLEU that any round decoded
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
    """The last weights, if the last round was near the best BLEU; or else the best that decoded.

    `decode` gives the development set's n-best lists under some weights, best first, and `start`
    must weigh all their columns. A `workspace` keeps each round, so that a stopped run can go on.
    """
    weights = start if settings.seed == _DEFAULT_SEED else _shaken(start, settings.seed)
    pools: deque[Pool] = deque(maxlen=_POOLED_ROUNDS)
    rounds: list[_DecodedRound] = []
    for number in range(1, settings.rounds + 1):
        pools.append(_decode_once(decode, weights, number, workspace))
        rounds.append(_DecodedRound(weights, pools[-1].bleu_of_firsts()))
        pool = reduce(Pool.merged_with, pools)
        log.info("round %d: BLEU %.2f, %d hypotheses", number, rounds[-1].bleu, len(pool.totals))

        # Each round finds another optimum. With these falling shares the weights are a mean of
        # those after the first round, in which a later one counts for more.
        share = min(1, 2 / number)
        if share == 1 and number == settings.rounds and number > 1:
            break  # a whole step can go too far, and no round is left to show that
        step = partial(_step_towards_optimum, pool, weights, share, settings)
        weights, distance = (
            workspace.run_once(f"optimising {number}", step) if workspace else step()
        )
        if distance < _SETTLED_STEP:
            break
    best_round = max(rounds, key=lambda decoded: decoded.bleu)
    return weights if rounds[-1].bleu >= _NEARLY_BEST * best_round.bleu else best_round.weights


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
