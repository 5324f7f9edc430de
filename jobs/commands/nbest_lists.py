"""The commands that add features to an n-best list or to candidates, and choose from them."""

from typing import Annotated

import typer

from ...etl.runtime.command_line import RunnerFlag, file_flag, folder_flag, runner_named
from .shared_flags import (
    CandidatesFlag,
    CandidatesSystemFlag,
    CombineFlag,
    ExtraValues,
    GlossaryFlag,
)

NbestFlag = Annotated[str | None, file_flag("Or an n-best list, as text or as a Parquet table.")]
DeviceFlag = Annotated[str, typer.Option(help="For best: auto, cpu or cuda.")]


def rescore(
    out: Annotated[str, file_flag("The input with the models' features; .parquet gives a table.")],
    candidates: CandidatesFlag = None,
    system: CandidatesSystemFlag = None,
    nbest: NbestFlag = None,
    model: Annotated[list[str] | None, folder_flag("With --nbest: a model. It repeats.")] = None,
    trees: Annotated[str | None, file_flag("The source's trees, if a model reads them.")] = None,
    source: Annotated[str | None, file_flag("The text that the decoder read.")] = None,
    realign: Annotated[bool, typer.Option("--realign", help="Ignore the list's links.")] = False,
    skip_fit_check: Annotated[
        bool, typer.Option("--skip-fit-check", help="Score a list that seems not to fit.")
    ] = False,
    target_language: Annotated[
        str | None, typer.Option(help="For an untokenised list; by default the model's.")
    ] = None,
    device: DeviceFlag = "auto",
    runner: RunnerFlag = "local",
    more: ExtraValues = None,
) -> None:
    """Append models' features to each line of an n-best list, or to each candidate."""
    from ... import scoring

    scoring.rescore(
        nbest=nbest,
        trees=trees,
        model=(model or []) + (more or []),
        system=system,
        candidates=candidates,
        device=device,
        out=out,
        source=source,
        realign=realign,
        skip_fit_check=skip_fit_check,
        target_language=target_language,
        runner=runner_named(runner),
    )


def rerank(
    out: Annotated[str, file_flag("The best translations; of a table, .parquet gives their rows.")],
    candidates: CandidatesFlag = None,
    system: CandidatesSystemFlag = None,
    combine: CombineFlag = False,
    json: Annotated[
        bool, typer.Option("--json", help="With --combine: JSON lines, with each edit.")
    ] = False,
    glossary: GlossaryFlag = None,
    nbest: NbestFlag = None,
    weights: Annotated[
        str | None, file_flag("Weights from tune, or a moses.ini. Candidates need none.")
    ] = None,
    source: Annotated[
        str | None, file_flag("The source of candidates in plain text, or of a list.")
    ] = None,
    whole_words: Annotated[bool, typer.Option("--whole-words", help="Join subwords.")] = False,
    device: DeviceFlag = "auto",
    runner: RunnerFlag = "local",
) -> None:
    """Improve another engine's translations, or write the best of an n-best list."""
    from ... import scoring

    scoring.rerank(
        out=out,
        candidates=candidates,
        system=system,
        combine=combine,
        json=json,
        glossary=glossary,
        nbest=nbest,
        weights=weights,
        source=source,
        whole_words=whole_words,
        device=device,
        runner=runner_named(runner),
    )
