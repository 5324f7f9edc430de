"""Translates an ICU message branch by branch, and gives each plural the target's categories.

{n, plural, one {# file} other {# files}}     {n, plural, one {# fichier} many {…} other {…}}
"""

from collections.abc import Callable
from typing import NamedTuple

from ...etl.formats.icu_syntax import COUNT, IcuChoice, IcuParts, read_icu_message
from ...etl.formats.plural_categories import CATEGORIES
from ...etl.formats.plural_counts import counted_singular
from .inline import InlineCode, InlinePiece, text_runs
from .neutral_tags import translate_passage
from .passages import rewrite_passage


class Count(NamedTuple):
    """The count for which a text is translated."""

    number: str  # that takes the same plural form
    singular: str  # the text for a count of one, with that count in it, if it is known


ANY_COUNT = Count("", "")

TranslateBranch = Callable[[str, Count], str]


def translate_icu_message(message: str, language: str, translate: TranslateBranch) -> str:
    """A message with its branches translated into a language, and the text around them too."""
    return _translate_parts(read_icu_message(message), ANY_COUNT, language, translate)


def _translate_parts(
    parts: IcuParts, count: Count, language: str, translate: TranslateBranch
) -> str:
    """A message or a branch, in whose sentence each choice moves as a word."""
    pieces: list[InlinePiece] = []
    for part in parts:
        if isinstance(part, IcuChoice):
            translation = _translate_choice(part, count, language, translate)
            pieces.append(InlineCode(translation, is_word=True))
        else:
            pieces += text_runs(part)

    def translate_body(body: list[InlinePiece]) -> str:
        """The translation of the pieces, less the white space around them."""
        return translate_passage(body, lambda text: translate(text, count), str)

    return rewrite_passage(pieces, translate_body)


def _translate_choice(
    choice: IcuChoice, count: Count, language: str, translate: TranslateBranch
) -> str:
    """A choice with its branches for exact values, such as =0, and then one for each form."""
    forms = choice.forms(language)
    branches = {
        selector: _translate_parts(parts, ANY_COUNT if forms else count, language, translate)
        for selector, parts in choice.branches.items()
        if not forms or selector not in CATEGORIES
    }
    for_one = _with_count(choice.branch_for("one"), choice)
    singular = "".join(part for part in for_one if isinstance(part, str)).strip()
    for category, form in forms.items():
        parts = choice.branch_for(category)
        if not form.may_omit_count:
            parts = _with_count(parts, choice)
        branches[category] = _translate_parts(
            parts, Count(form.number, singular), language, translate
        )
    return choice.spell(branches)


def _with_count(parts: IcuParts, plural: IcuChoice) -> IcuParts:
    """A plural's branch as it serves many counts. One such as "a file" cannot serve for 21."""
    general = plural.branches["other"]
    if _shows_count(parts, plural.name) or not _shows_count(general, plural.name):
        return parts
    match parts, general:
        case [str(singular)], [str(general_text)]:
            return [counted_singular(singular, general_text)]
    return general


def _shows_count(parts: IcuParts, name: str) -> bool:
    """Whether a branch has the count of the plural with this name, at any depth."""
    for part in parts:
        if isinstance(part, IcuChoice):
            if any(_shows_count(branch, name) for branch in part.branches.values()):
                return True
        elif COUNT in part or f"{{{name}" in part:
            return True
    return False
