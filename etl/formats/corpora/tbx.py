"""Reads pairs of terms from a term base in TBX, in the dialects of 2008 and of 2019."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from ....schemas.corpus_settings import CorpusFileSettings
from .files import CorpusFile
from .languages import OtherLanguagesError, match_languages
from .omissions import Pair
from .xml_stream import XML_LANG, Element, stream_elements

_ROOTS = ("tbx", "martif")
_ENTRIES = ("conceptEntry", "termEntry")
_LANGUAGE_SECTIONS = ("{*}langSec", "{*}langSet")
_TERM_SECTIONS = ("{*}termSec", "{*}tig", "{*}ntig")
_STATUS_NAMES = {"administrativeStatus", "normativeAuthorization", "usageStatus", "status"}
_STATUSES_TO_AVOID = ("deprecated", "superseded", "notrecommended", "obsolete", "forbidden")


def read_tbx(file: CorpusFile, settings: CorpusFileSettings) -> Iterator[Pair]:
    """Each source term of each concept, with each of its target terms that may be used.

    A deprecated term is left out, on either side.
    """
    wanted = (settings.source_language, settings.target_language)
    choices: dict[tuple[str, ...], tuple[str | None, str | None]] = {}  # by an entry's codes
    for entry in stream_elements(file, settings.encoding, _ROOTS, _ENTRIES):
        terms = _terms_by_language(entry)
        codes = tuple(terms)
        if codes not in choices:
            choices[codes] = match_languages(*wanted, codes, f"{file}:{entry.sourceline}")
        source, target = choices[codes]
        if source and target:
            yield from product(terms[source], terms[target])
    if choices and not any(source and target for source, target in choices.values()):
        found = [code for codes in choices for code in codes]
        raise OtherLanguagesError(str(file), settings, found)


def _terms_by_language(entry: Element) -> dict[str, list[str]]:
    """A concept's terms by language code, without those that are deprecated."""
    terms = defaultdict[str, list[str]](list)
    for language in entry.iterchildren(*_LANGUAGE_SECTIONS):
        texts = terms[language.get(XML_LANG) or language.get("lang", "")]
        for section in language.iterchildren(*_TERM_SECTIONS):
            term = section.find(".//{*}term")
            text = "" if term is None else "".join(term.itertext()).strip()
            if text and not _is_deprecated(section):
                texts.append(text)
    return terms


def _is_deprecated(section: Element) -> bool:
    """Whether a term's status forbids it. The status is a note of that type, or its own element."""
    for note in section.iter("{*}*"):
        name = note.get("type") or str(note.tag).rpartition("}")[2]
        status = "".join((note.text or "").lower().split())
        if name in _STATUS_NAMES and status.startswith(_STATUSES_TO_AVOID):
            return True
    return False
