"""An index of where a text file's records start, which workers make from ranges of its bytes.

A worker knows neither the number of its range's first line nor that of its first record. So it
counts from the start of its range, and the counts of the ranges before it are added afterwards.
"""

from codecs import BOM_UTF8
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from upath import UPath

from ....schemas.limits import MAX_LINE_BYTES
from ....schemas.ragged import Array
from ...runtime.files.paths import open_input_at
from .blocks import LineBlock, RecordEnds
from .spans import LF

_RANGE_BYTES = 1 << 23
_RECORDS_BETWEEN_MARKS = 128  # a reader passes over fewer than this many to reach its first record

# The place at which a record starts: the numbers of bytes, lines and records before it.
MARK = np.dtype([("byte", np.int64), ("line", np.int64), ("record", np.int64)])


class ByteRange(NamedTuple):
    """Some of a file's bytes. Its records must end by a rule that looks back one line at most."""

    path: UPath
    record_ends: RecordEnds
    start: int
    end: int


class RangeMarks(NamedTuple):
    """What a worker finds in a `ByteRange`."""

    marks: Array  # MARK, whose lines and records count from the range's start
    lines: int  # that start in the range
    records: int  # that end in it


def byte_ranges(path: UPath, record_ends: RecordEnds) -> list[ByteRange]:
    """A file's bytes in ranges of one size."""
    starts = range(0, path.stat().st_size, _RANGE_BYTES)
    return [ByteRange(path, record_ends, start, start + _RANGE_BYTES) for start in starts]


def mark_range(byte_range: ByteRange) -> RangeMarks:
    """Count the lines and records of a range, and mark where some of the records start.

    Whether a line ends a record may depend on the line before it. So a range judges the line after
    its last, and leaves its first to the range before.
    """
    first_byte, own_text, next_line = _read_lines(byte_range)
    if first_byte == 0 and own_text.startswith(BOM_UTF8):  # it is no text, but it takes room
        own_text = own_text.replace(BOM_UTF8, b" " * len(BOM_UTF8), 1)
    lines = LineBlock.of_lines("", 1, own_text + next_line).lines
    ends = byte_range.record_ends(lines)
    if first_byte > 0:
        ends = ends[ends > 1]

    line_starts = np.append(lines.start, len(lines.data))
    marked = np.arange(0, len(ends), _RECORDS_BETWEEN_MARKS)
    marks = np.empty(len(marked), MARK)
    marks["byte"] = first_byte + line_starts[ends[marked]]
    marks["line"] = ends[marked]
    marks["record"] = marked + 1
    own_lines = int(np.searchsorted(lines.start, len(own_text)))
    return RangeMarks(marks, own_lines, len(ends))


def join_marks(ranges: Sequence[RangeMarks]) -> Array:
    """The marks of all of a file's ranges, counted from the file's start, which is marked too."""
    file_marks = [np.zeros(1, MARK)]
    lines_before = 0
    records_before = 0
    for found in ranges:
        marks = found.marks.copy()
        marks["line"] += lines_before
        marks["record"] += records_before
        file_marks.append(marks)
        lines_before += found.lines
        records_before += found.records
    return np.concatenate(file_marks)


def _read_lines(byte_range: ByteRange) -> tuple[int, bytes, bytes]:
    """Where the first line that starts in a range does so, the text of all such, and the next line.

    A line that is too long is cut short. The reader of its record will refuse it.
    """
    path, _, start, end = byte_range
    with open_input_at(path, max(start - 1, 0)) as file:
        if start > 0:
            file.readline(end - start + 1)  # the rest of a line that started before
        first_byte = file.tell()
        own_text = file.read(end - first_byte)
        if not own_text:
            return first_byte, b"", b""
        if own_text[-1] != LF:
            own_text += file.readline(2 * MAX_LINE_BYTES)
        next_line = file.readline(2 * MAX_LINE_BYTES)
    return first_byte, _ended(own_text), _ended(next_line)


def _ended(text: bytes) -> bytes:
    """A text whose last line, if it has any, ends in a line feed."""
    return text if not text or text[-1] == LF else text + b"\n"
