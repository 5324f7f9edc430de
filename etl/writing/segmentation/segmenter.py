"""The segmenter: it cuts a line of any script into tokens, which join to that very line again."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from icu4py.breakers import WordBreaker

from ...formats.escapes import escape
from ...formats.placeholder_syntax import is_count
from ...text.languages import elides, primary_language
from .abbreviations import abbreviation_dots
from .letter_case import fold
from .patterns import find_matches
from .protected import CLASSES, NUMBER, PLACEHOLDER, class_of_token, find_protected
from .rules import NO_RULES, CuttingRules

AMPERSAND = "&"
DOUBLED_AMPERSAND = "&&"  # a label's way to write it

_CHUNK = re.compile(r"\S+")  # text between spaces, which may still hold several tokens
_WHITE_SPACE = re.compile(r"\s")
_ABBREVIATION = re.compile(r"[^\W\d_]{1,2}(?:\.[^\W\d_]{1,2})+")  # U.S or p.m, before its last dot
_AFTER_APOSTROPHE = re.compile(r"(?<=\w['’])(?=\w)")
_BEFORE_APOSTROPHE = re.compile(r"(?<=\w)(?=['’]\w)")
_CACHED_CHUNKS = 1 << 17


class Token(NamedTuple):
    """A word, a punctuation mark or a protected span, as it is written."""

    text: str
    space: str  # the white space before it
    word: str  # what models see: the folded text, or the class of a protected span

    @property
    def is_protected(self) -> bool:
        """Whether it must come out of a translation unchanged."""
        return self.word in CLASSES


class SegmentedLine(NamedTuple):
    """A line's tokens, and the white space after the last."""

    tokens: list[Token]
    trailing_space: str

    def join(self) -> str:
        """The line that was cut, character for character."""
        return join_tokens(self.tokens) + self.trailing_space


def join_tokens(tokens: Iterable[Token]) -> str:
    """The text of some tokens, each after its space."""
    return "".join([token.space + token.text for token in tokens])


def model_word(text: str, language: str, rules: CuttingRules) -> str:
    """What models see for a token that was cut earlier: its class, or else its folded text."""
    span_class = class_of_token(text, rules.patterns)
    if span_class is None or _is_plain_word(text, rules):
        return fold(text, language)
    return _span_word(text, span_class, rules)


def _is_plain_word(text: str, rules: CuttingRules) -> bool:
    """Whether a span only looks like code: the corpus translates it, and no pattern protects it."""
    if text not in rules.plain_words:
        return False
    return not any(find_matches(pattern, text) for pattern in rules.patterns)


def _span_word(text: str, span_class: str, rules: CuttingRules) -> str:
    """What models see for a protected span: its class, unless it stands for a number or an &."""
    if text == DOUBLED_AMPERSAND:
        return AMPERSAND
    is_number = span_class == PLACEHOLDER and rules.counts_are_numbers and is_count(text)
    return NUMBER if is_number else span_class


def without_blanks(text: str) -> str:
    """A token with a no-break space for each space in it, so that it stays one token in a file."""
    return _WHITE_SPACE.sub("\xa0", text)


def as_file_token(text: str) -> str:
    """A token as a tokenised file spells it: without blanks, and with Moses's escapes."""
    return escape(without_blanks(text))


@dataclass(frozen=True)
class Segmenter:
    """Cuts lines by Unicode's word rules, with ICU's dictionaries for scripts without spaces.

    It holds no state, so threads may share it.
    """

    language: str
    rules: CuttingRules = NO_RULES

    def split(self, line: str, parser_words: Sequence[str] | None = None) -> SegmentedLine:
        """Cut a line. Given the words that a parser found, it cuts there, but in no span."""
        parser_cuts = None if parser_words is None else _word_boundaries(line, parser_words)
        tokens: list[Token] = []
        position = 0  # where the last token ended
        for span in find_protected(line, self.rules.patterns):
            text = line[span.start : span.end]
            if _is_plain_word(text, self.rules):
                continue
            position = self._add_words(tokens, line, position, span.start, parser_cuts)
            word = _span_word(text, span.span_class, self.rules)
            tokens.append(Token(text, line[position : span.start], word))
            position = span.end
        position = self._add_words(tokens, line, position, len(line), parser_cuts)
        if dots := abbreviation_dots(line, self.rules.abbreviations):
            tokens = _with_dots_joined(tokens, dots)
        return SegmentedLine(tokens, line[position:])

    def unprotect(self, token: Token) -> list[Token]:
        """A protected span cut into ordinary tokens."""
        tokens: list[Token] = []
        line = token.space + token.text
        self._add_words(tokens, line, 0, len(line), None)
        return tokens

    def _add_words(
        self, tokens: list[Token], line: str, start: int, end: int, parser_cuts: set[int] | None
    ) -> int:
        """Append the tokens of a stretch without spans. Returns where the last of them ends."""
        position = start
        for chunk in _CHUNK.finditer(line, start, end):
            if parser_cuts is None:
                pieces = _cut_chunk(chunk[0], self.language)
            else:
                pieces = _cut_at(chunk, parser_cuts, self.language)
            space = line[position : chunk.start()]
            for text, word in pieces:
                tokens.append(Token(text, space, word))
                space = ""
            position = chunk.end()
        return position


def _with_dots_joined(tokens: list[Token], dots: set[int]) -> list[Token]:
    """The tokens, with the dots at these places joined to their words. `No.` is not `no`."""
    joined: list[Token] = []
    place = 0
    for token in tokens:
        if place in dots and token.text == "." and not joined[-1].is_protected:
            text, space, word = joined.pop()
            joined.append(Token(f"{text}.", space, f"{word}."))
        else:
            joined.append(token)
        place += len(token.space + token.text)
    return joined


@lru_cache(_CACHED_CHUNKS)
def _cut_chunk(chunk: str, language: str) -> list[tuple[str, str]]:
    """The text and the folded word of each token of a chunk."""
    apostrophe = _AFTER_APOSTROPHE if elides(language) else _BEFORE_APOSTROPHE
    segments = list(WordBreaker(chunk, primary_language(language)))
    pieces = []
    for word in _rejoin_words(segments):
        pieces += [(text, fold(text, language)) for text in apostrophe.split(word)]
    return pieces


def _rejoin_words(segments: list[str]) -> Iterator[str]:
    """ICU's segments, rejoined into hyphenated words, dotted abbreviations and ellipses."""
    word = segments[0]
    for segment, following in pairwise([*segments[1:], ""]):
        before_hyphen = segment == "-" and word[-1].isalpha() and following[:1].isalnum()
        after_hyphen = len(word) > 1 and word.endswith("-")
        before_last_dot = segment == "." and _ABBREVIATION.fullmatch(word)
        in_ellipsis = segment == "." and (word == ".." or word == following == ".")
        if before_hyphen or after_hyphen or before_last_dot or in_ellipsis:
            word += segment
        else:
            yield word
            word = segment
    yield word


def _word_boundaries(line: str, words: Sequence[str]) -> set[int]:
    """Where each of a parser's words starts. One that the parser respelt is passed over."""
    boundaries = set()
    position = 0
    for word in words:
        chunk = _CHUNK.search(line, position)
        start = line.find(word, position, chunk.end() + len(word) + 1) if chunk else -1
        if start >= 0:
            position = start + len(word)
            boundaries.update([start, position])
    return boundaries


def _cut_at(chunk: re.Match[str], cuts: set[int], language: str) -> list[tuple[str, str]]:
    """The text and the folded word of each token of a chunk, cut at these places of its line."""
    inner_cuts = [place for place in range(chunk.start() + 1, chunk.end()) if place in cuts]
    bounds = pairwise([chunk.start(), *inner_cuts, chunk.end()])
    texts = [chunk.string[start:end] for start, end in bounds]
    return [(text, fold(text, language)) for text in texts]
