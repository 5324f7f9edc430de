"""Reads pairs from a gettext catalogue."""

import re
from collections.abc import Iterator
from gettext import c2py
from tempfile import NamedTemporaryFile

import polib

from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import InputError
from .characters import encoding_fault, numbered_lines, open_text
from .direction import MESSAGE_LANGUAGE, Declared, direction_of, with_target_from_path
from .files import CorpusFile
from .languages import OtherLanguagesError, language_of_code
from .omissions import FUZZY, NO_TRANSLATION, OBSOLETE, CorpusEntry, Omissions, Pair

# A template says CHARSET, and a file that says ASCII may have gained UTF-8 since.
PO_ENCODING = re.compile(rb"Content-Type:[^\n]*?charset=(?!CHARSET|ASCII)([\w.-]+)")
_HEADER_CHARACTERS = 1 << 16  # more than any header has, with the credits above it
_HEADER = re.compile(r'^msgid\s+""\s+msgstr((?:\s+".*")+)', re.MULTILINE)
_LINE_WITH_STRING = re.compile(r'\s*(?:msg\S+\s+)?"')
_WHOLE_STRING = re.compile(r'(?:[^"\\]++|\\.)*+"\s*')  # after its opening mark
_PLURAL_RULE = re.compile(r"plural\s*=([^;]+)")
_SEVERAL = 5  # a count that takes the general plural, also where 2 to 4 have forms of their own


def declared_languages(file: CorpusFile, encoding: str) -> Declared:
    """The languages in a catalogue's header, which is found without parsing the entries."""
    with open_text(file, encoding, PO_ENCODING) as text:
        header = _HEADER.search(text.read(_HEADER_CHARACTERS))
    strings = re.findall(r'"(.*)"', header[1]) if header else []
    fields = {}
    for line in polib.unescape("".join(strings)).split("\n"):
        name, _, value = line.partition(":")
        fields[name] = value.strip()
    return Declared(fields.get("X-Source-Language", ""), fields.get("Language", ""))


def read_po(
    file: CorpusFile, settings: CorpusFileSettings, omissions: Omissions
) -> Iterator[CorpusEntry]:
    """The pairs of a catalogue's translated entries. An entry with a plural gives two."""
    declared = declared_languages(file, settings.encoding)
    languages = with_target_from_path(file, declared, settings)
    direction = direction_of(languages, settings)
    if direction is None:
        raise OtherLanguagesError(str(file), settings, languages)
    catalogue = _parse(file, settings.encoding)
    if language_of_code(languages.target) == MESSAGE_LANGUAGE and _repeats_messages(catalogue):
        raise OtherLanguagesError(str(file), settings, languages)
    plural_forms = _plural_forms(catalogue)
    for entry in catalogue:
        line = entry.linenum or 1  # polib gives 0 for an entry that starts the file
        if entry.obsolete:
            omissions.count(OBSOLETE, line)
        elif "fuzzy" in entry.flags:
            omissions.count(FUZZY, line)
        else:
            for message, translation in _entry_pairs(entry, *plural_forms):
                if not translation:
                    omissions.count(NO_TRANSLATION, line)
                elif direction == "reversed":
                    yield CorpusEntry(line, translation, message)
                else:
                    yield CorpusEntry(line, message, translation)


def _parse(file: CorpusFile, encoding: str) -> polib.POFile:
    """A whole catalogue. polib reads only local files, so it is given a copy in UTF-8."""
    with NamedTemporaryFile("w", encoding="utf-8") as copy:
        with open_text(file, encoding, PO_ENCODING) as text:
            for number, line in numbered_lines(file, text):
                _check_line(file, number, line)
                copy.write(line.replace("\r", r"\r") + "\n")
        copy.flush()
        try:
            return polib.pofile(copy.name, encoding="utf-8")
        except OSError as error:
            place = re.search(r"\(line (\d+)\)", str(error))
            if not place:
                raise
            detail = "this line is no keyword, string or comment that can stand here"
            raise InputError(str(file), int(place[1]), "malformed PO", detail) from error


def _check_line(file: CorpusFile, number: int, line: str) -> None:
    """Refuse undecoded bytes, and a string that does not end, of which polib would read part."""
    if fault := encoding_fault(file, number, line):
        raise fault
    opening = _LINE_WITH_STRING.match(line)
    if opening and not _WHOLE_STRING.fullmatch(line, opening.end()):
        detail = r'a string must end with " at the end of its line; inside it, write \"'
        raise InputError(str(file), number, "malformed PO", detail)


def _repeats_messages(catalogue: polib.POFile) -> bool:
    """Whether a catalogue has no text but its messages, as one for their own language has."""
    for entry in catalogue:
        translations = {entry.msgstr, *entry.msgstr_plural.values()}
        if translations - {"", entry.msgid, entry.msgid_plural}:
            return False
    return True


def _plural_forms(catalogue: polib.POFile) -> tuple[int, int]:
    """The indices of the forms that a catalogue's language uses for one and for several."""
    rule = _PLURAL_RULE.search(catalogue.metadata.get("Plural-Forms", ""))
    try:
        form_of = c2py(rule[1].strip() if rule else "n != 1")
        return form_of(1), form_of(_SEVERAL)
    except (ValueError, ZeroDivisionError):  # a template's rule is the word EXPRESSION
        return 0, 1


def _entry_pairs(entry: polib.POEntry, singular: int, plural: int) -> list[Pair]:
    """An entry's messages with their translations. A language's only form goes with the plural."""
    if not entry.msgid_plural:
        return [(entry.msgid, entry.msgstr)]
    forms = entry.msgstr_plural
    if singular == plural or list(forms) == [0]:
        return [(entry.msgid_plural, forms.get(0, ""))]
    return [(entry.msgid, forms.get(singular, "")), (entry.msgid_plural, forms.get(plural, ""))]
