"""Reads pairs from a gettext catalogue."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from gettext import c2py
from itertools import islice

from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import DbicsError
from ..encodings import encoding_fault
from ..po_entries import PO_ENCODING, Entry, read_entries
from .copying import copy_lines
from .direction import MESSAGE_LANGUAGE, Declared, direction_of, with_target_from_path
from .files import CorpusFile
from .found_pair import FoundPair
from .languages import OtherLanguagesError, language_of_code
from .omissions import NO_TRANSLATION, OBSOLETE, Omissions, Pair

_OPENING_ENTRIES = 100  # among which the header is sought; it is nearly always the first
_PLURAL_RULE = re.compile(r"plural\s*=([^;]+)")
_SEVERAL = 5  # a count that takes the general plural, also where 2 to 4 have forms of their own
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
    """The pairs of a catalogue's translated entries. An entry with a plural gives two."""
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

    for entry in messages:
        line = entry.first_line
        if entry.is_obsolete:
            omissions.count(OBSOLETE, line)
            continue
        for message, translation in _entry_pairs(entry, *plural_forms):
            if not translation:
                omissions.count(NO_TRANSLATION, line)
            elif direction == "reversed":
                yield FoundPair(line, translation, message, entry.standing, languages.source)
            else:
                yield FoundPair(line, message, translation, entry.standing, languages.target)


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


def _plural_forms(header: Entry) -> tuple[int, int]:
    """The indices of the forms that a catalogue's language uses for one and for several."""
    rule = _PLURAL_RULE.search(header.header_value("Plural-Forms"))
    try:
        form_of = c2py(rule[1].strip() if rule else "n != 1")
        return form_of(1), form_of(_SEVERAL)
    except (ValueError, ZeroDivisionError):  # a template's rule is the word EXPRESSION
        return 0, 1


def _entry_pairs(entry: Entry, singular: int, plural: int) -> list[Pair]:
    """An entry's messages with their translations. A language's only form goes with the plural."""
    message = entry.text_of("msgid")
    plural_message = entry.text_of("msgid_plural")
    if not plural_message:
        return [(message, entry.text_of("msgstr"))]
    if singular == plural or len(entry.translations) == 1:
        return [(plural_message, entry.text_of("msgstr[0]"))]
    return [
        (message, entry.text_of(f"msgstr[{singular}]")),
        (plural_message, entry.text_of(f"msgstr[{plural}]")),
    ]
