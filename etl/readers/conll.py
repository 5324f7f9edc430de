"""CoNLL-U and CoNLL-X, which share their first eight columns."""

import re

import numpy as np

from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Trees
from ..runtime.kernels import kernel
from ..text.spans import TAB, ByteSpans
from .blocks import LineBlock

_ID, _FORM, _UPOS, _XPOS, _HEAD, _RELATION = 0, 1, 3, 4, 6, 7
_COLUMNS = 8
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")


def parse_conll(block: LineBlock, need_heads: bool = True) -> tuple[Trees, Array]:
    """The trees, and the line of each word. A paragraph of comments alone is an empty tree."""
    content = block.lines.stripped()
    at = np.flatnonzero((content.lengths > 0) & (content.data[content.start] != ord("#")))
    bounds = np.empty((_COLUMNS + 1, len(at)), np.int64)
    _find_columns(content.take(at), bounds)

    def column(index: int) -> ByteSpans:
        return ByteSpans(content.data, bounds[index] + 1, bounds[index + 1].copy())

    complete = bounds[_COLUMNS] >= 0
    block.reject_where(
        ~complete,
        at,
        "malformed tree",
        lambda _: "expected CoNLL's ten columns with tabs between, or rel(head-2, word-1)",
    )
    at, bounds = at[complete], bounds[:, complete]
    numbers = column(_ID).integers()
    odd = numbers < 0
    for item, spelling in zip(at[odd], column(_ID).take(odd).strings(), strict=True):
        if not _RANGE_OR_EMPTY_NODE.fullmatch(spelling):
            block.reject(item, "malformed tree", f"the word number is {spelling!r}")
    at, bounds, numbers = at[~odd], bounds[:, ~odd], numbers[~odd]

    heads = Ragged.from_row_ids(column(_HEAD).integers(), block.record_of(at), len(block))
    expected = heads.positions() + 1
    block.reject_where(
        numbers != expected,
        at,
        "malformed tree",
        lambda item: f"word {numbers[item]} stands where word {expected[item]} should",
    )
    block.reject_where(
        (heads.values < 0) & need_heads,
        at,
        "head out of range",
        lambda item: f"the head is {column(_HEAD).string(item)!r}",
    )
    block.reject_where(column(_FORM).lengths == 0, at, "malformed tree", lambda _: "no word")
    fine, coarse = column(_XPOS), column(_UPOS)
    absent = (fine.lengths == 1) & (fine.data[fine.start] == ord("_"))
    tag = ByteSpans(fine.data, *np.where(absent, coarse[1:], fine[1:]))
    words, tags, relations = (
        spans.as_text(heads.offsets) for spans in (column(_FORM), tag, column(_RELATION))
    )
    return Trees(words, heads, tags, relations), at


@kernel
def _find_columns(lines: ByteSpans, bounds: Array) -> None:
    """Column c of a line lies between bounds[c] and bounds[c + 1]; the last is -1 if too few."""
    for line in range(len(lines.start)):
        bounds[0, line], bounds[_COLUMNS, line] = lines.start[line] - 1, -1
        found, end = 1, lines.end[line]
        for at in range(lines.start[line], end + 1):
            if at == end or lines.data[at] == TAB:
                bounds[found, line] = at
                found += 1
                if found > _COLUMNS:
                    break
