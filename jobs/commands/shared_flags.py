"""Flags that commands in several of these files take."""

from typing import Annotated

import typer

from ...etl.runtime.command_line import file_flag, folder_flag

TABLES_HELP = "A folder that phrases or import-phrases wrote."
SYSTEM_HELP = "A folder that build wrote."

ReferencesFlag = Annotated[
    list[str], file_flag("Reference translations. Repeat it for several sets.")
]
# Values that follow no flag. They let a repeating flag take several at once, as `--model run/*`.
ExtraValues = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")]
CorpusArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[CORPUS]...",
        help="Files with both sides, folders or globs: TMX, XLIFF, PO, TSV, CSV, JSONL, Parquet.",
        show_default=False,
    ),
]
SourceSideFlag = Annotated[str | None, file_flag("Or the source side, a sentence a line.")]
TargetSideFlag = Annotated[str | None, file_flag("And the target side.")]
SystemFlag = Annotated[str, folder_flag(SYSTEM_HELP)]
GlossaryFlag = Annotated[str | None, file_flag("Terms that must be used: two columns, or TBX.")]
CandidatesFlag = Annotated[
    str | None, file_flag("Another engine's translations: JSONL, Parquet, or text with --source.")
]
CandidatesSystemFlag = Annotated[str | None, folder_flag(f"With --candidates. {SYSTEM_HELP}")]
CombineFlag = Annotated[
    bool, typer.Option("--combine", help="Edit the best candidate, on the memory's evidence.")
]
