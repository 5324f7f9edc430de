"""How a translation writes its source's numbers: `1,000.5` may become `1 000,5`.

Each separator becomes what the corpus has for it in its context. A decimal point may also be that
of a version, a section or a date, so its context is what stands beside the number.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ..segmentation.protected import NUMBER
from ..segmentation.segmenter import Token
from .quantities import is_scale_word
from .units import is_currency_sign, is_unit, usual_separators

# The general contexts, as stored orthographies spell them.
_THOUSANDS = "thousands"
_FOUR_DIGITS = "thousands of four digits"  # which some write without a separator
_MEASURE = "decimal in a measure"
_AFTER_NAME = "decimal after a name"
_BARE = "decimal"

_ANY_THOUSANDS = r"([.,'’\s]?)"
_ANY_DECIMAL = "([.,])"
_NO_DIGITS_BEFORE = r"(?<![\dA-Za-z_])(?<!\d[.,])"
_NO_DIGITS_AFTER = r"(?![.,]?\d)"


class SourceNumber(NamedTuple):
    """A number of a source sentence that has separators."""

    position: int  # of the token that starts with it
    text: str
    contexts: list[list[str]]  # of each separator, from the most specific
    label_context: str = ""  # the word before it, which may make it a label, as "section" does

    def find_in(self, translation: str) -> list[re.Match[str]]:
        """Where a translation has it, with any separators. These are each match's groups."""
        first, *runs = re.split(r"\D", self.text)
        pattern = first
        for run, contexts in zip(runs, self.contexts, strict=True):
            pattern += (_ANY_THOUSANDS if _THOUSANDS in contexts else _ANY_DECIMAL) + run
        return list(re.finditer(_NO_DIGITS_BEFORE + pattern + _NO_DIGITS_AFTER, translation))

    def observe(self, translation: str) -> Iterator[tuple[str, str]]:
        """Each context with the separator that a translation has, if it has the number once."""
        matches = self.find_in(translation)
        if len(matches) == 1:
            for contexts, separator in zip(self.contexts, matches[0].groups(), strict=True):
                yield from ((context, separator) for context in contexts)
            if self.label_context:
                yield self.label_context, matches[0][1]

    def written(self, choices: Mapping[str, str]) -> str:
        """The number with the separators that these choices have, and otherwise with its own."""
        if choices.get(self.label_context) == ".":
            return self.text
        pieces = re.split(r"(\D)", self.text)
        for number, contexts in enumerate(self.contexts):
            chosen = [choices[context] for context in contexts if context in choices]
            if chosen:
                pieces[2 * number + 1] = chosen[0]
        return "".join(pieces)


def find_numbers(source: Sequence[Token], language: str) -> Iterator[SourceNumber]:
    """The numbers whose separators are those of the source's language. So `3.11.2` is none."""
    for position, token in enumerate(source):
        if not token.text[0].isdigit() or (token.is_protected and token.word != NUMBER):
            continue
        match = _number_pattern(language).match(token.text)
        if not match or match[0].isdigit():
            continue
        groups = len(match["thousands"] or "") // len(",000")
        if match["decimal"] == "." and not groups:
            yield _number_with_point(source, position, match[0], language)
            continue
        has_four_digits = len(match["whole"]) == len("1,000")
        thousands = [[_FOUR_DIGITS, _THOUSANDS] if has_four_digits else [_THOUSANDS]] * groups
        decimal = [[_MEASURE]] if match["decimal"] else []
        yield SourceNumber(position, match[0], thousands + decimal)


def usual_choices(source_language: str, language: str) -> dict[str, str]:
    """CLDR's separators, for where the corpus is silent. What may be a version stays as it is."""
    separators = usual_separators(language)
    if separators is None or usual_separators(source_language) is None:
        return {}
    return {_THOUSANDS: separators.thousands, _MEASURE: separators.decimal}


def with_source_numbers(translation: str, source: Sequence[Token], language: str) -> str:
    """A translation with each number spelt as its source spells it: `35 000` becomes `35,000`."""
    for number in find_numbers(source, language):
        if number.text not in translation:
            for match in reversed(number.find_in(translation)):
                start, end = match.span()
                translation = translation[:start] + number.text + translation[end:]
    return translation


@cache
def _number_pattern(language: str) -> re.Pattern[str]:
    """A number with a language's decimal mark, and with the other mark between its thousands."""
    separators = usual_separators(language)
    thousands, decimal = (r"\.", ",") if separators and separators.decimal == "," else (",", r"\.")
    whole = rf"[1-9]\d{{0,2}}(?P<thousands>(?:{thousands}\d{{3}})+)|\d+"
    fraction = rf"(?P<decimal>{decimal})\d+"
    return re.compile(rf"(?P<whole>{whole})(?:{fraction})?{_NO_DIGITS_AFTER}", re.ASCII)


def _number_with_point(
    source: Sequence[Token], position: int, text: str, language: str
) -> SourceNumber:
    """A number such as `2.5`, which is a measure if it has a unit and follows no name."""
    before = source[position - 1] if position else Token("", "", "")
    next_text = "".join(token.text for token in source[position + 1 : position + 2])
    after = source[position].text.removeprefix(text) or next_text  # as in 2.5MB, or in 2.5 MB
    has_unit = is_currency_sign(before.text) or is_unit(after, language) or is_scale_word(after)
    label_context = f"{_BARE} after {before.word}"
    if not before.text[:1].isupper():
        if has_unit:
            return SourceNumber(position, text, [[_MEASURE]])
        return SourceNumber(position, text, [[_BARE]], label_context)
    opens_sentence = position == 1  # where a capital is no sign of a name
    context = _MEASURE if has_unit and opens_sentence else _AFTER_NAME
    return SourceNumber(position, text, [[context]], label_context)
