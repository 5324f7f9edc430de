"""Reads an ICU message as its texts and its choices, and writes it again.

You have {n, plural, one {# file} other {# files}}.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from ...schemas.limits import MAX_ICU_DEPTH
from .apostrophes import QUOTATION
from .plural_categories import PluralForm, plural_categories

COUNT = "{_count}"  # stands for a plural's #, as a placeholder like any other
CHOICE_KINDS = "plural|selectordinal|select"

_CHOICE_START = re.compile(
    rf"\{{\s*+(?P<name>\w++)\s*+,\s*+(?P<kind>{CHOICE_KINDS})\s*+,(?:\s*+offset:\s*+\d++)?"
)
_BRANCH_START = re.compile(r"\s*+(?P<selector>=?[\w.-]++)\s*+\{")
_CHOICE_END = re.compile(r"\s*+\}")
_TEXT = re.compile(rf"''|{QUOTATION}|\{{[^{{}}]*+\}}|[^{{}}']++|'")
_QUOTATION_OR_COUNT = re.compile(rf"''|{QUOTATION}|#")


class IcuSyntaxError(ValueError):
    """A message that starts a choice, and cannot be read."""


class IcuChoice(NamedTuple):
    """An argument that chooses among branches."""

    opening: str  # up to its first selector
    name: str
    kind: str
    branches: dict[str, IcuParts]  # by selector

    def forms(self, language: str) -> Mapping[str, PluralForm]:
        """The forms that a language has for it, by their selectors. A select has none."""
        if self.kind == "select":
            return {}
        return plural_categories(language, is_ordinal=self.kind == "selectordinal")

    def branch_for(self, selector: str) -> IcuParts:
        """The branch that a selector takes."""
        return self.branches.get(selector, self.branches["other"])

    def spell(self, branches: Mapping[str, str]) -> str:
        """The choice with other branches, which are texts in which `COUNT` may stand."""
        spelt = "".join(f" {selector} {{{text}}}" for selector, text in branches.items())
        return f"{self.opening}{spelt}}}".replace(COUNT, "#")


IcuParts = list[str | IcuChoice]  # a message or a branch: texts and choices in turn


def has_choice(message: str) -> bool:
    """Whether a message has a plural or a select."""
    return bool(_CHOICE_START.search(message))


def read_icu_message(message: str) -> IcuParts:
    """A message's texts and choices. A malformed one raises `IcuSyntaxError`."""
    parts, end = _read_parts(message, 0, depth=0, in_plural=False)
    if end < len(message):
        raise IcuSyntaxError("a brace closes nothing")
    return parts


def _read_parts(message: str, position: int, depth: int, in_plural: bool) -> tuple[IcuParts, int]:
    """The texts and choices from a position to the end of their branch, and that end."""
    parts: IcuParts = []
    text_start = position
    while position < len(message) and message[position] != "}":
        if start := _CHOICE_START.match(message, position):
            parts.append(_branch_text(message[text_start:position], in_plural))
            choice, position = _read_choice(message, start, depth + 1, in_plural)
            parts.append(choice)
            text_start = position
        elif text := _TEXT.match(message, position):
            position = text.end()
        else:
            raise IcuSyntaxError("a brace opens no argument")
    return [*parts, _branch_text(message[text_start:position], in_plural)], position


def _read_choice(
    message: str, start: re.Match[str], depth: int, in_plural: bool
) -> tuple[IcuChoice, int]:
    """The choice that starts with a match, and its end."""
    if depth > MAX_ICU_DEPTH:
        raise IcuSyntaxError(f"it has over {MAX_ICU_DEPTH} choices within one another")
    in_plural = in_plural or start["kind"] != "select"
    branches = {}
    position = start.end()
    while branch := _BRANCH_START.match(message, position):
        branches[branch["selector"]], end = _read_parts(message, branch.end(), depth, in_plural)
        position = end + 1
    closing = _CHOICE_END.match(message, position)
    if not closing or "other" not in branches:
        raise IcuSyntaxError(f"its {start['kind']} lacks a closing brace or the branch `other`")
    return IcuChoice(start[0], start["name"], start["kind"], branches), closing.end()


def _branch_text(text: str, in_plural: bool) -> str:
    """A text with `COUNT` for each # that stands for the count."""
    if not in_plural:
        return text
    return _QUOTATION_OR_COUNT.sub(lambda match: COUNT if match[0] == "#" else match[0], text)
