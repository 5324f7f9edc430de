"""The commands of the phrase-based system."""

import json
from typing import Annotated, Any

from ...schemas.settings import DecodeSettings, PhraseSettings
from .flags import More, RunnerName, path, runner_named, with_settings

_TABLES = "A folder that phrases or import-phrases wrote."
_REORDERING = "The hier-mslr-bidirectional-fe table."
Trees = Annotated[str | None, path("The trees of the sentences to translate.")]
Source = Annotated[str | None, path("Or their text; - is standard input.")]
Models = Annotated[list[str] | None, path("A model for the search. It repeats.", kind="DIR")]


@with_settings(PhraseSettings)
def phrases(
    data: Annotated[str, path("A folder that extract wrote.", kind="DIR")],
    out: Annotated[str, path("The tables folder.", kind="DIR")],
    cased_text: Annotated[str | None, path("Target text with capitals, for --recase.")] = None,
    runner: RunnerName = "local",
    **settings: Any,
) -> None:
    """Extract and score the phrase and reordering tables."""
    from ... import etl

    made = etl.phrases(
        data=data, out=out, cased_text=cased_text, runner=runner_named(runner), **settings
    )
    print(json.dumps(made.counts, sort_keys=True))


def import_phrases(
    phrase_table: Annotated[str, path("Moses's phrase table, as text.")],
    out: Annotated[str, path("The tables folder.", kind="DIR")],
    reordering: Annotated[str | None, path(_REORDERING)] = None,
) -> None:
    """Turn Moses's text tables into a tables folder."""
    from ... import etl

    made = etl.import_phrases(phrase_table=phrase_table, out=out, reordering=reordering)
    print(json.dumps(made.counts, sort_keys=True))


def export_phrases(
    tables: Annotated[str, path(_TABLES, kind="DIR")],
    out: Annotated[str, path("The phrase table.")],
    reordering: Annotated[str | None, path(_REORDERING)] = None,
) -> None:
    """Write the tables as Moses's text files."""
    from ... import etl

    etl.export_phrases(tables=tables, out=out, reordering=reordering)


@with_settings(DecodeSettings)
def decode(
    tables: Annotated[str, path(_TABLES, kind="DIR")],
    trees: Trees = None,
    source: Source = None,
    model: Models = None,
    weights: Annotated[str | None, path("Weights from tune, or a moses.ini.")] = None,
    out: Annotated[str, path("The translations or the list; by default standard output.")] = "-",
    runner: RunnerName = "local",
    more: More = None,
    **settings: Any,
) -> None:
    """Translate, with the models inside the search."""
    from ... import scoring

    scoring.decode(
        tables=tables,
        trees=trees,
        source=source,
        model=(model or []) + (more or []),
        weights=weights,
        out=out,
        runner=runner_named(runner),
        **settings,
    )
