"""How a plan calls the jobs that train a model and tune a search."""

from typing import Any

from upath import UPath

from ...schemas.models import MODELS
from ...schemas.protocols import Runner
from ...scoring.jobs.tune_decoder_job import tune_decoder
from ...scoring.jobs.tuning_input import TuningInput
from ...scoring.nbest.weights import Weights
from ...training import train
from ..launching.deepspeed_launch import train_with_deepspeed


def train_model(runner: Runner | None, ranks: int, /, **options: Any) -> None:
    """Call `train` with these keywords, in the place that suits the model.

    A counted model trains on the runner. A network trains on so many DeepSpeed ranks, or in this
    process if `ranks` is 0.
    """
    if MODELS[options["model"]].counted:
        train(**options, runner=runner)
    elif ranks:
        train_with_deepspeed(ranks, options)
    else:
        train(**options)


def tune_search(
    *,
    tables: UPath,
    model: list[UPath],
    reference: list[UPath],
    out: UPath,
    runner: Runner | None,
    trees: UPath | None = None,
    source: UPath | None = None,
    init: UPath | Weights | None = None,
    **settings: Any,
) -> None:
    """As `tune` with tables, but `init` may be the weights themselves."""
    if isinstance(init, dict):
        dev = TuningInput.read(reference, None)._replace(initial_weights=init)
    else:
        dev = TuningInput.read(reference, init)
    tune_decoder(
        tables=tables,
        models=model,
        dev=dev,
        out=out,
        overrides=settings,
        runner=runner,
        trees=trees,
        source=source,
    )
