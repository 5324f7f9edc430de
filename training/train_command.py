"""The `train` command, which `dbics` and the script for DeepSpeed both run."""

import os
from typing import Annotated, Any

import typer

from ..etl.runtime.command_line import (
    RunnerFlag,
    file_flag,
    folder_flag,
    print_counts,
    runner_named,
    with_settings,
)
from ..schemas.models import MODELS

_MODEL_HELP = f"One of: {', '.join(MODELS)}. Start with best."
_LABELLING_HELP = (
    "dbilm: what a token holds, as in Pos->Pos*Lex. It repeats. Default: Pos→Pos→Pos•Pos."
)
_DEEPSPEED_CONFIG_FLAG = file_flag(
    "Under deepspeed: its JSON configuration.", "--deepspeed_config", "--deepspeed-config"
)


@with_settings(*(spec.settings for spec in MODELS.values()))
def train(
    data: Annotated[str, folder_flag("A folder that extract wrote.")],
    out: Annotated[str, folder_flag("The model folder.")],
    model: Annotated[str, typer.Option(help=_MODEL_HELP, metavar="NAME")] = "dbicsnnlm",
    preset: Annotated[str, typer.Option(help="auto, cpu, gpu or paper.")] = "auto",
    init: Annotated[str | None, folder_flag("A trained network to go on from.")] = None,
    max_steps: Annotated[int | None, typer.Option(help="End a network's run this early.")] = None,
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.")] = "auto",
    checkpoint_steps: Annotated[int, typer.Option(help="Steps between checkpoints.")] = 1000,
    tensorboard: Annotated[str | None, folder_flag("Write TensorBoard's event files here.")] = None,
    deepspeed_config: Annotated[str | None, _DEEPSPEED_CONFIG_FLAG] = None,
    text: Annotated[list[str] | None, file_flag("lm: more target text. It repeats.")] = None,
    like: Annotated[str | None, file_flag("Target text: favour the pairs like it.")] = None,
    labelling: Annotated[list[str] | None, typer.Option(help=_LABELLING_HELP)] = None,
    runner: RunnerFlag = "local",
    # DeepSpeed's launcher passes this flag. The rank is read from the environment instead.
    local_rank: Annotated[int | None, typer.Option("--local_rank", hidden=True)] = None,
    deepspeed: Annotated[bool, typer.Option(hidden=True)] = False,
    **settings: Any,
) -> None:
    """Train a model. A stopped run resumes when the command is repeated.

    The defaults shown are those of dbicsnnlm's cpu preset, or of best's for a flag that dbicsnnlm
    lacks. Each other network and preset has its own.
    """
    from . import train_job

    manifest = train_job.train(
        data=data,
        out=out,
        model=model,
        preset=preset,
        init=init,
        max_steps=max_steps,
        device=device,
        deepspeed=deepspeed,
        deepspeed_config=deepspeed_config,
        checkpoint_steps=checkpoint_steps,
        tensorboard=tensorboard,
        text=text or (),
        like=like,
        labelling=labelling or (),
        runner=runner_named(runner),
        **settings,
    )
    if not (deepspeed or deepspeed_config) or os.environ["RANK"] == "0":
        print_counts(manifest)
