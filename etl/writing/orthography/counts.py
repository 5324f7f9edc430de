"""Keeps a count before what it counts, in a language that puts it there.

A corpus with few counts teaches the search to treat one as a name, and so to write
`les fichiers 12` for `12 files`, as it rightly writes `les fichiers PDF`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...formats.placeholder_syntax import is_count
from ..segmentation.segmenter import Token
from .linked_pair import Choices, LinkedPair, Observation, is_punctuation

_CONTEXT = "place of a count"
_BEFORE = "before its noun"
_AFTER = "after its noun"
# A small whole number, or one in thousands. Any other is as often a name, as in "a 404 page".
_QUANTITY = re.compile(r"\d{1,2}|\d{1,3}(?:[,.]\d{3})+")


class MisplacedCount(NamedTuple):
    """A count that follows the translation of what it counts."""

    source_position: int
    position: int
    noun_start: int  # where that translation starts
    noun_end: int  # a word between it and the count only joined the two, as in "pages de 2"


def observe_counts(pair: LinkedPair) -> Iterator[Observation]:
    """On which side of its noun's translation each count of a training pair stands."""
    for original, position in _counts(pair):
        if noun := _linked_to(pair, original + 1):
            yield _CONTEXT, _BEFORE if position < noun[0] else _AFTER


def find_misplaced_count(pair: LinkedPair, choices: Choices) -> MisplacedCount | None:
    """The first count that has only changed places with its noun, against the corpus's habit."""
    if choices.get(_CONTEXT) != _BEFORE:
        return None
    for original, position in _counts(pair):
        noun = _noun_before(pair, original, position)
        following = pair.linked_sources[position + 1 : position + 2]
        has_counter = following in ([[original]], [[original + 1]])  # as Japanese has
        is_joined = position - 2 in noun and not pair.linked_sources[position - 1]
        if (position - 1 in noun or is_joined) and not has_counter:
            return MisplacedCount(original, position, min(noun), max(noun) + 1)
    return None


def _counts(pair: LinkedPair) -> Iterator[tuple[int, int]]:
    """The source position and the target position of each count that a word follows."""
    for position, original in enumerate(pair.copied_from):
        if original is not None and original + 1 < len(pair.source):
            noun = pair.source[original + 1]
            if is_quantity(pair.source[original]) and noun.space and noun.word.isalpha():
                yield original, position


def is_quantity(token: Token) -> bool:
    """Whether a token is a quantity, or a placeholder for one."""
    return bool(_QUANTITY.fullmatch(token.text)) or (token.is_protected and is_count(token.text))


def _noun_before(pair: LinkedPair, original: int, position: int) -> set[int]:
    """The target words before a count that translate the run of source words after it."""
    noun: set[int] = set()
    for source_position in range(original + 1, len(pair.source)):
        linked = _linked_to(pair, source_position)
        if not linked or linked[-1] > position:
            break
        noun.update(linked)
    stretch = range(min(noun, default=position), position)
    has_intruder = any(
        is_punctuation(pair.words[each])
        or min(pair.linked_sources[each], default=original) < original
        for each in stretch
    )
    return set() if has_intruder else noun


def _linked_to(pair: LinkedPair, source_position: int) -> list[int]:
    """The positions of the target words that have a link to a source word."""
    sources_by_position = enumerate(pair.linked_sources)
    return [position for position, sources in sources_by_position if source_position in sources]
