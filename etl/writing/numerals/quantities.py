"""Numbers and times that the two sides of a pair write differently, such as `5 p.m.` and `17 h`.

A time's value is its hours with the minutes as decimals, so that `5:30 p.m.` equals `17.30`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import NamedTuple

_MAX_QUANTITIES = 100  # on a side, since each is compared with all of the other side's
_NOON = 12
_MIDNIGHT = 24
_CENTURIES = (1900, 2000)  # in which a year of two digits may lie

# The words that multiply a number, in some common languages. A billion differs among those.
_SCALE_WORDS = {
    10**3: r"k|thousand|mil|mille|mila|tausend|tsd|тыс\w*",
    10**6: r"m|mill?[ij]?[oó]e?n\w*|mio|milh\w+|mln|млн|миллион\w*",
    10**9: r"bn|billions?|mil millones|mill?[ij]ard\w*|mrd|mds?|bilh\w+|млрд|миллиард\w*",
    10**12: r"trillions?|billi?[oó]n\w*|трлн|триллион\w*",
}
_SCALE = "|".join(reversed(_SCALE_WORDS.values()))  # so that "mil millones" comes before "mil"

_START = r"(?<![a-z\d_%{])(?<!\d[.,:])"  # not inside a name, a placeholder or a longer number
_END = r"(?![.,:]?\d)"
_HOUR = r"(?P<hour>\d\d?)"
_MINUTES = rf"(?P<minutes>[0-5]\d){_END}"
_HALF_DAY = r"(?P<half_day>[ap])(?:\.\s?m\b|m\b)"
_HOUR_WORD = r"(?:(?:h|heures?|horas?|uhr|uur)(?![^\W\d])|[時时点시])"
_TIME_WITH_WORD = rf"{_HOUR}\s?{_HOUR_WORD}(?:\s?{_MINUTES}[分분]?)?"
_AFTER_NOON = r"(?:(?<=下午|晚上|午後|오후)|(?<=오후 ))"  # which comes before its time
_RANGE_END = r"\s?(?:[-–]|to|and|or|until)\s?\d\d?(?:[:.]\d\d)?\s?"
_WHOLE = r"[1-9]\d{0,2}(?:[\s'’.,]\d{3}(?!\d)){1,9}|\d{1,30}"
_NUMBER = rf"(?P<whole>{_WHOLE})(?:[.,](?P<decimals>\d{{1,30}}))?{_END}"

Span = tuple[int, int]  # a start and an end, in characters


class _Quantity(NamedTuple):
    """A number or a time in a text."""

    match: re.Match[str]
    values: set[Decimal]  # each that it may mean

    @property
    def is_bare(self) -> bool:
        """Whether it has no more than digits and their separators."""
        return self.match.re is _BARE_NUMBER

    def equals(self, other: _Quantity) -> bool:
        """Whether both may mean one value. `3.10` and `3.1` may be versions, and so do not."""
        separators = [re.sub(r"\d", "", each.match[0]) for each in (self, other)]
        if self.is_bare and other.is_bare and separators[0] == separators[1] != "":
            return False
        return not self.values.isdisjoint(other.values)


def equal_quantities(source: str, target: str) -> Iterator[tuple[Span, Span]]:
    """The spans, in the source and in the target, of each quantity that they write differently."""
    source_quantities = _find_quantities(source)
    if not source_quantities:
        return
    target_quantities = _find_quantities(target)
    shared = _spellings(source_quantities) & _spellings(target_quantities)
    unpaired = [each for each in target_quantities if each.match[0] not in shared]
    for quantity in source_quantities:
        partner = next(filter(quantity.equals, unpaired), None)
        if partner and quantity.match[0] not in shared:
            unpaired.remove(partner)
            yield quantity.match.span(), partner.match.span()


def with_quantities_alike(source: str, target: str) -> tuple[str, str]:
    """A pair in which each quantity that its sides write differently is one run of digits."""
    source_digits = {}  # by the span that they replace
    target_digits = {}
    for source_span, target_span in equal_quantities(source, target):
        digits = re.sub(r"\D", "", source[slice(*source_span)])
        source_digits[source_span] = digits
        target_digits[target_span] = digits
    return _replaced(source, source_digits), _replaced(target, target_digits)


def is_scale_word(word: str) -> bool:
    """Whether a word multiplies the number before it, as "million" does."""
    return bool(re.fullmatch(_SCALE, word.lower()))


def _find_quantities(text: str) -> list[_Quantity]:
    """The quantities of a text. Where several notations fit, the first in `_NOTATIONS` counts."""
    quantities: list[_Quantity] = []
    end = 0
    for digits in _FIRST_DIGITS.finditer(text):
        if digits.start() < end or len(quantities) == _MAX_QUANTITIES:
            continue
        for pattern, values_of in _NOTATIONS:
            match = pattern.match(text, digits.start())
            if match:
                quantities.append(_Quantity(match, values_of(match)))
                end = match.end()
                break
    return quantities


def _spellings(quantities: list[_Quantity]) -> set[str]:
    """The quantities as they are written."""
    return {quantity.match[0] for quantity in quantities}


def _replaced(text: str, replacements: dict[Span, str]) -> str:
    """A text with other strings in the place of some spans."""
    for (start, end), replacement in sorted(replacements.items(), reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def _on_24_hour_clock(match: re.Match[str]) -> set[Decimal]:
    """The value of a time such as `17h30`."""
    return {Decimal(f"{match['hour']}.{match.groupdict().get('minutes') or 0}")}


def _in_either_half_day(match: re.Match[str]) -> set[Decimal]:
    """The values of a time such as `5:30`, which may be in the afternoon."""
    (time,) = _on_24_hour_clock(match)
    return {time, time + _NOON} if time < _NOON else {time}


def _on_12_hour_clock(match: re.Match[str]) -> set[Decimal]:
    """The values of a time such as `5:30 p.m.` Midnight's hour is both 0 and 24."""
    (time,) = _on_24_hour_clock(match)
    if match["half_day"].lower() == "p":
        return {time % _NOON + _NOON}
    return {time - _NOON, time - _NOON + _MIDNIGHT} if time >= _NOON else {time}


def _number(match: re.Match[str]) -> set[Decimal]:
    """The value of a number such as `1,000.50`. Three digits after a separator are thousands."""
    whole = re.sub(r"\D", "", match["whole"])
    return {Decimal(f"{whole}.{match['decimals'] or 0}")}


def _scaled_number(match: re.Match[str]) -> set[Decimal]:
    """The values of a number such as `1.5 million`."""
    (number,) = _number(match)
    word = match["scale"].lower()
    return {number * scale for scale, words in _SCALE_WORDS.items() if re.fullmatch(words, word)}


def _year(match: re.Match[str]) -> set[Decimal]:
    """The values of a year or a decade that may be written with two digits or with four."""
    year = Decimal(match["year"])
    if year < min(_CENTURIES):
        return {year, *(century + year for century in _CENTURIES)}
    return {year, year % 100}


def _compiled(pattern: str) -> re.Pattern[str]:
    """A notation's pattern, in which case does not count."""
    return re.compile(pattern, re.IGNORECASE)


_FIRST_DIGITS = _compiled(rf"{_START}\d+")
_BARE_NUMBER = _compiled(_NUMBER)
_NOTATIONS: list[tuple[re.Pattern[str], Callable[[re.Match[str]], set[Decimal]]]] = [
    (_compiled(rf"{_HOUR}(?:[:.]{_MINUTES})?\s?{_HALF_DAY}(?:\.(?!$))?"), _on_12_hour_clock),
    (_compiled(rf"{_HOUR}(?:[:.]{_MINUTES})?(?={_RANGE_END}{_HALF_DAY})"), _in_either_half_day),
    (_compiled(rf"{_HOUR}\s?o['’]clock"), _in_either_half_day),
    (_compiled(rf"{_AFTER_NOON}{_TIME_WITH_WORD}"), _in_either_half_day),
    (_compiled(rf"{_HOUR}[:.]{_MINUTES}\s?{_HOUR_WORD}"), _on_24_hour_clock),
    (_compiled(_TIME_WITH_WORD), _on_24_hour_clock),
    (_compiled(rf"{_HOUR}:{_MINUTES}"), _in_either_half_day),
    (_compiled(r"(?P<year>(?:19|20)?\d0)(?:['’]?s|er)\b"), _year),
    (_compiled(rf"(?<=[-–/'’])(?P<year>\d\d){_END}"), _year),
    (_compiled(rf"{_NUMBER}\s?(?P<scale>{_SCALE})\b"), _scaled_number),
    (_BARE_NUMBER, _number),
]
