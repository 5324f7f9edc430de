"""An n-best list as blocks of lines, each cut into its `|||` fields."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise

import numpy as np
import pyarrow.compute as pc
from upath import UPath

from ...etl.formats.lines.blocks import LineBlock, read_blocks
from ...etl.formats.lines.pieces import split_lines
from ...etl.formats.lines.spans import ByteSpans
from ...etl.formats.lines.tokens import is_blank
from ...etl.runtime.columns import concatenated_bytes, join_columns
from ...etl.runtime.kernels import inner_kernel, kernel
from ...etl.text.subwords import subword_scheme
from ...schemas.errors import DbicsError, InputError
from ...schemas.limits import MAX_SENTENCE_ID
from ...schemas.protocols import Runner
from ...schemas.ragged import Array
from .entries import Entries, ListPiece
from .fairseq import as_nbest, is_fairseq
from .layout import END_SYMBOL, NbestLayout
from .values import FeatureValues, format_values, parse_finite, parse_values

_ReadLines = Callable[[], LineBlock | None]

_BLOCK_LINES = 10_000
_BAR = ord("|")
_SEPARATOR_BYTES = len("|||")
_NOT_FOUND = -1
# What comes before an appended value, in each style of `NbestLayout`.
_LABEL_FORMATS = {"dense": " {name}= ", "old": " {name}: ", "sparse": " {name}=", "bare": " "}


class NbestBlock(Entries):
    """The entries of one block of a list: a line for each hypothesis, cut into its fields.

    Blank lines are passed over. A line that lacks a field or a valid id is refused.
    """

    def __init__(self, block: LineBlock, layout: NbestLayout) -> None:
        block.require_utf8()
        filled = np.flatnonzero(block.lines.stripped().lengths)
        self.path = block.path
        self.layout = layout
        self.lines = block.lines.take(filled)
        self.positions = block.first_line + filled

        # [1 + fields, entries]: where the `|||` before the text and before each field starts
        self._separators = np.full((1 + len(layout.fields), len(filled)), _NOT_FOUND)
        _find_separators(self.lines, self._separators)
        lacks_fields = self._separators[1] == _NOT_FOUND
        expected = " ||| ".join(["id", "text", *layout.fields])
        self.refuse(lacks_fields, "malformed hypothesis", f"expected {expected}")

        id_fields = ByteSpans(self.lines.data, self.lines.start, self._separators[0])
        self._ids = id_fields.stripped().integers()
        self.refuse(
            (self.ids < 0) | (self.ids > MAX_SENTENCE_ID),
            "malformed hypothesis",
            f"the sentence id must be a number from 0 to {MAX_SENTENCE_ID:,}",
        )

    @property
    def ids(self) -> Array:
        """Each entry's sentence, from 0."""
        return self._ids

    def take(self, rows: Array) -> NbestBlock:
        """A block of only these entries, which keep their line numbers."""
        selected = copy(self)
        selected.lines = self.lines.take(rows)
        selected._ids = self.ids[rows]
        selected.positions = self.positions[rows]
        selected._separators = np.ascontiguousarray(self._separators[:, rows])
        return selected

    def field(self, name: str) -> ByteSpans:
        """Each entry's `text`, or one of the layout's fields, without the spaces around it."""
        index = ("text", *self.layout.fields).index(name)
        start = self._separators[index] + _SEPARATOR_BYTES
        is_last = index + 1 == len(self._separators)
        end = self.lines.end if is_last else self._separators[index + 1]
        spans = ByteSpans(self.lines.data, start, end).stripped()
        if name == "text" and self.layout.writes_end_symbol:
            return _without_end_symbol(spans)
        return spans

    def values(self, needed: Container[str] | None = None) -> FeatureValues:
        """The entries' features, each of which must be a finite number."""
        return parse_values(self.field("features"), self.error)

    def totals(self) -> Array:
        """The decoder's own score for each entry."""
        return parse_finite(self.field("total"), np.arange(len(self)), self.error)

    def with_features(self, names: Sequence[str], values: Array) -> Array:
        """The bytes of the lines, with more features after their own and in their style.

        `values` is [entries, len(names)].
        """
        label_format = _LABEL_FORMATS[self.layout.style]
        features_end = self.field("features").end
        parts = [self.lines._replace(end=features_end).to_arrow()]
        for name, column in zip(names, values.T, strict=True):
            parts += [label_format.format(name=name), format_values(column)]
        parts.append(self.lines._replace(start=features_end).to_arrow())
        return concatenated_bytes(join_columns(*parts, "\n"))

    def error(self, row: int, reason: str, detail: str) -> InputError:
        """The error for a fault in one entry, which names its file and line."""
        return InputError(self.path, int(self.positions[row]), reason, detail)


def open_nbest(path: UPath) -> tuple[NbestBlock, Iterator[ListPiece]]:
    """Open a list or fairseq's log, to read it once and here: its first entries, and its pieces.

    The first entries settle the layout, which the others must have. They are a piece too.
    """
    blocks = read_blocks(path, _BLOCK_LINES)
    return _open(path, (partial(_already_read, block) for block in blocks))


def cut_nbest(path: UPath, runner: Runner, spool: UPath) -> tuple[NbestBlock, Iterator[ListPiece]]:
    """What `open_nbest` gives, but with pieces that a runner's workers read for themselves."""
    return _open(path, (piece.read for piece in split_lines(path, _BLOCK_LINES, runner, spool)))


def _open(path: UPath, readers: Iterator[_ReadLines]) -> tuple[NbestBlock, Iterator[ListPiece]]:
    """A list's first entries and its pieces, given a reader for each block of its file."""
    first, readers = _first_filled(path, readers)
    if is_fairseq(first):
        past_the_end: _ReadLines = partial(_already_read, None)
        neighbours = pairwise(chain(readers, [past_the_end]))
        first, readers = _first_filled(path, (partial(_read_log, *two) for two in neighbours))
    first.require_utf8()
    entries = NbestBlock(first, NbestLayout.detect(first))
    subwords = subword_scheme(entries.field("text").tokenised())
    entries.layout = replace(entries.layout, subwords=subwords)
    return entries, (partial(_read_entries, read, entries.layout) for read in readers)


def _first_filled(
    path: UPath, readers: Iterator[_ReadLines]
) -> tuple[LineBlock, Iterator[_ReadLines]]:
    """The first block that has any text, and the readers from its own on."""
    for read in readers:
        block = read()
        if block and _has_text(block):
            return block, chain([read], readers)
    raise DbicsError(f"{path} holds no hypotheses")


def _already_read(block: LineBlock | None) -> LineBlock | None:
    """The reader of a block that is in memory."""
    return block


def _read_log(read: _ReadLines, read_next: _ReadLines) -> LineBlock | None:
    """A block of fairseq's log as n-best lines."""
    block = read()
    return as_nbest(block, read_next()) if block else None


def _read_entries(read: _ReadLines, layout: NbestLayout) -> NbestBlock | None:
    """The entries of a block, unless it is blank."""
    block = read()
    return NbestBlock(block, layout) if block and _has_text(block) else None


def _without_end_symbol(texts: ByteSpans) -> ByteSpans:
    """Hypotheses' texts, less the end symbol where that is their last token."""
    is_ended = pc.match_substring_regex(texts.to_arrow(), rf"(^|[ \t]){END_SYMBOL}$")
    symbol_bytes = len(END_SYMBOL) * is_ended.to_numpy(zero_copy_only=False)
    return texts._replace(end=texts.end - symbol_bytes).stripped()


def _has_text(block: LineBlock) -> bool:
    """Whether any line of a block is not blank."""
    return bool(block.lines.stripped().lengths.any())


@inner_kernel
def _starts_three_bars(data: Array, position: int) -> bool:
    """Whether the bytes at a position are `|||`."""
    return data[position] == _BAR and data[position + 1] == _BAR and data[position + 2] == _BAR


@inner_kernel
def _stands_alone(data: Array, position: int, line_end: int) -> bool:
    """Whether the `|||` at a position follows a blank, and precedes one or the line's end."""
    after = position + _SEPARATOR_BYTES
    return is_blank(data[position - 1]) and (after == line_end or is_blank(data[after]))


@kernel
def _find_separators(lines: ByteSpans, separators: Array) -> None:
    """Fill `separators[field, line]` with the position of the `|||` before each field.

    The first `|||` ends the id. The others are counted from the right, since the text may hold
    `|||` as a word. A line with too few leaves the leftmost of those as they were.
    """
    data = lines.data
    for line in range(len(lines.start)):
        line_end = lines.end[line]
        last_start = line_end - _SEPARATOR_BYTES  # the last place where a separator fits
        id_end = lines.start[line]
        while id_end <= last_start and not _starts_three_bars(data, id_end):
            id_end += 1
        separators[0, line] = id_end

        field = len(separators) - 1
        position = last_start
        while field > 0 and position > id_end + _SEPARATOR_BYTES:
            if data[position] != _BAR:
                # A `|||` that started here or at the two bytes before would cover this byte.
                position -= _SEPARATOR_BYTES
            elif _starts_three_bars(data, position) and _stands_alone(data, position, line_end):
                separators[field, line] = position
                field -= 1
                position -= _SEPARATOR_BYTES + 1  # past the blank before it
            else:
                position -= 1
