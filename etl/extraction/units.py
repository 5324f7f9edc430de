"""Dependency-based bilingual context units (Chen et al. 2017, section 2; see docs/models.md)."""

from typing import NamedTuple

import numpy as np

from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import EMPTY, PAD, SLOTS, START
from ..runtime.kernels import kernel

# A context's slots hold a token's index, or one of these.
_PADDING, _EPSILON = -2, -1
_ROOM = SLOTS - 2  # for siblings and children, beside the parent and the word itself


class Units(NamedTuple):
    source: Ragged  # for each sentence, its units' source positions
    start: Array  # [units]: the index of each one's first token in the batch's target
    length: Array  # [units]: its number of target words


class Contexts(NamedTuple):
    """For each source token: parent, siblings, itself and children, padded on the left."""

    tokens: Array  # int32 [tokens, SLOTS]
    own_slot: Array  # [tokens]: where the token itself stands

    def ids(self, words: Array) -> Array:
        """[tokens, SLOTS], given each token's id."""
        return np.append(words, np.array([PAD, EMPTY], words.dtype))[self.tokens]


def find_units(target_offsets: Array, links: Ragged, phrases: Array | None = None) -> Units:
    """`phrases` is as in `Hypotheses`; without it a sentence is one phrase."""
    tokens = target_offsets[-1]
    phrases = np.zeros(tokens, np.int32) if phrases is None else phrases[:, 0].copy()
    source = np.full(tokens, -1, np.int32)
    scratch = np.empty(links.lengths.max(initial=0), np.int64)
    _middle_links(links, target_offsets, scratch, source)
    position, length = np.empty((2, tokens), np.int32)
    start, offsets = np.empty(tokens, np.int64), np.zeros_like(target_offsets)
    units = Units(Ragged(position, offsets), start, length)
    count = _cut_runs(Ragged(source, target_offsets), phrases, units)
    return Units(Ragged(position[:count], offsets), start[:count], length[:count])


def unit_words(target: Array, start: Array, length: Array) -> Array:
    """[units, SLOTS, ...]: the items of `target` for each unit's tokens, padded on the left."""
    words = np.full((len(start), SLOTS, *target.shape[1:]), PAD, target.dtype)
    for back in range(1, length.max(initial=0) + 1):
        long_enough = np.flatnonzero(length >= back)
        words[long_enough, -back] = target[(start + length)[long_enough] - back]
    return words


def with_start_unit(side: Array) -> Array:
    """One side of some units [units, SLOTS], with that of the start unit as row 0."""
    return np.concatenate([np.array([[PAD] * (SLOTS - 1) + [START]], side.dtype), side])


def find_parents(heads: Ragged) -> Array:
    """The index of each token's head among all the tokens. A root gets the index past the last."""
    parents = heads.offsets[heads.row_ids()] + heads.values - 1
    return np.where(heads.values > 0, parents, len(heads.values))


def find_contexts(heads: Ragged) -> Contexts:
    tokens, parent = len(heads.values), find_parents(heads)
    order = np.argsort(parent, kind="stable")
    contexts = Contexts(np.full((tokens, SLOTS), _PADDING, np.int32), np.empty(tokens, np.int32))
    _fill_contexts(parent, Ragged.from_row_ids(order, parent, tokens + 1), contexts)
    return contexts


@kernel
def _middle_links(links: Ragged, target_offsets: Array, keys: Array, source: Array) -> None:
    """Give each linked target token the middle one of its source positions."""
    for pair in range(len(target_offsets) - 1):
        size = 0
        for link in range(links.offsets[pair], links.offsets[pair + 1]):
            # Links come nearly sorted, so each is inserted from the right. A repeat is dropped.
            key, at = np.int64(links.values[link, 1]) << 32 | links.values[link, 0], size
            while at > 0 and keys[at - 1] > key:
                at -= 1
            if at == 0 or keys[at - 1] != key:
                for later in range(size, at, -1):
                    keys[later] = keys[later - 1]
                keys[at], size = key, size + 1
        first = 0
        for at in range(size):
            if at + 1 == size or keys[at + 1] >> 32 != keys[at] >> 32:
                token = target_offsets[pair] + (keys[at] >> 32)
                source[token] = keys[(first + at) // 2] & 0xFFFFFFFF
                first = at + 1


@kernel
def _cut_runs(linked: Ragged, phrases: Array, units: Units) -> int:
    """Let unlinked tokens borrow a position inside their phrase, then cut runs of one position."""
    source, count = linked.values, 0
    for pair in range(len(linked.offsets) - 1):
        start, end = linked.offsets[pair], linked.offsets[pair + 1]
        left, right, previous = -1, start, -1  # the nearest linked tokens; the last position
        for token in range(start, end):
            if token > start and phrases[token] != phrases[token - 1]:
                left = -1
            right = max(right, token)
            while right < end and phrases[right] == phrases[token] and source[right] < 0:
                right += 1
            left = token if right == token else left
            found = right < end and phrases[right] == phrases[token]
            nearest = right if found and (left < 0 or right - token <= token - left) else left
            position = source[nearest] if nearest >= 0 else -1

            if position >= 0 and position == previous and units.length[count - 1] < SLOTS:
                units.length[count - 1] += 1
            elif position >= 0:
                units.source.values[count], units.start[count] = position, token
                units.length[count] = 1
                count += 1
            previous = position
        units.source.offsets[pair + 1] = count
    return count


@kernel
def _fill_contexts(parent: Array, families: Ragged, contexts: Contexts) -> None:
    """`families` lists each token's children in order; its last row lists the roots."""
    members, offsets = families
    for own, word in enumerate(members):
        head, is_root = parent[word], parent[word] == len(parent)
        # Siblings are members[s0:s1] but for `own`; children are members[c0:c1].
        s0 = own if is_root else max(offsets[head], own - _ROOM)
        s1 = own + 1 if is_root else min(offsets[head + 1], own + 1 + _ROOM)
        c0, c1 = offsets[word], offsets[word + 1]
        while max(1, s1 - s0 - 1) + max(1, c1 - c0) > _ROOM:
            ends = s0, s1 - 1, c0, c1 - 1
            farthest, choice = 0, 0
            for index in range(0 if s1 - s0 > 2 else 2, 4 if c1 - c0 > 1 else 2):
                other = members[ends[index]]
                distance = 2 * abs(other - word) + (other > word)  # the right one on a tie
                if distance > farthest:
                    farthest, choice = distance, index
            s0, s1 = s0 + (choice == 0), s1 - (choice == 1)
            c0, c1 = c0 + (choice == 2), c1 - (choice == 3)

        slots = contexts.tokens[word]
        own_slot = contexts.own_slot[word] = SLOTS - 1 - max(1, c1 - c0)
        first = own_slot - max(1, s1 - s0 - 1)
        slots[first] = slots[SLOTS - 1] = _EPSILON
        slots[first - 1], slots[own_slot] = _EPSILON if is_root else head, word
        for at in range(s0, s1):
            if at != own:
                slots[first + at - s0 - (at > own)] = members[at]
        for at in range(c0, c1):
            slots[own_slot + 1 + at - c0] = members[at]
