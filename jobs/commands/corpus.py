"""The commands that prepare a corpus."""

import json
import sys
from typing import Annotated, Any

from ...schemas.settings import (
    AlignSettings,
    ExtractSettings,
    ParseSettings,
    TagSettings,
    UnitSettings,
)
from .flags import RunnerName, path, runner_named, with_settings

_TREES = "Source trees: CoNLL-U, CoNLL-X or Stanford dependencies."
_LINKS = "Links: Pharaoh or GIZA++."
Text = Annotated[str, path("The text, a sentence a line.")]
Target = Annotated[str, path("The target text.")]
Source = Annotated[str | None, path("The source text.")]


@with_settings(ParseSettings)
def parse(
    source: Text,
    out: Annotated[str, path("The trees, in CoNLL-U.")],
    runner: RunnerName = "local",
    **settings: Any,
) -> None:
    """Tag and parse text: one tree for each line."""
    from ... import etl

    etl.parse(source=source, out=out, runner=runner_named(runner), **settings)


@with_settings(TagSettings)
def tokenize(
    source: Text,
    out: Annotated[str, path("The tokenised text.")],
    tags: Annotated[str | None, path("Also tag the tokens, into this file.")] = None,
    runner: RunnerName = "local",
    **settings: Any,
) -> None:
    """Tokenise target text as Moses does, and tag it on request."""
    from ... import etl

    etl.tokenize(source=source, out=out, tags=tags, runner=runner_named(runner), **settings)


@with_settings(AlignSettings)
def align(
    out: Annotated[str, path("The links, in Pharaoh format.")],
    source: Source = None,
    target: Annotated[str | None, path("The target text.")] = None,
    bitext: Annotated[str | None, path("Both sides, as source ||| target.")] = None,
    model: Annotated[str | None, path("Force-align with this model.", kind="DIR")] = None,
    save_model: Annotated[str | None, path("Keep the trained model here.", kind="DIR")] = None,
    runner: RunnerName = "local",
    **settings: Any,
) -> None:
    """Link the words of tokenised sentence pairs."""
    from ... import etl

    etl.align(
        out=out,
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
    trees: Annotated[str, path(_TREES)],
    target: Target,
    alignment: Annotated[str, path(_LINKS)],
    source: Source = None,
    **settings: Any,
) -> None:
    """Print each pair's units as a line of JSON."""
    from ... import etl

    pairs = etl.units(trees=trees, target=target, alignment=alignment, source=source, **settings)
    sys.stdout.buffer.writelines(f"{json.dumps(p, ensure_ascii=False)}\n".encode() for p in pairs)


@with_settings(ExtractSettings)
def extract(
    target: Target,
    out: Annotated[str, path("The data folder.", kind="DIR")],
    trees: Annotated[str | None, path(f"{_TREES} Without them --source is parsed.")] = None,
    alignment: Annotated[str | None, path(f"{_LINKS} Without them the text is aligned.")] = None,
    source: Source = None,
    target_tags: Annotated[str | None, path("Target tags: a line each, or CoNLL-U.")] = None,
    runner: RunnerName = "local",
    **settings: Any,
) -> None:
    """Turn a corpus into the folder that models train from."""
    from ... import etl

    manifest = etl.extract(
        target=target,
        out=out,
        trees=trees,
        alignment=alignment,
        source=source,
        target_tags=target_tags,
        runner=runner_named(runner),
        **settings,
    )
    print(json.dumps(manifest.counts, sort_keys=True))
