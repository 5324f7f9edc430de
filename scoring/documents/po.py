"""Fills the empty entries of a gettext catalogue, and marks them as a machine's."""

import logging
from functools import partial
from io import StringIO

from ...etl.formats.lines.openings import check_line_ends
from ...etl.formats.po_entries import Entry, read_entries
from .document import Document, Languages
from .format_strings import (
    only_omits_arguments,
    syntaxes_of,
    takes_same_arguments,
    translate_format_string,
)
from .po_header import PluralRule, check_languages, complete_header, new_header, plural_rule
from .segments import (
    TranslateSegment,
    TranslateSegments,
    translate_between_blanks,
    with_segments_together,
)

log = logging.getLogger(__name__)

# How typographic characters were written in the older charsets, which lack them.
_PLAIN_SPELLINGS = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "„": '"', "…": "...", "–": "-", "—": "-"}
    | {"œ": "oe", "Œ": "OE", "\N{NARROW NO-BREAK SPACE}": "\N{NO-BREAK SPACE}"}
)

Translations = dict[str, str]  # of one entry, by keyword, such as msgstr[1]


def translate_po(document: Document, languages: Languages, translate: TranslateSegments) -> str:
    """A catalogue with its empty entries filled. Its other lines are as they were."""
    newline = document.newline
    entries = entries_of(document)
    empty_entries = [entry for entry in entries if _needs_translation(entry)]
    _report_fuzzy(document, entries)
    has_plurals = any("msgid_plural" in entry.fields for entry in empty_entries)

    header = next((entry for entry in entries if entry.is_header), None)
    if header is None and has_plurals:
        header = new_header(newline)
        entries[:0] = [header, Entry(comments=[newline])]
    rule = None
    if header is not None:
        check_languages(document, header, languages)
        if empty_entries:
            complete_header(header, languages.target, newline)
        if has_plurals:
            rule = plural_rule(document, header, languages.target, newline)

    def translate_entries(translate_segment: TranslateSegment) -> list[Translations]:
        """What each of the empty entries lacks."""
        return [_translate_entry(entry, rule, translate_segment) for entry in empty_entries]

    all_translations = with_segments_together(translate_entries, translate)
    for entry, translations in zip(empty_entries, all_translations, strict=True):
        _fill(document, entry, translations, newline)
    text = "".join(entry.spell() for entry in entries)
    return text if document.text.endswith("\n") else text.removesuffix(newline)


def entries_of(document: Document) -> list[Entry]:
    """A catalogue's entries, which spell all of its text."""
    check_line_ends(document.name, document.text.encode())
    return list(read_entries(document.name, StringIO(document.text, newline="\n")))


def _needs_translation(entry: Entry) -> bool:
    """Whether an entry has a message, and lacks its translation or one of its plural forms."""
    is_current = bool(entry.text_of("msgid")) and not entry.is_obsolete
    return is_current and not all(entry.translations)


def _report_fuzzy(document: Document, entries: list[Entry]) -> None:
    """Count the entries that are left though fuzzy, as msgmerge makes one whose message changed."""
    lines = [
        entry.line
        for entry in entries
        if "fuzzy" in entry.flags and entry.text_of("msgid") and not entry.is_obsolete
        if all(entry.translations)
    ]
    if lines:
        log.warning(
            "%s: fuzzy entries left for review: %d, the first at line %d. "
            "To have them translated again, empty them with msgattrib --clear-fuzzy --empty",
            document.name,
            len(lines),
            lines[0],
        )


def _translate_entry(
    entry: Entry, rule: PluralRule | None, translate: TranslateSegment
) -> Translations:
    """The translations that an entry lacks."""
    syntaxes = syntaxes_of(entry.flags)
    translate = partial(translate_between_blanks, translate)
    translations = {}
    for keyword, message in _message_of_each_form(entry, rule).items():
        if not entry.text_of(keyword):
            translations[keyword] = translate_format_string(message, syntaxes, translate)
    return translations


def _message_of_each_form(entry: Entry, rule: PluralRule | None) -> dict[str, str]:
    """The message that each msgstr of an entry translates.

    The singular has its own form only where the program could give it the plural's arguments.
    """
    singular = entry.text_of("msgid")
    if rule is None or "msgid_plural" not in entry.fields:
        return {"msgstr": singular}
    plural = entry.text_of("msgid_plural")
    fits = only_omits_arguments if rule.singular_may_omit_count else takes_same_arguments
    own_form = rule.singular if fits(singular, plural, syntaxes_of(entry.flags)) else None
    return {
        f"msgstr[{form}]": singular if form == own_form else plural for form in range(rule.forms)
    }


def _fill(document: Document, entry: Entry, translations: Translations, newline: str) -> None:
    """Write translations into an entry, unless the catalogue's charset cannot hold them."""
    if not translations:
        return
    try:
        texts = [_in_charset(text, document.encoding.codec) for text in translations.values()]
    except UnicodeEncodeError as error:
        log.warning(
            "%s:%d: left empty: %s has no %r; convert the file with msgconv --to-code=UTF-8",
            document.name,
            entry.line,
            document.encoding.codec,
            error.object[error.start],
        )
        return
    for keyword, text in zip(translations, texts, strict=True):
        entry.set_text(keyword, text, newline)
    # A template has two empty forms, even for a language with one.
    entry.fields = {
        keyword: field
        for keyword, field in entry.fields.items()
        if field.text or not keyword.startswith("msgstr")
    }
    entry.mark_machine_made(newline)


def _in_charset(text: str, encoding: str) -> str:
    """A text that an encoding can hold, with plain spellings if need be."""
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return text.translate(_PLAIN_SPELLINGS).encode(encoding).decode(encoding)
    return text
