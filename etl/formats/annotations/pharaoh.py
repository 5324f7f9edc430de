"""Pharaoh links: `source-target`, with `p` or `?` in place of the dash for a possible link."""

import numpy as np
import pyarrow as pa

from ....schemas.ragged import Array, Ragged
from ...runtime.columns import as_strings, join_columns, join_rows
from ...runtime.distinct import distinct_rows
from ...runtime.kernels import kernel
from ..lines.spans import ByteSpans, read_integer
from ..lines.tokens import is_blank

# The reason and the detail of the error for a field that `parse_pharaoh` finds malformed.
MALFORMED = ("malformed links", "expected pairs such as 0-0 1-2")

_DASH = ord("-")
_LETTER_P = ord("p")
_QUESTION_MARK = ord("?")
_MIN_LINK_BYTES = len("0-0")


def parse_pharaoh(fields: ByteSpans) -> tuple[Ragged, Array]:
    """The links [links, 2] of each field of text, and whether each field is malformed.

    A possible link counts as a sure one. A malformed field keeps the links before its fault.
    """
    field_count = len(fields.start)
    capacity = fields.lengths.sum() // _MIN_LINK_BYTES
    positions = np.empty((capacity, 2), np.int32)
    offsets = np.zeros(field_count + 1, np.int64)
    is_malformed = np.zeros(field_count, np.bool_)
    _read_links(fields, Ragged(positions, offsets), is_malformed)
    link_count = offsets[-1]
    return Ragged(positions[:link_count], offsets), is_malformed


def format_pharaoh(links: Ragged) -> pa.Array:
    """Each row of links [links, 2] as a string such as `0-0 1-2`."""
    codes, first_occurrences = distinct_rows(links.values)  # so that each link is formatted once
    source, target = links.values[first_occurrences].T
    link_strings = join_columns(as_strings(source), "-", as_strings(target))
    return join_rows(link_strings, links.with_values(codes), " ")


def links_out_of_range(links: Ragged, source_lengths: Array, target_lengths: Array) -> Array:
    """Whether each link names a position that its pair lacks, given each pair's two lengths."""
    source, target = links.values.T  # each [links]
    return (
        (source >= np.repeat(source_lengths, links.lengths))
        | (target >= np.repeat(target_lengths, links.lengths))
        | (np.minimum(source, target) < 0)
    )


@kernel
def _read_links(fields: ByteSpans, links: Ragged, is_malformed: Array) -> None:
    """Fill `links` with a row for each field. At a fault, mark the field and go on to the next."""
    data = fields.data
    link_count = 0
    for field in range(len(is_malformed)):
        cursor = fields.start[field]
        end = fields.end[field]
        while cursor < end:
            if is_blank(data[cursor]):
                cursor += 1
                continue
            source, cursor = read_integer(data, cursor, end)
            has_sign = cursor < end and (
                data[cursor] == _DASH or data[cursor] == _LETTER_P or data[cursor] == _QUESTION_MARK
            )
            target, cursor = read_integer(data, cursor + 1, end)
            is_link = source >= 0 and has_sign and target >= 0
            if not is_link or (cursor < end and not is_blank(data[cursor])):
                is_malformed[field] = True
                break
            links.values[link_count, 0] = source
            links.values[link_count, 1] = target
            link_count += 1
        links.offsets[field + 1] = link_count
