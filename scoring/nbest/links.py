"""The links, phrase segmentation and tags that a list gives for its hypotheses."""

import numpy as np

from ...etl.readers.pharaoh import MALFORMED, parse_pharaoh
from ...etl.runtime.kernels import inner_kernel, kernel
from ...etl.text.spans import ByteSpans, is_blank, read_integer
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses, Text
from .lists import NbestBlock

_DASH, _EQUALS = b"-="
_FAR = 10**9


def read_links(entries: NbestBlock) -> Ragged | None:
    """[links, 2] for each hypothesis, as the decoder counts tokens; None if the list has none."""
    if "soft links" in entries.layout.fields:
        return _likeliest_links(entries)
    if "links" not in entries.layout.fields:
        return None
    links, faulty = parse_pharaoh(entries.field("links"))
    entries.refuse(faulty, *MALFORMED)
    return links


def read_phrases(entries: NbestBlock, target: Ragged) -> Array:
    """The source span of each token's phrase. Without a segmentation it spans any sentence."""
    phrases = Hypotheses.unsegmented_phrases(np.full(len(entries), _FAR), target)
    if "segmentation" in entries.layout.fields:
        faulty = np.zeros(len(entries), np.bool_)
        _read_segmentation(entries.field("segmentation"), target.with_values(phrases), faulty)
        detail = "expected spans such as 0-1=0-2 2=3 that lie inside the hypothesis"
        entries.refuse(faulty, "malformed segmentation", detail)
    return phrases


def read_tags(entries: NbestBlock, target: Ragged) -> Text | None:
    """From a field such as `Tags= DT NN`, if the list has one."""
    if "tags" not in entries.layout.fields:
        return None
    tags = entries.field("tags").tokenised()
    tags = tags._replace(codes=tags.codes.filter(tags.codes.positions() > 0))
    detail = "expected Tags= and then a tag for each token"
    entries.refuse(tags.codes.lengths != target.lengths, "malformed tags", detail)
    return tags


def _likeliest_links(entries: NbestBlock) -> Ragged:
    """Each target token has a row of probabilities over the source, whose end comes last."""
    links = []
    for line, field in enumerate(entries.field("soft links").strings()):
        try:
            rows = np.array([row.split(",") for row in field.split()], float, ndmin=2)[:, :-1]
        except ValueError as error:
            raise entries.error(
                line, "malformed links", "expected rows of probabilities"
            ) from error
        links.append([(i, j) for j, i in enumerate(rows.argmax(axis=1))] if rows.size else [])
    return Ragged.from_lists(links, width=2)


@inner_kernel
def _read_span(data: Array, at: int, end: int) -> tuple[int, int, int]:
    """`3` or `3-5`: its first and last positions, and where it stops."""
    first, at = read_integer(data, at, end)
    if at < end and data[at] == _DASH:
        last, at = read_integer(data, at + 1, end)
        return first, last, at
    return first, first, at


@kernel
def _read_segmentation(fields: ByteSpans, phrases: Ragged, faulty: Array) -> None:
    data = fields.data
    for line in range(len(faulty)):
        at, end = fields.start[line], fields.end[line]
        start, stop = phrases.offsets[line], phrases.offsets[line + 1]
        while at < end and not faulty[line]:
            if is_blank(data[at]):
                at += 1
                continue
            source_first, source_last, at = _read_span(data, at, end)
            joined = at < end and data[at] == _EQUALS
            first, last, at = _read_span(data, at + 1, end)
            faulty[line] = (
                not joined or min(first, source_first, source_last) < 0 or last >= stop - start
            )
            for token in range(start + max(first, 0), min(start + last + 1, stop)):
                phrases.values[token, 0], phrases.values[token, 1] = source_first, source_last + 1
