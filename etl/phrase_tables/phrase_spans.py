"""The phrase pairs of aligned sentences (Koehn et al. 2003), and their orientations.

A box is a source span and a target span that share a link, and have no link out of the box. Its
orientation is hierarchical (Galley and Manning 2008): a neighbour may be a box of any size.
"""

from typing import NamedTuple

import numpy as np

from ...schemas.limits import MAX_PHRASE_WORDS
from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import LEFT, MONOTONE, RIGHT, SWAP
from ..runtime.kernels import allocating_kernel, kernel

BOX = np.dtype(
    [
        ("source", np.int64, 2),  # its first token among all the sentences', and its end
        ("target", np.int64, 2),
        ("links", np.int64),  # bit MAX_PHRASE_WORDS * j + i links source i and target j
        ("orientations", np.int8, 2),  # to the previous phrase, and to the next
    ],
    align=True,
)

# A cell's marks: a link, and a box whose last target word is here and which starts or ends here.
_LINK, _STARTS, _ENDS = 1, 2, 4


class _Pair(NamedTuple):
    cells: Array  # [target + 2, source + 2]: positions count from 1, inside a border
    before: Array  # [source + 2]: the links of all earlier source words


def extract_phrase_spans(
    source_offsets: Array, target_offsets: Array, links: Ragged, longest: int
) -> Array:
    """Those with at most `longest` words a side."""
    boxes = np.empty(6 * target_offsets[-1], BOX)
    while (count := _find_all(source_offsets, target_offsets, links, longest, boxes)) > len(boxes):
        boxes = np.empty(count, BOX)
    return boxes[:count]


def unpack_links(masks: Array) -> Ragged:
    """[links, 2] for each box's `links`, in target order."""
    owners, bits = np.nonzero(masks[:, None] >> np.arange(MAX_PHRASE_WORDS**2) & 1)
    target, source = np.divmod(bits, MAX_PHRASE_WORDS)
    return Ragged.from_row_ids(np.column_stack([source, target]), owners, len(masks))


@allocating_kernel
def _sweep(pair: _Pair, longest: int, boxes: Array, count: int) -> int:
    """Mark every box's corners, and append the short ones while there is room."""
    cells, before = pair
    rows, columns = cells.shape[0] - 1, cells.shape[1] - 1
    spans = np.zeros((rows, 3), np.int64)  # each target word's least and most source, and links
    for j in range(1, rows):
        linked = np.flatnonzero(cells[j])
        spans[j] = (linked[0], linked[-1], len(linked)) if len(linked) else (columns, 0, 0)

    for top in range(1, rows):
        least, most, inside = columns, 0, 0
        for bottom in range(top, rows):
            least, most = min(least, spans[bottom, 0]), max(most, spans[bottom, 1])
            inside += spans[bottom, 2]
            if not inside or before[most + 1] - before[least] != inside:
                continue
            left, right = least, most  # the box may grow over unlinked source words
            while left > 1 and before[left - 1] == before[least]:
                left -= 1
            while right + 1 < columns and before[right + 2] == before[most + 1]:
                right += 1
            for start in range(left, least + 1):
                cells[bottom, start] |= _STARTS
            for end in range(most, right + 1):
                cells[bottom, end] |= _ENDS
            for start in range(left, least + 1 if bottom - top < longest else 0):
                for end in range(most, min(right + 1, start + longest)):
                    if count < len(boxes):
                        source, target = boxes[count]["source"], boxes[count]["target"]
                        source[0], source[1], target[0], target[1] = start, end, top, bottom
                    count += 1
    return count


@kernel
def _orientation(row: Array, near: int, far: int, way: int) -> int:
    """From the row beside a box and the columns beside it: `near` is where monotone would be.

    As in Moses, the phrase that follows is looked for among boxes that *end* in the next row, and
    a box without any neighbour is discontinuous to the right.
    """
    along, against = (_ENDS, _STARTS) if way < 0 else (_STARTS, _ENDS)
    if row[near] & _LINK > row[far] & _LINK or row[near] & along:
        return MONOTONE
    if row[far] & _LINK > row[near] & _LINK or row[far] & against:
        return SWAP
    found = RIGHT
    for column in range(1, len(row) - 2):
        if (column - near) * way > 0 and row[column] & along:
            return RIGHT
        if (column - far) * way < 0 and row[column] & against:
            found = LEFT
    return found


@allocating_kernel
def _find_all(
    source_offsets: Array, target_offsets: Array, links: Ragged, longest: int, boxes: Array
) -> int:
    count = 0
    for row in range(len(links.offsets) - 1):
        source_start, target_start = source_offsets[row], target_offsets[row]
        rows = target_offsets[row + 1] - target_start + 2
        columns = source_offsets[row + 1] - source_start + 2
        cells, before = np.zeros((rows, columns), np.uint8), np.zeros(columns, np.int64)
        for i, j in links.values[links.offsets[row] : links.offsets[row + 1]]:
            before[i + 2] += not cells[j + 1, i + 1]
            cells[j + 1, i + 1] = _LINK
        cells[0, 0] = cells[-1, -1] = _LINK
        first, count = count, _sweep(_Pair(cells, before.cumsum()), longest, boxes, count)

        for box in boxes[first:count]:
            source, target = box["source"], box["target"]
            start, end, top, bottom = source[0], source[1], target[0], target[1]
            box["orientations"][0] = _orientation(cells[top - 1], start - 1, end + 1, -1)
            box["orientations"][1] = _orientation(cells[bottom + 1], end + 1, start - 1, 1)
            mask = 0
            for j in range(bottom - top + 1):
                for i in range(end - start + 1):
                    mask |= (cells[top + j, start + i] & _LINK) << MAX_PHRASE_WORDS * j + i
            box["links"] = mask
            source[0], source[1] = source_start + start - 1, source_start + end
            target[0], target[1] = target_start + top - 1, target_start + bottom
    return count
