"""Translates a message of a JSON catalogue, in the syntax of whichever library reads it."""

import re

from ...etl.formats.apostrophes import with_safe_apostrophes
from ...etl.formats.icu_syntax import has_choice
from .format_strings import Syntax, with_same_arguments
from .segments import Segment, TranslateSegment, UnitTranslator

_REFERENCES = Syntax(
    re.compile(
        r"""(\$t\([^()]*+\)                    # i18next's other message
        | \$\w++\$ | \$\d                      # Chrome's placeholders
        | (?<!\w)@(?:\.\w++)?:\w++(?:\.\w++)*+  # Vue I18n's other message
        | </?\d++/?>                           # react-i18next's elements
        | (?<!')'[{}][^']*+'(?!\w) | \{\{[^{}]*+\}\} | \{[^{}]*+\})""",
        re.VERBOSE,
    ),
    sequential=re.compile(r"\{\}|</?\d"),
)
# Vue I18n and Laravel put a bar between a plural's forms. One inside braces or a tag is no such.
_BAR = r"\s?\|(?![^{}<>]{0,300}+[}>])\s*+"
_RANGE = r"\[[\d*]++,\s?[\d*]++\]"  # of the counts that take one of Laravel's forms, as [2,*]
_COUNTS = rf"(?:\{{\d++\}}|{_RANGE})\s*+"


def translate_app_message(message: Segment, unit: UnitTranslator) -> str | None:
    """A message's translation, or None if it has none with the message's references."""
    if has_choice(message.text) or unit.look_up(message).in_context:
        return unit.translate(message).text
    parts = _cut_into_forms(message.text)
    forms = parts[::2]
    translations = [unit.translate(message).text] if len(forms) == 1 else list(map(unit, forms))
    checked = []
    for form, text in zip(forms, translations, strict=True):
        if (with_references := with_same_references(form, text, unit)) is None:
            return None
        checked.append(with_references)
    parts[::2] = checked
    return with_safe_apostrophes("".join(parts), message.text)


def _cut_into_forms(message: str) -> list[str]:
    """A message's forms and what stands between them, in turn. Without a range, {0} is a value."""
    if re.search(_BAR + _RANGE, message):
        return re.split(rf"((?:\A|{_BAR}){_COUNTS}|{_BAR})", message)
    return re.split(f"({_BAR})", message)


def with_same_references(text: str, translation: str, translate: TranslateSegment) -> str | None:
    """A text's translation if it has the text's references, or another that has, or None."""
    return with_same_arguments(text, translation, [_REFERENCES], translate)
