"""The commands that build the phrase tables, and convert them to and from Moses's."""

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
from ...schemas.settings import PhraseSettings
from .shared_flags import TABLES_HELP

_REORDERING_HELP = "The lexicalised reordering table."
_TYPE_HELP = "Its model, as in wbe-msd-bidirectional-fe. By default, the one in its file's name."


@with_settings(PhraseSettings)
def phrases(
    data: Annotated[str, folder_flag("A folder that extract wrote.")],
    out: Annotated[str, folder_flag("The tables folder.")],
    cased_text: Annotated[str | None, file_flag("Target text with capitals, for --recase.")] = None,
    runner: RunnerFlag = "local",
    **settings: Any,
) -> None:
    """Extract and score the phrase and reordering tables."""
    manifest = etl.phrases(
        data=data, out=out, cased_text=cased_text, runner=runner_named(runner), **settings
    )
    print_counts(manifest)


def import_phrases(
    phrase_table: Annotated[str, file_flag("Moses's phrase table, as text.")],
    out: Annotated[str, folder_flag("The tables folder.")],
    reordering: Annotated[str | None, file_flag(_REORDERING_HELP)] = None,
    reordering_type: Annotated[str, typer.Option(help=_TYPE_HELP, metavar="NAME")] = "",
) -> None:
    """Turn Moses's text tables into a tables folder."""
    manifest = etl.import_phrases(
        phrase_table=phrase_table, out=out, reordering=reordering, reordering_type=reordering_type
    )
    print_counts(manifest)


def export_phrases(
    tables: Annotated[str, folder_flag(TABLES_HELP)],
    out: Annotated[str, file_flag("The phrase table.")],
    reordering: Annotated[str | None, file_flag(_REORDERING_HELP)] = None,
) -> None:
    """Write the tables as Moses's text files."""
    etl.export_phrases(tables=tables, out=out, reordering=reordering)
