"""The command that trains models."""

import json
import os
from typing import Annotated, Any

import typer

from ...schemas.settings import TrainSettings
from .flags import path, with_settings


@with_settings(TrainSettings)
def train(
    data: Annotated[str, path("A folder that extract wrote.", kind="DIR")],
    out: Annotated[str, path("The model folder.", kind="DIR")],
    model: Annotated[str, typer.Option(help="Which model.", metavar="NAME")] = "dbicsnnlm",
    preset: Annotated[str, typer.Option(help="auto, cpu, gpu or paper.")] = "auto",
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.")] = "auto",
    checkpoint_steps: Annotated[int, typer.Option(help="Steps between checkpoints.")] = 1000,
    local_rank: Annotated[int | None, typer.Option("--local_rank", hidden=True)] = None,
    deepspeed: Annotated[bool, typer.Option(hidden=True)] = False,
    **settings: Any,
) -> None:
    """Train a model. A stopped run resumes when the command is repeated.

    The defaults shown are those of the cpu preset.
    """
    from ... import training

    manifest = training.train(
        data=data,
        out=out,
        model=model,
        preset=preset,
        device=device,
        deepspeed=deepspeed,
        checkpoint_steps=checkpoint_steps,
        **settings,
    )
    if not deepspeed or os.environ["RANK"] == "0":
        print(json.dumps(manifest.counts, sort_keys=True))
