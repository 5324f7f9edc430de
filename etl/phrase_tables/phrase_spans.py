"""Phrase extraction (Koehn et al. 2003): the spans of the phrase pairs in aligned sentences.

A phrase span is a source span and a target span that are consistent with the alignment: they share
a link, and neither has a link to a word outside the other.
"""

from typing import NamedTuple

import numpy as np

from ...schemas.limits import MAX_PHRASE_WORDS
from ...schemas.ragged import Array, Ragged
from ..runtime.kernels import allocating_kernel, inner_kernel, kernel
from .columns import NEIGHBOURS, NEXT_PHRASE, PREVIOUS_PHRASE
from .orientations import LINK, SPAN_ENDS, SPAN_STARTS, next_orientation, previous_orientation

PHRASE_SPAN = np.dtype(
    [
        ("source_start", np.int64),  # the phrase's first token, among those of all the sentences
        ("source_end", np.int64),  # the token after its last
        ("target_start", np.int64),
        ("target_end", np.int64),
        ("links", np.int64),  # a link mask: bit MAX_PHRASE_WORDS * j + i links source i, target j
        ("orientations", np.int8, NEIGHBOURS),  # to the previous phrase, and to the next
    ],
    align=True,
)

_SPANS_PER_SOURCE_SPAN = 3  # a first guess at the room needed; too little costs a second pass


class AlignedSentences(NamedTuple):
    """Sentence pairs without words: where each starts among a side's tokens, and its links."""

    source_offsets: Array  # [sentence pairs + 1]
    target_offsets: Array  # [sentence pairs + 1]
    links: Ragged  # [links, 2] for each pair

    def phrase_spans(self, starts: Array, ends: Array, max_words: int) -> Array:
        """The PHRASE_SPANs of some source spans, in order, with up to `max_words` target words.

        The source spans count among all the tokens. One that passes its sentence's end has none.
        """
        pairs = np.searchsorted(self.source_offsets, starts, "right") - 1
        fits = ends <= self.source_offsets[pairs + 1]
        pairs = pairs[fits]
        run_starts = np.flatnonzero(np.diff(pairs, prepend=-1))  # a run lies in one sentence
        bounds = np.column_stack([starts[fits], ends[fits]]).astype(np.int64)
        runs = Ragged(bounds, np.append(run_starts, len(pairs)))

        spans = np.empty(_SPANS_PER_SOURCE_SPAN * len(pairs), PHRASE_SPAN)
        count = _extract(self, pairs[run_starts], runs, max_words, spans)
        if count > len(spans):
            spans = np.empty(count, PHRASE_SPAN)
            _extract(self, pairs[run_starts], runs, max_words, spans)
        return spans[:count]


class _SideLinks(NamedTuple):
    """The links of each word on one side of a sentence pair. Each array is [words + 2]."""

    links_before: Array  # the number of links of all earlier words
    leftmost: (
        Array  # the least position that it is linked to, or else the other side's right border
    )
    rightmost: Array  # the greatest, or else the left border


class _AlignmentMatrix(NamedTuple):
    """One sentence pair's links. Positions count from 1, inside a border one cell wide."""

    cells: Array  # uint8 [target words + 2, source words + 2]: LINK, SPAN_STARTS and SPAN_ENDS
    has_corners: Array  # [target words + 2]: whether a row has its SPAN_STARTS and SPAN_ENDS yet
    source: _SideLinks
    target: _SideLinks


def extract_phrase_spans(
    source_offsets: Array, target_offsets: Array, links: Ragged, max_words: int
) -> Array:
    """The PHRASE_SPAN of every phrase pair that has at most `max_words` words on a side.

    The first three arguments are the fields of `AlignedSentences`.
    """
    token_count = source_offsets[-1]
    starts = np.repeat(np.arange(token_count), max_words)
    ends = starts + np.tile(np.arange(1, max_words + 1), token_count)
    sentences = AlignedSentences(source_offsets, target_offsets, links)
    return sentences.phrase_spans(starts, ends, max_words)


def unpack_link_masks(masks: Array) -> Ragged:
    """The links in each of PHRASE_SPAN's link masks, as [links, 2] in target order."""
    bits = (masks[:, None] >> np.arange(MAX_PHRASE_WORDS**2)) & 1  # [masks, possible links]
    mask_of_link, bit_of_link = np.nonzero(bits)
    target, source = np.divmod(bit_of_link, MAX_PHRASE_WORDS)
    return Ragged.from_row_ids(np.column_stack([source, target]), mask_of_link, len(masks))


@allocating_kernel
def _extract(
    sentences: AlignedSentences, pairs: Array, runs: Ragged, max_words: int, spans: Array
) -> int:
    """Write some source spans' phrase spans while there is room. Returns how many there are.

    Each row of `runs` has the starts and ends [source spans, 2] in one of the sentence `pairs`.
    """
    source_offsets, target_offsets, links = sentences
    count = 0
    for run, pair in enumerate(pairs):
        source_offset = source_offsets[pair]
        target_offset = target_offsets[pair]
        matrix = _alignment_matrix(
            links.values[links.offsets[pair] : links.offsets[pair + 1]],
            source_offsets[pair + 1] - source_offset,
            target_offsets[pair + 1] - target_offset,
        )

        first_span = count
        for row in range(runs.offsets[run], runs.offsets[run + 1]):
            source_first = runs.values[row, 0] - source_offset + 1
            source_last = runs.values[row, 1] - source_offset
            count = _append_spans(matrix, source_first, source_last, max_words, spans, count)
        for span in spans[first_span:count]:
            _mark_corners(matrix, span["target_start"])  # the row before the span
            _mark_corners(matrix, span["target_end"] + 1)  # and the row after it
            _set_orientations_and_links(span, matrix.cells)
            span["source_start"] += source_offset
            span["source_end"] += source_offset
            span["target_start"] += target_offset
            span["target_end"] += target_offset
    return count


@allocating_kernel
def _alignment_matrix(links: Array, source_length: int, target_length: int) -> _AlignmentMatrix:
    """The matrix of a sentence pair's links, which are [links, 2], count from 0 and may repeat."""
    cells = np.zeros((target_length + 2, source_length + 2), np.uint8)
    for link in range(len(links)):
        cells[links[link, 1] + 1, links[link, 0] + 1] = LINK
    # For orientations, the two sentences' starts count as linked, and so do their ends.
    cells[0, 0] = LINK
    cells[-1, -1] = LINK

    has_corners = np.zeros(target_length + 2, np.bool_)
    has_corners[-1] = True  # no span ends in the border
    source = _side_links(links[:, 0], links[:, 1], source_length, target_length)
    target = _side_links(links[:, 1], links[:, 0], target_length, source_length)
    return _AlignmentMatrix(cells, has_corners, source, target)


@allocating_kernel
def _side_links(words: Array, other_words: Array, length: int, other_length: int) -> _SideLinks:
    """One side's links, given each link's position from 0 on that side and on the other."""
    arrays = np.zeros((3, length + 2), np.int64)  # one allocation is quicker than three
    links_before, leftmost, rightmost = arrays[0], arrays[1], arrays[2]
    leftmost[:] = other_length + 1
    for link in range(len(words)):
        word = words[link] + 1
        links_before[word + 1] += 1
        leftmost[word] = min(leftmost[word], other_words[link] + 1)
        rightmost[word] = max(rightmost[word], other_words[link] + 1)
    for word in range(1, length + 2):
        links_before[word] += links_before[word - 1]
    return _SideLinks(links_before, leftmost, rightmost)


@inner_kernel
def _append_spans(
    matrix: _AlignmentMatrix,
    source_first: int,
    source_last: int,
    max_words: int,
    spans: Array,
    count: int,
) -> int:
    """Append one source span's phrase spans, whose bounds count from the sentences' starts.

    They are written from `spans[count]` on while there is room. Returns the new count, which
    includes those that had no room.
    """
    source, target = matrix.source, matrix.target
    # The least target span that holds all the links of the source span.
    leftmost = source.leftmost[source_first]
    rightmost = source.rightmost[source_first]
    for word in range(source_first + 1, source_last + 1):
        leftmost = min(leftmost, source.leftmost[word])
        rightmost = max(rightmost, source.rightmost[word])
    link_count = _link_count(source, source_first, source_last)
    if link_count == 0 or link_count != _link_count(target, leftmost, rightmost):
        return count

    earliest, latest = _extend_over_unaligned(target, leftmost, rightmost)
    for target_first in range(earliest, leftmost + 1):
        for target_last in range(rightmost, min(latest + 1, target_first + max_words)):
            if count < len(spans):
                spans[count]["source_start"] = source_first - 1
                spans[count]["source_end"] = source_last
                spans[count]["target_start"] = target_first - 1
                spans[count]["target_end"] = target_last
            count += 1
    return count


@kernel
def _mark_corners(matrix: _AlignmentMatrix, target_last: int) -> None:
    """Mark, once, the corners of all the phrase spans of any size that end with a target word."""
    cells, has_corners, source, target = matrix
    if has_corners[target_last]:
        return
    has_corners[target_last] = True

    # The least source span that holds all the links of the target span.
    leftmost = target.leftmost[target_last]
    rightmost = target.rightmost[target_last]
    for target_first in range(target_last, 0, -1):
        leftmost = min(leftmost, target.leftmost[target_first])
        rightmost = max(rightmost, target.rightmost[target_first])
        link_count = _link_count(target, target_first, target_last)
        if link_count == 0 or link_count != _link_count(source, leftmost, rightmost):
            continue
        earliest, latest = _extend_over_unaligned(source, leftmost, rightmost)
        for source_first in range(earliest, leftmost + 1):
            cells[target_last, source_first] |= SPAN_STARTS
        for source_last in range(rightmost, latest + 1):
            cells[target_last, source_last] |= SPAN_ENDS


@inner_kernel
def _link_count(side: _SideLinks, first: int, last: int) -> int:
    """The number of links of a span's words."""
    return side.links_before[last + 1] - side.links_before[first]


@inner_kernel
def _extend_over_unaligned(side: _SideLinks, first: int, last: int) -> tuple[int, int]:
    """The first and last position of a span once it takes in the unaligned words beside it."""
    length = len(side.links_before) - 2
    while first > 1 and _link_count(side, first - 1, first - 1) == 0:
        first -= 1
    while last < length and _link_count(side, last + 1, last + 1) == 0:
        last += 1
    return first, last


@inner_kernel
def _set_orientations_and_links(span: np.void, cells: Array) -> None:
    """Fill in the orientations and the link mask of a PHRASE_SPAN, from its pair's marked cells.

    The span's bounds must still count from its sentences' starts.
    """
    source_first = span["source_start"] + 1  # the cells have a border
    source_last = span["source_end"]
    target_first = span["target_start"] + 1
    target_last = span["target_end"]

    row_before = cells[target_first - 1]
    row_after = cells[target_last + 1]
    orientations = span["orientations"]
    orientations[PREVIOUS_PHRASE] = previous_orientation(row_before, source_first, source_last)
    orientations[NEXT_PHRASE] = next_orientation(row_after, source_first, source_last)

    mask = 0
    for j in range(target_last - target_first + 1):
        for i in range(source_last - source_first + 1):
            is_linked = cells[target_first + j, source_first + i] & LINK
            mask |= is_linked << (MAX_PHRASE_WORDS * j + i)
    span["links"] = mask
