"""Fills the empty entries of a gettext catalogue, and marks them as a machine's."""

import logging
from collections.abc import Sequence
from io import StringIO

from ...etl.formats.corpora.catalogue_names import catalogue_name
from ...etl.formats.lines.openings import check_line_ends
from ...etl.formats.plural_categories import PluralForm
from ...etl.formats.po_entries import Entry, read_entries
from .document import Document, Languages
from .po_header import check_languages, complete_header, new_header, plural_forms
from .po_messages import EntryTranslator
from .segments import (
    LOST_ARGUMENTS,
    LookUpSegment,
    TranslateSegments,
    UnitTranslator,
    with_segments_together,
)

log = logging.getLogger(__name__)

# How typographic characters were written in the older charsets, which lack them.
_PLAIN_SPELLINGS = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "„": '"', "…": "...", "–": "-", "—": "-"}
    | {"œ": "oe", "Œ": "OE", "\N{NARROW NO-BREAK SPACE}": "\N{NO-BREAK SPACE}"}
)

Filling = tuple[dict[str, str], UnitTranslator]  # an entry's new strings, and how they were made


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
    forms: Sequence[PluralForm] = []
    if header is not None:
        check_languages(document, header, languages)
        if empty_entries:
            complete_header(header, languages.target, newline)
        if has_plurals:
            forms = plural_forms(document, header, languages.target, newline)
    catalogue = catalogue_name(document.name, languages)

    def translate_entry(entry: Entry, unit: UnitTranslator) -> Filling:
        """What an entry lacks."""
        return EntryTranslator(entry, catalogue, unit).missing_translations(forms), unit

    def translate_entries(look_up: LookUpSegment) -> list[Filling]:
        """What each of the empty entries lacks."""
        return [translate_entry(entry, UnitTranslator(look_up)) for entry in empty_entries]

    fillings = with_segments_together(translate_entries, translate)
    for entry, filling in zip(empty_entries, fillings, strict=True):
        _fill(document, entry, filling, newline)
    if filled := sum(all(entry.translations) for entry in empty_entries):
        log.info("%s: entries filled and marked fuzzy for review: %d", document.name, filled)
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


def _fill(document: Document, entry: Entry, filling: Filling, newline: str) -> None:
    """Write translations into an entry, unless one was left or the charset cannot hold it."""
    translations, unit = filling
    if LOST_ARGUMENTS in unit.problems:
        log.warning("%s:%d: %s", document.name, entry.line, LOST_ARGUMENTS)
    if not translations or unit.is_passed_through:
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
    entry.mark_machine_made(newline, unit.problems)


def _in_charset(text: str, encoding: str) -> str:
    """A text that an encoding can hold, with plain spellings if need be."""
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return text.translate(_PLAIN_SPELLINGS).encode(encoding).decode(encoding)
    return text
