"""Abbreviations before a number, as in `No. 2`, whose dot ends no sentence.

Unicode's rules already go on after a dot that a small letter follows.
"""

import re
from collections.abc import Collection
from functools import cache

from ...formats.placeholder_syntax import ANY_PLACEHOLDER
from ...text.languages import primary_language

_BEFORE_NUMBER = re.compile(
    rf"(?<![\w.'’-])(?P<word>[^\W\d_]{{1,6}})\.(?=\s?(?:#?\d|{ANY_PLACEHOLDER}))"
)
_DOT_BEFORE_SIGN = re.compile(r"\.\s?[\d%{$#\[:]")  # most texts have none, which shows quickly
# Moses's lists were made for news, and lack these.
_OF_MEASURES = ["approx", "avg", "ca", "excl", "incl", "max", "min"]
_OF_REFERENCES = ["chap", "fig", "p", "para", "sect", "sept", "vol"]
_CASELESS_LETTERS = 2  # "no. 2" is as common as "No. 2", but "art." and "mar." are words


def abbreviation_dots(text: str, language: str, learnt: Collection[str]) -> set[int]:
    """The place of each dot that ends an abbreviation before a number or a placeholder."""
    if not _DOT_BEFORE_SIGN.search(text):
        return set()
    known = {*_OF_MEASURES, *_OF_REFERENCES, *learnt}
    return {
        match.end("word")
        for match in _BEFORE_NUMBER.finditer(text)
        if match["word"].lower() in known or match["word"] in _usual_abbreviations(language)
    }


@cache
def _usual_abbreviations(language: str) -> frozenset[str]:
    """Moses's abbreviations of a language, or its English ones if it does not know the language."""
    from sacremoses.corpus import NonbreakingPrefixes

    lines = NonbreakingPrefixes().words(primary_language(language))
    words = {line.split()[0] for line in lines}
    short_words = {word.lower() for word in words if len(word) == _CASELESS_LETTERS}
    return frozenset(word for word in words | short_words if len(word) > 1)
