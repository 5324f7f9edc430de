"""The language for which a path is named, as `fr.json`, `app_fr.arb` and `fr/common.json` are."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from .languages import language_of_code

_CODE = re.compile(
    r"(?<![^/._-])(?=(?P<code>[a-z]{2,3}(?:[-_](?:[A-Z]{2}|\d{3}|[A-Z][a-z]{3}))*)(?:[/.]|\Z))"
)


class NamedLanguage(NamedTuple):
    """A path, cut around a language's code."""

    before: str
    code: str
    after: str


def named_languages(path: str, languages: Container[str]) -> Iterator[NamedLanguage]:
    """Each place where a path names one of some languages."""
    for match in _CODE.finditer(path):
        if language_of_code(match["code"]) in languages:
            yield NamedLanguage(path[: match.start()], match["code"], path[match.end("code") :])
