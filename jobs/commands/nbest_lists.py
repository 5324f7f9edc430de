"""The commands that add features to an n-best list, and choose from it."""

from typing import Annotated

import typer

from ...etl.runtime.command_line import RunnerFlag, file_flag, folder_flag, runner_named
from .shared_flags import ExtraValues

NbestFlag = Annotated[str, file_flag("An n-best list.")]


def rescore(
    nbest: NbestFlag,
    model: Annotated[list[str], folder_flag("A trained model. Repeat it for several.")],
    out: Annotated[str, file_flag("The list with the models' features.")],
    trees: Annotated[str | None, file_flag("The source's trees, if a model reads them.")] = None,
    source: Annotated[str | None, file_flag("The text that the decoder read.")] = None,
    realign: Annotated[bool, typer.Option("--realign", help="Ignore the list's links.")] = False,
    target_language: Annotated[
        str | None, typer.Option(help="For an untokenised list; by default the model's.")
    ] = None,
    runner: RunnerFlag = "local",
    more: ExtraValues = None,
) -> None:
    """Append models' features to each line of an n-best list."""
    from ... import scoring

    scoring.rescore(
        nbest=nbest,
        trees=trees,
        model=model + (more or []),
        out=out,
        source=source,
        realign=realign,
        target_language=target_language,
        runner=runner_named(runner),
    )


def rerank(
    nbest: NbestFlag,
    weights: Annotated[str, file_flag("Weights from tune, or a moses.ini.")],
    out: Annotated[str, file_flag("The best translations.")],
    source: Annotated[str | None, file_flag("The source text, for its number of lines.")] = None,
    whole_words: Annotated[bool, typer.Option("--whole-words", help="Join subwords.")] = False,
) -> None:
    """Write each sentence's best hypothesis."""
    from ... import scoring

    scoring.rerank(nbest=nbest, weights=weights, out=out, source=source, whole_words=whole_words)
