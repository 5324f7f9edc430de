"""Text files as blocks of numbered lines, and the faults found in them."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.errors import InputError
from ...schemas.limits import MAX_LINE_BYTES, MAX_RECORD_LINES
from ...schemas.ragged import Array
from ..runtime.files.paths import open_input
from ..runtime.runners.text_blocks import text_batch
from ..text.spans import CR, LF, ByteSpans

_READ_BYTES = 1 << 20

# Given lines that start with a record, says after how many lines each whole record ends.
RecordEnds = Callable[[ByteSpans], Array]


def each_line(lines: ByteSpans) -> Array:
    return np.arange(1, len(lines.start) + 1)


def each_paragraph(lines: ByteSpans) -> Array:
    blank = lines.stripped().lengths == 0
    return np.flatnonzero(blank[1:] & ~blank[:-1]) + 2


@dataclass
class LineBlock:
    """Consecutive records of a file. A record is the lines about one sentence."""

    path: str
    first_line: int  # from 1
    lines: ByteSpans  # without their line ends
    records: Array  # [records + 1]: offsets into the lines
    faults: dict[int, InputError] = field(default_factory=dict)  # each faulty record's first

    @classmethod
    def of_lines(cls, path: str, first_line: int, text: bytes | pa.Buffer) -> LineBlock:
        lines = _split_lines(np.frombuffer(bytearray(text), np.uint8))
        return cls(path, first_line, lines, np.arange(len(lines.start) + 1))

    @classmethod
    def from_arrow(cls, path: str, batch: pa.RecordBatch) -> LineBlock:
        return cls.of_lines(path, batch["first_line"][0].as_py(), batch["text"][0].as_buffer())

    def to_arrow(self) -> pa.RecordBatch:
        return text_batch(self._bytes(), self.first_line)

    def __len__(self) -> int:
        return len(self.records) - 1

    def record_of(self, lines: Array) -> Array:
        return np.searchsorted(self.records, lines, side="right") - 1

    def reject(self, line: int, reason: str, detail: str) -> None:
        """Note a fault at a line, counted from the block's first."""
        record = int(self.record_of(np.asarray(line)))
        error = InputError(self.path, self.first_line + int(line), reason, detail)
        self.faults.setdefault(record, error)

    def reject_where(
        self, faulty: Array, lines: Array, reason: str, detail: Callable[[int], str]
    ) -> None:
        """Note faults among items that lie on `lines`. `detail` describes an item by index."""
        items = np.flatnonzero(faulty)
        _, first = np.unique(self.record_of(lines[items]), return_index=True)
        for item in items[first].tolist():
            self.reject(lines[item], reason, detail(item))

    def check_encoding(self) -> None:
        try:
            self.to_arrow()["text"].view(pa.large_string()).validate(full=True)
        except pa.ArrowInvalid:
            for line, text in enumerate(self.lines.to_arrow().to_pylist()):
                if detail := _invalid_utf8(text):
                    self.reject(line, "invalid UTF-8", detail)

    def raise_first(self) -> None:
        if self.faults:
            raise self.faults[min(self.faults)]

    def require_utf8(self) -> None:
        self.check_encoding()
        self.raise_first()

    def refuse(self, faulty: Array, reason: str, detail: str) -> None:
        """Stop at the first record that the mask marks or that had a fault, if any."""
        self.reject_where(faulty, self.records, reason, lambda _: detail)
        self.raise_first()

    def _bytes(self) -> Array:
        data, start, end = self.lines
        return data[start[0] : end[-1] + 1 + (data[end[-1]] == CR)]


def read_blocks(path: UPath, size: int, record_ends: RecordEnds = each_line) -> Iterator[LineBlock]:
    """Blocks of `size` records, then a block of the rest. Reads the file once, in order."""
    with open_input(path) as file:
        text, first_line = file.read(len(BOM_UTF8)).removeprefix(BOM_UTF8), 1
        wanted, more = _READ_BYTES, True
        while more:
            chunk = file.read(wanted)
            buffer = bytearray().join([text, chunk, file.readline(MAX_LINE_BYTES + 2)])
            more = bool(chunk)
            if buffer and buffer[-1] != LF:
                buffer.append(LF)
            lines = _split_lines(np.frombuffer(buffer, np.uint8))
            records = np.concatenate([[0], record_ends(lines)])
            _check_limits(str(path), first_line, lines, records)
            if not more and lines.take(slice(records[-1], None)).stripped().lengths.any():
                records = np.append(records, len(lines.start))

            count = len(records) - 1
            ready = count - count % size if more else count
            for at in range(0, ready, size):
                part = records[at : min(at + size, ready) + 1]
                part_lines = lines.take(slice(part[0], part[-1]))
                yield LineBlock(str(path), first_line + int(part[0]), part_lines, part - part[0])

            used = int(records[ready])
            text = bytes(buffer[lines.start[used] :]) if used < len(lines.start) else b""
            first_line += used
            # Enough for the next block at this file's bytes per record, but never a leap.
            block_bytes = len(buffer) * size // max(count, 1)
            wanted = max(_READ_BYTES, min(block_bytes * 11 // 10 - len(text), 16 * len(buffer)))


def read_lines(path: UPath) -> Iterator[str]:
    for block in read_blocks(path, 10_000):
        block.require_utf8()
        yield from block.lines.strings()


def _split_lines(data: Array) -> ByteSpans:
    end = np.flatnonzero(data == LF)
    start = np.concatenate([[0], end + 1])[:-1]
    return ByteSpans(data, start, end - ((end > start) & (data[end - 1] == CR)))


def _check_limits(path: str, first_line: int, lines: ByteSpans, records: Array) -> None:
    for line in np.flatnonzero(lines.lengths > MAX_LINE_BYTES):
        detail = f"over {MAX_LINE_BYTES:,} bytes; lines must end in LF or CRLF"
        raise InputError(path, first_line + int(line), "line too long", detail)
    for line in records[np.diff(records, append=len(lines.start)) > MAX_RECORD_LINES]:
        detail = f"over {MAX_RECORD_LINES:,} lines; a blank line must end each tree"
        raise InputError(path, first_line + int(line), "tree too long", detail)


def _invalid_utf8(text: bytes) -> str | None:
    try:
        text.decode()
    except UnicodeDecodeError as error:
        return f"byte {error.start + 1} is 0x{text[error.start]:02x}; save the file as UTF-8"
    return None
