"""Reads pairs from a translation memory in TMX, of any version and any number of languages."""

import re
from collections.abc import Iterator
from functools import partial

from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import DbicsError, InputError
from .copying import copy_units
from .files import CorpusFile
from .found_pair import FoundPair
from .inline import InlineCodes, inline_text, text_without_codes
from .languages import OtherLanguagesError, is_compatible, match_languages
from .omissions import NO_TRANSLATION, OTHER_LANGUAGE, Omissions
from .tmx_marks import DATE_ATTRIBUTES, read_date, read_standing
from .xml_stream import XML_ENCODING, Element, language_code, local_name, stream_elements

_UNITS = ("tu",)
_ANY_SOURCE = "*all*"  # as a header's `srclang`
_ANNOTATIONS = ("prop", "note")
_DATE_NAME = re.compile("|".join(DATE_ATTRIBUTES))
_CHUNK_CHARACTERS = 1 << 20

copy_tmx = partial(copy_units, _UNITS)


def read_tmx(
    file: CorpusFile, settings: CorpusFileSettings, omissions: Omissions
) -> Iterator[FoundPair]:
    """The pair in each translation unit that has both languages."""
    languages = _UnitLanguages(file, settings)
    place = 0
    for element in stream_elements(file, settings.encoding, ["tmx"], ("header", *_UNITS)):
        if local_name(element) == "header":
            languages.declare_source(element.get("srclang", ""))
            continue
        place += 1
        variants = _variants(element)
        chosen = languages.choose(tuple(variants), element.sourceline)
        unnamed = [""] if "" in variants else []  # it may be the one that is lacking
        needed = [variants[code] for code in chosen or unnamed]
        if fault := _variant_fault(file, needed):
            omissions.reject(fault, place)
        elif chosen is None:
            omissions.count(OTHER_LANGUAGE if len(variants) > 1 else NO_TRANSLATION, place)
        elif pair := _unit_pair(place, element, *needed):
            yield pair
        else:
            omissions.count(NO_TRANSLATION, place)
    languages.check_choices()


def has_dates(file: CorpusFile, encoding: str) -> bool:
    """Whether a memory may date two of its units, as shows without parsing it."""
    found = 0
    with file.open_text(encoding, XML_ENCODING) as (text, _):
        while found < 2 and (chunk := text.read(_CHUNK_CHARACTERS)):
            found += len(_DATE_NAME.findall(chunk))
    return found >= 2


def _variants(unit: Element) -> dict[str, Element]:
    """A unit's `tuv` elements by language code. Of two in one language, the first counts."""
    variants: dict[str, Element] = {}
    for variant in unit.iterchildren("{*}tuv"):
        variants.setdefault(language_code(variant), variant)
    return variants


def _segment(variant: Element) -> Element | None:
    """A `tuv`'s `seg`, if it has one."""
    return next(variant.iterchildren("{*}seg"), None)


def _variant_fault(file: CorpusFile, variants: list[Element]) -> InputError | None:
    """The fault of the first `tuv` that has no language, or has text but no `seg` to hold it."""
    for variant in variants:
        if not language_code(variant):
            detail = 'a <tuv> must have one, as in xml:lang="fr"'
            return InputError(str(file), variant.sourceline, "missing language", detail)
        if _segment(variant) is None and _has_stray_text(variant):
            detail = "the text of a <tuv> must stand in a <seg>"
            return InputError(str(file), variant.sourceline, "missing seg", detail)
    return None


def _has_stray_text(variant: Element) -> bool:
    """Whether a `tuv` has text besides that of its notes and properties."""
    texts = [variant.text, *(child.tail for child in variant)]
    has_others = any(local_name(child) not in _ANNOTATIONS for child in variant)
    return has_others or any(text and text.strip() for text in texts)


def _unit_pair(place: int, unit: Element, source: Element, target: Element) -> FoundPair | None:
    """The pair in two of a unit's `tuv` elements, or None if it has no translation."""
    source_segment = _segment(source)
    target_segment = _segment(target)
    if source_segment is None or target_segment is None:
        return None
    has_only_codes = len(target_segment) and not text_without_codes(target_segment).strip()
    if has_only_codes and text_without_codes(source_segment).strip():
        return None
    codes = InlineCodes()
    source_text = inline_text(source_segment, codes)
    target_text = inline_text(target_segment, codes)
    standing = read_standing(unit, source, target)
    changed = read_date(unit, target)
    return FoundPair(place, source_text, target_text, standing, language_code(target), changed)


class _UnitLanguages:
    """Chooses the source and the target among the language codes of each unit of one file.

    A language that the user did not name is settled by the header, or by the first unit.
    """

    def __init__(self, file: CorpusFile, settings: CorpusFileSettings) -> None:
        self._file = file
        self._settings = settings
        self._source = settings.source_language
        self._target = settings.target_language
        self._choices: dict[tuple[str, ...], tuple[str, str] | None] = {}  # by a unit's codes

    def declare_source(self, code: str) -> None:
        """Take the header's source language, unless the user's flags say otherwise."""
        if not self._source and code != _ANY_SOURCE and not is_compatible(code, self._target):
            self._source = code

    def choose(self, codes: tuple[str, ...], line: int) -> tuple[str, str] | None:
        """The source's and the target's among a unit's codes, or None if it lacks either."""
        if codes not in self._choices:
            place = f"{self._file}:{line}"
            self._settle_unnamed(codes, place)
            source, target = match_languages(self._source, self._target, codes, place)
            self._choices[codes] = (source, target) if source and target else None
        return self._choices[codes]

    def check_choices(self) -> None:
        """Refuse a file whose units all lacked a language."""
        if self._choices and not any(self._choices.values()):
            found = [code for codes in self._choices for code in codes]
            raise OtherLanguagesError(str(self._file), self._settings, found)

    def _settle_unnamed(self, codes: tuple[str, ...], place: str) -> None:
        """Give an unnamed side the one language that is left for it. Refuse a choice."""
        if len(codes) < 2 or (self._settings.source_language and self._settings.target_language):
            return
        source, target = match_languages(self._source, self._target, codes, place)
        others = [code for code in codes if code not in (source, target)]
        if not self._source and others:
            self._source = others.pop(0)
        if not self._target and others:
            self._target = others.pop(0)
        if others:
            raise DbicsError(
                f"{place}: there are more languages than two, with {', '.join(codes)} here; "
                "choose two with --source-language and --target-language"
            )
