"""A catalogue's header: its language and plural rule, and what a template must have filled in."""

import re
from collections.abc import Sequence

from babel import Locale, UnknownLocaleError
from babel.messages.plurals import get_plural

from ...etl.formats.corpora.languages import language_of_code
from ...etl.formats.plural_categories import PluralForm, gettext_forms
from ...etl.formats.po_entries import Entry
from ...schemas.errors import InputError
from .document import Document, Languages

_UNSET_CHARSET = re.compile(r"charset=(?:CHARSET|ASCII)")  # as xgettext and msginit leave it
_LANGUAGE_FIELD = re.compile("^Language:", re.MULTILINE)
_UNSET_LANGUAGES = ("", "LANGUAGE", "LL")


def check_languages(document: Document, header: Entry, languages: Languages) -> None:
    """Refuse a catalogue whose header names other languages than the system's."""
    names = ["X-Source-Language", "Language"]
    for side, name, wanted in zip(Languages._fields, names, languages, strict=True):
        declared = header.header_value(name)
        if declared not in (*_UNSET_LANGUAGES, "C"):
            document.check_language(_line_of(header, name), side, declared, wanted)


def complete_header(header: Entry, language: str, newline: str) -> None:
    """Fill in the charset, the language and the plural rule, where a template has them open."""
    content_type = header.header_value("Content-Type")
    lacks_charset = _UNSET_CHARSET.search(content_type)
    if lacks_charset:
        _set(header, "Content-Type", _UNSET_CHARSET.sub("charset=UTF-8", content_type), newline)
    asks_for_language = lacks_charset or _LANGUAGE_FIELD.search(header.text_of("msgstr"))
    if asks_for_language and header.header_value("Language") in _UNSET_LANGUAGES:
        _set(header, "Language", language.replace("-", "_"), newline)
    if "INTEGER" in header.header_value("Plural-Forms"):
        _set(header, "Plural-Forms", _usual_plural_forms(language), newline)


def plural_forms(
    document: Document, header: Entry, language: str, newline: str
) -> Sequence[PluralForm]:
    """The forms of the header's plural rule. A header that has none is given the language's."""
    declared = header.header_value("Plural-Forms")
    if not declared:
        declared = _usual_plural_forms(language)
        _set(header, "Plural-Forms", declared, newline)
    try:
        return gettext_forms(declared)
    except ValueError as error:
        line = _line_of(header, "Plural-Forms")
        raise InputError(document.name, line, "bad Plural-Forms", str(error)) from error


def new_header(newline: str) -> Entry:
    """A header for a catalogue that needs a plural rule and has nowhere to state it."""
    header = Entry()
    header.set_text("msgid", "", newline)
    header.set_text("msgstr", "Content-Type: text/plain; charset=UTF-8\n", newline)
    return header


def _usual_plural_forms(language: str) -> str:
    """A language's Plural-Forms by Babel, or else gettext's default, which is that of English."""
    try:
        locale = Locale.parse(language_of_code(language))
    except (ValueError, UnknownLocaleError):
        locale = Locale("en")
    return get_plural(locale).plural_forms


def _line_of(header: Entry, name: str) -> int:
    """The number of the line on which one of a header's fields starts."""
    lines = [line for field in header.fields.values() for line in field.lines]
    numbers = (number for number, line in enumerate(lines, header.line) if f'"{name}:' in line)
    return next(numbers, header.line)


def _set(header: Entry, name: str, value: str, newline: str) -> None:
    """Replace one of a header's fields, or add it at the end."""
    lines = header.text_of("msgstr").removesuffix("\n").split("\n")
    names = [line.partition(":")[0] for line in lines]
    if name in names:
        lines[names.index(name)] = f"{name}: {value}"
    else:
        lines.append(f"{name}: {value}")
    header.set_text("msgstr", "".join(f"{line}\n" for line in lines if line), newline)
