"""Reads pairs from XLIFF 1.2 and 2, and from the dialects of Trados, memoQ and Phrase."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ....schemas.corpus_settings import CorpusFileSettings
from ..standing import Standing
from ..xliff_marks import SegmentMarks, context_of_unit, read_marks, trados_id_of
from .copying import copy_units
from .direction import Declared, direction_of, with_target_from_path
from .files import CorpusFile
from .found_pair import FoundPair
from .inline import InlineCodes, inline_text, text_without_codes
from .languages import OtherLanguagesError
from .omissions import NO_TRANSLATION, NOT_TRANSLATABLE, OTHER_LANGUAGE, Omissions
from .xml_stream import XML_LANG, Element, local_name, stream_elements

SUFFIXES = [".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"]
_UNITS = ("trans-unit", "unit")  # of XLIFF 1.2, and of 2
GETTEXT_HEADER = "x-gettext-domain-header"  # the `restype` of a PO file's header


copy_xliff = partial(copy_units, _UNITS)


class _SegmentElements(NamedTuple):
    """The elements that hold a sentence and its translation."""

    source: Element
    target: Element | None
    marks: SegmentMarks


def languages_of(file: CorpusFile, encoding: str) -> Declared:
    """The languages of a file's first unit."""
    for unit in stream_elements(file, encoding, ["xliff"], _UNITS):
        return _unit_languages(unit)
    return Declared("", "")


def read_xliff(
    file: CorpusFile, settings: CorpusFileSettings, omissions: Omissions
) -> Iterator[FoundPair]:
    """The pair in each translated segment. Suggestions, such as `alt-trans`, are not read."""
    completed = {}  # one document may hold files in several languages
    directions = {}
    units = stream_elements(file, settings.encoding, ["xliff"], _UNITS)
    for place, unit in enumerate(units, start=1):
        languages = _unit_languages(unit)
        if languages not in directions:
            completed[languages] = with_target_from_path(file, languages, settings)
            directions[languages] = direction_of(completed[languages], settings)
        if directions[languages] is None:
            omissions.count(OTHER_LANGUAGE, place)
        elif not _is_translatable(unit):
            omissions.count(NOT_TRANSLATABLE, place)
        else:
            source_code, target_code = completed[languages]
            for source, target, standing in _unit_pairs(unit, place, omissions):
                if directions[languages] == "reversed":
                    yield FoundPair(place, target, source, standing, source_code)
                else:
                    context = context_of_unit(unit.attrib, _inherited(unit, "original"))
                    yield FoundPair(place, source, target, standing, target_code, context=context)
    if directions and not any(directions.values()):
        found = [code for codes in completed.values() for code in codes]
        raise OtherLanguagesError(str(file), settings, found)


def _unit_languages(unit: Element) -> Declared:
    """A unit's languages, from its `file` in XLIFF 1.2 and from the root in 2."""
    target = unit.find("{*}target")
    own_target_code = "" if target is None else target.get(XML_LANG, "")
    source_code = _inherited(unit, "source-language") or _inherited(unit, "srcLang")
    target_code = _inherited(unit, "target-language") or _inherited(unit, "trgLang")
    return Declared(source_code, target_code or own_target_code)


def _is_translatable(unit: Element) -> bool:
    """Whether a unit holds text that was meant to be translated."""
    return _inherited(unit, "translate") != "no" and unit.get("restype") != GETTEXT_HEADER


def _inherited(unit: Element, attribute: str) -> str:
    """An attribute's value on a unit or on the nearest ancestor that has it, or else ""."""
    element = unit
    while element is not None and element.get(attribute) is None:
        element = element.getparent()
    return "" if element is None else str(element.get(attribute))


def _unit_pairs(
    unit: Element, place: int, omissions: Omissions
) -> Iterator[tuple[str, str, Standing]]:
    """The source, target and standing of each of a unit's segments that has a translation."""
    original_data = {data.get("id"): data.text or "" for data in unit.iterfind("{*}originalData/*")}
    segments = _segments_v2(unit) if local_name(unit) == "unit" else _segments_v1(unit)
    for segment in segments:
        codes = InlineCodes(original_data)
        source = inline_text(segment.source, codes)
        target = "" if segment.target is None else inline_text(segment.target, codes)
        if target.strip() and _is_translated(segment):
            yield source, target, segment.marks.standing
        else:
            omissions.count(NO_TRANSLATION, place)


def _is_translated(segment: _SegmentElements) -> bool:
    """Whether a segment's target is a translation. A source without words needs none."""
    source = text_without_codes(segment.source)
    target = text_without_codes(segment.target)
    return not source.strip() or not segment.marks.lacks_translation(source, target)


def _segments_v1(unit: Element) -> Iterator[_SegmentElements]:
    """The segments of an XLIFF 1.2 unit: those that both sides mark, or else the whole unit."""
    source = unit.find("{*}source")
    target = unit.find("{*}target")
    around = [unit, target, unit.find("{*}segment-metadata/{*}status")]
    definitions = {each.get("id"): each for each in unit.iterfind("{*}seg-defs/{*}seg")}  # Trados's
    source_marks = _segment_marks(unit.find("{*}seg-source"))
    target_marks = _segment_marks(target)
    if source_marks and target_marks:
        for identifier, source_mark in source_marks.items():
            target_mark = target_marks.get(identifier)
            definition = definitions.get(trados_id_of(identifier))
            yield _SegmentElements(
                source_mark, target_mark, _marks_on(*around, target_mark, definition)
            )
    elif source is not None:
        yield _SegmentElements(source, target, _marks_on(*around, *definitions.values()))


def _marks_on(*elements: Element | None) -> SegmentMarks:
    """A segment's marks, from those of the elements around it that there are."""
    return read_marks(*(element.attrib for element in elements if element is not None))


def _segment_marks(side: Element | None) -> dict[str, Element]:
    """The `mrk` elements that cut one side of a unit into sentences, by their ids."""
    if side is None:
        return {}
    marks = [mark for mark in side.iter("{*}mrk") if mark.get("mtype") == "seg"]
    return {mark.get("mid", str(position)): mark for position, mark in enumerate(marks)}


def _segments_v2(unit: Element) -> Iterator[_SegmentElements]:
    """The segments of an XLIFF 2 unit."""
    for segment in unit.iterchildren("{*}segment"):
        source = segment.find("{*}source")
        if source is not None:
            yield _SegmentElements(source, segment.find("{*}target"), _marks_on(segment))
