"""Reads the n-grams of an ARPA file, a block of lines at a time."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.formats.lines.blocks import read_blocks
from ...etl.formats.lines.spans import ByteSpans
from ...etl.runtime.columns import as_floats
from ...schemas.errors import DbicsError, InputError
from ...schemas.limits import MAX_NGRAMS, MAX_ORDER
from ...schemas.ragged import Array

MALFORMED = "malformed ARPA"  # the reason of an InputError

_BLOCK_LINES = 200_000
_HEADER_LINE = re.compile(r"ngram\s+(?P<order>\d{1,9})\s*=\s*(?P<count>\d{1,18})")
_KENLM_BINARY_START = "mmap lm "
_LEAST_LOG10 = -99.0  # what SRILM writes for a probability of zero


class ArpaNgrams(NamedTuple):
    """Some consecutive n-grams of one order."""

    order: int
    line_numbers: Array  # [n-grams]
    words: pa.Array  # [n-grams * order]
    log_p: Array  # float32 [n-grams], as natural logs
    log_backoff: Array  # the same; 0 where a line has none


class _Region(Enum):
    """The regions of an ARPA file, in their order."""

    PREAMBLE = auto()  # free text before \data\
    HEADER = auto()  # the number of n-grams of each order
    NGRAMS = auto()  # a section for each order
    AFTER_END = auto()


class _Heading(NamedTuple):
    """A line that starts with a backslash."""

    text: str
    line_number: int


class _LineRun(NamedTuple):
    """The lines up to the next heading or the end of a block, without the blank ones."""

    path: str
    lines: ByteSpans
    line_numbers: Array
    next_heading: _Heading | None  # None at the end of a block


def read_arpa(path: UPath) -> Iterator[ArpaNgrams]:
    """The n-grams of an ARPA file, by rising order.

    Their numbers are checked against the header's once the last has been given.
    """
    declared_counts: list[int] = []  # of each order, by the header
    listed_counts: list[int] = []  # of each section so far
    region = _Region.PREAMBLE
    for run in _line_runs(path):
        if region is _Region.HEADER:
            declared_counts += _parse_header(run, first_order=len(declared_counts) + 1)
        elif region is _Region.NGRAMS and len(run.line_numbers):
            listed_counts[-1] += len(run.line_numbers)
            yield _parse_ngrams(run, order=len(listed_counts))

        heading = run.next_heading
        if heading is None or region is _Region.AFTER_END:
            continue
        if region is _Region.PREAMBLE:
            if heading.text == "\\data\\":
                region = _Region.HEADER
        elif len(listed_counts) < len(declared_counts):
            _require_heading(run.path, heading, f"\\{len(listed_counts) + 1}-grams:")
            listed_counts.append(0)
            region = _Region.NGRAMS
        else:
            _require_heading(run.path, heading, "\\end\\")
            region = _Region.AFTER_END

    if not declared_counts:
        raise DbicsError(f"{path} is not an ARPA file: it has no \\data\\ section")
    if listed_counts != declared_counts or region is not _Region.AFTER_END:
        raise DbicsError(
            f"{path} is cut short or damaged: it lists {listed_counts} n-grams of {declared_counts}"
        )


def _line_runs(path: UPath) -> Iterator[_LineRun]:
    """The lines of an ARPA file, cut into runs at its headings and between its blocks."""
    for block in read_blocks(path, _BLOCK_LINES):
        if block.first_line == 1 and block.lines.string(0).startswith(_KENLM_BINARY_START):
            raise DbicsError(f"{path} is a KenLM binary: give the ARPA file that it was built from")
        block.require_utf8()
        stripped = block.lines.stripped()
        filled_rows = np.flatnonzero(stripped.lengths)
        lines = stripped.take(filled_rows)
        line_numbers = block.first_line + filled_rows

        start = 0
        for end in np.flatnonzero(lines.data[lines.start] == ord("\\")).tolist():
            heading = _Heading(lines.string(end), line_numbers[end])
            run = slice(start, end)
            yield _LineRun(block.path, lines.take(run), line_numbers[run], heading)
            start = end + 1
        rest = slice(start, None)
        yield _LineRun(block.path, lines.take(rest), line_numbers[rest], next_heading=None)


def _require_heading(path: str, heading: _Heading, expected: str) -> None:
    """Refuse a heading that is not the one which must come next."""
    if heading.text != expected:
        raise InputError(path, heading.line_number, MALFORMED, f"expected {expected}")


def _parse_header(run: _LineRun, first_order: int) -> list[int]:
    """The counts on lines such as `ngram 2=1500`, whose orders must rise from `first_order`."""
    counts: list[int] = []
    for line, line_number in zip(run.lines.strings(), run.line_numbers, strict=True):
        order = first_order + len(counts)
        match = _HEADER_LINE.fullmatch(line)
        if (
            not match
            or int(match["order"]) != order
            or order > MAX_ORDER
            or int(match["count"]) > MAX_NGRAMS
        ):
            detail = f"expected ngram {order}=COUNT, for at most {MAX_ORDER} orders"
            raise InputError(run.path, line_number, MALFORMED, detail)
        counts.append(int(match["count"]))
    return counts


def _parse_ngrams(run: _LineRun, order: int) -> ArpaNgrams:
    """The n-grams on lines of a log10 probability, `order` words, and perhaps a log10 back-off."""
    fields, offsets = run.lines.split()
    first_fields = offsets[:-1]
    last_fields = offsets[1:] - 1
    field_counts = np.diff(offsets)
    has_backoff = field_counts == order + 2

    log10_p = as_floats(fields.take(first_fields).to_arrow())
    log10_backoff = np.zeros(len(first_fields))
    log10_backoff[has_backoff] = as_floats(fields.take(last_fields[has_backoff]).to_arrow())

    has_right_fields = has_backoff | (field_counts == order + 1)
    has_numbers = log10_p + log10_backoff < np.inf  # false for NaN, which stands for other text
    faulty_lines = run.line_numbers[~(has_right_fields & has_numbers)]
    if len(faulty_lines):
        detail = f"expected a log probability, {order} word(s), and perhaps a back-off"
        raise InputError(run.path, faulty_lines[0], MALFORMED, detail)

    word_fields = first_fields[:, None] + 1 + np.arange(order)  # [n-grams, order]
    return ArpaNgrams(
        order=order,
        line_numbers=run.line_numbers,
        words=fields.take(word_fields.reshape(-1)).to_arrow().cast(pa.large_string()),
        log_p=_natural_logs(log10_p),
        log_backoff=_natural_logs(log10_backoff),
    )


def _natural_logs(log10_values: Array) -> Array:
    """Base-10 logs as float32 natural logs, with a floor in place of minus infinity."""
    floored = np.maximum(log10_values, _LEAST_LOG10).astype(np.float32)
    return floored * np.log(10, dtype=np.float32)
