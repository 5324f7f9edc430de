"""The labels of a user interface, such as `&File`, `Name:` and `Save _As…`.

An accelerator is the marked letter, which names a key. Models never see its marker, which is taken
out of a label and put back into the translation.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from .protected import find_protected
from .segmenter import Token

LABEL_ENDINGS = frozenset([":", "：", "...", "…"])

_MARKED_WORD = re.compile(r"(?<![\w&])(?P<head>[^\W_]*+)(?P<marker>[&_])(?P<tail>[^\W_]++)(?![_&])")
_MAX_LABEL_LETTERS = 80
_SENTENCE_STOP = re.compile(r"(?<!\.)\.\Z")  # and not the end of an ellipsis


class Accelerator(NamedTuple):
    """A label's marker, and the letter after it."""

    marker: str  # & in Qt and Windows, _ in GTK
    letter: str


def split_accelerator(text: str, is_word: Callable[[str], bool]) -> tuple[str, Accelerator | None]:
    """A label without its marker, and its accelerator. Any other text stays as it is.

    `is_word` tells `E_xit` from `Py_buffer`, given either without its underscore.
    """
    if len(text) > _MAX_LABEL_LETTERS or _SENTENCE_STOP.search(text):
        return text, None
    matches = [match for match in _MARKED_WORD.finditer(text) if not _is_in_longer_span(match)]
    if len(matches) != 1:
        return text, None
    (match,) = matches
    word = match["head"] + match["tail"]
    if match["marker"] == "_":
        is_accelerator = word.istitle() and is_word(word)
    else:
        is_accelerator = not (match["head"] and match["tail"][0].isupper())  # as in R&D
    if not is_accelerator:
        return text, None
    plain = text[: match.start()] + word + text[match.end() :]
    return plain, Accelerator(match["marker"], match["tail"][0])


def _is_in_longer_span(word: re.Match[str]) -> bool:
    """Whether a marked word is only a part of a protected span, such as `&amp;` or a URL."""
    marker = word.start("marker")
    for span in find_protected(word.string):
        if span.start <= marker < span.end:
            return (span.start, span.end) != word.span()
    return False


def without_accelerators(source: str, target: str) -> tuple[str, str]:
    """A training pair without its accelerators. A word that the target copies is code."""
    plain_source, accelerator = split_accelerator(source, is_word=lambda _: True)
    if accelerator is None:
        return source, target
    marker = accelerator.marker
    if marker == "_" and any(word[0] in target for word in _MARKED_WORD.finditer(source)):
        return source, target
    in_brackets = rf" ?[(（]{marker}\w[)）]"
    before_letter = rf"{marker}(?=\w)(?!\w+;)"
    return plain_source, re.sub(f"{in_brackets}|{before_letter}", "", target, count=1)


def place_accelerator(tokens: list[Token], accelerator: Accelerator) -> list[Token]:
    """A translation with the marker before the same letter, or else before its first letter.

    Chinese, Japanese and Korean labels name the key after their last word, as in 開く(&O).
    """
    marker, key = accelerator
    letters = _unprotected_letters(tokens)
    if not letters:
        return tokens
    if any(unicodedata.east_asian_width(each.letter) == "W" for each in letters):
        position = max(
            position for position, token in enumerate(tokens) if token.text not in LABEL_ENDINGS
        )
        text = f"{tokens[position].text}({marker}{key.upper()})"
    else:
        same_letters = [each for each in letters if each.letter.lower() == key.lower()]
        word_starts = [each for each in same_letters if each.offset == 0]
        _, position, offset = (word_starts or same_letters or letters)[0]
        text = tokens[position].text[:offset] + marker + tokens[position].text[offset:]
    return [*tokens[:position], tokens[position]._replace(text=text), *tokens[position + 1 :]]


class _PlacedLetter(NamedTuple):
    """A letter or a digit of a translation, and where it stands."""

    letter: str
    position: int  # of its token
    offset: int  # in that token


def _unprotected_letters(tokens: list[Token]) -> list[_PlacedLetter]:
    """The letters and digits that a marker may go before, from the left."""
    return [
        _PlacedLetter(letter, position, offset)
        for position, token in enumerate(tokens)
        for offset, letter in enumerate(token.text)
        if letter.isalnum() and not token.is_protected
    ]
