"""The commands that work on a decoder's output."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from ...schemas.settings import METRICS, DecoderTuneSettings, TuneSettings
from .decoding import Models, Source, Trees
from .flags import More, RunnerName, path, runner_named, with_settings

Nbest = Annotated[str, path("An n-best list.")]
References = Annotated[list[str], path("Reference translations. Repeat it for several sets.")]


def rescore(
    nbest: Nbest,
    trees: Annotated[str, path("The trees of the list's source sentences.")],
    model: Annotated[list[str], path("A trained model. Repeat it for several.", kind="DIR")],
    out: Annotated[str, path("The list with the models' features.")],
    source: Annotated[str | None, path("The text that the decoder read.")] = None,
    realign: Annotated[bool, typer.Option("--realign", help="Ignore the list's links.")] = False,
    target_language: Annotated[str, typer.Option(help="For an untokenised list.")] = "en",
    runner: RunnerName = "local",
    more: More = None,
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


@with_settings(DecoderTuneSettings, TuneSettings)
def tune(
    reference: References,
    out: Annotated[str, path("The weights, as in a moses.ini.")],
    nbest: Annotated[str | None, path("An n-best list.")] = None,
    init: Annotated[str | None, path("Weights to start from.", "--init", "--weights")] = None,
    tables: Annotated[str | None, path("Or tables to decode with.", kind="DIR")] = None,
    trees: Trees = None,
    source: Source = None,
    model: Models = None,
    runner: RunnerName = "local",
    more: More = None,
    **settings: Any,
) -> None:
    """Find the feature weights that give the best BLEU, for a list or for the decoder."""
    from ... import scoring

    folders = [value for value in more or [] if Path(value).is_dir()]
    scoring.tune(
        reference=reference + [value for value in more or [] if value not in folders],
        out=out,
        nbest=nbest,
        init=init,
        tables=tables,
        trees=trees,
        source=source,
        model=(model or []) + folders,
        runner=runner_named(runner),
        **settings,
    )


def rerank(
    nbest: Nbest,
    weights: Annotated[str, path("Weights from tune, or a moses.ini.")],
    out: Annotated[str, path("The best translations.")],
    source: Annotated[str | None, path("The source text, for its number of lines.")] = None,
    whole_words: Annotated[bool, typer.Option("--whole-words", help="Join subwords.")] = False,
) -> None:
    """Write each sentence's best hypothesis."""
    from ... import scoring

    scoring.rerank(nbest=nbest, weights=weights, out=out, source=source, whole_words=whole_words)


def evaluate(
    systems: Annotated[list[str], typer.Argument(metavar="BASELINE [SYSTEM]...")],
    reference: References,
    tokenize: Annotated[str, typer.Option(help="BLEU's tokeniser, as in sacrebleu.")] = "13a",
    metric: Annotated[list[str] | None, typer.Option(help="Only BLEU, TER or chrF.")] = None,
    samples: Annotated[int, typer.Option(help="Bootstrap samples.")] = 1000,
    seed: Annotated[int, typer.Option(help="Seed of the bootstrap.")] = 12345,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
) -> None:
    """Score translations, and test each system against the first."""
    from ...scoring import evaluate_job

    results = evaluate_job.evaluate(
        reference=reference,
        systems=systems,
        tokenize=tokenize,
        metric=metric or METRICS,
        samples=samples,
        seed=seed,
    )
    print(json.dumps(list(map(asdict, results))) if as_json else evaluate_job.as_table(results))
