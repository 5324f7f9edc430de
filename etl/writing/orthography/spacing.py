"""Chooses the white space between a translation's tokens.

A boundary's context is the kind of token on each side of it, and what the source had there. So the
no-break space before a French colon and the lack of spaces in Chinese both come from the corpus.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..segmentation.letter_case import QUOTE
from ..segmentation.protected import CLASSES, ESCAPE, PLACEHOLDER, TAG
from ..segmentation.segmenter import Token
from .linked_pair import Choices, LinkedPair, Observation, is_punctuation

# The kinds of token. A punctuation mark is a kind of its own.
_WORD = "word"
_UNSPACED_WORD = "unspaced"
_NUMBER = "number"
_ELIDED = "word'"  # as l'
_ENCLITIC = "'word"  # as 's
_OPENING = "opening"  # added to a quotation mark that can be either
_CLOSING = "closing"  # likewise
_ANY = "any"

_JOINED = "joined"
_SPACED = "spaced"
_NO_HINT = "unknown"

_UNSPACED_SCRIPTS = (
    "CJK",
    "HIRAGANA",
    "KATAKANA",
    "THAI",
    "LAO",
    "KHMER",
    "MYANMAR",
    "IDEOGRAPHIC",
)
_STRAIGHT_QUOTES = frozenset("\"'`")
_SPACED_AS_IN_SOURCE = frozenset([ESCAPE, TAG, PLACEHOLDER])
_FOLLOWS_ITS_WORD = frozenset(".,;:!?%…،؛؟।")
_MAX_ENDING_LETTERS = 2
_CACHE_SIZE = 1 << 16  # enough for a language's common words


class _Boundary(NamedTuple):
    """What is known of the place between two target tokens."""

    left: str  # the kind of token on each side
    right: str
    source_space: str | None  # what the source had beside either token, if that was copied
    between_copies: bool  # whether the two tokens stood side by side in the source too


def observe_spacing(pair: LinkedPair, target: Sequence[Token]) -> Iterator[Observation]:
    """What a training pair shows about spacing. `target` is its translation as it was written."""
    for boundary, token in zip(
        _boundaries(pair, [token.text for token in target]), target[1:], strict=True
    ):
        hinted, unhinted = _contexts(boundary.left, boundary.right, _hint(boundary))
        for context in hinted + unhinted:
            yield context, _SPACED if token.space else _JOINED
        if len(token.space) == 1:
            yield _space_context(boundary), token.space


def restore_spacing(pair: LinkedPair, texts: Sequence[str], choices: Choices) -> list[str]:
    """The white space before each target word, given the text of each."""
    spaces = [""]
    endings = _optional_endings(pair)
    for position, boundary in enumerate(_boundaries(pair, texts), 1):
        if position in endings or not _is_spaced(boundary, choices):
            spaces.append("")
        elif boundary.between_copies and boundary.source_space not in (None, "", " "):
            spaces.append(boundary.source_space or "")
        else:
            spaces.append(choices.get(_space_context(boundary), " "))
    return spaces[: len(pair.words)]


def usual_spaces(words: Sequence[str]) -> list[str]:
    """The white space before each word by Unicode's categories alone, with no corpus or source."""
    return restore_spacing(LinkedPair.from_links([], words, []), words, choices={})


def _optional_endings(pair: LinkedPair) -> set[int]:
    """Where each ending in brackets starts, as in `Zeile(n)`, if the source has one as well."""
    if "(" not in pair.words:
        return set()
    source_words = [token.word for token in pair.source]
    if all(pair.source[position].space for position in _letters_in_brackets(source_words)):
        return set()
    originals = {
        position: pair.copied_from[position + 1] for position in _letters_in_brackets(pair.words)
    }
    return {
        position
        for position, original in originals.items()
        if original is None or not pair.source[original - 1].space  # and so not the (cm) of a label
    }


def _letters_in_brackets(words: Sequence[str]) -> list[int]:
    """The position of each opening bracket that holds only a few letters."""
    return [
        position
        for position, word in enumerate(words[:-2])
        if (word, words[position + 2]) == ("(", ")")
        and words[position + 1].isalpha()
        and len(words[position + 1]) <= _MAX_ENDING_LETTERS
    ]


def _is_spaced(boundary: _Boundary, choices: Choices) -> bool:
    """Whether a boundary has a space.

    The corpus's habit after such a source decides, then the source itself, then any habit.
    """
    hinted, unhinted = _contexts(boundary.left, boundary.right, _hint(boundary))
    for context in hinted:
        if context in choices:
            return choices[context] == _SPACED
    if boundary.source_space is not None:
        return bool(boundary.source_space)
    for context in unhinted:
        if context in choices:
            return choices[context] == _SPACED
    return not (
        _joins_next(boundary.left) or _joins_previous(boundary.right) or _is_unspaced_run(boundary)
    )


def _hint(boundary: _Boundary) -> str:
    """Whether the source had a space there, as a part of a context."""
    if boundary.source_space is None:
        return _NO_HINT
    spacing = _SPACED if boundary.source_space else _JOINED
    return f"{spacing} between copies" if boundary.between_copies else spacing


@lru_cache(_CACHE_SIZE)
def _contexts(left: str, right: str, hint: str) -> tuple[list[str], list[str]]:
    """A boundary's contexts with its hint and without, each from the most specific."""
    sides = [f"{left} {right}"]
    if _is_mark(right) and not _joins_next(left):
        sides.append(f"{_ANY} {right}")
    if _is_mark(left) and not _joins_previous(right):
        sides.append(f"{left} {_ANY}")
    # Stored orthographies spell a boundary's contexts so.
    return [f"gap {both} {hint}" for both in sides], [f"gap {both}" for both in sides]


def _space_context(boundary: _Boundary) -> str:
    """The context that decides which space it is: the mark that the space belongs to."""
    if _is_mark(boundary.right) and not _joins_next(boundary.right):
        return f"space before {boundary.right}"
    return f"space after {boundary.left}"


def _boundaries(pair: LinkedPair, texts: Sequence[str]) -> Iterator[_Boundary]:
    """Each place between two target words."""
    kinds = _token_kinds(pair.words, texts)
    for position in range(1, len(kinds)):
        left = pair.copied_from[position - 1]
        right = pair.copied_from[position]
        between_copies = left is not None and right == left + 1
        source_space = None
        if right and (between_copies or _keeps_its_spaces(pair.words[position])):
            source_space = pair.source[right].space
        elif left is not None and _keeps_its_spaces(pair.words[position - 1]):
            source_space = _space_after(pair.source, left)
        if right and _ends_its_phrase(pair.source, right):
            between_copies = False  # "PDF:" is spaced as "file:" is, and not as "a:b"
        yield _Boundary(kinds[position - 1], kinds[position], source_space, between_copies)


def _ends_its_phrase(tokens: Sequence[Token], position: int) -> bool:
    """Whether a token is a mark such as a colon, joined to the word before and not the next."""
    token = tokens[position]
    return (
        token.word in _FOLLOWS_ITS_WORD and not token.space and _space_after(tokens, position) != ""
    )


def _space_after(tokens: Sequence[Token], position: int) -> str | None:
    """The white space after a token, or None after the last."""
    return tokens[position + 1].space if position + 1 < len(tokens) else None


def _keeps_its_spaces(word: str) -> bool:
    """Whether the space beside a token is its own, and says nothing about its neighbour."""
    return is_punctuation(word) or word in (ESCAPE, TAG)


def _token_kinds(words: Sequence[str], texts: Sequence[str]) -> list[str]:
    """The kind of each token. Straight quotation marks open and close in turn."""
    kinds = []
    open_quotes: set[str] = set()
    for word, text in zip(words, texts, strict=True):
        if word == QUOTE and text != QUOTE:
            kinds.append(text)
        elif word in _STRAIGHT_QUOTES:
            kinds.append(word + (_CLOSING if word in open_quotes else _OPENING))
            open_quotes ^= {word}
        else:
            kinds.append(_kind_of(word))
    return kinds


@lru_cache(_CACHE_SIZE)
def _kind_of(word: str) -> str:
    """The kind of a token that is not a straight quotation mark."""
    if word == "...":
        return "…"
    if is_punctuation(word) or word in _SPACED_AS_IN_SOURCE:
        return word
    if word in CLASSES:
        return _WORD
    if word.endswith("'"):
        return _ELIDED
    if word.startswith("'"):
        return _ENCLITIC
    if word[0].isdigit():
        return _NUMBER
    return _UNSPACED_WORD if unicodedata.name(word[0], "").startswith(_UNSPACED_SCRIPTS) else _WORD


def _is_mark(kind: str) -> bool:
    """Whether a kind of token is a punctuation mark."""
    return not kind[0].isalnum() and kind != _ENCLITIC


def _joins_next(kind: str) -> bool:
    """Whether a kind of token usually has no space after it, by Unicode's categories."""
    if len(kind) == 1:
        return unicodedata.category(kind) in ("Ps", "Pi") or _is_wide(kind)
    return kind == _ELIDED or kind.endswith(_OPENING)


def _joins_previous(kind: str) -> bool:
    """Whether a kind of token usually has no space before it, by Unicode's categories."""
    if len(kind) == 1:
        closes = unicodedata.category(kind) in ("Pe", "Pf")
        return closes or kind in _FOLLOWS_ITS_WORD or _is_wide(kind)
    return kind == _ENCLITIC or kind.endswith(_CLOSING)


def _is_wide(mark: str) -> bool:
    """Whether a mark is a full-width one, which has its own room around it."""
    return unicodedata.east_asian_width(mark) in ("W", "F")


def _is_unspaced_run(boundary: _Boundary) -> bool:
    """Whether a boundary lies between two words of a script without spaces."""
    return boundary.left == boundary.right == _UNSPACED_WORD
