"""`tune` for a fixed n-best list."""

from typing import Any

from upath import UPath

from ...schemas.settings import TuneSettings
from ..evaluation.bleu import References
from ..nbest.weights import Weights, write_weights
from ..tuning.list_pool import read_pool
from ..tuning.optimising import tune_pool
from .tuning_input import TuningInput


def tune_list(*, nbest: UPath, dev: TuningInput, out: UPath, overrides: dict[str, Any]) -> Weights:
    """Write and return the weights under which a list's best hypotheses have the highest BLEU."""
    settings = TuneSettings().with_overrides(overrides)
    pool = read_pool(nbest, References(dev.references, settings.tokenize))
    weights = tune_pool(pool, dev.initial_weights, settings, origin=str(nbest))
    write_weights(out, weights)
    return weights
