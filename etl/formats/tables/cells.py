"""A table's cells as the readers of text files give theirs: as lines, and as trees."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ....schemas.errors import DbicsError, InputError, suggestion
from ....schemas.ragged import Array, Ragged, offsets_of
from ....schemas.sentences import Text, Trees
from ...runtime.columns import concatenated_bytes, join_columns
from ..annotations.trees import ParsedTrees
from ..lines.blocks import LineBlock
from ..lines.spans import ByteSpans
from .pieces import Table, TablePiece

log = logging.getLogger(__name__)

SOURCE = "source"
LINKS = "links"

_WORDS = "words"
_HEADS = "heads"
_LABELS = ("tags", "relations")
_MALFORMED = "malformed tree"
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_MAX_HEAD = np.iinfo(np.int32).max


@dataclass(frozen=True)
class TableRows:
    """Rows of a table in memory, each of which knows its file and its number there."""

    batch: pa.RecordBatch
    piece: TablePiece
    indices: Array  # [rows]: each one's place in the piece

    @classmethod
    def read(cls, piece: TablePiece) -> TableRows:
        """All the rows of a piece."""
        return cls(piece.read(), piece, np.arange(len(piece)))

    def take(self, rows: Array) -> TableRows:
        """Only these rows."""
        return TableRows(self.batch.take(rows), self.piece, self.indices[rows])

    def error(self, row: int, reason: str, detail: str) -> InputError:
        """The error for a fault in one row."""
        return InputError(*self.piece.place(int(self.indices[row])), reason, detail)

    def keys(self, column: str) -> pa.Array:
        """A column of any flat type as bytes, so that the ids 7, 7.0 and "7" are equal."""
        return _as_strings(self.batch[column]).view(pa.large_binary())

    def lines(self, column: str) -> LineBlock:
        """A column of text as a block with a line for each row. A null is empty."""
        return _CellLines(**vars(self._as_lines(self.batch[column])), rows=self)

    def trees(self) -> LineBlock:
        """The trees as a block for `parse_trees`, with any faults noted. A null list is empty."""
        tokens = self.batch[_WORDS].cast(pa.large_list(pa.large_string()), safe=False)
        lines = self._as_lines(pc.binary_join(tokens, pa.scalar(" ", pa.large_string())))
        words = _as_text(tokens)
        block = _CellTrees(**vars(lines), rows=self, trees=Trees.from_words(words))

        labels = [name for name in _LABELS if name in self.batch.column_names]
        for name in (_WORDS, _HEADS, *labels):
            _check_items(block, name, self.batch[name], words.codes)
        is_empty = words.map_tokens(np.array([not word for word in words.spellings], bool))
        block.note_faults(is_empty.values, is_empty.row_ids(), _MALFORMED, lambda _: "no word")

        block.trees = block.trees._replace(
            heads=_read_heads(block, self.batch[_HEADS]),
            **{name: _as_text(self.batch[name]) for name in labels},
        )
        return block

    def _as_lines(self, cells: pa.Array) -> LineBlock:
        """Cells as lines, which are numbered through the table. A line break becomes a space."""
        texts = _as_strings(cells).fill_null("")
        for line_break in "\r\n":
            texts = pc.replace_substring(texts, line_break, " ")
        text = pa.py_buffer(concatenated_bytes(join_columns(texts, "\n")))
        return LineBlock.of_lines(self.piece.table_name, self.piece.first_row + 1, text)


@dataclass(kw_only=True)
class _CellLines(LineBlock):
    """A column's cells as lines, whose faults name a file and a row."""

    rows: TableRows

    def note_fault(self, line: int, reason: str, detail: str) -> None:
        """Note a fault at a row, unless that has one already."""
        self.faults.setdefault(int(line), self.rows.error(line, reason, detail))


@dataclass(kw_only=True)
class _CellTrees(_CellLines, ParsedTrees):
    """The trees in some rows."""


def require_columns(table: Table, names: Iterable[str], advice: str) -> None:
    """Refuse a table unless it has each of these columns, with one value in a cell."""
    for name in names:
        if name not in table.schema.names:
            hint = suggestion(name, table.schema.names)
            raise DbicsError(f"{table.name} has no column {name}{hint}: {advice}")
        kind = table.schema.field(name).type
        if pa.types.is_nested(kind):
            raise DbicsError(f"{table.name}: the column {name} holds {kind}: {advice}")


def has_trees(schema: pa.Schema) -> bool:
    """Whether a table with these columns gives its source as trees."""
    return _WORDS in schema.names and _HEADS in schema.names


def tree_columns(table: Table) -> list[str]:
    """The columns of a table's trees. One that does not hold the right lists is refused."""
    columns = [name for name in (_WORDS, _HEADS, *_LABELS) if name in table.schema.names]
    for name in columns:
        kind = table.schema.field(name).type
        if not isinstance(kind, _LISTS) or not _holds_items(name, kind.value_type):
            expected = "integers" if name == _HEADS else "strings"
            raise DbicsError(
                f"{table.name}: the column {name} holds {kind}, not lists of {expected}"
            )
    for name in _LABELS:
        if name not in columns:
            log.warning("%s has no column %s, so each word has _ there", table.name, name)
    return columns


def _holds_items(column: str, kind: pa.DataType) -> bool:
    """Whether the items of a column's lists may be of this type. pandas makes floats of heads."""
    if column == _HEADS:
        return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))
    return not pa.types.is_nested(kind)


def _as_strings(cells: pa.Array) -> pa.Array:
    """Cells of any flat type as strings. Their bytes are not checked."""
    return cells.cast(pa.large_string(), safe=False)


def _as_rows(lists: pa.Array, items: Array) -> Ragged:
    """Items in rows as long as a column's lists."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    return Ragged(items, offsets_of(lengths))


def _as_text(lists: pa.Array) -> Text:
    """The text whose sentences are a column's lists. A null token is empty."""
    tokens = ByteSpans.from_arrow(_as_strings(pc.list_flatten(lists)).fill_null(""))
    return tokens.as_text(_as_rows(lists, tokens.start).offsets)


def _check_items(block: LineBlock, name: str, lists: pa.Array, words: Ragged) -> None:
    """Note a fault at each list of a column that has a null, or not an item for each word."""
    is_null = _as_rows(lists, pc.list_flatten(lists).is_null().to_numpy(zero_copy_only=False))
    block.note_faults(
        is_null.values, is_null.row_ids(), _MALFORMED, lambda _: f"one of its {name} is null"
    )
    item_counts = is_null.lengths
    word_counts = words.lengths
    block.note_faults(
        item_counts != word_counts,
        block.records,
        _MALFORMED,
        lambda row: f"it has {word_counts[row]} words and {item_counts[row]} {name}",
    )


def _read_heads(block: LineBlock, lists: pa.Array) -> Ragged:
    """A column's lists as heads. A number that can be no head is noted as a fault."""
    numbers = pc.list_flatten(lists).cast(pa.float64(), safe=False).fill_null(0).to_numpy()
    is_head = (numbers >= 0) & (numbers <= _MAX_HEAD) & (numbers == np.floor(numbers))
    heads = _as_rows(lists, np.where(is_head, numbers, 0).astype(np.int32))
    block.note_faults(
        ~is_head,
        heads.row_ids(),
        "head out of range",
        lambda word: f"the head is {numbers[word]:g}; heads count from 1, and a root has 0",
    )
    return heads
