"""What every edit leaves as it is, whatever the memory says for the edit."""

import re
from collections import Counter

from ....etl.writing.numerals.comparison import NUMERAL
from ....etl.writing.segmentation.protected import CODE, NUMBER, find_protected
from .proposals import Proposal, with_plain_marks

_ACRONYM = re.compile(r"[A-Z]{2,}")
_BRACKETS = [("(", ")"), ("[", "]"), ("{", "}"), ("（", "）")]


def is_safe(source: str, text: str, proposal: Proposal) -> bool:
    """Whether an edit keeps the text's capital, numbers, acronyms, spans and paired marks."""
    old = text[proposal.start : proposal.end]
    new = proposal.new
    if proposal.start == 0 and old[:1].isupper() and not new[:1].isupper():
        return False
    if NUMERAL.findall(old) != NUMERAL.findall(new):
        return False
    if (_acronyms(old) & _acronyms(source)) - _acronyms(new):
        return False
    if any(with_plain_marks(side).count('"') % 2 for side in (old, new)):
        return False
    if _open_brackets(old) != _open_brackets(new) or old.count("‘") != new.count("‘"):
        return False
    return _keeps_spans(source, text, proposal.applied_to(text))


def _acronyms(text: str) -> set[str]:
    """A text's runs of Latin capitals."""
    return set(_ACRONYM.findall(text))


def _open_brackets(text: str) -> list[int]:
    """How many more brackets of each kind a text opens than it closes."""
    return [text.count(opening) - text.count(closing) for opening, closing in _BRACKETS]


def _keeps_spans(source: str, text: str, edited: str) -> bool:
    """Whether an edit loses no protected span that the source has, and adds none that it lacks."""
    wanted, before, after = _spans(source), _spans(text), _spans(edited)
    lost = (before & wanted) - after
    added = after - (before | wanted)
    return not lost and all(kind == CODE for _, kind in added)


def _spans(text: str) -> Counter[tuple[str, str]]:
    """A text's protected spans with their classes, but for its numbers."""
    spans = find_protected(text)
    return Counter((text[start:end], kind) for start, end, kind in spans if kind != NUMBER)
