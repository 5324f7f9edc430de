"""A phrase pair's orientation to its neighbours, as in Moses's hier-mslr reordering model.

The orientation is hierarchical (Galley and Manning 2008): a neighbour may be a phrase span of any
size. It is read off a row of cells, which has one target word's marks for every source position.
Those positions count from 1, and the row has a border cell at each end.
"""

from ...schemas.ragged import Array
from ...schemas.symbols import LEFT, MONOTONE, RIGHT, SWAP
from ..runtime.kernels import inner_kernel, kernel

# The bits of a cell's mark.
LINK = 1  # the source word and the target word are linked
SPAN_STARTS = 2  # a phrase span that ends with the target word starts with the source word
SPAN_ENDS = 4  # a phrase span ends with both words

# The way in the source from a phrase to a monotone neighbour.
_LEFTWARDS = -1
_RIGHTWARDS = 1


@inner_kernel
def previous_orientation(row: Array, source_first: int, source_last: int) -> int:
    """A phrase pair's orientation to the previous one, from the row of the word before it."""
    return _orientation(row, source_first - 1, source_last + 1, _LEFTWARDS)


@inner_kernel
def next_orientation(row: Array, source_first: int, source_last: int) -> int:
    """A phrase pair's orientation to the next one, from the row of the word after it.

    As in Moses, the next phrase is looked for among the spans that *end* in that row.
    """
    return _orientation(row, source_last + 1, source_first - 1, _RIGHTWARDS)


@kernel
def _orientation(row: Array, monotone_column: int, swap_column: int, monotone_way: int) -> int:
    """MONOTONE, SWAP, or discontinuous to the LEFT or RIGHT, from the row beside a phrase pair.

    The two columns lie on either side of the source phrase, where a monotone and a swapped
    neighbour would touch it. As in Moses, a phrase without any neighbour is discontinuous to the
    right.
    """
    # The corner by which a neighbour on each side faces the phrase.
    monotone_corner = SPAN_ENDS if monotone_way == _LEFTWARDS else SPAN_STARTS
    swap_corner = SPAN_STARTS if monotone_way == _LEFTWARDS else SPAN_ENDS

    monotone_link = row[monotone_column] & LINK
    swap_link = row[swap_column] & LINK
    if (monotone_link and not swap_link) or (row[monotone_column] & monotone_corner):
        return MONOTONE
    if (swap_link and not monotone_link) or (row[swap_column] & swap_corner):
        return SWAP

    orientation = RIGHT
    source_length = len(row) - 2
    for column in range(1, source_length):  # a corner at the last source word does not count
        if (column - monotone_column) * monotone_way > 0 and (row[column] & monotone_corner):
            return RIGHT
        if (column - swap_column) * monotone_way < 0 and (row[column] & swap_corner):
            orientation = LEFT
    return orientation
