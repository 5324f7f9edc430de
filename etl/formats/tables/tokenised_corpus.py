"""A corpus that is a table of tokenised pairs, with the user's own trees or links as columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
from upath import UPath

from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.protocols import Runner
from ..lines.blocks import LineBlock
from .cells import LINKS, SOURCE, TableRows, has_trees, require_columns, tree_columns
from .pieces import Table, TablePiece

_TARGET = "target"


def is_annotated(schema: pa.Schema) -> bool:
    """Whether a corpus with these columns has trees or links, and so must be tokenised."""
    return has_trees(schema) or LINKS in schema.names


@dataclass(frozen=True)
class CorpusRows:
    """The `CorpusPiece` of a corpus that is a table."""

    piece: TablePiece
    text_columns: dict[str, str]  # by role

    def read(self) -> dict[str, LineBlock]:
        """A block for each role. Its lines are numbered as the rows of the whole table."""
        rows = TableRows.read(self.piece)
        blocks = {"trees": rows.trees()} if has_trees(self.piece.schema) else {}
        return blocks | {role: rows.lines(column) for role, column in self.text_columns.items()}


class TokenisedTable:
    """A table whose columns stand for `extract`'s files. `roles` names those files."""

    def __init__(self, table: Table, settings: CorpusFileSettings) -> None:
        self.table = table
        self.name = table.name
        self.has_links = LINKS in table.schema.names

        self._tree_columns = tree_columns(table) if has_trees(table.schema) else []
        self._text_columns = {"target": settings.target_column or _TARGET}
        if not self._tree_columns:
            self._text_columns["source"] = settings.source_column or SOURCE
        advice = "name the columns of text with --source-column and --target-column"
        require_columns(table, self._text_columns.values(), advice)
        if self.has_links:
            require_columns(table, [LINKS], "write links as text, such as 0-0 1-2")
            self._text_columns["alignment"] = LINKS
        self.roles = {*self._text_columns, *(["trees"] if self._tree_columns else [])}

    def cut(self, size: int, runner: Runner, spool: UPath) -> Sequence[CorpusRows]:
        """The corpus in pieces of at most `size` pairs."""
        columns = list(dict.fromkeys([*self._tree_columns, *self._text_columns.values()]))
        pieces = self.table.cut(columns, size, runner, spool)
        return [CorpusRows(piece, self._text_columns) for piece in pieces]
