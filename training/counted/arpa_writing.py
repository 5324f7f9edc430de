"""A trie as the text of an ARPA file."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...etl.runtime.kernels import inner_kernel, kernel
from ...etl.text.spans import LF, SPACE, TAB, ZERO, ByteSpans
from ...schemas.ragged import Array
from ...schemas.symbols import END, FIRST_WORD, START, UNKNOWN
from .table import NgramTable
from .trie import order_starts

SYMBOLS = {UNKNOWN: "<unk>", START: "<s>", END: "</s>"}

_PIECE_BYTES = 1 << 20
_DECIMALS, _NUMBER_BYTES = 7, 13
_UNIT = 10**_DECIMALS
_SCALE, _LARGEST = _UNIT / np.log(10), 999 * _UNIT
_MINUS, _POINT = b"-."


class _Section(NamedTuple):
    """The n-grams of one order that are still to be written."""

    path: Array  # [order]: the entries of the next one's prefixes, and its own
    end: int
    backs_off: bool


def arpa_text(table: NgramTable, orders: int) -> Iterator[bytes]:
    """In pieces."""
    symbols = pa.array([SYMBOLS.get(at, "") for at in range(FIRST_WORD)], pa.large_string())
    words = ByteSpans.from_arrow(pa.concat_arrays([symbols, table.spellings()]))
    longest_line = orders * (words.lengths.max() + 1) + 2 * _NUMBER_BYTES
    starts, text = order_starts(table.trie, orders), np.empty(_PIECE_BYTES + longest_line, np.uint8)

    sizes = (f"ngram {order}={size}\n" for order, size in enumerate(np.diff(starts), 1))
    yield "".join(["\\data\\\n", *sizes]).encode()
    for order in range(1, orders + 1):
        yield f"\n\\{order}-grams:\n".encode()
        section = _Section(np.array(starts[:order]), starts[order], order < orders)
        while size := _write_lines(table.trie, words, section, text):
            yield text[:size].tobytes()
    yield b"\n\\end\\\n"


@inner_kernel
def _write_digits(number: int, digits: Array) -> None:
    rest, ten = np.uint64(number), np.uint64(10)
    for place in range(len(digits)):
        digits[np.uint64(len(digits) - 1 - place)], rest = np.uint64(ZERO) + rest % ten, rest // ten


@inner_kernel
def _write_log10(natural: float, text: Array, at: int) -> int:
    """Returns where it ends."""
    scaled = int(min(abs(natural) * _SCALE, _LARGEST) + 0.5)
    text[at] = _MINUS
    at += natural < 0
    whole = 1 + (scaled >= 10 * _UNIT) + (scaled >= 100 * _UNIT)
    _write_digits(scaled // _UNIT, text[at : at + whole])
    text[at + whole], at = _POINT, at + whole + 1
    _write_digits(scaled % _UNIT, text[at:][:_DECIMALS])
    return at + _DECIMALS


@kernel
def _write_lines(trie: Array, words: ByteSpans, section: _Section, text: Array) -> int:
    """Fill about a piece, and move the section on. Returns the number of bytes."""
    path, last, at = section.path, len(section.path) - 1, 0
    while path[last] < section.end and at < _PIECE_BYTES:
        for level in range(last - 1, -1, -1):
            while trie[path[level] + 1]["children"] <= path[level + 1]:
                path[level] += 1
        at = _write_log10(trie[path[last]]["log_p"], text, at)
        for level in range(last + 1):
            word, text[at], at = trie[path[level]]["word"], SPACE if level else TAB, at + 1
            for letter in range(words.start[word], words.end[word]):
                text[np.uint64(at)], at = words.data[np.uint64(letter)], at + 1
        if section.backs_off:
            text[at] = TAB
            at = _write_log10(trie[path[last]]["log_backoff"], text, at + 1)
        text[at], at = LF, at + 1
        path[last] += 1
    return at
