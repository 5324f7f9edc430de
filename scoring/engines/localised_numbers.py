"""Recognises a source's numbers in a candidate that writes them with other separators."""

import re
from collections.abc import Sequence

from ...etl.writing.segmentation.protected import NUMBER
from ...etl.writing.segmentation.segmenter import Token

_SEPARATOR = r"[.,'’\s]"
_NO_DIGITS_BEFORE = r"(?<!\d)(?<!\d[.,])"
_NO_DIGITS_AFTER = r"(?![.,]?\d)"


def with_source_numbers(text: str, source: Sequence[Token]) -> str:
    """A candidate with each number spelt as its source spells it: `35 000` becomes `35,000`."""
    for token in source:
        number = token.text
        if token.word == NUMBER and number not in text:
            groups = _SEPARATOR.join(re.split("[.,]", number))
            text = re.sub(_NO_DIGITS_BEFORE + groups + _NO_DIGITS_AFTER, number, text)
    return text
