"""The kernels that give each target token one source position, and cut runs of them into units.

They share `positions`, which has a row for each pair and a source position for each target token.
"""

import numpy as np

from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import SLOTS
from ..runtime.kernels import inner_kernel, kernel

UNLINKED = -1  # in place of the source position of a target token that has none
_NO_TOKEN = -1

# A link's key has its target position above its source position, so keys sort by the target first.
_SOURCE_BITS = 32
_SOURCE_MASK = (1 << _SOURCE_BITS) - 1


@kernel
def choose_middle_links(links: Ragged, keys: Array, positions: Ragged) -> None:
    """Give each linked target token the middle one of its source positions, the left of two.

    `keys` is working space, with room for the links of any one pair.
    """
    for pair in range(len(positions.offsets) - 1):
        key_count = _sort_links(links, pair, keys)
        first = 0  # of the keys of the current target token
        for last in range(key_count):
            target_position = keys[last] >> _SOURCE_BITS
            if last + 1 == key_count or (keys[last + 1] >> _SOURCE_BITS) != target_position:
                token = positions.offsets[pair] + target_position
                positions.values[token] = keys[(first + last) // 2] & _SOURCE_MASK
                first = last + 1


@inner_kernel
def _sort_links(links: Ragged, pair: int, keys: Array) -> int:
    """Write the keys of a pair's distinct links to `keys` in order, and give their number.

    Links come nearly sorted, so this is an insertion sort from the right.
    """
    count = 0
    for link in range(links.offsets[pair], links.offsets[pair + 1]):
        key = (np.int64(links.values[link, 1]) << _SOURCE_BITS) | links.values[link, 0]
        place = count
        while place > 0 and keys[place - 1] > key:
            place -= 1
        if place > 0 and keys[place - 1] == key:
            continue
        for later in range(count, place, -1):
            keys[later] = keys[later - 1]
        keys[place] = key
        count += 1
    return count


@kernel
def borrow_positions(positions: Ragged, phrase_ids: Array) -> None:
    """Give each unlinked target token the position of the nearest linked token in its phrase.

    The token on the right wins a tie. A phrase without links stays unlinked. Neighbouring tokens
    are in the same phrase if they have the same entry in `phrase_ids` [target tokens].
    """
    values = positions.values
    for pair in range(len(positions.offsets) - 1):
        start = positions.offsets[pair]
        end = positions.offsets[pair + 1]
        left = _NO_TOKEN  # the phrase's last linked token so far
        right = start  # the phrase's next linked token, or else the phrase's end
        for token in range(start, end):
            phrase = phrase_ids[token]
            if token > start and phrase != phrase_ids[token - 1]:
                left = _NO_TOKEN
            if values[token] != UNLINKED:
                left = token
                continue

            right = max(right, token)
            while right < end and phrase_ids[right] == phrase and values[right] == UNLINKED:
                right += 1
            has_right = right < end and phrase_ids[right] == phrase
            if has_right and (left == _NO_TOKEN or right - token <= token - left):
                values[token] = values[right]
            elif left != _NO_TOKEN:
                values[token] = values[left]


@kernel
def cut_runs(positions: Ragged, source: Ragged, start: Array, length: Array) -> int:
    """Make a unit of each run of target tokens with one source position, and count the units.

    A run of more than SLOTS tokens makes several. The units are written to `source`, `start` and
    `length`, which are the fields of `Units`.
    """
    count = 0
    for pair in range(len(positions.offsets) - 1):
        previous_position = UNLINKED
        for token in range(positions.offsets[pair], positions.offsets[pair + 1]):
            position = positions.values[token]
            if position != UNLINKED:
                if position == previous_position and length[count - 1] < SLOTS:
                    length[count - 1] += 1
                else:
                    source.values[count] = position
                    start[count] = token
                    length[count] = 1
                    count += 1
            previous_position = position
        source.offsets[pair + 1] = count
    return count
