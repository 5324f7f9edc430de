"""Reads an ARPA file's sections, a block of lines at a time."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.readers.blocks import LineBlock, read_blocks
from ...etl.text.columns import as_floats
from ...etl.text.spans import ByteSpans
from ...schemas.errors import DbicsError, InputError
from ...schemas.limits import MAX_NGRAMS, MAX_ORDER
from ...schemas.ragged import Array

_BLOCK_LINES = 200_000
_SIZE = re.compile(r"ngram\s+(\d{1,9})\s*=\s*(\d{1,18})")
_LEAST_LOG10 = -99.0  # what SRILM writes for a probability of zero


class Grams(NamedTuple):
    """Some n-grams of one order."""

    order: int
    lines: Array
    words: pa.Array  # `order` for each n-gram
    log_p: Array  # natural logs
    log_backoff: Array


def read_arpa(path: UPath) -> Iterator[Grams]:
    """The n-grams by rising order. Their numbers are checked against the header's at the end."""
    sizes: list[int] = []
    found: list[int] = []
    state = "preamble"
    for block, heading, lines, numbers in _runs(path):
        if state == "header":
            sizes += _sizes(block, lines, numbers, len(sizes))
        elif state == "grams" and len(numbers):
            found[-1] += len(numbers)
            yield _grams(block.path, len(found), lines, numbers)
        if (
            heading is None
            or state == "ended"
            or (state == "preamble" and heading[1] != "\\data\\")
        ):
            continue
        wanted = f"\\{len(found) + 1}-grams:" if len(found) < len(sizes) else "\\end\\"
        if state == "preamble":
            state = "header"
        elif heading[1] != wanted:
            raise InputError(block.path, heading[0], "malformed ARPA", f"expected {wanted}")
        elif len(found) < len(sizes):
            state, found = "grams", [*found, 0]
        else:
            state = "ended"
    if state == "preamble" or not sizes:
        raise DbicsError(f"{path} is not an ARPA file: it has no \\data\\ section")
    if found != sizes or state != "ended":
        raise DbicsError(f"{path} is cut short or damaged: it lists {found} n-grams of {sizes}")


def _runs(path: UPath) -> Iterator[tuple[LineBlock, tuple[int, str] | None, ByteSpans, Array]]:
    """Runs of filled lines with their numbers, each with the heading that ends it, if one does."""
    for block in read_blocks(path, _BLOCK_LINES):
        if block.first_line == 1 and block.lines.string(0).startswith("mmap lm "):
            raise DbicsError(f"{path} is a KenLM binary: give the ARPA file that it was built from")
        block.require_utf8()
        lines = block.lines.stripped()
        filled = np.flatnonzero(lines.lengths)
        start = 0
        for end in [*np.flatnonzero(lines.data[lines.start[filled]] == ord("\\")), len(filled)]:
            run, start = filled[start:end], end + 1
            at = filled[end] if end < len(filled) else None
            heading = None if at is None else (block.first_line + at, lines.string(at))
            yield block, heading, lines.take(run), block.first_line + run


def _sizes(block: LineBlock, lines: ByteSpans, numbers: Array, known: int) -> Iterator[int]:
    for order, (line, number) in enumerate(zip(lines.strings(), numbers, strict=True), known + 1):
        match = _SIZE.fullmatch(line)
        if not match or int(match[1]) != order or order > MAX_ORDER or int(match[2]) > MAX_NGRAMS:
            detail = f"expected ngram {order}=COUNT, for at most {MAX_ORDER} orders"
            raise InputError(block.path, number, "malformed ARPA", detail)
        yield int(match[2])


def _grams(path: str, order: int, lines: ByteSpans, numbers: Array) -> Grams:
    tokens, offsets = lines.split()
    first, extra = offsets[:-1], np.diff(offsets) - 1 - order
    log_p, log_backoff = as_floats(tokens.take(first).to_arrow()), np.zeros(len(first))
    log_backoff[extra == 1] = as_floats(tokens.take(offsets[1:][extra == 1] - 1).to_arrow())
    for number in numbers[(extra < 0) | (extra > 1) | ~(log_p + log_backoff < np.inf)][:1]:
        detail = f"expected a log probability, {order} word(s), and perhaps a back-off"
        raise InputError(path, number, "malformed ARPA", detail)
    words = tokens.take((first[:, None] + 1 + np.arange(order)).reshape(-1)).to_arrow()
    logs = (
        np.maximum(x, _LEAST_LOG10).astype(np.float32) * np.log(10, dtype=np.float32)
        for x in (log_p, log_backoff)
    )
    return Grams(order, numbers, words.cast(pa.large_string()), *logs)
