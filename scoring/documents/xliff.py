"""Fills the missing targets of XLIFF 1.2 and 2, and marks them as a machine's."""

from collections.abc import Iterator

from ...etl.formats.corpora.xliff import GETTEXT_HEADER
from ...etl.formats.xliff_marks import context_of_unit
from ...schemas.errors import InputError
from .document import Document, Languages
from .segments import (
    LookUpSegment,
    TranslateSegment,
    TranslateSegments,
    UnitTranslator,
    with_segments_together,
)
from .xliff_content import translate_content, translate_marked_segment
from .xliff_marking import (
    SEGMENT_MARKS_V1,
    SEGMENT_MARKS_V2,
    TARGET_MARKS_V1,
    is_trados,
    mark_trados_segments,
    mark_unit,
    note_problems,
)
from .xliff_segments import XliffSegment, segment_marks, segments_of, source_of
from .xml_spans import Splice, XmlElement, apply_splices, read_xml, spell_attributes

_LANGUAGE_ATTRIBUTES = {
    "source-language": "source",
    "target-language": "target",
    "srcLang": "source",
    "trgLang": "target",
}


def translate_xliff(document: Document, languages: Languages, translate: TranslateSegments) -> str:
    """A document with its missing targets filled. The rest is as it was written."""
    root = read_xliff(document, languages)
    units = list(filter(_is_translatable, root.descendants("trans-unit", "unit")))

    def find_splices(look_up: LookUpSegment) -> list[Splice]:
        """The splices that fill all the targets."""
        return [splice for unit in units for splice in _fill_unit(unit, look_up)]

    splices = with_segments_together(find_splices, translate)
    if splices and "srcLang" in root.attributes and not root.attributes.get("trgLang"):
        splices.append(root.with_attributes({"trgLang": languages.target}))  # XLIFF 2 demands it
    return apply_splices(document, splices)


def read_xliff(document: Document, languages: Languages) -> XmlElement:
    """The root of a document, which must be XLIFF in the system's languages."""
    root = read_xml(document)
    if root.name != "xliff":
        detail = f"it starts with <{root.name}>, not <xliff>"
        raise InputError(document.name, root.line, "not XLIFF", detail)
    _check_languages(document, root, languages)
    return root


def _check_languages(document: Document, root: XmlElement, languages: Languages) -> None:
    """Refuse a document that declares other languages than the system's."""
    for element in [root, *root.children("file")]:
        for attribute, side in _LANGUAGE_ATTRIBUTES.items():
            declared = element.attributes.get(attribute, "")
            document.check_language(element.line, side, declared, getattr(languages, side))
    for unit in root.descendants("trans-unit"):
        for target in unit.children("target"):
            declared = target.attributes.get("xml:lang", "")
            document.check_language(target.line, "target", declared, languages.target)


def _is_translatable(unit: XmlElement) -> bool:
    """Whether a unit is meant to be translated."""
    return unit.inherited("translate") != "no" and unit.attributes.get("restype") != GETTEXT_HEADER


def _fill_unit(unit: XmlElement, look_up: LookUpSegment) -> Iterator[Splice]:
    """The splices that fill a unit's open segments, but for those that cannot be translated."""
    context = context_of_unit(unit.attributes, unit.inherited("original"))
    filled = []
    for segment in segments_of(unit):
        if segment.is_open:
            trial = UnitTranslator(look_up, context)
            translate_content(segment.source, trial)
            if not trial.is_passed_through:
                filled.append(segment)
    translate = UnitTranslator(look_up, context)
    fill = _fill_unit_v1 if unit.name == "trans-unit" else _fill_unit_v2
    if filled:
        yield from fill(unit, filled, translate)
        yield from note_problems(unit, translate.problems)


def _fill_unit_v2(
    unit: XmlElement, filled: list[XliffSegment], translate: TranslateSegment
) -> Iterator[Splice]:
    """The splices for a unit of XLIFF 2, in which each segment has a target and a state."""
    for segment in filled:
        markup = translate_content(segment.source, translate)
        yield segment.marked[0].with_attributes(SEGMENT_MARKS_V2)
        yield _write_target(segment.source, segment.target, markup, {})


def _fill_unit_v1(
    unit: XmlElement, filled: list[XliffSegment], translate: TranslateSegment
) -> Iterator[Splice]:
    """The splices for a unit of XLIFF 1.2, whose one target may hold several segments."""
    source = source_of(unit)
    assert source, "it has segments"
    target = unit.child("target")
    if target and segment_marks(source) and segment_marks(target):
        yield from _fill_marked_segments(unit, target, filled, translate)
        return
    yield _write_target(source, target, _whole_target(source, filled, translate), TARGET_MARKS_V1)
    yield from mark_unit(unit)
    if segment_marks(source):
        yield from mark_trados_segments(unit, filled)


def _fill_marked_segments(
    unit: XmlElement, target: XmlElement, segments: list[XliffSegment], translate: TranslateSegment
) -> Iterator[Splice]:
    """The splices for some segments of a target that is cut into them.

    Its own marks and its unit's hold for them all, so they change only if none had a translation.
    """
    has_translation = any(segment.has_translation for segment in segments_of(unit))
    marks = SEGMENT_MARKS_V1 if has_translation and not is_trados(unit) else {}
    filled = []
    for segment in segments:
        if segment.target:
            markup = translate_marked_segment(segment.source, segment.target, translate)
            yield segment.target.with_content(markup, marks)
            filled.append(segment)
    yield from mark_trados_segments(unit, filled)
    if filled and not has_translation:
        yield target.with_attributes(TARGET_MARKS_V1)
        yield from mark_unit(unit)


def _whole_target(
    source: XmlElement, filled: list[XliffSegment], translate: TranslateSegment
) -> str:
    """The content of a new target, with the source's segments. Any not filled is empty."""
    marks = segment_marks(source).values()
    if not marks:
        return translate_content(source, translate)
    translations = {each.source.start: translate_content(each.source, translate) for each in filled}
    splices = [mark.with_content(translations.get(mark.start, ""), {}) for mark in marks]
    return source.spliced_content(splices)


def _write_target(
    source: XmlElement, target: XmlElement | None, markup: str, attributes: dict[str, str]
) -> Splice:
    """The splice that fills a target, or that puts a new one after its source."""
    if target:
        return target.with_content(markup, attributes)
    if "xml:space" in source.attributes:
        attributes = {"xml:space": source.attributes["xml:space"]} | attributes
    name = source.qualified_name.removesuffix(source.name) + "target"
    element = f"<{name}{spell_attributes(attributes)}>{markup}</{name}>"
    return Splice(source.end, source.end, source.indentation + element)
