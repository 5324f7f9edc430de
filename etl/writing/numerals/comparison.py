"""Finds the numbers that only one side of a pair has, however each side writes its own."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from .quantities import equal_quantities

NUMERAL = re.compile(r"\d+(?:[\s'’]\d{3}(?!\d)|[.,٫٬]\d+)*")  # digits with their separators

_DIGITS = re.compile(r"\d+")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_ARABIC_SEPARATORS = str.maketrans("٫٬", ".,")
_THOUSANDS_MARK = re.compile(r"[.,](?=\d{3}(?!\d))")
_MYRIADS = re.compile("[万萬亿億만억]")  # counting in these, 150 million is 1.5亿
# Chinese, Japanese and Korean put these after a number that other languages write otherwise: a
# multiplier, a month, a number of tenths or a century.
_RESPELLING_WORD = re.compile(r"\s?(?:[十百千万萬亿億兆만억조月월折割成]|世纪|世紀|年代)")


class Numeral(NamedTuple):
    """A number of a text."""

    start: int
    end: int
    value: str  # by which it is compared as a whole
    parts: Counter[str]  # its runs of digits, by which a date is compared
    may_change: bool  # whether a translation may rightly have other digits for it


def unmatched_numbers(source: str, target: str) -> tuple[list[Numeral], list[Numeral]]:
    """The numbers that only the source has, and those that only the target has.

    `1,000.5` matches `1 000,5`, `5 p.m.` matches `17 h`, and a date matches its parts in any order.
    """
    if NUMERAL.findall(source) == NUMERAL.findall(target):
        return [], []
    source, target = _in_ascii_digits(source), _in_ascii_digits(target)
    for source_span, target_span in equal_quantities(source, target):
        source, target = _blanked(source, *source_span), _blanked(target, *target_span)
    in_myriads = bool(_MYRIADS.search(source + target))
    sources, targets = _numerals(source, in_myriads), _numerals(target, in_myriads)
    sources, targets = _with_other_values(sources, targets), _with_other_values(targets, sources)
    return _with_other_parts(sources, targets), _with_other_parts(targets, sources)


def _in_ascii_digits(text: str) -> str:
    """A text with the digits of every script written as 0 to 9."""
    plain = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text)
    return plain.translate(_ARABIC_SEPARATORS)


def _blanked(text: str, start: int, end: int) -> str:
    """A text with spaces in the place of a span."""
    return text[:start] + " " * (end - start) + text[end:]


def _numerals(text: str, in_myriads: bool) -> list[Numeral]:
    """A text's numbers. Beside myriads, neither a decimal mark nor final zeros count."""
    numerals = []
    for match in NUMERAL.finditer(text):
        runs = _DIGITS.findall(_THOUSANDS_MARK.sub("", match[0]))
        value = "".join(runs).strip("0") if in_myriads else _without_thousands(match[0])
        parts = Counter(run.lstrip("0") for run in runs)
        may_change = bool(_RESPELLING_WORD.match(text, match.end()))
        numerals.append(Numeral(*match.span(), value, parts, may_change))
    return numerals


def _without_thousands(number: str) -> str:
    """A number with no separator but a decimal point."""
    return re.sub(r"[\s'’]", "", _THOUSANDS_MARK.sub("", number)).replace(",", ".")


def _with_other_values(numerals: list[Numeral], others: list[Numeral]) -> list[Numeral]:
    """The numbers that are left once each of the others has struck out one of its value."""
    values = Counter(other.value for other in others)
    left = []
    for numeral in numerals:
        values[numeral.value] -= 1
        if values[numeral.value] < 0:
            left.append(numeral)
    return left


def _with_other_parts(numerals: list[Numeral], others: list[Numeral]) -> list[Numeral]:
    """The numbers that may not change, and have a part which is not left among the others'."""
    parts = Counter(part for other in others for part in other.parts.elements())
    left = []
    for numeral in numerals:
        if not numeral.may_change:
            parts.subtract(numeral.parts)
            if any(parts[part] < 0 for part in numeral.parts):
                left.append(numeral)
    return left
