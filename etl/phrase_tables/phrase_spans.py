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

_SPANS_PER_TARGET_WORD = 6  # a first guess at the room needed; too little costs a second pass


class _AlignmentMatrix(NamedTuple):
    """One sentence pair's links. Positions count from 1, inside a border one cell wide."""

    cells: Array  # uint8 [target words + 2, source words + 2]: LINK, SPAN_STARTS and SPAN_ENDS
    links_before: Array  # [source words + 2]: the number of links of all earlier source words
    link_counts: Array  # [target words + 2]: the number of each target word's links
    leftmost_links: Array  # [target words + 2]: its least source position, or else the right border
    rightmost_links: Array  # [target words + 2]: its greatest, or else the left border


def extract_phrase_spans(
    source_offsets: Array, target_offsets: Array, links: Ragged, max_words: int
) -> Array:
    """The PHRASE_SPAN of every phrase pair that has at most `max_words` words on a side.

    The offsets are [sentence pairs + 1], and say where each sentence starts among its side's
    tokens. `links` is [links, 2] for each sentence pair.
    """
    spans = np.empty(_SPANS_PER_TARGET_WORD * target_offsets[-1], PHRASE_SPAN)
    count = _extract_all(source_offsets, target_offsets, links, max_words, spans)
    if count > len(spans):
        spans = np.empty(count, PHRASE_SPAN)
        _extract_all(source_offsets, target_offsets, links, max_words, spans)
    return spans[:count]


def unpack_link_masks(masks: Array) -> Ragged:
    """The links in each of PHRASE_SPAN's link masks, as [links, 2] in target order."""
    bits = (masks[:, None] >> np.arange(MAX_PHRASE_WORDS**2)) & 1  # [masks, possible links]
    mask_of_link, bit_of_link = np.nonzero(bits)
    target, source = np.divmod(bit_of_link, MAX_PHRASE_WORDS)
    return Ragged.from_row_ids(np.column_stack([source, target]), mask_of_link, len(masks))


@allocating_kernel
def _extract_all(
    source_offsets: Array, target_offsets: Array, links: Ragged, max_words: int, spans: Array
) -> int:
    """Write all sentence pairs' phrase spans while there is room. Returns how many there are."""
    count = 0
    for pair in range(len(links.offsets) - 1):
        source_length = source_offsets[pair + 1] - source_offsets[pair]
        target_length = target_offsets[pair + 1] - target_offsets[pair]
        pair_links = links.values[links.offsets[pair] : links.offsets[pair + 1]]
        matrix = _alignment_matrix(pair_links, source_length, target_length)

        first_span = count
        count = _find_consistent_spans(matrix, max_words, spans, count)
        for span in spans[first_span:count]:
            _set_orientations_and_links(span, matrix.cells)
            span["source_start"] += source_offsets[pair]
            span["source_end"] += source_offsets[pair]
            span["target_start"] += target_offsets[pair]
            span["target_end"] += target_offsets[pair]
    return count


@allocating_kernel
def _alignment_matrix(links: Array, source_length: int, target_length: int) -> _AlignmentMatrix:
    """The matrix of a sentence pair's links, which are [links, 2], count from 0 and may repeat."""
    cells = np.zeros((target_length + 2, source_length + 2), np.uint8)
    links_of_previous_word = np.zeros(source_length + 2, np.int64)
    link_counts = np.zeros(target_length + 2, np.int64)
    leftmost_links = np.full(target_length + 2, source_length + 1, np.int64)
    rightmost_links = np.zeros(target_length + 2, np.int64)
    for link in range(len(links)):
        i = links[link, 0] + 1
        j = links[link, 1] + 1
        if cells[j, i]:
            continue
        cells[j, i] = LINK
        links_of_previous_word[i + 1] += 1
        link_counts[j] += 1
        leftmost_links[j] = min(leftmost_links[j], i)
        rightmost_links[j] = max(rightmost_links[j], i)

    # For orientations, the two sentences' starts count as linked, and so do their ends.
    cells[0, 0] = LINK
    cells[-1, -1] = LINK
    links_before = links_of_previous_word.cumsum()
    return _AlignmentMatrix(cells, links_before, link_counts, leftmost_links, rightmost_links)


@kernel
def _find_consistent_spans(
    matrix: _AlignmentMatrix, max_words: int, spans: Array, count: int
) -> int:
    """Find a sentence pair's phrase spans: mark the corners of all, and append the short ones.

    They are written from `spans[count]` on while there is room, with bounds that count from the
    sentences' starts. Returns the new count, which includes those that had no room.
    """
    cells, links_before, link_counts, leftmost_links, rightmost_links = matrix
    target_length = cells.shape[0] - 2
    for target_first in range(1, target_length + 1):
        # The least source span that holds all the links of the target span, and their number.
        leftmost = leftmost_links[target_first]
        rightmost = rightmost_links[target_first]
        target_links = 0
        for target_last in range(target_first, target_length + 1):
            leftmost = min(leftmost, leftmost_links[target_last])
            rightmost = max(rightmost, rightmost_links[target_last])
            target_links += link_counts[target_last]
            source_links = links_before[rightmost + 1] - links_before[leftmost]
            if target_links == 0 or source_links != target_links:
                continue

            earliest, latest = _extend_over_unaligned(links_before, leftmost, rightmost)
            for source_first in range(earliest, leftmost + 1):
                cells[target_last, source_first] |= SPAN_STARTS
            for source_last in range(rightmost, latest + 1):
                cells[target_last, source_last] |= SPAN_ENDS

            if target_last - target_first >= max_words:
                continue
            for source_first in range(earliest, leftmost + 1):
                for source_last in range(rightmost, min(latest + 1, source_first + max_words)):
                    if count < len(spans):
                        spans[count]["source_start"] = source_first - 1
                        spans[count]["source_end"] = source_last
                        spans[count]["target_start"] = target_first - 1
                        spans[count]["target_end"] = target_last
                    count += 1
    return count


@inner_kernel
def _extend_over_unaligned(links_before: Array, first: int, last: int) -> tuple[int, int]:
    """The first and last position of a source span once it takes in the unaligned words beside it.

    `links_before` is the number of links before each position, as in `_AlignmentMatrix`.
    """
    source_length = len(links_before) - 2
    while first > 1 and links_before[first - 1] == links_before[first]:
        first -= 1
    while last < source_length and links_before[last + 1] == links_before[last + 2]:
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
