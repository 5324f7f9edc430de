"""Chooses a translation's quotation marks. Models see one mark for all the double ones.

An opening mark is the one that the corpus has for its source's, and a closing mark is the one
that the corpus pairs with that. So “ becomes « in French, and the two of a pair always match.
"""

from collections.abc import Iterator, Sequence

from ..segmentation.letter_case import QUOTE
from ..segmentation.segmenter import Token
from .linked_pair import Choices, LinkedPair, Observation

_USUAL_OPENING = "quote opening"


def observe_quotes(pair: LinkedPair, target: Sequence[Token]) -> Iterator[Observation]:
    """What a training pair shows about quotation marks. A mark without a partner shows nothing.

    Nor does one that is spaced as a closing mark is, which happens if quotations are nested.
    """
    for opening, closing in _quotations(pair.words):
        if closing is None:
            continue
        seems_to_close = opening and not target[opening].space and target[opening + 1].space == " "
        if not seems_to_close:
            yield _USUAL_OPENING, target[opening].text
            yield f"{_USUAL_OPENING} for {_source_mark(pair, opening)}", target[opening].text
            yield f"quote closing {target[opening].text}", target[closing].text


def restore_quotes(pair: LinkedPair, choices: Choices) -> dict[int, str]:
    """The mark for each position that holds one. Where the corpus is silent, it is the source's."""
    marks = {}
    for opening, closing in _quotations(pair.words):
        if closing is None:
            marks[opening] = _source_mark(pair, opening) or QUOTE
            continue
        source_mark, source_closing = _source_quotation(pair, opening, closing)
        fallback = source_mark or choices.get(_USUAL_OPENING, QUOTE)
        marks[opening] = choices.get(f"{_USUAL_OPENING} for {source_mark}", fallback)
        fallback = source_closing or marks[opening]
        marks[closing] = choices.get(f"quote closing {marks[opening]}", fallback)
    return marks


def _quotations(words: Sequence[str]) -> Iterator[tuple[int, int | None]]:
    """The positions of the marks, which open and close in turn. The last may have no partner."""
    positions = iter([position for position, word in enumerate(words) if word == QUOTE])
    for opening in positions:
        yield opening, next(positions, None)


def _source_quotation(pair: LinkedPair, opening: int, closing: int) -> tuple[str, str]:
    """The marks of the source's quotation that either of two marks is linked to, in any way."""
    originals = {pair.copied_from[opening], pair.copied_from[closing]}
    for first, last in _quotations([token.word for token in pair.source]):
        if last is not None and originals & {first, last}:
            return pair.source[first].text, pair.source[last].text
    return _source_mark(pair, opening), _source_mark(pair, closing)


def _source_mark(pair: LinkedPair, position: int) -> str:
    """The mark that a target mark is linked to, or "" if there is none."""
    original = pair.copied_from[position]
    return "" if original is None else pair.source[original].text
