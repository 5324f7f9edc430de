"""The commands that compare systems and show why they differ."""

import json
from dataclasses import asdict
from typing import Annotated, Any

import typer

from ...schemas.settings import ParseSettings
from .flags import More, RunnerName, path, runner_named, with_settings


def experiment(
    recipe: Annotated[str, typer.Argument(metavar="RECIPE.toml")],
    out: Annotated[str, path("Where the stages and the report go.", kind="DIR")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the plan.")] = False,
    runner: RunnerName = "local",
    deepspeed: Annotated[int, typer.Option(help="Train on so many ranks.", metavar="N")] = 0,
) -> None:
    """Run a whole comparison, and write its report. A rerun does only what is new."""
    from ...etl.runtime.files.paths import as_path
    from ...scoring.reports.report import MARKDOWN
    from ..experiments import experiment_job

    where = None if dry_run else runner_named(runner)
    results = experiment_job.experiment(
        recipe, out=out, dry_run=dry_run, runner=where, deepspeed=deepspeed
    )
    if dry_run:
        for stage in results["stages"]:
            print("to run" if stage["seconds"] is None else "done  ", stage["label"])
    else:
        print((as_path(out) / MARKDOWN).read_bytes().decode(), end="")


@with_settings(ParseSettings)
def explain(
    model: Annotated[str, path("A trained model.", kind="DIR")],
    candidate: Annotated[list[str], path("A translation. It repeats.", kind="TEXT")],
    trees: Annotated[str | None, path("Trees, of which one is the sentence's.")] = None,
    source: Annotated[str | None, path("Or text to parse.")] = None,
    sentence: Annotated[int, typer.Option(help="Which one, counted from 0.")] = 0,
    text: Annotated[str | None, path("Or the sentence itself, to parse.", kind="TEXT")] = None,
    out: Annotated[str | None, path("Also write a page that draws it.")] = None,
    target_language: Annotated[str, typer.Option(help="For untokenised candidates.")] = "en",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
    more: More = None,
    **settings: Any,
) -> None:
    """Score translations of one sentence unit by unit, and name the words that decide."""
    from ... import scoring
    from ...scoring.explaining.terminal import as_text

    found = scoring.explain(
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
    print(json.dumps(asdict(found), ensure_ascii=False) if as_json else as_text(found))
