"""Translates a message of a JSON catalogue, in the syntax of whichever library reads it."""

import re
from functools import partial

from .format_strings import Syntax, translate_format_string
from .icu_messages import has_choice, translate_icu_message
from .segments import TranslateSegment, translate_between_blanks

_REFERENCES = Syntax(
    re.compile(
        r"""(\$t\([^()]*+\)                    # i18next's other message
        | \$\w++\$ | \$\d                      # Chrome's placeholders
        | (?<!\w)@(?:\.\w++)?:\w++(?:\.\w++)*+  # Vue I18n's other message
        | </?\d++/?>                           # react-i18next's elements
        | '[{}][^']*+'(?!\w) | \{\{[^{}]*+\}\} | \{[^{}]*+\})""",
        re.VERBOSE,
    ),
    sequential=re.compile(r"\{\}|</?\d"),
    special_characters="",
)
_BETWEEN_FORMS = " | "  # of a plural in Vue I18n
# To ICU, the apostrophe of l'{name} would start a quotation. The typographic one is safe anywhere.
_QUOTING_APOSTROPHE = re.compile(r"(?<=\w)'(?=\{(?!\{)|<)")


def translate_app_message(message: str, language: str, translate: TranslateSegment) -> str:
    """A message's translation, with its references. A malformed choice raises `IcuSyntaxError`."""
    translate_text = partial(_translate_text, translate)
    if has_choice(message):
        return translate_icu_message(message, language, translate_text)
    return _BETWEEN_FORMS.join(map(translate_text, message.split(_BETWEEN_FORMS)))


def _translate_text(translate: TranslateSegment, text: str) -> str:
    """The translation of a text without choices."""
    translate = partial(translate_between_blanks, translate)
    translation = translate_format_string(text, [_REFERENCES], translate)
    if _QUOTING_APOSTROPHE.search(text):
        return translation
    return _QUOTING_APOSTROPHE.sub("’", translation)
