"""The source sentences that a table of hypotheses holds in its own rows."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...etl.formats.tables.cells import SOURCE, TableRows, has_trees, require_columns, tree_columns
from ...etl.formats.tables.pieces import Table
from ...etl.text.subwords import subword_scheme
from ...schemas.ragged import Array
from .sources import SourceSentences
from .table_entries import TableEntries


@dataclass(frozen=True)
class TableSources:
    """How to find each hypothesis's source in its row. No row then depends on any other."""

    columns: list[str]  # those of the trees, or else that of the text
    scheme: str | None = None  # by which the text's pieces are joined

    @classmethod
    def choose(
        cls, table: Table, first: TableEntries, model_subwords: str | None, needs_trees: bool
    ) -> TableSources:
        """The source for some models: the trees, unless they read the text's own pieces."""
        prefers_text = model_subwords and not needs_trees and SOURCE in table.schema.names
        if has_trees(table.schema) and not prefers_text:
            return cls(tree_columns(table))
        advice = "give it the source as text or as words and heads, or give --trees or --source"
        require_columns(table, [SOURCE], advice)
        text = first.rows.lines(SOURCE)
        text.require_utf8()
        scheme = subword_scheme(text.lines.tokenised())
        return cls([SOURCE], None if scheme == model_subwords else scheme)

    @property
    def has_trees(self) -> bool:
        """Whether the sentences come with their trees."""
        return self.columns != [SOURCE]

    def read(self, entries: TableEntries) -> tuple[TableEntries, SourceSentences]:
        """A block's sentences, and the block with ids that count among those."""
        entries.refuse_nulls(self.columns[0], "no source")
        rows = replace(entries.rows, batch=entries.rows.batch.select(self.columns))
        numbers = entries.distinct_ids()
        distinct = _first_of_each(rows, numbers)
        if not distinct.batch.take(numbers).equals(rows.batch):  # as where two sets share ids
            numbers = np.arange(len(entries))
            distinct = rows

        if self.has_trees:
            sources = SourceSentences.of_blocks(distinct.trees(), None, None)
        else:
            sources = SourceSentences.of_blocks(None, distinct.lines(SOURCE), self.scheme)
        return replace(entries, numbers=numbers), sources


def _first_of_each(rows: TableRows, numbers: Array) -> TableRows:
    """The first row that has each number."""
    _, first_rows = np.unique(numbers, return_index=True)
    return rows.take(first_rows)
