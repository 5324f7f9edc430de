"""Reads pairs from a gettext catalogue."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import DbicsError
from ..encodings import encoding_fault
from ..message_context import MessageContext, MessagePair
from ..plural_categories import ONE, PluralForm, gettext_forms
from ..plural_counts import source_of_form
from ..po_entries import PO_ENCODING, Entry, read_entries
from .catalogue_names import catalogue_name
from .copying import copy_lines
from .direction import MESSAGE_LANGUAGE, Declared, direction_of, with_target_from_path
from .files import CorpusFile
from .found_pair import FoundPair
from .languages import OtherLanguagesError, language_of_code
from .omissions import NO_TRANSLATION, OBSOLETE, Omissions

_OPENING_ENTRIES = 100  # among which the header is sought; it is nearly always the first
_DEFAULT_RULE = "nplurals=2; plural=n != 1;"  # gettext's
_ONE_FORM_RULE = "nplurals=1; plural=0;"
# Words that no other language has so often, and the share of messages that shows English by them.
_ENGLISH_WORD = re.compile(r"\b(?:the|and|with|this|that|your?|from|cannot)\b", re.IGNORECASE)
_ENGLISH_SHARE = 0.1

copy_po = partial(copy_lines, declaration=PO_ENCODING)


def languages_of(file: CorpusFile, encoding: str) -> Declared:
    """The languages in a catalogue's header, which is found without reading on."""
    entries = _read_entries(file, encoding)
    header = _header(entries)
    return Declared(header.header_value("X-Source-Language"), header.header_value("Language"))


def read_po(
    file: CorpusFile, settings: CorpusFileSettings, omissions: Omissions
) -> Iterator[FoundPair]:
    """The pairs of a catalogue's translated entries. Each plural form gives one."""
    languages = with_target_from_path(file, languages_of(file, settings.encoding), settings)
    direction = direction_of(languages, settings)
    if direction is None:
        raise OtherLanguagesError(str(file), settings, languages)
    entries = list(_read_entries(file, settings.encoding))
    _check_encoding(file, entries)
    plural_forms = _plural_forms(_header(entries))
    messages = [entry for entry in entries if entry.fields and not entry.is_header]
    if language_of_code(languages.target) == MESSAGE_LANGUAGE and _repeats_messages(messages):
        raise OtherLanguagesError(str(file), settings, languages)
    if not languages.source:
        assumed = settings.source_language if direction == "forward" else settings.target_language
        _check_messages(file, messages, assumed)

    catalogue = catalogue_name(str(file), [settings.source_language, settings.target_language])
    for entry in messages:
        line = entry.first_line
        if entry.is_obsolete:
            omissions.count(OBSOLETE, line)
            continue
        for message, translation, context in _entry_pairs(entry, plural_forms, catalogue):
            if not translation:
                omissions.count(NO_TRANSLATION, line)
            elif direction == "reversed":
                yield FoundPair(line, translation, message, entry.standing, languages.source)
            else:
                code = languages.target
                yield FoundPair(line, message, translation, entry.standing, code, context=context)


def _read_entries(file: CorpusFile, encoding: str) -> Iterator[Entry]:
    """A catalogue's entries."""
    lines = (f"{line}\n" for line in file.lines(encoding, PO_ENCODING))
    return read_entries(str(file), lines, any_escape=True)


def _check_encoding(file: CorpusFile, entries: Iterable[Entry]) -> None:
    """Refuse a message with a byte that could not be decoded. A comment may have one."""
    for entry in entries:
        lines = [line for each in entry.fields.values() for line in each.lines]
        if fault := encoding_fault(str(file), entry.line, "".join(lines)):
            raise fault


def _check_messages(file: CorpusFile, messages: list[Entry], language: str) -> None:
    """Refuse messages that would be taken for a language, where they are plainly English."""
    if language_of_code(language) in ("", MESSAGE_LANGUAGE):
        return
    english = sum(bool(_ENGLISH_WORD.search(entry.text_of("msgid"))) for entry in messages)
    if english > _ENGLISH_SHARE * len(messages):
        raise DbicsError(
            f"{file}: its messages look English, not {language}; "
            f"if they are {language}, add X-Source-Language: {language} to its header"
        )


def _header(entries: Iterable[Entry]) -> Entry:
    """A catalogue's header, or an empty entry if it has none."""
    return next((entry for entry in islice(entries, _OPENING_ENTRIES) if entry.is_header), Entry())


def _repeats_messages(entries: Iterable[Entry]) -> bool:
    """Whether a catalogue has no text but its messages, as one for their own language has."""
    for entry in entries:
        if set(entry.translations) - {"", entry.text_of("msgid"), entry.text_of("msgid_plural")}:
            return False
    return True


def _plural_forms(header: Entry) -> Sequence[PluralForm]:
    """The forms that a catalogue's language has."""
    try:
        return gettext_forms(header.header_value("Plural-Forms"))
    except ValueError:  # a template's rule is the word EXPRESSION
        return gettext_forms(_DEFAULT_RULE)


def _entry_pairs(
    entry: Entry, forms: Sequence[PluralForm], catalogue: str
) -> Iterator[MessagePair]:
    """An entry's messages with their translations. A language's only form goes with the plural."""
    singular = entry.text_of("msgid")
    plural = entry.text_of("msgid_plural")
    context = MessageContext(catalogue, entry.text_of("msgctxt"), plural.strip())
    if not plural:
        yield MessagePair(singular, entry.text_of("msgstr"), context)
        return
    if len(entry.translations) == 1:
        forms = gettext_forms(_ONE_FORM_RULE)
    for form, translation in zip(forms, entry.translations, strict=False):
        source = source_of_form(singular if form.number == ONE else plural, plural, translation)
        yield MessagePair(source, translation, context._replace(number=form.number))
