"""The commands that score translations: against references, or by a model."""

import json
from dataclasses import asdict
from typing import Annotated, Any

import typer

from ...etl.runtime.command_line import file_flag, folder_flag, with_settings
from ...schemas.settings import AUTO_TOKENIZER, METRICS, ParseSettings
from .shared_flags import ExtraValues, ReferencesFlag


def _text_flag(help_text: str) -> Any:
    """A flag whose value is a sentence itself."""
    return typer.Option(help=help_text, metavar="TEXT", show_default=False)


def evaluate(
    systems: Annotated[list[str], typer.Argument(metavar="BASELINE [SYSTEM]...")],
    reference: ReferencesFlag,
    tokenize: Annotated[
        str, typer.Option(help="BLEU's tokeniser, as in sacrebleu; auto follows the text.")
    ] = AUTO_TOKENIZER,
    cased: Annotated[bool, typer.Option("--cased", help="Score the text as written.")] = False,
    metric: Annotated[list[str] | None, typer.Option(help="Only BLEU, TER or chrF.")] = None,
    samples: Annotated[int, typer.Option(help="Bootstrap samples.")] = 1000,
    seed: Annotated[int, typer.Option(help="Seed of the bootstrap.")] = 12345,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
) -> None:
    """Score translations, and test each system against the first."""
    from ...scoring.evaluation import evaluate_job

    results = evaluate_job.evaluate(
        reference=reference,
        systems=systems,
        tokenize=tokenize,
        metric=metric or METRICS,
        samples=samples,
        seed=seed,
        cased=cased,
    )
    if as_json:
        print(json.dumps([asdict(result) for result in results]))
    else:
        print(evaluate_job.format_scores(results))


@with_settings(ParseSettings)
def explain(
    model: Annotated[str, folder_flag("A trained model.")],
    candidate: Annotated[list[str], _text_flag("A translation. It repeats.")],
    trees: Annotated[str | None, file_flag("Trees, of which one is the sentence's.")] = None,
    source: Annotated[str | None, file_flag("Or text to parse.")] = None,
    sentence: Annotated[int, typer.Option(help="Which one, counted from 0.")] = 0,
    text: Annotated[str | None, _text_flag("Or the sentence itself, to parse.")] = None,
    out: Annotated[str | None, file_flag("Also write a page that draws it.")] = None,
    target_language: Annotated[
        str | None, typer.Option(help="For untokenised candidates; by default the model's.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
    more: ExtraValues = None,
    **settings: Any,
) -> None:
    """Score translations of one sentence unit by unit, and name the words that decide."""
    from ... import scoring
    from ...scoring.explaining.terminal import as_text

    explanation = scoring.explain(
        model=model,
        candidate=candidate + (more or []),
        trees=trees,
        source=source,
        sentence=sentence,
        text=text,
        out=out,
        target_language=target_language,
        **settings,
    )
    if as_json:
        print(json.dumps(asdict(explanation), ensure_ascii=False))
    else:
        print(as_text(explanation))
