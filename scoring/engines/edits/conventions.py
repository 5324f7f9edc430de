"""The memory's typography: its apostrophe, quotation marks, spaces before marks, and numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ....etl.writing.numerals.notation import SourceNumber, find_numbers
from ....etl.writing.segmentation.protected import find_protected
from ....etl.writing.segmentation.segmenter import Segmenter
from ...system.system import System

_APOSTROPHE = re.compile(r"(?<=[^\W\d])['’](?=[^\W\d])")
_QUOTATION = re.compile(
    r"""(?<!\w)(?:"(?=\S)[^"]+(?<=\S)"|“[^“”„]+”|„[^“”„]+[“”]|«[^«»]+»|»[^«»]+«)(?!\w)"""
)
_SPACE_BEFORE_MARK = re.compile(r"(?<=[\w)])[ \xa0\u202f]?(?=[?!:;](?:\s|$))")
_SEPARATED_DIGITS = re.compile(r"\d[.,]\d")
_SAMPLE_PAIRS = 20_000
_LEAST_USES = 20
_LEAST_NUMBERS = 5  # since a separator is far rarer than the other marks
_LEAST_SHARE = 0.8  # of the uses, for a convention
# Straight quotation marks are what is typed in haste, so fewer of the others make a convention.
_LEAST_SHARE_OF_QUOTES = 0.5
_STRAIGHT = ('"', '"')


class Respelling(NamedTuple):
    """The memory's way to write a span of a text, and a pair of its own that shows it."""

    start: int
    end: int
    new: str
    example: tuple[str, str]


class _Convention(NamedTuple):
    """A way to write something, and a pair that has it."""

    marks: tuple[str, ...]
    example: tuple[str, str]


class Conventions:
    """Those habits of some pairs' translations that are steady enough to follow."""

    def __init__(self, pairs: Iterable[tuple[str, str]], source_language: str) -> None:
        self._segmenter = Segmenter(source_language)
        separators = defaultdict[str, list[_Convention]](list)  # by their context
        apostrophes: list[_Convention] = []
        quotes: list[_Convention] = []
        spaces: list[_Convention] = []
        for pair in pairs:
            source, target = pair
            for number in self._numbers(source):
                for context, separator in number.observe(target):
                    separators[context].append(_Convention((separator,), pair))
            apostrophes += [_Convention((each[0],), pair) for each in _found(_APOSTROPHE, target)]
            quotes += [_Convention(_quotes(each[0]), pair) for each in _found(_QUOTATION, target)]
            spaces += [_Convention((each[0],), pair) for each in _found(_SPACE_BEFORE_MARK, target)]
        self._apostrophe = _usual(apostrophes, _LEAST_SHARE)
        self._quotes = _usual(quotes, _LEAST_SHARE_OF_QUOTES)
        with_space = [each for each in spaces if each.marks != ("",)]
        is_spaced = len(with_space) >= _LEAST_SHARE * len(spaces)
        self._space = _usual(with_space, 0) if is_spaced else None
        self._separators = {
            context: usual
            for context, uses in separators.items()
            if (usual := _usual(uses, _LEAST_SHARE, _LEAST_NUMBERS))
        }

    @classmethod
    def of_memory(cls, system: System) -> "Conventions":
        """The habits of a system's memory. Its first pairs are as good as a random sample."""
        concordance = system.memory.concordance
        sides = concordance.sources[:_SAMPLE_PAIRS], concordance.targets[:_SAMPLE_PAIRS]
        return cls(zip(*(side.to_pylist() for side in sides), strict=True), system.source_language)

    def respell(self, source: str, text: str) -> Iterator[Respelling]:
        """What a translation writes otherwise. What it quotes from its source stays as it is."""
        if self._apostrophe:
            (apostrophe,), example = self._apostrophe
            for match in _found(_APOSTROPHE, text):
                if match[0] != apostrophe:
                    yield Respelling(*match.span(), apostrophe, example)
        if self._space:
            (space,), example = self._space
            for match in _found(_SPACE_BEFORE_MARK, text):
                if not match[0]:
                    yield Respelling(*match.span(), space, example)
        yield from self._respell_quotes(source, text)
        yield from self._respell_numbers(source, text)

    def _respell_quotes(self, source: str, text: str) -> Iterator[Respelling]:
        """The straight quotation marks of a translation, if the memory has others."""
        if self._quotes is None or self._quotes.marks == _STRAIGHT:
            return
        (opening, closing), example = self._quotes
        for match in _found(_QUOTATION, text):
            if _quotes(match[0]) == _STRAIGHT and match[0] not in source:
                yield Respelling(match.start(), match.start() + 1, opening, example)
                yield Respelling(match.end() - 1, match.end(), closing, example)

    def _respell_numbers(self, source: str, text: str) -> Iterator[Respelling]:
        """The numbers that a translation copied with its source's separators."""
        choices = {context: usual.marks[0] for context, usual in self._separators.items()}
        for number in self._numbers(source):
            new = number.written(choices)
            matches = number.find_in(text)
            if new != number.text and [match[0] for match in matches] == [number.text]:
                known = next(each for own in number.contexts for each in own if each in choices)
                yield Respelling(*matches[0].span(), new, self._separators[known].example)

    def _numbers(self, source: str) -> Iterator[SourceNumber]:
        """A source's numbers that have separators."""
        if _SEPARATED_DIGITS.search(source):  # few sources do, and cutting one is far slower
            yield from find_numbers(self._segmenter.split(source).tokens, self._segmenter.language)


def _found(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """A pattern's matches that neither start nor end inside a protected span."""
    matches = list(pattern.finditer(text))
    spans = list(find_protected(text)) if matches else []
    return [
        match
        for match in matches
        if not any(start < place < end for start, end, _ in spans for place in match.span())
    ]


def _quotes(quotation: str) -> tuple[str, str]:
    """A quotation's two marks, with any space inside them."""
    opening, _, closing = quotation.partition(quotation[1:-1].strip() or quotation[1:-1])
    return opening, closing


def _usual(
    uses: list[_Convention], least_share: float, least_uses: int = _LEAST_USES
) -> _Convention | None:
    """The commonest of some uses, if there are enough of them and it has this share."""
    if len(uses) < least_uses:
        return None
    ((marks, count),) = Counter(use.marks for use in uses).most_common(1)
    if count < least_share * len(uses):
        return None
    return next(use for use in uses if use.marks == marks)
