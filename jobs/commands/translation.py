"""The commands that build a translator and use it."""

from typing import Annotated, Any

import typer

from ...etl.runtime.command_line import (
    RunnerFlag,
    file_flag,
    folder_flag,
    runner_named,
    with_settings,
)
from ...schemas.build_settings import BuildSettings
from ...schemas.engine_settings import EngineSettings
from ...schemas.settings import PROTECT_HELP
from .shared_flags import CorpusArgument, GlossaryFlag, SourceSideFlag, SystemFlag, TargetSideFlag


@with_settings(BuildSettings)
def build(
    out: Annotated[str, folder_flag("The system folder.")],
    corpus: CorpusArgument = None,
    source: SourceSideFlag = None,
    target: TargetSideFlag = None,
    trees: Annotated[str | None, file_flag("The source side as trees, with its tokens.")] = None,
    dev_source: Annotated[str | None, file_flag("Tune on this, not on pairs set aside.")] = None,
    dev_target: Annotated[str | None, file_flag("The dev set's translations.")] = None,
    dev_trees: Annotated[str | None, file_flag("With --trees: the dev set's.")] = None,
    text: Annotated[list[str] | None, file_flag("More target-language text. It repeats.")] = None,
    glossary: GlossaryFlag = None,
    runner: RunnerFlag = "local",
    **settings: Any,
) -> None:
    """Learn a translator from a translation memory. A stopped build resumes when it is repeated."""
    from ..building import build_job

    manifest = build_job.build(
        corpus or (),
        out=out,
        source=source,
        target=target,
        trees=trees,
        dev_source=dev_source,
        dev_target=dev_target,
        dev_trees=dev_trees,
        text=text or (),
        glossary=glossary,
        runner=runner_named(runner),
        **settings,
    )
    scores = manifest.counts["scores"]
    if scores.get("is_forecast"):
        figures = f"BLEU {scores['BLEU']:.1f} and chrF {scores['chrF']:.1f}"
        print(f"New text of this kind should score about {figures}.")
    else:
        print("This corpus does not show how well new text will be translated.")
    print(f"The report is {out}/report.html. Translate with: dbics translate --system {out}")


@with_settings(EngineSettings)
def translate(
    system: SystemFlag,
    source: Annotated[str | None, file_flag("A file or folder; by default standard input.")] = None,
    trees: Annotated[str | None, file_flag("Or the trees of its sentences.")] = None,
    out: Annotated[str, file_flag("The translation; by default standard output.")] = "-",
    in_place: Annotated[
        bool, typer.Option("--in-place", help="Fill PO or XLIFF files where they lie.")
    ] = False,
    format: Annotated[
        str | None,
        typer.Option(
            help="text, html, json, markdown, po or xliff; by default from the name.",
            metavar="NAME",
        ),
    ] = None,
    glossary: GlossaryFlag = None,
    protect: Annotated[list[str] | None, typer.Option(help=PROTECT_HELP, metavar="REGEX")] = None,
    alternatives: Annotated[
        int, typer.Option(help="Up to so many other translations, in a JSON list.", metavar="N")
    ] = 0,
    min_confidence: Annotated[
        float, typer.Option(help="Leave a less sure sentence untranslated; 0 to 1.", metavar="X")
    ] = 0.0,
    as_json: Annotated[
        bool, typer.Option("--json", help="JSON with origins, links and confidences.")
    ] = False,
    runner: RunnerFlag = "local",
    **settings: Any,
) -> None:
    """Translate text, a line out for each line in, or a document, a catalogue or a folder."""
    from ...scoring.jobs import translate_job

    translate_job.translate(
        system=system,
        source=source,
        trees=trees,
        out=out,
        in_place=in_place,
        format=format,
        glossary=glossary,
        protect=protect or (),
        alternatives=alternatives,
        min_confidence=min_confidence,
        json=as_json,
        runner=runner_named(runner),
        **settings,
    )
