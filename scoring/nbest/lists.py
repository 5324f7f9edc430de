"""An n-best list as blocks of lines, each cut into its fields."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np
from upath import UPath

from ...etl.readers.blocks import LineBlock, read_blocks
from ...etl.runtime.kernels import kernel
from ...etl.text.spans import ByteSpans, is_blank
from ...schemas.errors import DbicsError, InputError
from ...schemas.limits import MAX_SENTENCE_ID, MAX_TOKENS
from ...schemas.ragged import Array
from ...schemas.sentences import Text
from .fairseq import as_nbest, is_fairseq
from .layout import Layout

_BLOCK_LINES = 10_000
_BAR = ord("|")
_MARKER = re.compile(r"\|(\d{1,9})-(\d{1,9})\|")


class NbestBlock:
    """The hypotheses of one block. Blank lines are passed over."""

    def __init__(self, block: LineBlock, layout: Layout) -> None:
        self.path, self.layout = block.path, layout
        block.require_utf8()
        filled = np.flatnonzero(block.lines.stripped().lengths)
        self.lines, self._numbers = block.lines.take(filled), block.first_line + filled
        self._bars = np.full((len(layout.fields) + 1, len(filled)), -1)
        _find_bars(self.lines, self._bars)
        expected = " ||| ".join(["id", "text", *layout.fields])
        self.refuse(self._bars[1] < 0, "malformed hypothesis", f"expected {expected}")
        self.ids = ByteSpans(self.lines.data, self.lines.start, self._bars[0]).stripped().integers()
        self.refuse(
            (self.ids < 0) | (self.ids > MAX_SENTENCE_ID),
            "malformed hypothesis",
            f"the sentence id must be a number from 0 to {MAX_SENTENCE_ID:,}",
        )

    def __len__(self) -> int:
        return len(self._numbers)

    def field(self, name: str) -> ByteSpans:
        """`text`, or one of the layout's fields."""
        at = ("text", *self.layout.fields).index(name)
        end = self._bars[at + 1] if at + 1 < len(self._bars) else self.lines.end
        return ByteSpans(self.lines.data, self._bars[at] + 3, end).stripped()

    def text(self) -> tuple[Text, Array | None]:
        """The tokens without phrase markers and, if there were any, each token's source span."""
        text = self.field("text").tokenised()
        self.refuse(
            text.codes.lengths > MAX_TOKENS, "hypothesis too long", f"over {MAX_TOKENS} tokens"
        )
        if not self.layout.marked:
            return text, None
        matches = map(_MARKER.fullmatch, text.spellings)
        marked = [(int(m[1]), int(m[2]) + 1) if m else (0, 0) for m in matches]
        spans = np.array(marked, np.int32).reshape(-1, 2)[text.codes.values]
        words = spans[:, 1] == 0
        following = np.vstack([spans[~words], np.zeros((1, 2), np.int32)])[np.cumsum(~words)[words]]
        return text._replace(codes=text.codes.filter(words)), following

    def refuse(self, faulty: Array, reason: str, detail: str) -> None:
        """Stop at the first hypothesis that the mask marks, if any."""
        if faulty.any():
            raise self.error(int(faulty.argmax()), reason, detail)

    def error(self, hypothesis: int, reason: str, detail: str) -> InputError:
        return InputError(self.path, int(self._numbers[hypothesis]), reason, detail)


def open_nbest(path: UPath) -> tuple[NbestBlock, Iterator[LineBlock]]:
    """The first block's entries, whose layout the rest must have, and all the blocks."""
    blocks = _filled(read_blocks(path, _BLOCK_LINES))
    first = next(blocks, None)
    if first is not None and is_fairseq(first):
        blocks = as_nbest(chain([first], blocks))
        first = next(blocks, None)
    if first is None:
        raise DbicsError(f"{path} holds no hypotheses")
    first.require_utf8()
    return NbestBlock(first, Layout.detect(first)), chain([first], blocks)


def _filled(blocks: Iterator[LineBlock]) -> Iterator[LineBlock]:
    return (block for block in blocks if block.lines.stripped().lengths.any())


@kernel
def _find_bars(lines: ByteSpans, bars: Array) -> None:
    """The first `|||` ends the id. The others are counted from the right, past any in the text."""
    data = lines.data
    for line in range(len(lines.start)):
        first, end = lines.start[line], lines.end[line]
        while first + 2 < end and not data[first] == data[first + 1] == data[first + 2] == _BAR:
            first += 1
        bars[0, line] = first
        field, at = len(bars) - 1, end - 3
        while field and at > first + 3:
            if data[at] != _BAR:
                at -= 3  # no `|||` that covers this byte can start here or at the two before
            elif (
                data[at + 1] == data[at + 2] == _BAR
                and is_blank(data[at - 1])
                and (at + 3 == end or is_blank(data[at + 3]))
            ):
                bars[field, line], field, at = at, field - 1, at - 4
            else:
                at -= 1
