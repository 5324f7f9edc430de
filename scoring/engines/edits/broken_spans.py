"""Puts back a protected span that an engine has broken up with spaces, or has translated."""

import re
from collections.abc import Iterator, Sequence
from os.path import commonprefix

from ...system.results import FLAW, Edit
from ..flaws import strict_spans

_NAME_BETWEEN_SIGNS = re.compile(r"(\W+)\w+(\W+)")


def span_edits(source: str, text: str, patterns: Sequence[str]) -> Iterator[Edit]:
    """The edits that could restore each span that a translation lacks, the surest first.

    `# NAME #` is `#NAME#` with spaces, and `{Anzahl}` may be `{count}` under another name.
    """
    wanted = strict_spans(source, patterns)
    lost = list(wanted - strict_spans(text, patterns))
    spaced = [(span, _with_any_spaces(span)) for span in lost]
    signed = [(span, _NAME_BETWEEN_SIGNS.fullmatch(span)) for span in lost]
    renamed = [
        (span, rf"{_with_any_spaces(signs[1])} ?\w+ ?{_with_any_spaces(signs[2])}")
        for span, signs in signed
        if signs
    ]
    for span, pattern in spaced + renamed:
        for match in re.finditer(pattern, text, re.IGNORECASE):
            if match[0] not in wanted:
                yield _least_edit(match, span)


def _with_any_spaces(text: str) -> str:
    """A pattern for a text, with or without a space between each two of its characters."""
    return " ?".join(map(re.escape, text))


def _least_edit(match: re.Match[str], span: str) -> Edit:
    """The edit that turns a match into a span, without the ends that the two share."""
    before = len(commonprefix([match[0], span]))
    old, new = match[0][before:], span[before:]
    after = len(commonprefix([old[::-1], new[::-1]]))
    old, new = old[: len(old) - after], new[: len(new) - after]
    return Edit(match.start() + before, match.end() - after, old, new, FLAW)
