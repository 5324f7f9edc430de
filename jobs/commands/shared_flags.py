"""Flags that commands in several of these files take."""

from typing import Annotated

import typer

from ...etl.runtime.command_line import file_flag

TABLES_HELP = "A folder that phrases or import-phrases wrote."

ReferencesFlag = Annotated[
    list[str], file_flag("Reference translations. Repeat it for several sets.")
]
# Values that follow no flag. They let a repeating flag take several at once, as `--model run/*`.
ExtraValues = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")]
CorpusArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[CORPUS]...",
        help="Files with both sides, or folders of them: TMX, XLIFF, PO, TSV, CSV, JSONL, Parquet.",
        show_default=False,
    ),
]
