"""Puts back a protected span that an engine has broken up, or has translated."""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Postfix, Prefix

from ...system.results import FLAW, Edit
from ..flaws import strict_spans

_NAME_BETWEEN_SIGNS = re.compile(r"(\W+)(\w+)(\W+)")
_STRAY_WORDS = r"(?P<stray>(?: \w+){1,3})"


def span_edits(source: str, text: str, patterns: Sequence[str]) -> Iterator[Edit]:
    """The edits that could restore each span that a translation lacks, the surest first.

    `#NAME#` may have become `# NAME #`, or `#NAME ab#` with a stray word, or `#Bezeichnung#`.
    """
    wanted = strict_spans(source, patterns)
    lost = wanted - strict_spans(text, patterns)
    guesses = [(span, _with_any_spaces(span)) for span in lost]
    for span in lost:
        if parts := _NAME_BETWEEN_SIGNS.fullmatch(span):
            opening, name, closing = map(_with_any_spaces, parts.groups())
            guesses.append((span, rf"{opening} ?{name}{_STRAY_WORDS} ?{closing}"))
            guesses.append((span, rf"{opening} ?\w+ ?{closing}"))
    for span, pattern in guesses:
        for match in re.finditer(pattern, text, re.IGNORECASE):
            if match[0] not in wanted:
                yield _least_edit(match, span + match.groupdict().get("stray", ""))


def _with_any_spaces(text: str) -> str:
    """A pattern for a text, with or without a space between each two of its characters."""
    return " ?".join(map(re.escape, text))


def _least_edit(match: re.Match[str], replacement: str) -> Edit:
    """The edit that replaces a match, without the ends that the two texts share."""
    before = Prefix.similarity(match[0], replacement)
    old, new = match[0][before:], replacement[before:]
    after = Postfix.similarity(old, new)
    old, new = old[: len(old) - after], new[: len(new) - after]
    return Edit(match.start() + before, match.end() - after, old, new, FLAW)
