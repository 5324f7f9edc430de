"""Patterns for further kinds of protected span, which a user gives or a corpus teaches.

Nothing bounds such a pattern, so it runs under a time limit, which Python's own `re` lacks.
"""

from collections.abc import Iterable
from functools import cache

import regex

from ....schemas.errors import DbicsError

ONLY_FOR_WRITTEN_TEXT = "--protect is for text as it is written, which the unicode segmenter cuts"

_MAX_SECONDS = 1.0  # for one pattern on one line
_TRIAL_LETTERS = "aA0_ "  # a trial line repeats one of these, or one of the pattern's own
_TRIAL_LENGTH = 100


def check_patterns(patterns: Iterable[str]) -> None:
    """Refuse a pattern that is malformed, that matches no text at all, or that backtracks badly."""
    for pattern in patterns:
        if _compiled(pattern).fullmatch(""):
            raise DbicsError(f"--protect '{pattern}' matches the empty text")
        for letter in dict.fromkeys(_TRIAL_LETTERS + pattern):
            find_matches(pattern, letter * _TRIAL_LENGTH + "\0")


def find_matches(pattern: str, line: str) -> list[tuple[int, int]]:
    """The start and the end of each match in a line, without any white space around it."""
    try:
        # Other threads wait, since their time would count towards the limit.
        matches = list(_compiled(pattern).finditer(line, concurrent=False, timeout=_MAX_SECONDS))
    except TimeoutError:
        raise DbicsError(
            f"--protect '{pattern}' takes too long on {line[:20]!r}…: "
            "rewrite it so that no two of its parts can match the same text"
        ) from None
    return [
        (match.end() - len(match[0].lstrip()), match.start() + len(match[0].rstrip()))
        for match in matches
        if match[0].strip()
    ]


@cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    """A pattern, ready to match."""
    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise DbicsError(f"--protect '{pattern}' is no regular expression: {error}") from None
