"""Patterns for further kinds of protected span, which a user gives or a corpus teaches.

Nothing bounds such a pattern, so it runs under a time limit, which Python's own `re` lacks.
"""

import time
from collections.abc import Iterable
from functools import cache

import regex

from ....schemas.errors import DbicsError

ONLY_FOR_WRITTEN_TEXT = "--protect is for text as it is written, which the unicode segmenter cuts"

_MAX_SECONDS = 0.5  # of processor time, for one pattern on one line
_FIRST_TRY_SECONDS = 0.3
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
    return [
        (match.end() - len(match[0].lstrip()), match.start() + len(match[0].rstrip()))
        for match in _match_in_time(pattern, line, _FIRST_TRY_SECONDS)
        if match[0].strip()
    ]


def _match_in_time(pattern: str, line: str, seconds: float) -> list[regex.Match[str]]:
    """The matches in a line. The `seconds` double until the pattern itself has used them up.

    Other threads' time counts towards them too, and one try may meet a pause to collect garbage.
    """
    began = time.thread_time()
    try:
        return list(_compiled(pattern).finditer(line, concurrent=False, timeout=seconds))
    except TimeoutError:
        is_first_try = seconds == _FIRST_TRY_SECONDS
        if is_first_try or time.thread_time() - began < _MAX_SECONDS:
            return _match_in_time(pattern, line, 2 * seconds)
        raise DbicsError(
            f"--protect '{pattern}' takes too long on {line[:20]!r}…: "
            "rewrite it so that no two of its parts can match the same text"
        ) from None


@cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    """A pattern, ready to match."""
    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise DbicsError(f"--protect '{pattern}' is no regular expression: {error}") from None
