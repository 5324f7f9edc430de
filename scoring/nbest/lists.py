"""An n-best list as blocks of lines, each cut into its `|||` fields."""

from __future__ import annotations

import re
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow.compute as pc
from upath import UPath

from ...etl.formats.lines.blocks import LineBlock, read_blocks
from ...etl.formats.lines.spans import ByteSpans
from ...etl.formats.lines.tokens import is_blank
from ...etl.runtime.files.output_names import names_parquet
from ...etl.runtime.kernels import inner_kernel, kernel
from ...etl.text.subwords import subword_scheme
from ...schemas.errors import DbicsError, InputError
from ...schemas.limits import MAX_HYPOTHESIS_TOKENS, MAX_SENTENCE_ID
from ...schemas.ragged import Array
from ...schemas.sentences import Text
from .fairseq import as_nbest, is_fairseq
from .layout import END_SYMBOL, NbestLayout
from .parquet_reading import read_table_blocks

_BLOCK_LINES = 10_000
_BAR = ord("|")
_SEPARATOR_BYTES = len("|||")
_NOT_FOUND = -1
_PHRASE_MARKER = re.compile(r"\|(\d{1,9})-(\d{1,9})\|")  # a phrase's first and last source token


class NbestBlock:
    """The entries of one block of a list: a line for each hypothesis, cut into its fields.

    Blank lines are passed over. A line that lacks a field or a valid id is refused.
    """

    def __init__(self, block: LineBlock, layout: NbestLayout) -> None:
        block.require_utf8()
        filled = np.flatnonzero(block.lines.stripped().lengths)
        self.path = block.path
        self.layout = layout
        self.lines = block.lines.take(filled)
        self._line_numbers = block.first_line + filled

        # [1 + fields, entries]: where the `|||` before the text and before each field starts
        self._separators = np.full((1 + len(layout.fields), len(filled)), _NOT_FOUND)
        _find_separators(self.lines, self._separators)
        lacks_fields = self._separators[1] == _NOT_FOUND
        expected = " ||| ".join(["id", "text", *layout.fields])
        self.refuse(lacks_fields, "malformed hypothesis", f"expected {expected}")

        id_fields = ByteSpans(self.lines.data, self.lines.start, self._separators[0])
        self.ids = id_fields.stripped().integers()  # [entries]: each one's sentence, from 0
        self.refuse(
            (self.ids < 0) | (self.ids > MAX_SENTENCE_ID),
            "malformed hypothesis",
            f"the sentence id must be a number from 0 to {MAX_SENTENCE_ID:,}",
        )

    def __len__(self) -> int:
        """The number of entries."""
        return len(self._line_numbers)

    def take(self, rows: Array) -> NbestBlock:
        """A block of only these entries, which keep their line numbers."""
        selected = copy(self)
        selected.lines = self.lines.take(rows)
        selected.ids = self.ids[rows]
        selected._line_numbers = self._line_numbers[rows]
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

    def text(self) -> tuple[Text, Array | None]:
        """The entries' tokens without phrase markers, and the source spans that the markers give.

        The spans are [tokens, 2], or None if the list has no markers.
        """
        tokens = self.field("text").tokenised()
        too_long = tokens.codes.lengths > MAX_HYPOTHESIS_TOKENS
        self.refuse(too_long, "hypothesis too long", f"over {MAX_HYPOTHESIS_TOKENS} tokens")
        if self.layout.has_phrase_markers:
            return _remove_phrase_markers(tokens)
        return tokens, None

    def refuse(self, faulty: Array, reason: str, detail: str) -> None:
        """Raise the error of the first entry that the mask marks, if it marks any."""
        if faulty.any():
            raise self.error(int(faulty.argmax()), reason, detail)

    def error(self, row: int, reason: str, detail: str) -> InputError:
        """The error for a fault in one entry, which names its file and line."""
        return InputError(self.path, int(self._line_numbers[row]), reason, detail)


def open_nbest(path: UPath) -> tuple[NbestBlock, Iterator[LineBlock]]:
    """Open a list, a table or fairseq's log: its first block's entries, and its blocks of lines.

    The first block settles the layout, which the others must have. It is among the blocks too.
    """
    read = read_table_blocks if names_parquet(path) else read_blocks
    blocks: Iterator[LineBlock] = filter(_has_text, read(path, _BLOCK_LINES))
    first = next(blocks, None)
    if first is not None and is_fairseq(first):
        blocks = as_nbest(chain([first], blocks))
        first = next(blocks, None)
    if first is None:
        raise DbicsError(f"{path} holds no hypotheses")
    first.require_utf8()
    entries = NbestBlock(first, NbestLayout.detect(first))
    subwords = subword_scheme(entries.field("text").tokenised())
    entries.layout = replace(entries.layout, subwords=subwords)
    return entries, chain([first], blocks)


def _without_end_symbol(texts: ByteSpans) -> ByteSpans:
    """Hypotheses' texts, less the end symbol where that is their last token."""
    is_ended = pc.match_substring_regex(texts.to_arrow(), rf"(^|[ \t]){END_SYMBOL}$")
    symbol_bytes = len(END_SYMBOL) * is_ended.to_numpy(zero_copy_only=False)
    return texts._replace(end=texts.end - symbol_bytes).stripped()


def _has_text(block: LineBlock) -> bool:
    """Whether any line of a block is not blank."""
    return bool(block.lines.stripped().lengths.any())


def _remove_phrase_markers(tokens: Text) -> tuple[Text, Array]:
    """The words of text such as `a b |0-1| c |2-2|`, and each word's source start and end.

    A word takes the span of the next marker, or an empty span if no marker follows.
    """
    span_of_spelling = np.zeros((len(tokens.spellings), 2), np.int32)
    for code, spelling in enumerate(tokens.spellings):
        marker = _PHRASE_MARKER.fullmatch(spelling)
        if marker:
            span_of_spelling[code] = (int(marker[1]), int(marker[2]) + 1)
    spans = span_of_spelling[tokens.codes.values]  # [tokens, 2]
    is_marker = spans[:, 1] > 0
    is_word = ~is_marker

    empty_span = np.zeros((1, 2), np.int32)
    marker_spans = np.vstack([spans[is_marker], empty_span])  # [markers + 1, 2]
    next_marker = np.cumsum(is_marker)[is_word]  # [words]
    words = tokens._replace(codes=tokens.codes.filter(is_word))
    return words, marker_spans[next_marker]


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
