"""The commands that prepare a corpus: parsing, tokenising, aligning and extracting."""

import json
import sys
from typing import Annotated, Any

import typer

from ... import etl
from ...etl.runtime.command_line import (
    RunnerFlag,
    file_flag,
    folder_flag,
    print_counts,
    runner_named,
    with_settings,
)
from ...schemas.corpus_settings import CorpusFileSettings
from ...schemas.settings import (
    AlignSettings,
    ExtractSettings,
    ParseSettings,
    TagSettings,
    UnitSettings,
)
from .shared_flags import CorpusArgument

_TREES_HELP = "Source trees: CoNLL-U, CoNLL-X or Stanford dependencies."
_LINKS_HELP = "Links: Pharaoh or GIZA++."

TextFlag = Annotated[str, file_flag("The text, a sentence a line.")]
TargetFlag = Annotated[str, file_flag("The target text.")]
SourceFlag = Annotated[str | None, file_flag("The source text.")]


@with_settings(ParseSettings)
def parse(
    source: TextFlag,
    out: Annotated[str, file_flag("The trees, in CoNLL-U.")],
    runner: RunnerFlag = "local",
    **settings: Any,
) -> None:
    """Tag and parse text: one tree for each line."""
    etl.parse(source=source, out=out, runner=runner_named(runner), **settings)


@with_settings(TagSettings)
def tokenize(
    source: TextFlag,
    out: Annotated[str, file_flag("The tokenised text.")],
    tags: Annotated[str | None, file_flag("Also tag the tokens, into this file.")] = None,
    runner: RunnerFlag = "local",
    **settings: Any,
) -> None:
    """Cut text into tokens as extract --raw does, and tag it on request."""
    etl.tokenize(source=source, out=out, tags=tags, runner=runner_named(runner), **settings)


@with_settings(CorpusFileSettings, AlignSettings)
def align(
    out: Annotated[str, file_flag("The links, in Pharaoh format.")],
    corpus: CorpusArgument = None,
    source: SourceFlag = None,
    target: Annotated[str | None, file_flag("The target text.")] = None,
    bitext: Annotated[str | None, file_flag("Both sides, as source ||| target.")] = None,
    model: Annotated[str | None, folder_flag("Force-align with this model.")] = None,
    save_model: Annotated[str | None, folder_flag("Keep the trained model here.")] = None,
    runner: RunnerFlag = "local",
    **settings: Any,
) -> None:
    """Link the words of tokenised sentence pairs."""
    etl.align(
        out=out,
        corpus=corpus or (),
        source=source,
        target=target,
        bitext=bitext,
        model=model,
        save_model=save_model,
        runner=runner_named(runner),
        **settings,
    )


@with_settings(UnitSettings)
def units(
    trees: Annotated[str, file_flag(_TREES_HELP)],
    target: TargetFlag,
    alignment: Annotated[str, file_flag(_LINKS_HELP)],
    source: SourceFlag = None,
    **settings: Any,
) -> None:
    """Print each pair's units as a line of JSON."""
    pairs = etl.units(trees=trees, target=target, alignment=alignment, source=source, **settings)
    for pair in pairs:
        sys.stdout.buffer.write(f"{json.dumps(pair, ensure_ascii=False)}\n".encode())


@with_settings(CorpusFileSettings, ExtractSettings)
def extract(
    out: Annotated[str, folder_flag("The data folder.")],
    corpus: CorpusArgument = None,
    target: Annotated[str | None, file_flag("The target text.")] = None,
    trees: Annotated[
        str | None, file_flag(f"{_TREES_HELP} Without them --source is parsed.")
    ] = None,
    alignment: Annotated[
        str | None, file_flag(f"{_LINKS_HELP} Without them the text is aligned.")
    ] = None,
    source: SourceFlag = None,
    target_tags: Annotated[str | None, file_flag("Target tags: a line each, or CoNLL-U.")] = None,
    append: Annotated[
        bool, typer.Option("--append", help="Add the pairs to those that the folder has.")
    ] = False,
    runner: RunnerFlag = "local",
    **settings: Any,
) -> None:
    """Turn a corpus into the folder that models train from."""
    manifest = etl.extract(
        corpus or (),
        target=target,
        out=out,
        trees=trees,
        alignment=alignment,
        source=source,
        target_tags=target_tags,
        append=append,
        runner=runner_named(runner),
        **settings,
    )
    print_counts(manifest)
