"""A translation's standing: whether a person has approved it, and if not, what it is instead."""

import re
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache


class Standing(StrEnum):
    """How far a translation can be trusted, from the most to the least. Only the first is learnt.

    A translation without any mark is approved.
    """

    APPROVED = "approved"
    DRAFT = "draft"
    MACHINE_MADE = "machine-made"
    REJECTED = "rejected"


_ORDER = list(Standing)
# What tools and people call each standing, in small letters and with a space between words.
_LABELS = {
    Standing.REJECTED: re.compile(r"(?:.* )?rejected\b.*|disapproved|declined"),
    Standing.MACHINE_MADE: re.compile(
        r"(?:raw |leveraged )?n?mt(?: suggestion)?|machine(?: made)?"
        r"|(?:machine|auto|automatic|automated) translat(?:ed|ion)"
    ),
    Standing.DRAFT: re.compile(
        r"draft|fuzzy|new|initial|pending|in progress|in review|pre ?translated|needs .*"
        r"|(?:un|not )(?:approved|confirmed|proofed|reviewed|started|translated|finished)"
    ),
}
_EXTENSION_PREFIX = re.compile(r"\A(?:x-|\w+:)")  # of a tool's own value, in XLIFF 1.2 and in 2
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_YES = ("true", "yes", "1", "x", "fuzzy")
_NO = ("false", "no", "0")
_STATUS_FIELDS = ("status", "state")
STANDING_FIELDS = ("fuzzy", "approved", *_STATUS_FIELDS)  # as `standing_of_field` knows them


def lowest_standing(standings: Iterable[Standing]) -> Standing:
    """The standing of a translation that has several marks: that which trusts it least."""
    return max(standings, key=_ORDER.index, default=Standing.APPROVED)


@lru_cache(maxsize=1024)
def standing_of_label(label: str) -> Standing:
    """The standing that a status names, as `x-rejected`, `Needs review` or `MachineTranslated` do.

    A label that says nothing against a translation leaves it approved.
    """
    own_part = _EXTENSION_PREFIX.sub("", label.strip())
    words = _BETWEEN_WORDS.sub(" ", own_part).strip().lower()
    for standing, pattern in _LABELS.items():
        if pattern.fullmatch(words):
            return standing
    return Standing.APPROVED


def standing_of_field(name: str, value: str) -> Standing:
    """The standing that a table's cell or a memory's property gives, by its name in lower case."""
    if name in _STATUS_FIELDS:
        return standing_of_label(value)
    answer = value.strip().lower()
    if (name == "fuzzy" and answer in _YES) or (name == "approved" and answer in _NO):
        return Standing.DRAFT
    return Standing.APPROVED
