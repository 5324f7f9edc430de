"""The kernel that lays out each source word's tree context in a unit's SLOTS slots.

From left to right the slots hold padding, the parent, the siblings, the word and its children. One
ε stands for a missing parent, one for no siblings, and one for no children. Where the relatives are
too many, those farthest from the word in the sentence are left out.
"""

from typing import NamedTuple

from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import SLOTS
from ..runtime.kernels import inner_kernel, kernel

# A slot holds a token's index, or one of these.
PADDING_SLOT = -2
EPSILON_SLOT = -1

_RELATIVE_SLOTS = SLOTS - 2  # for siblings and children, beside the parent and the word itself


class _Relatives(NamedTuple):
    """A word's siblings and its children, as two ranges of the list of all tokens by parent.

    The range of siblings includes the word itself.
    """

    sibling_start: int
    sibling_end: int
    child_start: int
    child_end: int


@kernel
def fill_context_slots(parents: Array, children: Ragged, slots: Array, own_slots: Array) -> None:
    """Write each token's context to `slots` [tokens, SLOTS], which starts full of padding.

    `own_slots` [tokens] gets the slot in which the token itself stands. `parents` has each token's
    head, or the number of tokens for a root. `children` has a row for each token, with its children
    in order, and a last row of the roots. Roots are not siblings of each other.
    """
    by_parent = children.values
    for place, word in enumerate(by_parent):
        parent = parents[word]
        if parent == len(parents):
            parent = EPSILON_SLOT
            sibling_start = place
            sibling_end = place + 1
        else:  # siblings beyond these could never fit
            sibling_start = max(children.offsets[parent], place - _RELATIVE_SLOTS)
            sibling_end = min(children.offsets[parent + 1], place + 1 + _RELATIVE_SLOTS)
        child_start = children.offsets[word]
        child_end = children.offsets[word + 1]

        relatives = _Relatives(sibling_start, sibling_end, child_start, child_end)
        while _sibling_slots(relatives) + _child_slots(relatives) > _RELATIVE_SLOTS:
            relatives = _without_farthest(word, relatives, by_parent)
        own_slots[word] = _write_context(word, parent, relatives, by_parent, slots[word])


@inner_kernel
def _sibling_slots(relatives: _Relatives) -> int:
    """The number of slots that the siblings take, which is one, for ε, if there are none."""
    return max(1, relatives.sibling_end - relatives.sibling_start - 1)


@inner_kernel
def _child_slots(relatives: _Relatives) -> int:
    """The number of slots that the children take, which is one, for ε, if there are none."""
    return max(1, relatives.child_end - relatives.child_start)


@inner_kernel
def _remoteness(token: int, word: int) -> int:
    """A rank that grows with a token's distance from a word. Of a tie, the right one is higher."""
    return 2 * abs(token - word) + int(token > word)


@inner_kernel
def _without_farthest(word: int, relatives: _Relatives, by_parent: Array) -> _Relatives:
    """The relatives without the one farthest from the word. A sole sibling or child always stays.

    Each range is in the sentence's order, so the farthest is at one of their four ends.
    """
    sibling_start, sibling_end, child_start, child_end = relatives
    first_sibling = last_sibling = first_child = last_child = 0  # the remoteness of each end
    if _sibling_slots(relatives) > 1:
        first_sibling = _remoteness(by_parent[sibling_start], word)
        last_sibling = _remoteness(by_parent[sibling_end - 1], word)
    if _child_slots(relatives) > 1:
        first_child = _remoteness(by_parent[child_start], word)
        last_child = _remoteness(by_parent[child_end - 1], word)

    farthest = max(first_sibling, last_sibling, first_child, last_child)
    if farthest == first_sibling:
        sibling_start += 1
    elif farthest == last_sibling:
        sibling_end -= 1
    elif farthest == first_child:
        child_start += 1
    else:
        child_end -= 1
    return _Relatives(sibling_start, sibling_end, child_start, child_end)


@inner_kernel
def _write_context(
    word: int, parent: int, relatives: _Relatives, by_parent: Array, slots: Array
) -> int:
    """Write one word's context to the end of its `slots` [SLOTS], and give the word's own slot."""
    word_slot = SLOTS - 1 - _child_slots(relatives)
    sibling_slot = word_slot - _sibling_slots(relatives)
    child_slot = word_slot + 1

    slots[sibling_slot - 1] = parent
    slots[sibling_slot] = EPSILON_SLOT  # until a sibling takes its place
    slots[word_slot] = word
    slots[child_slot] = EPSILON_SLOT  # until a child takes its place
    for place in range(relatives.sibling_start, relatives.sibling_end):
        if by_parent[place] != word:
            slots[sibling_slot] = by_parent[place]
            sibling_slot += 1
    for place in range(relatives.child_start, relatives.child_end):
        slots[child_slot] = by_parent[place]
        child_slot += 1
    return word_slot
