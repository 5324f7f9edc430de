"""Abbreviations before a number, as in `No. 2`, whose dot ends no sentence.

Unicode's rules already go on after a dot that a small letter follows, and know titles such as Mr.
"""

import re
from collections.abc import Collection

from ...formats.placeholder_syntax import ANY_PLACEHOLDER

_BEFORE_NUMBER = re.compile(
    rf"(?<![\w.'’-])(?P<word>[^\W\d_]{{1,6}})\.(?=\s?(?:#?\d|{ANY_PLACEHOLDER}))"
)
_DOT_BEFORE_SIGN = re.compile(r"\.\s?[\d%{$#\[:]")  # most texts have none, which shows quickly
# These need not be learnt from a corpus.
_OF_MEASURES = ["approx", "avg", "ca", "excl", "incl", "max", "min"]
_OF_REFERENCES = ["chap", "fig", "no", "nos", "nr", "p", "para", "pp", "sect", "sept", "vol"]


def abbreviation_dots(text: str, learnt: Collection[str]) -> set[int]:
    """The place of each dot that ends an abbreviation before a number or a placeholder."""
    if not _DOT_BEFORE_SIGN.search(text):
        return set()
    known = {*_OF_MEASURES, *_OF_REFERENCES, *learnt}
    matches = _BEFORE_NUMBER.finditer(text)
    return {match.end("word") for match in matches if match["word"].lower() in known}
