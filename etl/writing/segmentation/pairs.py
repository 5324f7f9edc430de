"""A sentence pair as training sees it, with its protected spans matched across the two sides."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from .segmenter import Segmenter, Token
from .tags import strip_tags

Link = tuple[int, int]  # a source position and a target position


class SegmentedPair(NamedTuple):
    """Both sides' tokens, and a link from each protected span to its copy on the other side."""

    source: list[Token]
    target: list[Token]
    span_links: list[Link]


class LinkedSentence(NamedTuple):
    """A sentence pair's tokens, and all the links between them."""

    source: list[Token]
    target: list[Token]
    links: list[Link]


def match_spans(
    source: list[Token],
    target: list[Token],
    source_segmenter: Segmenter,
    target_segmenter: Segmenter,
) -> SegmentedPair:
    """Drop paired tags, and cut each span that the other side lacks into ordinary words.

    Every span that is left has exactly one link. A phrase pair holds all the links of its words,
    so no translation that is built from phrase pairs can lose or repeat a span.
    """
    source, _ = strip_tags(source)
    target, _ = strip_tags(target)
    source = unprotect_unmatched(source, target, source_segmenter)
    target = unprotect_unmatched(target, source, target_segmenter)
    copies = _positions_of_spans(target)
    links = []
    for position, token in enumerate(source):
        if token.is_protected:
            links.append((position, copies[token.text, token.word].popleft()))
    return SegmentedPair(source, target, links)


def _positions_of_spans(tokens: Sequence[Token]) -> dict[tuple[str, str], deque[int]]:
    """Where each protected span stands, by its text and class."""
    positions = defaultdict[tuple[str, str], deque[int]](deque)
    for position, token in enumerate(tokens):
        if token.is_protected:
            positions[token.text, token.word].append(position)
    return positions


def unprotect_unmatched(
    side: Sequence[Token], other: Sequence[Token], segmenter: Segmenter
) -> list[Token]:
    """One side's tokens, with only those spans protected that have a copy on the other side."""
    copies = _positions_of_spans(other)
    tokens = []
    for token in side:
        if not token.is_protected:
            tokens.append(token)
        elif copies[token.text, token.word]:
            copies[token.text, token.word].popleft()
            tokens.append(token)
        else:
            tokens += segmenter.unprotect(token)
    return tokens
