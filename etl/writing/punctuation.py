"""Mends the punctuation that phrase pairs can lose, repeat or misplace."""

from itertools import pairwise
from typing import NamedTuple

from .orthography.linked_pair import is_punctuation
from .segmentation.accelerators import LABEL_ENDINGS
from .source_sentence import SourceSentence

_CLOSING_OF = {"(": ")", "[": "]", "（": "）"}
_OPENING_OF = {closing: opening for opening, closing in _CLOSING_OF.items()}
_SINGLE_MARKS = frozenset(".,?!。，？！")  # which are doubled only for emphasis


class LinkedWords(NamedTuple):
    """A translation as the decoder gives it."""

    words: list[str]  # without Moses's escapes
    links: list[list[int]]  # each a source position and a target position

    def without(self, position: int) -> "LinkedWords":
        """The translation less one word, and that word's links."""
        words = self.words[:position] + self.words[position + 1 :]
        kept = [link for link in self.links if link[1] != position]
        moved = [[source, target - (target > position)] for source, target in kept]
        return LinkedWords(words, moved)

    def with_word(self, position: int, word: str, source_position: int) -> "LinkedWords":
        """The translation with one more word at this position, linked to a source word."""
        words = [*self.words[:position], word, *self.words[position:]]
        moved = [[source, target + (target >= position)] for source, target in self.links]
        return LinkedWords(words, [*moved, [source_position, position]])

    def linked_to(self, source_positions: range) -> list[int]:
        """The target positions, in order, that have a link to any of these source words."""
        return sorted({target for source, target in self.links if source in source_positions})


def mend_punctuation(sentence: SourceSentence, translation: LinkedWords) -> LinkedWords:
    """The translation with paired brackets, no doubled mark, and its source's label ending."""
    translation = _with_paired_brackets(sentence, translation)
    translation = _without_doubled_marks(sentence, translation)
    return _with_label_ending(sentence, translation)


def _without_doubled_marks(sentence: SourceSentence, translation: LinkedWords) -> LinkedWords:
    """The translation with `?` for `???`, unless its source doubles a mark too."""
    if sentence.term_positions or _doubled_marks(sentence.words):
        return translation
    for position in reversed(_doubled_marks(translation.words)):
        translation = translation.without(position)
    return translation


def _doubled_marks(words: list[str]) -> list[int]:
    """The positions of the marks that repeat the one before."""
    neighbours = enumerate(pairwise(words), 1)
    return [place for place, (left, word) in neighbours if left == word and word in _SINGLE_MARKS]


def _with_paired_brackets(sentence: SourceSentence, translation: LinkedWords) -> LinkedWords:
    """The translation without a lone bracket, unless its source has one too, as in `1) Open`."""
    source_partners, lone_in_source = _match_brackets(sentence.words)
    if lone_in_source or sentence.term_positions:  # a term's brackets are the glossary's affair
        return translation
    _, lone = _match_brackets(translation.words)
    for _ in range(len(lone)):  # mending one bracket may also pair another
        if lone:
            translation = _with_partner(translation, lone[0], source_partners)
            _, lone = _match_brackets(translation.words)
    return translation


def _with_partner(
    translation: LinkedWords, position: int, source_partners: dict[int, int]
) -> LinkedWords:
    """The translation with a partner for one lone bracket, or else without that bracket.

    The partner goes beside the translation of what the source had between its brackets.
    """
    bracket = translation.words[position]
    for origin, target in translation.links:
        if target != position or origin not in source_partners:
            continue
        partner = source_partners[origin]
        inside = translation.linked_to(range(min(origin, partner) + 1, max(origin, partner)))
        if bracket in _CLOSING_OF and inside and inside[-1] > position:
            return translation.with_word(inside[-1] + 1, _CLOSING_OF[bracket], partner)
        if bracket in _OPENING_OF and inside and inside[0] < position:
            return translation.with_word(inside[0], _OPENING_OF[bracket], partner)
    return translation.without(position)


def _match_brackets(words: list[str]) -> tuple[dict[int, int], list[int]]:
    """The partner of each bracket that has one, and the positions of the others."""
    partners = {}
    still_open: list[int] = []
    lone = []
    for position, word in enumerate(words):
        if word in _CLOSING_OF:
            still_open.append(position)
        elif word in _OPENING_OF and still_open:
            opening = still_open.pop()
            partners[opening] = position
            partners[position] = opening
        elif word in _OPENING_OF:
            lone.append(position)
    return partners, lone + still_open


def _with_label_ending(sentence: SourceSentence, translation: LinkedWords) -> LinkedWords:
    """The translation, ending in a colon or an ellipsis if its source does."""
    source = sentence.words
    last = len(source) - 1
    if not source or source[last] not in LABEL_ENDINGS or last in sentence.term_positions:
        return translation
    if translation.words and translation.words[-1] in LABEL_ENDINGS:
        return translation
    for position in reversed(translation.linked_to(range(last, last + 1))):
        if is_punctuation(translation.words[position]):
            translation = translation.without(position)
    return translation.with_word(len(translation.words), source[last], last)
