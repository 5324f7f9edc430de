"""A suffix array: where each phrase occurs in a text.

It lists a text's positions in the order of the words that start there, so that all the occurrences
of a phrase lie together. Phrases are short, so only the first MAX_PHRASE_WORDS words count. It
knows nothing of sentences: an occurrence may run into the next one, or past the text's end.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ...schemas.limits import MAX_PHRASE_WORDS
from ...schemas.ragged import Array, Ragged, concat_ranges, offsets_of
from ..runtime.kernels import inner_kernel, kernel

_HALF_BITS = 16  # of a word's id


class PhraseRanges(NamedTuple):
    """Some phrases, each as the range of a suffix array that lists its occurrences."""

    firsts: Array  # [phrases]: where its range starts
    counts: Array  # [phrases]: how often it occurs
    lengths: Array  # [phrases]: its number of words

    @classmethod
    def joined(cls, pieces: Iterable[PhraseRanges]) -> PhraseRanges:
        """The phrases of all the pieces, in their order."""
        return cls(*map(np.concatenate, zip(*pieces, strict=True)))

    def take(self, index: Array | slice) -> PhraseRanges:
        """The phrases that a slice, a mask or an array of indices selects."""
        return PhraseRanges(self.firsts[index], self.counts[index], self.lengths[index])


class SuffixArray:
    """A text of word ids, and its positions in sorted order. They are sorted here unless given."""

    def __init__(self, words: Array, positions: Array | None = None) -> None:
        # Any word will do as padding.
        self.words = np.append(words.astype(np.int32), np.zeros(MAX_PHRASE_WORDS, np.int32))
        if positions is None:
            positions = _sorted_positions(self.words, len(words))
        self.positions = positions.astype(np.int32)
        self._word_offsets = offsets_of(np.bincount(words))  # where each word's range starts

    def find(self, phrases: Ragged) -> PhraseRanges:
        """The range of each row of word ids, of which none may be empty."""
        first_words = phrases.values[phrases.offsets[:-1]]
        firsts = self._word_offsets.take(first_words, mode="clip")
        ends = self._word_offsets.take(first_words + 1, mode="clip")
        _narrow_ranges(self.words, self.positions, phrases, firsts, ends)
        return PhraseRanges(firsts, ends - firsts, phrases.lengths)

    def distinct_phrases(self, longest: int) -> Iterator[PhraseRanges]:
        """The text's distinct phrases of one word, then those of two, and so on up to `longest`."""
        starts_range = np.zeros(len(self.positions), bool)
        for length in range(1, longest + 1):
            last_words = self.words[length - 1 :][self.positions]
            starts_range |= np.diff(last_words, prepend=-1) != 0
            firsts = np.flatnonzero(starts_range)
            counts = np.diff(firsts, append=len(self.positions))
            yield PhraseRanges(firsts, counts, np.full(len(firsts), length))

    def occurrences(self, phrases: PhraseRanges) -> tuple[Array, Array]:
        """The first token of each of some phrases' occurrences, and the token after its last."""
        starts = self.positions[concat_ranges(phrases.firsts, phrases.counts)]
        return starts, starts + np.repeat(phrases.lengths, phrases.counts)


def _sorted_positions(padded_words: Array, token_count: int) -> Array:
    """The positions of a text, in the order of the MAX_PHRASE_WORDS words that start at each.

    Each id is cut in halves, because NumPy sorts keys of 16 bits by radix, in linear time.
    """
    high, low = (half.astype(np.uint16) for half in np.divmod(padded_words, 1 << _HALF_BITS))
    offsets = reversed(range(MAX_PHRASE_WORDS))  # the last key counts most
    return np.lexsort([half[offset:][:token_count] for offset in offsets for half in (low, high)])


@kernel
def _narrow_ranges(
    words: Array, positions: Array, phrases: Ragged, firsts: Array, ends: Array
) -> None:
    """Narrow the range of each phrase's first word by each of its other words in turn."""
    for phrase in range(len(firsts)):
        start = phrases.offsets[phrase]
        for offset in range(1, min(phrases.offsets[phrase + 1] - start, MAX_PHRASE_WORDS)):
            word = phrases.values[start + offset]
            firsts[phrase] = _bisect(words[offset:], positions, word, firsts[phrase], ends[phrase])
            ends[phrase] = _bisect(
                words[offset:], positions, word + 1, firsts[phrase], ends[phrase]
            )


@inner_kernel
def _bisect(words: Array, positions: Array, least_word: int, first: int, end: int) -> int:
    """The first index in a range of `positions` whose word is at least `least_word`, or its end."""
    while first < end:
        middle = (first + end) // 2
        if words[positions[middle]] < least_word:
            first = middle + 1
        else:
            end = middle
    return first
