"""The commands that make models, convert them and try them."""

import json
import os
from typing import Annotated, Any

import typer

from ...schemas.models import MODELS
from ...schemas.network_settings import BestSettings, DBiCSNNLMSettings
from ...schemas.settings import CountSettings
from .flags import RunnerName, path, runner_named, with_settings

_MODELS = f"One of: {', '.join(MODELS)}. Start with best."
_LABELLING = "dbilm: what a token holds, as in Pos->Pos*Lex. It repeats. Default: Pos→Pos→Pos•Pos."


@with_settings(BestSettings, DBiCSNNLMSettings, CountSettings)
def train(
    data: Annotated[str, path("A folder that extract wrote.", kind="DIR")],
    out: Annotated[str, path("The model folder.", kind="DIR")],
    model: Annotated[str, typer.Option(help=_MODELS, metavar="NAME")] = "dbicsnnlm",
    preset: Annotated[str, typer.Option(help="auto, cpu, gpu or paper.")] = "auto",
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.")] = "auto",
    checkpoint_steps: Annotated[int, typer.Option(help="Steps between checkpoints.")] = 1000,
    text: Annotated[list[str] | None, path("lm: more target text. It repeats.")] = None,
    labelling: Annotated[list[str] | None, typer.Option(help=_LABELLING)] = None,
    runner: RunnerName = "local",
    local_rank: Annotated[int | None, typer.Option("--local_rank", hidden=True)] = None,
    deepspeed: Annotated[bool, typer.Option(hidden=True)] = False,
    **settings: Any,
) -> None:
    """Train a model. A stopped run resumes when the command is repeated.

    The defaults shown are those of dbicsnnlm's cpu preset, or of best's for a flag that dbicsnnlm
    lacks. Each other network and preset has its own.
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
        text=text or (),
        labelling=labelling or (),
        runner=runner_named(runner),
        **settings,
    )
    if not deepspeed or os.environ["RANK"] == "0":
        print(json.dumps(manifest.counts, sort_keys=True))


def import_arpa(
    arpa: Annotated[str, path("A language model from KenLM or SRILM.")],
    out: Annotated[str, path("The model folder.", kind="DIR")],
    keep_case: Annotated[bool, typer.Option("--keep-case", help="The model is cased.")] = False,
) -> None:
    """Turn an ARPA file into an lm model."""
    from ... import training

    print(json.dumps(training.import_arpa(arpa=arpa, out=out, keep_case=keep_case).counts))


def export_arpa(
    model: Annotated[str, path("A counted model.", kind="DIR")],
    out: Annotated[str, path("The ARPA file.")],
    table: Annotated[str | None, typer.Option(help="One of several tables, by name.")] = None,
) -> None:
    """Write a counted model as an ARPA file."""
    from ... import training

    training.export_arpa(model=model, out=out, table=table)


def perplexity(
    model: Annotated[str, path("An lm model.", kind="DIR")],
    text: Annotated[str, path("Tokenised text, a sentence a line.")],
) -> None:
    """Print a language model's perplexity on a text."""
    from ... import scoring

    print(json.dumps(scoring.perplexity(model=model, text=text)))
