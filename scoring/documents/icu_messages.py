"""Translates an ICU message branch by branch, and gives each plural the target's categories.

{n, plural, one {# file} other {# files}}     {n, plural, one {# fichier} many {…} other {…}}
"""

import re
from typing import NamedTuple

from ...etl.formats.plural_categories import CATEGORIES, plural_categories
from ...schemas.limits import MAX_ICU_DEPTH
from .inline import InlineCode, InlinePiece, text_runs
from .neutral_tags import translate_passage
from .passages import rewrite_passage
from .segments import TranslateSegment

_CHOICE_START = re.compile(
    r"\{\s*+(?P<name>\w++)\s*+,\s*+(?P<kind>plural|selectordinal|select)\s*+,"
    r"(?:\s*+offset:\s*+\d++)?"
)
_BRANCH_START = re.compile(r"\s*+(?P<selector>=?[\w.-]++)\s*+\{")
_CHOICE_END = re.compile(r"\s*+\}")
_QUOTED = r"'[{}#](?:[^']|'')*+'"  # which is text, whatever it holds
_TEXT = re.compile(rf"''|{_QUOTED}|\{{[^{{}}]*+\}}|[^{{}}']++|'")
_QUOTED_OR_COUNT = re.compile(rf"''|{_QUOTED}|#")
_COUNT = "{_count}"  # stands for #, as a placeholder that the translator keeps


class IcuSyntaxError(ValueError):
    """A message that starts a choice, and cannot be read."""


class _IcuChoice(NamedTuple):
    """An argument that chooses among branches."""

    opening: str  # up to its first selector
    name: str
    kind: str
    branches: dict[str, "list[str | _IcuChoice]"]  # by selector


def has_choice(message: str) -> bool:
    """Whether a message has a plural or a select."""
    return bool(_CHOICE_START.search(message))


def translate_icu_message(message: str, language: str, translate: TranslateSegment) -> str:
    """A message with its branches translated into a language, and the text around them too."""
    parts, end = _read_parts(message, 0, depth=0)
    if end < len(message):
        raise IcuSyntaxError("a brace closes nothing")
    return _translate_parts(parts, language, translate, in_plural=False)


def _read_parts(message: str, position: int, depth: int) -> tuple[list[str | _IcuChoice], int]:
    """The texts and choices from a position to the end of their branch, and that end."""
    parts: list[str | _IcuChoice] = []
    text_start = position
    while position < len(message) and message[position] != "}":
        if start := _CHOICE_START.match(message, position):
            parts.append(message[text_start:position])
            choice, position = _read_choice(message, start, depth + 1)
            parts.append(choice)
            text_start = position
        elif text := _TEXT.match(message, position):
            position = text.end()
        else:
            raise IcuSyntaxError("a brace opens no argument")
    return [*parts, message[text_start:position]], position


def _read_choice(message: str, start: re.Match[str], depth: int) -> tuple[_IcuChoice, int]:
    """The choice that starts with a match, and its end."""
    if depth > MAX_ICU_DEPTH:
        raise IcuSyntaxError(f"it has over {MAX_ICU_DEPTH} choices within one another")
    branches = {}
    position = start.end()
    while branch := _BRANCH_START.match(message, position):
        branches[branch["selector"]], end = _read_parts(message, branch.end(), depth)
        position = end + 1
    closing = _CHOICE_END.match(message, position)
    if not closing or "other" not in branches:
        raise IcuSyntaxError(f"its {start['kind']} lacks a closing brace or the branch `other`")
    return _IcuChoice(start[0], start["name"], start["kind"], branches), closing.end()


def _translate_parts(
    parts: list[str | _IcuChoice], language: str, translate: TranslateSegment, in_plural: bool
) -> str:
    """A message or a branch, in whose sentence each choice moves as a word."""
    pieces: list[InlinePiece] = []
    for part in parts:
        if isinstance(part, _IcuChoice):
            translation = _translate_choice(part, language, translate, in_plural)
            pieces.append(InlineCode(translation, is_word=True))
        else:
            pieces += text_runs(_QUOTED_OR_COUNT.sub(_count_hidden, part) if in_plural else part)
    translation = rewrite_passage(pieces, lambda body: translate_passage(body, translate, str))
    return translation.replace(_COUNT, "#")


def _count_hidden(match: re.Match[str]) -> str:
    """The placeholder for a # that stands for the count, or else quoted text as it is."""
    return _COUNT if match[0] == "#" else match[0]


def _translate_choice(
    choice: _IcuChoice, language: str, translate: TranslateSegment, in_plural: bool
) -> str:
    """A choice with its branches translated."""
    in_plural = in_plural or choice.kind != "select"
    forms = {
        selector: _translate_parts(parts, language, translate, in_plural)
        for selector, parts in choice.branches.items()
    }
    if choice.kind != "select":
        forms = _in_categories(forms, choice, language)
    branches = "".join(f" {selector} {{{text}}}" for selector, text in forms.items())
    return f"{choice.opening}{branches}}}"


def _in_categories(forms: dict[str, str], choice: _IcuChoice, language: str) -> dict[str, str]:
    """A plural's forms for exact numbers, such as =0, and then one for each of a language's."""
    categories = plural_categories(language, is_ordinal=choice.kind == "selectordinal")
    count = "#" if "#" in forms["other"] else f"{{{choice.name}"
    exact = {selector: text for selector, text in forms.items() if selector not in CATEGORIES}
    models = {name: categories.model_of(name, forms, count) for name in categories.names}
    return exact | {name: forms[model] for name, model in models.items()}
