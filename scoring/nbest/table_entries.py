"""An n-best list that is a table, with a row for each hypothesis.

It has the columns `id` and `hypothesis`, and may have `links`. Its float columns are features.
"""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ...etl.formats.lines.spans import ByteSpans
from ...etl.formats.tables.cells import LINKS, TableRows, require_columns
from ...etl.formats.tables.pieces import Table, TablePiece
from ...etl.text.subwords import subword_scheme
from ...schemas.errors import DbicsError, InputError
from ...schemas.limits import MAX_SENTENCE_ID
from ...schemas.protocols import Runner
from ...schemas.ragged import Array
from .entries import Entries, ListPiece
from .layout import TOTAL, NbestLayout
from .values import Column, FeatureValues

ID = "id"
HYPOTHESIS = "hypothesis"
VALUE_SEPARATOR = "__"  # a feature with several values has the columns `NAME__0`, `NAME__1`...

_PIECE_ROWS = 10_000
_VALUE_NUMBER = re.compile(rf"{VALUE_SEPARATOR}(\d+)$")
_MALFORMED = "malformed hypothesis"
_NO_LINE_NUMBER = (
    f"is not a line's number, from 0 to {MAX_SENTENCE_ID:,}; other ids serve only where the "
    "source, the references and the output are tables too"
)


@dataclass
class TableEntries(Entries):
    """The entries in some rows of a table.

    The table's own ids are taken for line numbers, unless `numbering` lists the sentences' ids in
    their order, or `numbers` has each entry's sentence.
    """

    rows: TableRows
    layout: NbestLayout
    numbering: pa.Array | None = None
    numbers: Array | None = None

    def __post_init__(self) -> None:
        """Refuse an entry without an id or a text."""
        self.positions = self.rows.piece.first_row + self.rows.indices
        self.refuse_nulls(ID, _MALFORMED)
        self.refuse_nulls(HYPOTHESIS, _MALFORMED)

    @cached_property
    def given_ids(self) -> pa.Array:
        """The table's own ids, as bytes."""
        return self.rows.keys(ID)

    @cached_property
    def ids(self) -> Array:
        """Each entry's sentence, from 0."""
        if self.numbers is not None:
            return self.numbers
        if self.numbering is None:
            ids = ByteSpans.from_arrow(self.given_ids).integers()
            ids[ids > MAX_SENTENCE_ID] = -1
            reason = _MALFORMED
            problem = _NO_LINE_NUMBER
        else:
            ids = pc.index_in(self.given_ids, self.numbering).fill_null(-1).to_numpy()
            reason = "no such sentence"
            problem = "has no reference"
        if (ids < 0).any():
            row = int(ids.argmin())
            detail = f"the sentence id {self.rows.batch[ID][row].as_py()!r} {problem}"
            raise self.error(row, reason, detail)
        return ids

    def distinct_ids(self) -> Array:
        """A number for each entry's id, from 0 and in the order in which this block has them."""
        numbers: Array = self.given_ids.dictionary_encode().indices.to_numpy()
        return numbers

    def take(self, rows: Array) -> TableEntries:
        """A block of only these entries, which keep their positions."""
        numbers = None if self.numbers is None else self.numbers[rows]
        return replace(self, rows=self.rows.take(rows), numbers=numbers)

    def field(self, name: str) -> ByteSpans:
        """Each entry's `text` or `links`, without the spaces around it."""
        block = self.rows.lines(HYPOTHESIS if name == "text" else name)
        block.require_utf8()
        return block.lines.stripped()

    def values(self, needed: Container[str] | None = None) -> FeatureValues:
        """The entries' features. Those that are not `needed` are given as zeros."""
        columns = feature_columns(self.rows.batch.schema)
        matrix = np.zeros((len(columns), len(self)))
        for index, (column, (name, _)) in enumerate(columns.items()):
            if needed is None or name in needed:
                matrix[index] = self._finite(column)
        column_indices, rows = np.indices(matrix.shape).reshape(2, -1)
        return FeatureValues(list(columns.values()), rows, column_indices, matrix.reshape(-1))

    def totals(self) -> Array:
        """The decoder's own score for each entry, or zero if the table has none."""
        has_totals = TOTAL in _float_columns(self.rows.batch.schema)
        return self._finite(TOTAL) if has_totals else np.zeros(len(self))

    def error(self, row: int, reason: str, detail: str) -> InputError:
        """The error for a fault in one entry, which names its file and row."""
        return self.rows.error(row, reason, detail)

    def refuse_nulls(self, column: str, reason: str) -> None:
        """Refuse the first entry that has no value in a column."""
        is_null = self.rows.batch[column].is_null().to_numpy(zero_copy_only=False)
        self.refuse(is_null, reason, f"its {column} is null")

    def _finite(self, column: str) -> Array:
        """A column's numbers. The first that is null or not finite is refused."""
        self.refuse_nulls(column, "malformed features")
        values: Array = self.rows.batch[column].cast(pa.float64()).to_numpy()
        self.refuse(~np.isfinite(values), "malformed features", f"its {column} is not finite")
        return values


def feature_columns(schema: pa.Schema) -> dict[str, Column]:
    """For each column that holds a feature's values, the feature and which of its values."""
    names = [name for name in _float_columns(schema) if name != TOTAL]
    columns: dict[str, Column] = {}
    sizes: dict[str, int] = {}
    for column in sorted(names, key=_value_number):
        feature = "_".join(_VALUE_NUMBER.sub("", column).split())
        columns[column] = (feature, sizes.setdefault(feature, 0))
        sizes[feature] += 1
    return columns


def columns_to_choose_by(table: Table) -> list[str]:
    """The columns that `tune` and `rerank` read. A table without features is refused."""
    floats = _float_columns(table.schema)
    if not floats:
        raise DbicsError(f"{table.name} has no float column, and so no feature to choose by")
    return [ID, HYPOTHESIS, *floats]


def check_is_list(table: Table) -> None:
    """Refuse a table that lacks what every list has."""
    advice = f"an n-best list needs the columns {ID} and {HYPOTHESIS}, with one value in each cell"
    require_columns(table, [ID, HYPOTHESIS], advice)


def cut_table(
    table: Table, columns: list[str], numbering: pa.Array | None, runner: Runner, spool: UPath
) -> tuple[TableEntries, list[ListPiece]]:
    """A table's first entries, and all of its pieces. `numbering` is as `TableEntries` takes it."""
    pieces = table.cut(columns, _PIECE_ROWS, runner, spool)
    if not pieces:
        raise DbicsError(f"{table.name} holds no hypotheses")
    fields = ("features", "total", LINKS) if LINKS in columns else ("features", "total")
    layout = NbestLayout(fields, style="dense", has_phrase_markers=False)
    first = _read_entries(pieces[0], layout, numbering)
    first.layout = replace(layout, subwords=subword_scheme(first.field("text").tokenised()))
    return first, [partial(_read_entries, piece, first.layout, numbering) for piece in pieces]


def _read_entries(
    piece: TablePiece, layout: NbestLayout, numbering: pa.Array | None
) -> TableEntries:
    """The entries of one piece."""
    return TableEntries(TableRows.read(piece), layout, numbering)


def _float_columns(schema: pa.Schema) -> list[str]:
    """The names of the float columns. pandas makes floats of ids, which are no feature."""
    return [field.name for field in schema if pa.types.is_floating(field.type) and field.name != ID]


def _value_number(column: str) -> int:
    """The number that ends a column's name, or 0."""
    number = _VALUE_NUMBER.search(column)
    return int(number[1]) if number else 0
