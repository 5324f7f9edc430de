"""Fills the absent or empty targets of XLIFF 1.2 and 2, and marks them as needing review."""

from collections.abc import Iterator
from xml.sax.saxutils import quoteattr

from ...etl.formats.corpora.xliff import GETTEXT_HEADER, NEEDS_REVIEW_SUBSTATE
from ...schemas.errors import InputError
from .document import Document, Languages
from .segments import TranslateSegment, TranslateSegments, with_segments_together
from .xliff_content import is_segment_mark, translate_content
from .xml_spans import Edit, XmlElement, apply_edits, read_xml

_REVIEW_V1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
_REVIEW_V2 = {"state": "translated", "subState": NEEDS_REVIEW_SUBSTATE}  # "reviewed" comes next
_LANGUAGE_ATTRIBUTES = {
    "source-language": "source",
    "target-language": "target",
    "srcLang": "source",
    "trgLang": "target",
}


def translate_xliff(document: Document, languages: Languages, translate: TranslateSegments) -> str:
    """A document with its missing targets filled. The rest is as it was written."""
    root = read_xliff(document, languages)

    def find_edits(translate_segment: TranslateSegment) -> list[Edit]:
        """The edits that fill all the targets."""
        edits: list[Edit] = []
        for unit in filter(_is_translatable, root.descendants("trans-unit")):
            edits += _fill_unit_v1(unit, translate_segment)
        for segment in filter(_is_translatable, root.descendants("segment")):
            edits += _fill_segment_v2(segment, translate_segment)
        return edits

    edits = with_segments_together(find_edits, translate)
    if edits and "srcLang" in root.attributes and not root.attributes.get("trgLang"):
        edits.append(root.with_attributes({"trgLang": languages.target}))  # XLIFF 2 demands it
    return apply_edits(document, edits)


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
    """Whether a unit or a segment is meant to be translated."""
    return unit.inherited("translate") != "no" and unit.attributes.get("restype") != GETTEXT_HEADER


def _fill_unit_v1(unit: XmlElement, translate: TranslateSegment) -> Iterator[Edit]:
    """The edits for a unit of XLIFF 1.2: for its whole target, or for its empty segments."""
    source = unit.child("seg-source") or unit.child("source")
    target = unit.child("target")
    if source is None or _is_empty(source):
        return
    if target is None or _is_empty(target):
        yield _write_target(source, target, translate_content(source, translate), _REVIEW_V1)
        return

    source_marks = _segment_marks(source)
    edits = []
    for identifier, mark in _segment_marks(target).items():
        source_mark = source_marks.get(identifier)
        if source_mark and _is_empty(mark) and not _is_empty(source_mark):
            edits.append(mark.with_content(translate_content(source_mark, translate), {}))
    if edits:
        yield target.with_attributes(_REVIEW_V1)
        yield from edits


def _fill_segment_v2(segment: XmlElement, translate: TranslateSegment) -> Iterator[Edit]:
    """The edits for a segment of XLIFF 2."""
    source = segment.child("source")
    target = segment.child("target")
    if source and not _is_empty(source) and (target is None or _is_empty(target)):
        yield segment.with_attributes(_REVIEW_V2)
        yield _write_target(source, target, translate_content(source, translate), {})


def _write_target(
    source: XmlElement, target: XmlElement | None, markup: str, attributes: dict[str, str]
) -> Edit:
    """The edit that fills a target, or that puts a new one after its source."""
    if target:
        return target.with_content(markup, attributes)
    if "xml:space" in source.attributes:
        attributes = {"xml:space": source.attributes["xml:space"]} | attributes
    name = source.qualified_name.removesuffix(source.name) + "target"
    spelt = "".join(f" {key}={quoteattr(value)}" for key, value in attributes.items())
    return Edit(source.end, source.end, f"{source.indentation}<{name}{spelt}>{markup}</{name}>")


def _segment_marks(side: XmlElement) -> dict[str, XmlElement]:
    """The `mrk` elements that cut one side of a unit into sentences, by their ids."""
    marks = filter(is_segment_mark, side.descendants("mrk"))
    return {mark.attributes.get("mid", str(position)): mark for position, mark in enumerate(marks)}


def _is_empty(element: XmlElement) -> bool:
    """Whether an element holds at most white space."""
    return all(isinstance(child, str) and not child.strip() for child in element.content)
