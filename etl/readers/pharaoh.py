"""Pharaoh links: `source-target`, with `p` or `?` in place of the dash for a possible link."""

import numpy as np
import pyarrow as pa

from ...schemas.ragged import Array, Ragged
from ..runtime.distinct import distinct_rows
from ..runtime.kernels import kernel
from ..text.columns import as_strings, join_columns, join_rows
from ..text.spans import ByteSpans, is_blank, read_integer

MALFORMED = "malformed links", "expected pairs such as 0-0 1-2"

_DASH, _P, _QUERY = b"-p?"


def parse_pharaoh(fields: ByteSpans) -> tuple[Ragged, Array]:
    """[links, 2] for each field, and which fields are malformed."""
    lines = len(fields.start)
    pairs = np.empty((fields.lengths.sum() // 3, 2), np.int32)
    offsets, faulty = np.zeros(lines + 1, np.int64), np.zeros(lines, np.bool_)
    _read_links(fields, Ragged(pairs, offsets), faulty)
    return Ragged(pairs[: offsets[-1]], offsets), faulty


def format_pharaoh(links: Ragged) -> pa.Array:
    """A string for each row."""
    codes, first = distinct_rows(links.values)
    source, target = map(as_strings, links.values[first].T)
    return join_rows(join_columns(source, "-", target), links.with_values(codes), " ")


def links_out_of_range(links: Ragged, source_lengths: Array, target_lengths: Array) -> Array:
    """Which links name a position that their sentences lack."""
    source, target = links.values.T
    return (
        (source >= np.repeat(source_lengths, links.lengths))
        | (target >= np.repeat(target_lengths, links.lengths))
        | (np.minimum(source, target) < 0)
    )


@kernel
def _read_links(fields: ByteSpans, links: Ragged, faulty: Array) -> None:
    data, count = fields.data, 0
    for line in range(len(faulty)):
        at, end = fields.start[line], fields.end[line]
        while at < end:
            if is_blank(data[at]):
                at += 1
                continue
            source, at = read_integer(data, at, end)
            joined = at < end and (data[at] == _DASH or data[at] == _P or data[at] == _QUERY)
            target, at = read_integer(data, at + 1, end)
            if source < 0 or not joined or target < 0 or (at < end and not is_blank(data[at])):
                faulty[line] = True
                break
            links.values[count, 0], links.values[count, 1] = source, target
            count += 1
        links.offsets[line + 1] = count
