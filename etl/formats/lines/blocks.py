"""Text files as blocks of numbered lines, and the faults found in them.

A record is the lines about one sentence: one line of text, or the paragraph of a tree. Readers
note a fault in its record's block and go on, so that the caller may either stop or skip it.
"""

from __future__ import annotations

import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any

import numpy as np
import pyarrow as pa
from upath import UPath

from ....schemas.errors import InputError
from ....schemas.limits import MAX_LINE_BYTES, MAX_RECORD_LINES
from ....schemas.ragged import Array
from ...runtime.files.paths import STANDARD_INPUT_NAME, open_input
from ...runtime.runners.text_blocks import text_batch
from .openings import check_opening
from .spans import CR, LF, ByteSpans

_READ_BYTES = 1 << 16  # the least that is asked of a file at once
_ARRIVED_BYTES = 1 << 22  # the most that is taken from a stream at once
_READ_MARGIN_PERCENT = 10  # over a block's estimated size, so that one read usually completes it
_MAX_READ_GROWTH = 16  # times the last buffer, since a few long records mislead the estimate
_MAX_LINE_WITH_END = MAX_LINE_BYTES + len(b"\r\n")
_LINES_PER_BLOCK = 10_000  # for `read_lines`, whose caller never sees the blocks

# Given lines that start with a record, says after how many lines each whole record ends.
RecordEnds = Callable[[ByteSpans], Array]


def each_line(lines: ByteSpans) -> Array:
    """The `RecordEnds` of a file in which every line is a record."""
    return np.arange(1, len(lines.start) + 1)


def each_paragraph(lines: ByteSpans) -> Array:
    """The `RecordEnds` of a file in which a record ends with the first blank line after text."""
    is_blank = lines.stripped().lengths == 0
    closing_lines = np.flatnonzero(is_blank[1:] & ~is_blank[:-1]) + 1
    return closing_lines + 1


@dataclass
class LineBlock:
    """Consecutive records of a file, and the faults that have been noted in them.

    Methods count lines and records from 0 at the block's start. Errors give the file's own line.
    """

    path: str  # the file's name, for error messages
    first_line: int  # the number in the file of the block's first line, from 1
    lines: ByteSpans  # without their line ends
    records: Array  # [records + 1]: offsets into the lines
    faults: dict[int, InputError] = field(default_factory=dict)  # each faulty record's first

    @classmethod
    def of_lines(cls, path: str, first_line: int, text: bytes | pa.Buffer) -> LineBlock:
        """A block with a record for each line of a text. Every line must end in a line feed."""
        lines = _split_lines(bytearray(text))
        return cls(path, first_line, lines, np.arange(len(lines.start) + 1))

    @classmethod
    def from_arrow(cls, path: str, batch: pa.RecordBatch) -> LineBlock:
        """A block with a record for each line of a stage's `TEXT_BLOCK`."""
        first_line = batch["first_line"][0].as_py()
        return cls.of_lines(path, first_line, batch["text"][0].as_buffer())

    def to_arrow(self) -> pa.RecordBatch:
        """The block's text, line ends included, as the `TEXT_BLOCK` that a stage takes."""
        data, start, end = self.lines
        last_line_end = b"\r\n" if data[end[-1]] == CR else b"\n"
        return text_batch(data[start[0] : end[-1] + len(last_line_end)], self.first_line)

    def __len__(self) -> int:
        """The number of records."""
        return len(self.records) - 1

    def texts(self) -> list[str]:
        """Its lines as strings. A byte that is not UTF-8 is kept, by `surrogateescape`."""
        data, start, end = self.lines
        text = data[start[0] : end[-1]].tobytes().decode(errors="surrogateescape")
        return text.replace("\r\n", "\n").split("\n")

    def part(self, start: int, end: int) -> LineBlock:
        """The records from `start` up to `end` as a block of their own, which has no faults yet."""
        line_offsets = self.records[start : end + 1]
        return LineBlock(
            path=self.path,
            first_line=self.first_line + int(line_offsets[0]),
            lines=self.lines.take(slice(line_offsets[0], line_offsets[-1])),
            records=line_offsets - line_offsets[0],
        )

    def split(self, size: int) -> list[LineBlock]:
        """Its records in blocks of `size`, and then a block of the rest."""
        return [self.part(start, start + size) for start in range(0, len(self), size)]

    def record_of(self, lines: Array) -> Array:
        """The record that each of these lines belongs to."""
        return np.searchsorted(self.records, lines, side="right") - 1

    def note_fault(self, line: int, reason: str, detail: str) -> None:
        """Note a fault at a line, unless the line's record has one already."""
        record = int(self.record_of(np.asarray(line)))
        error = InputError(self.path, self.first_line + int(line), reason, detail)
        self.faults.setdefault(record, error)

    def note_faults(
        self, faulty: Array, lines: Array, reason: str, detail: Callable[[int], str]
    ) -> None:
        """Note a fault for each record's first faulty item, such as a word or a link.

        `faulty` is a mask over the items, and `lines` holds the line of each. `detail` describes
        the fault of an item, given its index.
        """
        faulty_items = np.flatnonzero(faulty)
        _, first_in_record = np.unique(self.record_of(lines[faulty_items]), return_index=True)
        for item in faulty_items[first_in_record].tolist():
            self.note_fault(lines[item], reason, detail(item))

    def check_encoding(self) -> None:
        """Note a fault at each line that is not UTF-8."""
        try:
            self.to_arrow()["text"].view(pa.large_string()).validate(full=True)
        except pa.ArrowInvalid:  # Arrow checks the whole block fast, but does not say where
            self._note_undecodable_lines()

    def raise_first(self) -> None:
        """Raise the fault of the earliest record that has one, if any has."""
        if self.faults:
            raise self.faults[min(self.faults)]

    def require_utf8(self) -> None:
        """Raise an error at the first record that is not UTF-8 or that already had a fault."""
        self.check_encoding()
        self.raise_first()

    def refuse(self, faulty: Array, reason: str, detail: str) -> None:
        """Raise an error at the first record that the mask marks or that already had a fault."""
        self.note_faults(faulty, self.records, reason, lambda _: detail)
        self.raise_first()

    def _note_undecodable_lines(self) -> None:
        """Decode the lines one by one, and note the first bad byte of each that has one."""
        for line, text in enumerate(self.lines.to_arrow().to_pylist()):
            try:
                text.decode()
            except UnicodeDecodeError as error:
                bad_byte = f"byte {error.start + 1} is 0x{text[error.start]:02x}"
                self.note_fault(line, "invalid UTF-8", f"{bad_byte}; save the file as UTF-8")


def read_blocks(
    path: UPath, size: int, record_ends: RecordEnds = each_line, is_test_set: bool = False
) -> Iterator[LineBlock]:
    """A file's records in blocks of `size`, and then a block of the rest.

    A file that is not lines of text is refused, as `check_opening` says.
    """
    check = partial(check_opening, is_test_set=is_test_set)
    with open_input(path) as file:
        yield from cut_into_blocks(str(path), file, size, record_ends, check)


def arriving_blocks() -> Iterator[LineBlock]:
    """Blocks of the lines that have arrived on standard input, without waiting for more."""
    return cut_into_blocks(STANDARD_INPUT_NAME, sys.stdin.buffer, None, each_line, check_opening)


def read_lines(path: UPath, is_test_set: bool = False) -> Iterator[str]:
    """A file's lines without their line ends. A line that is not UTF-8 raises an error."""
    for block in read_blocks(path, _LINES_PER_BLOCK, is_test_set=is_test_set):
        block.require_utf8()
        yield from block.texts()


def cut_into_blocks(
    name: str,
    file: IO[bytes] | IO[str],
    size: int | None,
    record_ends: RecordEnds = each_line,
    check: Callable[[str, bytearray], None] | None = None,
    first_line: int = 1,
) -> Iterator[LineBlock]:
    """An open file's records in blocks of `size`, or without one in blocks of what has arrived.

    This is the one reader of lines. The file is read once, in order. A byte order mark is dropped,
    and the last line may lack its line end. `check` is shown the file's first lines. A file that
    stands at a later record comes with the number of that `first_line`.
    """
    chunk = _read_whole_lines(file, _READ_BYTES if size else None)
    byte_order_mark = BOM_UTF8 if first_line == 1 else b""
    buffer = bytearray(chunk.removeprefix(byte_order_mark))  # what is read, but in no block yet
    if check:
        check(name, buffer)
    while True:
        is_last = not chunk
        if buffer and buffer[-1] != LF:
            buffer.append(LF)
        buffered = _find_records(name, first_line, buffer, record_ends, is_last)

        block_size = size or max(len(buffered), 1)
        waiting_records = 0 if is_last else len(buffered) % block_size
        ready = buffered.part(0, len(buffered) - waiting_records)
        yield from ready.split(block_size)
        if is_last:
            return

        used_lines = len(ready.lines.start)
        first_line += used_lines
        pending = bytearray()
        if used_lines < len(buffered.lines.start):
            pending = buffer[buffered.lines.start[used_lines] :]
        read_size = size and _next_read_size(len(buffer), len(buffered), len(pending), size)
        chunk = _read_whole_lines(file, read_size)
        buffer = pending + chunk


def _read_whole_lines(file: Any, size: int | None) -> bytes:
    """About `size` bytes of a file, or else those that have arrived, up to the end of a line.

    The text of a file that was opened as text is given in UTF-8.
    """
    chunk = file.read(size) if size else file.read1(_ARRIVED_BYTES)
    if chunk[-1:] not in (b"\n", "\n", b"", ""):
        chunk += file.readline(_MAX_LINE_WITH_END)
    return chunk.encode(errors="surrogateescape") if isinstance(chunk, str) else bytes(chunk)


def _split_lines(text: bytearray) -> ByteSpans:
    """The lines of a text, without their LF or CRLF. Bytes after the last LF are in no line."""
    data = np.frombuffer(text, np.uint8)
    line_feeds = np.flatnonzero(data == LF)
    start = np.concatenate([[0], line_feeds + 1])[:-1]
    ends_in_crlf = (line_feeds > start) & (data[line_feeds - 1] == CR)
    return ByteSpans(data, start, line_feeds - ends_in_crlf)


def _find_records(
    path: str, first_line: int, text: bytearray, record_ends: RecordEnds, is_last: bool
) -> LineBlock:
    """All of a text's lines as one block, whose last lines may belong to no whole record yet.

    If the text is the last of its file, those lines are a record too, unless they are all blank.
    """
    lines = _split_lines(text)
    records = np.concatenate([[0], record_ends(lines)])
    _check_limits(path, first_line, lines, records)
    unfinished_lines = lines.take(slice(records[-1], None))
    if is_last and unfinished_lines.stripped().lengths.any():
        records = np.append(records, len(lines.start))
    return LineBlock(path, first_line, lines, records)


def _check_limits(path: str, first_line: int, lines: ByteSpans, records: Array) -> None:
    """Raise an error at the first line or record, whole or unfinished, that is too long."""
    long_lines = np.flatnonzero(lines.lengths > MAX_LINE_BYTES)
    if len(long_lines):
        detail = f"over {MAX_LINE_BYTES:,} bytes; lines must end in LF or CRLF"
        raise InputError(path, first_line + int(long_lines[0]), "line too long", detail)
    line_counts = np.diff(records, append=len(lines.start))
    long_record_starts = records[line_counts > MAX_RECORD_LINES]
    if len(long_record_starts):
        detail = f"over {MAX_RECORD_LINES:,} lines; a blank line must end each tree"
        raise InputError(path, first_line + int(long_record_starts[0]), "tree too long", detail)


def _next_read_size(
    buffer_bytes: int, buffer_records: int, pending_bytes: int, block_records: int
) -> int:
    """How many bytes should complete the next block, at the last buffer's bytes per record."""
    block_bytes = buffer_bytes * block_records // max(buffer_records, 1)
    missing_bytes = block_bytes * (100 + _READ_MARGIN_PERCENT) // 100 - pending_bytes
    return max(_READ_BYTES, min(missing_bytes, _MAX_READ_GROWTH * buffer_bytes))
