"""Tells when a translation has another number in the place of one of its source's."""

import re
import unicodedata
from collections import Counter

from ...etl.writing.quantities import with_quantities_alike

# Chinese, Japanese and Korean count in myriads and number their months, so digits rightly change.
_RESPELT = re.compile(r"\d[\d.,]{0,30}\s?(?:[十百千万萬亿億兆만억조月월折割成]|世纪|世紀|年代)")
_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d)[.,](?=\d{3}(?!\d))")
_DIGITS = re.compile(r"\d{1,100}")


def has_changed_number(source: str, text: str) -> bool:
    """Whether a translation lacks a number of its source, and has one that the source lacks.

    One alone is no fault, since either side may spell a number out.
    """
    if not _DIGITS.search(source) or not _DIGITS.search(text):
        return False
    source, text = with_quantities_alike(_in_ascii_digits(source), _in_ascii_digits(text))
    lost = _numbers(_RESPELT.sub(" ", source)) - _numbers(text)
    added = _numbers(_RESPELT.sub(" ", text)) - _numbers(source)
    return bool(lost and added)


def _in_ascii_digits(text: str) -> str:
    """A text with the digits of every script written as 0 to 9."""
    return re.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), text)


def _numbers(text: str) -> Counter[int]:
    """The values of a text's runs of digits."""
    return Counter(map(int, _DIGITS.findall(_THOUSANDS_SEPARATOR.sub("", text))))
