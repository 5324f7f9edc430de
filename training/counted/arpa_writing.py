"""Writes a trie as the text of an ARPA file.

A line is a log10 probability, the n-gram's words, and below the highest order a log10 back-off
weight, with tabs between the three. The kernels index with unsigned integers in their inner loops,
which spares Numba's test for negative indices.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...etl.formats.lines.spans import LF, ZERO, ByteSpans
from ...etl.formats.lines.tokens import SPACE, TAB
from ...etl.runtime.kernels import inner_kernel, kernel
from ...schemas.ragged import Array
from ...schemas.symbols import END, FIRST_WORD, START, UNKNOWN
from .table import NgramTable
from .trie import order_ranges

ARPA_SYMBOLS = {UNKNOWN: "<unk>", START: "<s>", END: "</s>"}

_PIECE_BYTES = 1 << 20  # a piece of the text ends with the line that reaches this size

# Numbers are written in fixed point, as whole multiples of 1 / _ONE.
_DECIMALS = 7  # about the precision of a float32
_ONE = 10**_DECIMALS
_NATURAL_LOG_TO_FIXED = _ONE / np.log(10)
_LARGEST_FIXED = 999 * _ONE
_NUMBER_BYTES = len("-999.") + _DECIMALS + 1  # at most, with the tab or line feed after it

_MINUS = ord("-")
_POINT = ord(".")


class _SectionCursor(NamedTuple):
    """How far the section of one order has been written."""

    prefix_entries: Array  # [order]: the next n-gram's prefixes, from its first word to all of it
    end: int  # the entry after the section's last
    has_backoffs: bool


def arpa_text(table: NgramTable, highest_order: int) -> Iterator[bytes]:
    """The text of a table's ARPA file, in pieces of about a megabyte."""
    words = _spellings_by_id(table)
    longest_line = highest_order * (words.lengths.max() + 1) + 2 * _NUMBER_BYTES
    buffer = np.empty(_PIECE_BYTES + longest_line, np.uint8)
    ranges = order_ranges(table.trie, highest_order)

    yield b"\\data\\\n"
    for order, (start, end) in enumerate(ranges, 1):
        yield f"ngram {order}={end - start}\n".encode()

    first_entries = [start for start, _ in ranges]
    for order, (_, end) in enumerate(ranges, 1):
        yield f"\n\\{order}-grams:\n".encode()
        cursor = _SectionCursor(
            prefix_entries=np.array(first_entries[:order]),
            end=end,
            has_backoffs=order < highest_order,
        )
        while cursor.prefix_entries[-1] < end:
            size = _write_lines(table.trie, words, cursor, buffer)
            yield buffer[:size].tobytes()
    yield b"\n\\end\\\n"


def _spellings_by_id(table: NgramTable) -> ByteSpans:
    """The bytes of each id's word in an ARPA file, the special ids included."""
    symbols = [ARPA_SYMBOLS.get(special_id, "") for special_id in range(FIRST_WORD)]
    spellings = pa.concat_arrays([pa.array(symbols, pa.large_string()), table.spellings()])
    return ByteSpans.from_arrow(spellings)


@inner_kernel
def _write_digits(number: int, digits: Array) -> None:
    """Fill `digits` with a number in decimal, padded with zeros on the left."""
    rest = np.uint64(number)
    ten = np.uint64(10)
    for place in range(len(digits)):
        digits[np.uint64(len(digits) - 1 - place)] = np.uint64(ZERO) + rest % ten
        rest = rest // ten


@inner_kernel
def _append_log10(natural_log: float, buffer: Array, size: int) -> int:
    """Append a natural log, as a log10, to a buffer of `size` bytes. Returns its new size."""
    fixed_point = int(min(abs(natural_log) * _NATURAL_LOG_TO_FIXED, _LARGEST_FIXED) + 0.5)
    if natural_log < 0:
        buffer[size] = _MINUS
        size += 1
    whole_digits = 1 + (fixed_point >= 10 * _ONE) + (fixed_point >= 100 * _ONE)
    _write_digits(fixed_point // _ONE, buffer[size : size + whole_digits])
    size += whole_digits
    buffer[size] = _POINT
    size += 1
    _write_digits(fixed_point % _ONE, buffer[size:][:_DECIMALS])
    return size + _DECIMALS


@inner_kernel
def _append_word(words: ByteSpans, word: int, buffer: Array, size: int) -> int:
    """Append the spelling of a word id to a buffer of `size` bytes. Returns its new size."""
    for byte in range(words.start[word], words.end[word]):
        buffer[np.uint64(size)] = words.data[np.uint64(byte)]
        size += 1
    return size


@inner_kernel
def _advance_prefixes(trie: Array, prefix_entries: Array) -> None:
    """Find the entries of an n-gram's prefixes, which the trie does not link to.

    The last of `prefix_entries` is the n-gram, and the others are the prefixes of an earlier one,
    shortest first. Each moves forward until the next longer prefix is among its children.
    """
    for prefix in range(len(prefix_entries) - 2, -1, -1):
        while trie[prefix_entries[prefix] + 1]["children"] <= prefix_entries[prefix + 1]:
            prefix_entries[prefix] += 1


@kernel
def _write_lines(trie: Array, words: ByteSpans, cursor: _SectionCursor, buffer: Array) -> int:
    """Write a section's next lines, about a piece of them, and move its cursor past them.

    `words` has the spelling of each id. Returns the number of bytes written to the buffer.
    """
    prefix_entries = cursor.prefix_entries
    order = len(prefix_entries)
    size = 0
    while prefix_entries[order - 1] < cursor.end and size < _PIECE_BYTES:
        _advance_prefixes(trie, prefix_entries)
        entry = prefix_entries[order - 1]
        size = _append_log10(trie[entry]["log_p"], buffer, size)
        for prefix in range(order):
            buffer[size] = TAB if prefix == 0 else SPACE
            size = _append_word(words, trie[prefix_entries[prefix]]["word"], buffer, size + 1)
        if cursor.has_backoffs:
            buffer[size] = TAB
            size = _append_log10(trie[entry]["log_backoff"], buffer, size + 1)
        buffer[size] = LF
        size += 1
        prefix_entries[order - 1] += 1
    return size
