"""The accelerators of a user interface's labels, such as `&File`, `C~reate` and `Save _As…`.

An accelerator is the marked letter, which names a key. Models never see its marker, which is taken
out of a label and put back into the translation.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Container, Iterable
from typing import NamedTuple

from .protected import find_protected
from .segmenter import Token

LABEL_ENDINGS = frozenset([":", "：", "...", "…"])

_ANY_MARKER = re.compile("[&_~]")  # of Qt and Windows, of GTK, and of LibreOffice
_MARKED_WORD = re.compile(
    r"(?<![\w&~])(?P<head>[^\W_]*+)(?P<marker>[&_~])(?P<tail>[^\W_]++)(?![_&~])"
)
# Chinese, Japanese and Korean labels name the key after their last word, as in 開く(&O).
_KEY_IN_BRACKETS = re.compile(r" ?[(（](?P<marker>[&_~])(?P<letter>[A-Z0-9])[)）](?=[\s.…:：>]*\Z)")
_MAX_LABEL_LETTERS = 80
_SENTENCE_STOP = re.compile(r"(?<!\.)\.\Z")  # and not the end of an ellipsis


class Accelerator(NamedTuple):
    """A label's marker, and the letter after it."""

    marker: str
    letter: str


class Label(NamedTuple):
    """A text without its accelerator's marker."""

    text: str
    accelerator: Accelerator | None = None
    word: str = ""  # that had the marker

    def markers_with(self, others: Iterable[str]) -> set[str]:
        """Its own marker, if it has one, and some others."""
        return {*others, self.accelerator.marker} if self.accelerator else set(others)

    def marked_word(self, tokens: list[Token]) -> range:
        """The position of the first of its tokens that holds that word, if any does."""
        for position, token in enumerate(tokens if self.word else []):
            if self.word in token.text.split("-"):
                return range(position, position + 1)
        return range(0)


def split_accelerator(text: str, markers: Collection[str], is_word: Callable[[str], bool]) -> Label:
    """A label without its marker, and its accelerator. Any other text stays as it is.

    The corpus's own `markers` are believed more readily than the others. `is_word` tells `E_xit`
    from `Py_buffer`, given either without its underscore.
    """
    if not _ANY_MARKER.search(text):
        return Label(text)
    if key := _KEY_IN_BRACKETS.search(text):
        return _without_key(key)
    words = [
        word
        for word in _marked_words(text)
        if _is_accelerator(word, word["marker"] in markers, is_word)
    ]
    return _without_marker(words[0]) if len(words) == 1 else Label(text)


def without_markers(text: str) -> str:
    """A text without all that could mark an accelerator, whether it does or not."""
    if not _ANY_MARKER.search(text):
        return text
    return _ANY_MARKER.sub("", _KEY_IN_BRACKETS.sub("", text))


def _without_key(key: re.Match[str]) -> Label:
    """The label in which a key in brackets was found."""
    text = key.string[: key.start()] + key.string[key.end() :]
    return Label(text, Accelerator(key["marker"], key["letter"]))


def _without_marker(word: re.Match[str]) -> Label:
    """The label in which a marked word was found."""
    head, marker, tail = word.groups()
    text = word.string[: word.start()] + head + tail + word.string[word.end() :]
    return Label(text, Accelerator(marker, tail[0]), head + tail)


def _marked_words(text: str) -> list[re.Match[str]]:
    """The words with one marker, but for those in a longer span, such as `&amp;` or a URL."""
    words = list(_MARKED_WORD.finditer(text))
    spans = find_protected(text) if words else []
    span_at = {place: (start, end) for start, end, _ in spans for place in range(start, end)}
    return [word for word in words if span_at.get(word.start("marker"), word.span()) == word.span()]


def _is_accelerator(word: re.Match[str], is_usual: bool, is_word: Callable[[str], bool]) -> bool:
    """Whether a marked word holds an accelerator. `is_usual` if the corpus has that marker."""
    head, marker, tail = word.groups()
    plain = head + tail
    is_label = len(word.string) <= _MAX_LABEL_LETTERS and not _SENTENCE_STOP.search(word.string)
    if head and tail[0].isupper():  # as in R&D, MAX_SIZE and Date&Time
        return is_usual and is_label and plain.isupper() and is_word(plain)
    if head.islower() and is_word(head) and is_word(tail) and marker != "~":  # as in file_name
        return False
    if not is_label:
        return is_word(plain) and (is_usual or plain.istitle())
    if marker != "_":
        return is_usual or not tail[0].isdigit()  # ~5 is a rough number
    if head.islower():
        return is_word(plain)
    return is_usual or (plain.istitle() and is_word(plain))


def without_accelerators(
    source: str, target: str, markers: Collection[str] = ()
) -> tuple[str, str]:
    """A pair without its accelerators. A marked word that the target copies may well be code."""
    if not _ANY_MARKER.search(source + target):
        return source, target
    words = _MARKED_WORD.finditer(source)
    translated = {word["head"] + word["tail"] for word in words if word[0] not in target}
    label = split_accelerator(source, markers, translated.__contains__)
    # A translator may add an accelerator, or mark it in another of the corpus's ways.
    possible = label.markers_with(marker for marker in markers if marker not in source)
    return label.text, split_translated_accelerator(target, label.text, possible).text


def split_translated_accelerator(target: str, plain_source: str, markers: Collection[str]) -> Label:
    """A translation without the first of these markers that is not copied from its source."""
    key = _KEY_IN_BRACKETS.search(target)
    if key and key["marker"] in markers:
        return _without_key(key)
    for word in _marked_words(target):
        if word["marker"] in markers and word[0] not in plain_source:
            return _without_marker(word)
    return Label(target)


def place_accelerator(
    tokens: list[Token], accelerator: Accelerator, translating: Container[int] = ()
) -> list[Token]:
    """A translation with the marker before the same letter, or else before a word's first.

    The tokens that are `translating` the marked word are preferred.
    """
    marker, key = accelerator
    letters = _unprotected_letters(tokens)
    if not letters:
        return [token._replace(text=marker + token.text) for token in tokens[:1]] + tokens[1:]
    if any(unicodedata.east_asian_width(each.letter) == "W" for each in letters):
        position = max(
            position for position, token in enumerate(tokens) if token.text not in LABEL_ENDINGS
        )
        text = f"{tokens[position].text}({marker}{key.upper()})"
    else:

        def faults(each: _PlacedLetter) -> tuple[bool, bool, bool]:
            """A sort key: the ways in which a letter is not the best, from the gravest."""
            return (
                each.letter.lower() != key.lower(),
                each.position not in translating,
                each.offset > 0,
            )

        _, position, offset = min(letters, key=faults)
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
        if letter.isalnum() and (not token.is_protected or token.text.isdigit())
    ]
