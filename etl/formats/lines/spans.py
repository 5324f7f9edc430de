"""Ranges of one byte buffer: lines, fields and tokens, none of them copied.

The kernels index with `np.uint64` in their inner loops, which spares Numba's test for a negative
index.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ....schemas.ragged import Array, Ragged, offsets_of
from ....schemas.sentences import Text
from ...runtime.distinct import distinct_slices
from ...runtime.kernels import inner_kernel, kernel
from .tokens import is_blank, number_tokens

LF = ord("\n")
CR = ord("\r")
ZERO = ord("0")

_MAX_DIGITS = 9  # so that every integer that is read fits in an int32


class ByteSpans(NamedTuple):
    """Many strings as ranges of one buffer: span `i` is `data[start[i]:end[i]]`."""

    data: Array  # uint8 [bytes]; a byte follows every span, so `data[end[i]]` can always be read
    start: Array  # int64 [spans]
    end: Array  # int64 [spans]

    @classmethod
    def from_arrow(cls, strings: pa.Array) -> ByteSpans:
        """A span for each string of an Arrow column, over a copy of its bytes."""
        strings = strings.cast(pa.large_binary())
        _validity, offset_buffer, data_buffer = strings.buffers()
        # A column that was sliced from another uses only a part of its buffers.
        used_offsets = slice(strings.offset, strings.offset + len(strings) + 1)
        offsets = np.frombuffer(offset_buffer, np.int64)[used_offsets]  # [strings + 1]
        used_bytes = np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] : offsets[-1]]
        return cls(
            data=np.append(used_bytes, np.uint8(LF)),
            start=offsets[:-1] - offsets[0],
            end=offsets[1:] - offsets[0],
        )

    @property
    def lengths(self) -> Array:
        """Each span's length in bytes."""
        return self.end - self.start

    def take(self, index: Array | slice) -> ByteSpans:
        """The spans that a slice, a mask or an array of indices selects, over the same buffer."""
        start = np.ascontiguousarray(self.start[index])
        end = np.ascontiguousarray(self.end[index])
        return ByteSpans(self.data, start, end)

    def string(self, index: int) -> str:
        """One span as a string. Bytes that are not UTF-8 become the replacement character."""
        return self.data[self.start[index] : self.end[index]].tobytes().decode(errors="replace")

    def strings(self) -> list[str]:
        """Every span as a string. Bytes that are not UTF-8 become the replacement character."""
        return [span.decode(errors="replace") for span in self.to_arrow().to_pylist()]

    def joined(self) -> Array:
        """A copy of the spans' bytes, end to end."""
        joined = np.empty(self.lengths.sum(), np.uint8)
        _copy_spans(self, joined)
        return joined

    def to_arrow(self) -> pa.LargeBinaryArray:
        """A copy of the spans as an Arrow column of byte strings."""
        offsets = pa.py_buffer(offsets_of(self.lengths))
        data = pa.py_buffer(self.joined())
        return pa.Array.from_buffers(pa.large_binary(), len(self.start), [None, offsets, data])

    def split(self) -> tuple[ByteSpans, Array]:
        """The tokens between spaces and tabs, and offsets [spans + 1] of each span's tokens."""
        span_count = len(self.start)
        # A token takes a byte and then a blank or its span's end. The kernel needs a spare slot.
        capacity = (self.lengths.sum() + span_count) // 2 + 1
        tokens = ByteSpans(self.data, np.empty(capacity, np.int64), np.empty(capacity, np.int64))
        offsets = np.zeros(span_count + 1, np.int64)
        _split_at_blanks(self, tokens, offsets)
        token_count = offsets[-1]
        return tokens.take(slice(token_count)), offsets

    def as_text(self, offsets: Array) -> Text:
        """The text whose tokens are these spans, cut into sentences at `offsets`."""
        codes, first_occurrences = distinct_slices(self.data, self.start, self.end)
        spellings = self.take(first_occurrences).strings()
        return Text(Ragged(codes, offsets), spellings)

    def tokenised(self) -> Text:
        """The text whose sentences are these spans, split at spaces and tabs."""
        codes, start, end = number_tokens(self.data, self.start, self.end)
        return Text(codes, ByteSpans(self.data, start, end).strings())

    def stripped(self) -> ByteSpans:
        """The spans without the spaces and tabs at either end."""
        spans = ByteSpans(self.data, self.start.copy(), self.end.copy())
        _strip_blanks(spans)
        return spans

    def integers(self) -> Array:
        """The integer that each span spells, or -1 where a span is not one to nine digits."""
        values = np.full(len(self.start), -1, np.int32)
        _read_integers(self, values)
        return values


@inner_kernel
def read_integer(data: Array, start: int, end: int) -> tuple[int, int]:
    """Read the digits that open `data[start:end]`: their value, and the position after them.

    At most nine digits are read. The value is -1 if there are none.
    """
    value = 0
    position = start
    while position < min(end, start + _MAX_DIGITS):
        digit = data[np.uint64(position)] - ZERO
        if not 0 <= digit <= 9:
            break
        value = value * 10 + digit
        position += 1
    if position == start:
        value = -1
    return value, position


@kernel
def _copy_spans(spans: ByteSpans, joined: Array) -> None:
    """Copy the spans' bytes end to end into `joined`."""
    filled = 0
    for span in range(len(spans.start)):
        source = spans.data[spans.start[span] : spans.end[span]]
        destination = joined[filled:]
        for position in range(len(source)):
            destination[position] = source[position]
        filled += len(source)


@kernel
def _split_at_blanks(spans: ByteSpans, tokens: ByteSpans, offsets: Array) -> None:
    """Write the bounds of every span's tokens to `tokens`, and the running count to `offsets`.

    The loop has no branch on the text, which the processor would mispredict at each token.
    Instead every byte rewrites the next free slot, and a blank that ends a token keeps it.
    """
    token_count = 0
    for span in range(len(spans.start)):
        token_start = spans.start[span]
        in_token = False
        for position in range(spans.start[span], spans.end[span]):
            blank = is_blank(spans.data[np.uint64(position)])
            tokens.start[np.uint64(token_count)] = token_start
            tokens.end[np.uint64(token_count)] = position
            token_count += blank & in_token
            token_start = position + 1 if blank else token_start
            in_token = not blank
        # The span's end closes its last token as a blank would.
        tokens.start[token_count] = token_start
        tokens.end[token_count] = spans.end[span]
        token_count += in_token
        offsets[span + 1] = token_count


@kernel
def _strip_blanks(spans: ByteSpans) -> None:
    """Move each span's bounds inwards, in place, past any spaces and tabs."""
    data, start, end = spans
    for span in range(len(start)):
        while start[span] < end[span] and is_blank(data[start[span]]):
            start[span] += 1
        while start[span] < end[span] and is_blank(data[end[span] - 1]):
            end[span] -= 1


@kernel
def _read_integers(spans: ByteSpans, values: Array) -> None:
    """Write the value of each span that holds only digits to `values`, and leave the rest."""
    for span in range(len(values)):
        value, digits_end = read_integer(spans.data, spans.start[span], spans.end[span])
        if digits_end == spans.end[span]:
            values[span] = value
