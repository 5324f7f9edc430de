"""Mends the punctuation that phrase pairs can lose, add, repeat or misplace, and moves counts."""

from itertools import pairwise, takewhile
from typing import NamedTuple

from .morphology.known_words import KnownWords
from .orthography.counts import find_misplaced_count, is_quantity
from .orthography.linked_pair import Choices, LinkedPair, is_punctuation
from .segmentation.accelerators import LABEL_ENDINGS
from .segmentation.segmenter import AMPERSAND, DOUBLED_AMPERSAND
from .source_sentence import SourceSentence

_CLOSING_OF = {"(": ")", "[": "]", "（": "）"}
_OPENING_OF = {closing: opening for opening, closing in _CLOSING_OF.items()}
_SINGLE_MARKS = frozenset(".,?!。，？！")  # which are doubled only for emphasis
_STOPS = frozenset(".?!。？！؟।")
_MAX_LABEL_TOKENS = 8
_MAX_ABBREVIATION_LETTERS = 5
_MAX_ARTICLE_LETTERS = 3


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


def mend_punctuation(
    sentence: SourceSentence, translation: LinkedWords, known_words: KnownWords
) -> LinkedWords:
    """The translation with paired brackets, no doubled or stray mark, and its source's ending."""
    translation = _with_doubled_ampersands(sentence, translation)
    translation = _with_whole_names(sentence, translation)
    translation = _with_paired_brackets(sentence, translation)
    translation = _without_doubled_marks(sentence, translation)
    translation = _without_stray_marks(sentence, translation)
    return _with_ending(sentence, translation, known_words)


def mend_counts(
    sentence: SourceSentence, translation: LinkedWords, choices: Choices
) -> LinkedWords:
    """The translation with each count before its noun, if the corpus has counts there."""
    if sentence.terms:  # whose forms must stay whole
        return translation
    for _ in filter(is_quantity, sentence.tokens):
        count = find_misplaced_count(LinkedPair.from_links(sentence.tokens, *translation), choices)
        if count is None:
            break
        word = translation.words[count.position]
        for position in reversed(range(count.noun_end, count.position + 1)):
            translation = translation.without(position)
        start = count.noun_start
        if count.source_position == 0 and _opens_with_article(translation, start):
            translation = translation.without(0)
            start = 0
        translation = translation.with_word(start, word, count.source_position)
    return translation


def _opens_with_article(translation: LinkedWords, noun_start: int) -> bool:
    """Whether a translation starts with a short word that only came with the noun after it."""
    first, second = (
        {source for source, target in translation.links if target == position}
        for position in (0, 1)
    )
    is_short = len(translation.words[0]) <= _MAX_ARTICLE_LETTERS
    return noun_start <= 1 and is_short and bool(second) and first <= second


def _with_doubled_ampersands(sentence: SourceSentence, translation: LinkedWords) -> LinkedWords:
    """The translation with each `&&` of its source, in the place of any word such as "and"."""
    for origin, token in enumerate(sentence.tokens):
        if token.text != DOUBLED_AMPERSAND or origin in sentence.term_positions:
            continue
        linked = translation.linked_to(range(origin, origin + 1))
        shared = {target for source, target in translation.links if source != origin}
        own = [position for position in linked if position not in shared]
        after_previous = max(translation.linked_to(range(origin)), default=-1) + 1
        for position in reversed(own):
            translation = translation.without(position)
        translation = translation.with_word(min(own, default=after_previous), AMPERSAND, origin)
    return translation


def _with_whole_names(sentence: SourceSentence, translation: LinkedWords) -> LinkedWords:
    """The translation with a name such as `python3-config` in one piece, if it copies each part."""
    if sentence.terms:  # whose forms must stay whole
        return translation
    for hyphen, (token, following) in enumerate(pairwise(sentence.tokens[1:]), 1):
        if token.text != "-" or token.space or following.space:
            continue
        parts = range(hyphen - 1, hyphen + 2)
        copies = [_copy_of(part, sentence, translation) for part in parts]
        positions = [position for position in copies if position is not None]
        if len(set(positions)) < len(parts):
            continue
        first, *others = positions
        if others == [first + 1, first + 2]:
            continue
        for position in sorted(others, reverse=True):
            translation = translation.without(position)
            first -= position < first
        for offset, part in enumerate(parts[1:], 1):
            translation = translation.with_word(first + offset, sentence.tokens[part].word, part)
    return translation


def _copy_of(origin: int, sentence: SourceSentence, translation: LinkedWords) -> int | None:
    """The position of the word that copies a source token, if any does."""
    linked = translation.linked_to(range(origin, origin + 1))
    word = sentence.tokens[origin].word
    return next((position for position in linked if translation.words[position] == word), None)


def _without_stray_marks(sentence: SourceSentence, translation: LinkedWords) -> LinkedWords:
    """A label's translation without the colons and stops that its phrases had in other labels."""
    *inner_words, last_word = sentence.words or [""]
    is_label = len(inner_words) < _MAX_LABEL_TOKENS and last_word not in _STOPS
    if not is_label or sentence.terms or any(map(is_punctuation, inner_words)):
        return translation
    has_ending = is_punctuation(last_word)
    for position in reversed(range(1, len(translation.words) - has_ending)):
        before, mark, *following = translation.words[position - 1 : position + 2]
        may_abbreviate = mark == "." and len(before) <= _MAX_ABBREVIATION_LETTERS
        introduces_value = not all(map(str.isalpha, following))  # as in "Files: 3"
        if mark in LABEL_ENDINGS | _STOPS and not (may_abbreviate or introduces_value):
            translation = translation.without(position)
    return translation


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


def _with_ending(
    sentence: SourceSentence, translation: LinkedWords, known_words: KnownWords
) -> LinkedWords:
    """The translation, ending in a stop, a colon or an ellipsis if its source does.

    The mark is the corpus's usual one for the source's. A language without stops gets none.
    """
    last = len(sentence.tokens) - 1
    if last < 0 or last in sentence.term_positions:
        return translation
    mark = sentence.tokens[last].word
    usual = known_words[mark].translation if mark in known_words else ""
    if mark in LABEL_ENDINGS:
        is_ended = bool(LABEL_ENDINGS.intersection(translation.words[-1:]))
        ending = usual if usual in LABEL_ENDINGS else mark
    else:
        last_marks = takewhile(is_punctuation, reversed(translation.words))
        has_own_dot = "".join(translation.words[-1:]).endswith(".")
        is_ended = has_own_dot or bool((_STOPS | LABEL_ENDINGS).intersection(last_marks))
        ending = usual if mark in _STOPS and usual in _STOPS else ""
    if is_ended or not ending:
        return translation
    for position in reversed(translation.linked_to(range(last, last + 1))):
        if translation.words[position] in (mark, ending):
            translation = translation.without(position)
    return translation.with_word(len(translation.words), ending, last)
