"""Reads pairs of terms from a term base in TBX, in the dialects of 2008 and of 2019."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from ....schemas.corpus_settings import CorpusFileSettings
from .files import CorpusFile
from .languages import OneVariant, OtherLanguagesError, match_languages
from .omissions import Pair
from .xml_stream import Element, language_code, local_name, stream_elements

_ROOTS = ("tbx", "martif")
_ENTRIES = ("conceptEntry", "termEntry")
_LANGUAGE_SECTIONS = ("{*}langSec", "{*}langSet")
_TERM_SECTIONS = ("{*}termSec", "{*}tig", "{*}ntig")
_STATUS_NAMES = {"administrativestatus", "normativeauthorization", "usagestatus", "status"}
_STATUSES_TO_AVOID = (
    "deprecated",
    "superseded",
    "notrecommended",
    "obsolete",
    "forbidden",
    "rejected",
)
# The notes that keep a term as it is, by their names in small letters, each with its answers.
_KEEPING_NOTES = {
    "translationneeded": ("no", "false"),
    "translatable": ("no", "false"),
    "donottranslate": ("yes", "true"),
}


def read_tbx(file: CorpusFile, settings: CorpusFileSettings) -> Iterator[Pair]:
    """Each source term of each concept, with each of its target terms that may be used.

    A deprecated term is left out, on either side. One that needs no translation has an empty one.
    """
    wanted = (settings.source_language, settings.target_language)
    choices: dict[tuple[str, ...], tuple[str | None, str | None]] = {}  # by an entry's codes
    variant = OneVariant()
    has_languages = False
    for entry in stream_elements(file, settings.encoding, _ROOTS, _ENTRIES):
        terms = _terms_by_language(entry)
        codes = tuple(terms)
        if codes not in choices:
            choices[codes] = match_languages(*wanted, codes, f"{file}:{entry.sourceline}")
        source, target = choices[codes]
        if source and _is_kept(entry, source):
            has_languages = True
            yield from ((term, "") for term in terms[source])
        elif source and target:
            has_languages = True
            variant.check(target, file)
            yield from product(terms[source], terms[target])
    if choices and not has_languages:
        found = [code for codes in choices for code in codes]
        raise OtherLanguagesError(str(file), settings, found)


def _terms_by_language(entry: Element) -> dict[str, list[str]]:
    """A concept's terms by language code, without those that are deprecated."""
    terms = defaultdict[str, list[str]](list)
    is_forbidden = "forbidden" in _weblate_flags(entry) or _is_deprecated(entry)
    for language in entry.iterchildren(*_LANGUAGE_SECTIONS):
        texts = terms[language_code(language)]
        for section in language.iterchildren(*_TERM_SECTIONS):
            term = section.find(".//{*}term")
            text = "" if term is None else "".join(term.itertext()).strip()
            if text and not is_forbidden and not _is_deprecated(section):
                texts.append(text)
    return terms


def _is_deprecated(element: Element) -> bool:
    """Whether the status of a term or of a concept forbids it."""
    for name, value in _notes(element):
        if name in _STATUS_NAMES and value.startswith(_STATUSES_TO_AVOID):
            return True
        if (name, value) == ("forbidden", "true"):
            return True
    return False


def _is_kept(entry: Element, source_code: str) -> bool:
    """Whether a concept's terms are not to be translated, by its notes or by its source's."""
    sections = entry.iterchildren(*_LANGUAGE_SECTIONS)
    noted = [entry, *(section for section in sections if language_code(section) == source_code)]
    notes = [note for element in noted for note in _notes(element)]
    is_noted = any(value in _KEEPING_NOTES.get(name, ()) for name, value in notes)
    return is_noted or "read-only" in _weblate_flags(entry)


def _notes(element: Element) -> Iterator[tuple[str, str]]:
    """The name and the value of each note on a concept or a term, in small letters without spaces.

    A note's name is its type, or that of its own element. A concept's languages have their own.
    """
    for note in element:
        name = local_name(note)
        if f"{{*}}{name}" not in _LANGUAGE_SECTIONS:
            yield _compact(note.get("type") or name), _compact(note.text or "")
            yield from _notes(note)


def _compact(text: str) -> str:
    """A text in small letters, without its spaces."""
    return "".join(text.lower().split())


def _weblate_flags(entry: Element) -> list[str]:
    """The flags that Weblate gives a concept, such as `forbidden`."""
    return [flag.strip() for flag in entry.get("weblate-flags", "").split(",")]
