"""Ranges of one byte buffer: lines, fields and tokens, none of them copied."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Text
from ..runtime.distinct import distinct_slices
from ..runtime.kernels import inner_kernel, kernel

TAB, LF, CR, SPACE = b"\t\n\r "
ZERO = ord("0")


class ByteSpans(NamedTuple):
    data: Array  # uint8, with a byte after every span
    start: Array  # int64 [spans]
    end: Array

    @classmethod
    def from_arrow(cls, strings: pa.Array) -> ByteSpans:
        _, offsets, data = (strings := strings.cast(pa.large_binary())).buffers()
        bounds = np.frombuffer(offsets, np.int64)[strings.offset :][: len(strings) + 1]
        text = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
        return cls(np.append(text, np.uint8(LF)), bounds[:-1] - bounds[0], bounds[1:] - bounds[0])

    @property
    def lengths(self) -> Array:
        return self.end - self.start

    def take(self, index: Array | slice) -> ByteSpans:
        start, end = self.start[index], self.end[index]
        return ByteSpans(self.data, np.ascontiguousarray(start), np.ascontiguousarray(end))

    def string(self, index: int) -> str:
        return self.data[self.start[index] : self.end[index]].tobytes().decode(errors="replace")

    def strings(self) -> list[str]:
        return [span.decode(errors="replace") for span in self.to_arrow().to_pylist()]

    def joined(self) -> Array:
        """The spans' bytes end to end."""
        out = np.empty(self.lengths.sum(), np.uint8)
        _copy(self, out)
        return out

    def to_arrow(self) -> pa.LargeBinaryArray:
        buffers = [None, pa.py_buffer(offsets_of(self.lengths)), pa.py_buffer(self.joined())]
        return pa.Array.from_buffers(pa.large_binary(), len(self.start), buffers)

    def split(self) -> tuple[ByteSpans, Array]:
        """The tokens between spaces and tabs, and the offsets of each span's tokens."""
        most = (self.lengths.sum() + len(self.start)) // 2 + 1
        tokens = ByteSpans(self.data, np.empty(most, np.int64), np.empty(most, np.int64))
        offsets = np.zeros(len(self.start) + 1, np.int64)
        _split(self, tokens, offsets)
        return tokens.take(slice(offsets[-1])), offsets

    def as_text(self, offsets: Array) -> Text:
        """Sentences in which each span is a token."""
        codes, first = distinct_slices(*self)
        return Text(Ragged(codes, offsets), self.take(first).strings())

    def tokenised(self) -> Text:
        """Each span as a sentence."""
        tokens, offsets = self.split()
        return tokens.as_text(offsets)

    def stripped(self) -> ByteSpans:
        """Without spaces and tabs at either end."""
        spans = ByteSpans(self.data, self.start.copy(), self.end.copy())
        _strip(spans)
        return spans

    def integers(self) -> Array:
        """Each span's value, or -1 where it is not one to nine digits."""
        values = np.full(len(self.start), -1, np.int32)
        _integers(self, values)
        return values


@inner_kernel
def is_blank(byte: int) -> bool:
    return (byte == SPACE) | (byte == TAB)


@inner_kernel
def read_integer(data: Array, at: int, end: int) -> tuple[int, int]:
    """The value of up to nine digits at `at`, or -1 if there are none, and where they stop."""
    value, stop = 0, at
    while stop < min(end, at + 9):
        digit = data[np.uint64(stop)] - ZERO
        if not 0 <= digit <= 9:
            break
        value, stop = value * 10 + digit, stop + 1
    return (value if stop > at else -1), stop


@kernel
def _copy(spans: ByteSpans, out: Array) -> None:
    filled = 0
    for span in range(len(spans.start)):
        source, target = spans.data[spans.start[span] : spans.end[span]], out[filled:]
        for at in range(len(source)):
            target[at] = source[at]
        filled += len(source)


@kernel
def _split(spans: ByteSpans, tokens: ByteSpans, offsets: Array) -> None:
    """Free of branches on the text: the open token is rewritten until a blank closes it."""
    count = 0
    for span in range(len(spans.start)):
        start, inside = spans.start[span], False
        for at in range(start, spans.end[span]):
            blank = is_blank(spans.data[np.uint64(at)])
            tokens.start[np.uint64(count)], tokens.end[np.uint64(count)] = start, at
            count += blank & inside
            start, inside = (at + 1 if blank else start), not blank
        tokens.start[count], tokens.end[count] = start, spans.end[span]
        count += inside
        offsets[span + 1] = count


@kernel
def _strip(spans: ByteSpans) -> None:
    data, start, end = spans
    for span in range(len(start)):
        while start[span] < end[span] and is_blank(data[start[span]]):
            start[span] += 1
        while start[span] < end[span] and is_blank(data[end[span] - 1]):
            end[span] -= 1


@kernel
def _integers(spans: ByteSpans, values: Array) -> None:
    for span in range(len(values)):
        value, stop = read_integer(spans.data, spans.start[span], spans.end[span])
        if stop == spans.end[span]:
            values[span] = value
