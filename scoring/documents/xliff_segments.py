"""The segments of an XLIFF unit, each with the elements that hold its text and its marks."""

from collections.abc import Iterator
from typing import NamedTuple

from ...etl.formats.standing import Standing
from ...etl.formats.xliff_marks import (
    NEEDS_REVIEW,
    SegmentMarks,
    holds_text,
    read_marks,
    trados_id_of,
)
from .xml_spans import XmlElement


class XliffSegment(NamedTuple):
    """A source and its target: those of a unit or a `segment`, or a `mrk` inside each."""

    source: XmlElement
    target: XmlElement | None
    marked: list[XmlElement]  # the elements whose attributes are its marks

    @property
    def marks(self) -> SegmentMarks:
        """What the file says of it."""
        return read_marks(*(element.attributes for element in self.marked))

    @property
    def has_translation(self) -> bool:
        """Whether its target has words, other than a copy of the source that awaits translation."""
        target = words_of(self.target) if self.target else ""
        return not self.marks.lacks_translation(words_of(self.source), target)

    @property
    def is_confirmed(self) -> bool:
        """Whether a person has signed its target off, so that any text in it passes for theirs."""
        attributes = [element.attributes for element in self.marked]
        marks = read_marks(*attributes, {"comment": NEEDS_REVIEW})
        return self.target is not None and marks.standing == Standing.APPROVED

    @property
    def is_open(self) -> bool:
        """Whether its target is still to be written, and nothing keeps a machine from doing so."""
        if self.source.is_blank or self.has_translation:
            return False
        if self.marks.is_locked or self.is_confirmed:
            return False
        if self.target is None:
            return True
        if self._has_remarks(self.target):
            return False
        return self.target.is_blank or not self._may_be_only_codes

    @property
    def _may_be_only_codes(self) -> bool:
        """Whether a target without words is whole: its source has none, or its state says so."""
        has_state = any("state" in element.attributes for element in self.marked)
        is_stated = has_state and self.marks.standing == Standing.APPROVED
        return is_stated or not words_of(self.source).strip()

    def _has_remarks(self, target: XmlElement) -> bool:
        """Whether filling the target would lose someone's comment, or a tracked change."""
        if target.attributes.get("comment", NEEDS_REVIEW) != NEEDS_REVIEW:
            return True
        annotations = [mark for mark in target.descendants("mrk") if not is_segment_mark(mark)]
        return any(mark.text and mark.start_tag not in self.source.markup for mark in annotations)


def segments_of(unit: XmlElement) -> Iterator[XliffSegment]:
    """The segments of a `trans-unit` of XLIFF 1.2, or of a `unit` of XLIFF 2."""
    if unit.name == "trans-unit":
        yield from _segments_v1(unit)
    for segment in unit.children("segment"):
        if source := segment.child("source"):
            yield XliffSegment(source, segment.child("target"), [segment])


def _segments_v1(unit: XmlElement) -> Iterator[XliffSegment]:
    """The segments that a unit marks, or the whole unit if it or its translation has none."""
    source = source_of(unit)
    if source is None:
        return
    target = unit.child("target")
    marked = [*marked_for_unit(unit), *unit.children("target")]
    whole = XliffSegment(source, target, marked)
    source_marks = segment_marks(source)
    target_marks = segment_marks(target)
    if not source_marks or (not target_marks and whole.has_translation):
        yield whole
        return
    for identifier, source_mark in source_marks.items():
        target_mark = target_marks.get(identifier)
        own = [target_mark, trados_definition(unit, source_mark)]
        yield XliffSegment(source_mark, target_mark, [*marked, *filter(None, own)])


def marked_for_unit(unit: XmlElement) -> list[XmlElement]:
    """The elements on which tools mark a whole unit: itself, and WorldServer's `status`."""
    metadata = unit.child("segment-metadata")
    return [unit, *(metadata.children("status") if metadata else [])]


def source_of(unit: XmlElement) -> XmlElement | None:
    """The source of a unit of XLIFF 1.2, with its segments marked if they are."""
    return unit.child("seg-source") or unit.child("source")


def is_segment_mark(element: XmlElement) -> bool:
    """Whether an element marks one sentence of an XLIFF 1.2 unit."""
    return element.name == "mrk" and element.attributes.get("mtype") == "seg"


def segment_marks(side: XmlElement | None) -> dict[str, XmlElement]:
    """The `mrk` elements that cut one side of a unit into sentences, by their ids."""
    marks = filter(is_segment_mark, side.descendants("mrk") if side else [])
    return {mark.attributes.get("mid", str(position)): mark for position, mark in enumerate(marks)}


def trados_id(mark: XmlElement) -> str:
    """The id by which Trados knows a marked segment."""
    return trados_id_of(mark.attributes.get("mid", ""))


def trados_definition(unit: XmlElement, mark: XmlElement) -> XmlElement | None:
    """The `sdl:seg` in which Trados keeps the marks of one of a unit's segments."""
    definitions = (each for parent in unit.children("seg-defs") for each in parent.children("seg"))
    return next(
        (each for each in definitions if each.attributes.get("id") == trados_id(mark)), None
    )


def words_of(element: XmlElement) -> str:
    """The text of a source or a target, without its codes."""
    parts = []
    for child in element.content:
        if isinstance(child, str):
            parts.append(child)
        elif holds_text(child.name, child.attributes):
            parts.append(words_of(child))
    return "".join(parts)
