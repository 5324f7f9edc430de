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
_BETWEEN_FORMS = " | "  # of a plural in Vue I18n


def translate_app_message(message: Segment, unit: UnitTranslator) -> str | None:
    """A message's translation, or None if it has none with the message's references."""
    translation = unit.translate(message)
    if translation.in_context or has_choice(message.text):
        return translation.text
    forms = message.text.split(_BETWEEN_FORMS)
    translations = [translation.text] if len(forms) == 1 else list(map(unit, forms))
    checked = []
    for form, text in zip(forms, translations, strict=True):
        if (with_references := with_same_references(form, text, unit)) is None:
            return None
        checked.append(with_references)
    return with_safe_apostrophes(_BETWEEN_FORMS.join(checked), message.text)


def with_same_references(text: str, translation: str, translate: TranslateSegment) -> str | None:
    """A text's translation if it has the text's references, or another that has, or None."""
    return with_same_arguments(text, translation, [_REFERENCES], translate)
