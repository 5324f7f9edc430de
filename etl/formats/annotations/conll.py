"""Reads CoNLL-U and CoNLL-X, which share their first eight columns."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from ....schemas.ragged import Array, Ragged
from ....schemas.sentences import Trees
from ...runtime.kernels import kernel
from ..lines.blocks import LineBlock
from ..lines.spans import ByteSpans
from ..lines.tokens import TAB

# The columns that are read, by their names in CoNLL-U.
_ID = 0
_FORM = 1
_UPOS = 3
_XPOS = 4
_HEAD = 6
_DEPREL = 7
_COLUMN_COUNT = 8

_COMMENT = ord("#")
_ABSENT = ord("_")  # alone in a column that has no value
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")  # ids such as 1-2 and 1.1, which are not words
_MALFORMED = "malformed tree"


class _ConllRows(NamedTuple):
    """Lines of a block, cut into columns."""

    data: Array  # uint8: the block's bytes
    lines: Array  # [rows]: the line of the block that each row is
    separators: Array  # [columns + 1, rows]: the positions just before and after each column

    def column(self, index: int) -> ByteSpans:
        """The text of one column in every row."""
        return ByteSpans(self.data, self.separators[index] + 1, self.separators[index + 1].copy())

    def filter(self, keep: Array) -> _ConllRows:
        """The rows where the mask is true."""
        return _ConllRows(self.data, self.lines[keep], self.separators[:, keep])


def parse_conll(block: LineBlock, need_heads: bool = True) -> tuple[Trees, Array]:
    """The tree of each paragraph of a block, and the line of each word.

    A paragraph of comments alone is an empty tree. Faults are noted in the block. Without
    `need_heads`, as for a tagger's output, a head that is not a number is no fault and reads as -1.
    """
    rows, word_numbers = _keep_words(block, _split_columns(block))
    head_column = rows.column(_HEAD)
    heads = Ragged.from_row_ids(head_column.integers(), block.record_of(rows.lines), len(block))
    forms = rows.column(_FORM)

    expected = heads.positions() + 1
    block.note_faults(
        word_numbers != expected,
        rows.lines,
        _MALFORMED,
        lambda word: f"word {word_numbers[word]} stands where word {expected[word]} should",
    )
    if need_heads:
        block.note_faults(
            heads.values < 0,
            rows.lines,
            "head out of range",
            lambda word: f"the head is {head_column.string(word)!r}",
        )
    block.note_faults(forms.lengths == 0, rows.lines, _MALFORMED, lambda _: "no word")

    trees = Trees(
        words=forms.as_text(heads.offsets),
        heads=heads,
        tags=_finest_tags(rows).as_text(heads.offsets),
        relations=rows.column(_DEPREL).as_text(heads.offsets),
    )
    return trees, rows.lines


def _split_columns(block: LineBlock) -> _ConllRows:
    """A block's lines in columns, without its comments and blank lines.

    A line with too few columns is left out too, and noted as a fault.
    """
    stripped = block.lines.stripped()
    is_comment = stripped.data[stripped.start] == _COMMENT
    lines = np.flatnonzero((stripped.lengths > 0) & ~is_comment)
    separators = np.empty((_COLUMN_COUNT + 1, len(lines)), np.int64)
    _find_separators(stripped.take(lines), separators)

    is_complete = separators[_COLUMN_COUNT] >= 0
    detail = "expected CoNLL's ten columns with tabs between, or rel(head-2, word-1)"
    block.note_faults(~is_complete, lines, _MALFORMED, lambda _: detail)
    return _ConllRows(stripped.data, lines, separators).filter(is_complete)


def _keep_words(block: LineBlock, rows: _ConllRows) -> tuple[_ConllRows, Array]:
    """The rows whose id is a word's number, and those numbers.

    CoNLL-U's multi-word ranges and empty nodes are passed over. Any other id is noted as a fault.
    """
    ids = rows.column(_ID)
    numbers = ids.integers()
    is_word = numbers >= 0
    other_ids = ids.take(~is_word).strings()
    for line, other_id in zip(rows.lines[~is_word], other_ids, strict=True):
        if not _RANGE_OR_EMPTY_NODE.fullmatch(other_id):
            block.note_fault(line, _MALFORMED, f"the word number is {other_id!r}")
    return rows.filter(is_word), numbers[is_word]


def _finest_tags(rows: _ConllRows) -> ByteSpans:
    """Each row's language-specific tag (XPOS), or its universal tag (UPOS) if it has none."""
    fine = rows.column(_XPOS)
    coarse = rows.column(_UPOS)
    is_absent = (fine.lengths == 1) & (rows.data[fine.start] == _ABSENT)
    start = np.where(is_absent, coarse.start, fine.start)
    end = np.where(is_absent, coarse.end, fine.end)
    return ByteSpans(rows.data, start, end)


@kernel
def _find_separators(lines: ByteSpans, separators: Array) -> None:
    """Fill `separators` [columns + 1, lines] with the positions around each line's columns.

    Column `c` lies between separators `c` and `c + 1`. A separator is a tab, the position before
    the line, or the line's end. The last one is -1 if the line has too few columns.
    """
    for line in range(len(lines.start)):
        separators[0, line] = lines.start[line] - 1
        separators[_COLUMN_COUNT, line] = -1
        separator_count = 1
        end = lines.end[line]
        for position in range(lines.start[line], end + 1):
            if position == end or lines.data[position] == TAB:
                separators[separator_count, line] = position
                separator_count += 1
                if separator_count > _COLUMN_COUNT:
                    break
