"""Marks the segments that dbics fills as a machine's, in each dialect of XLIFF's own way."""

from collections.abc import Iterator
from xml.sax.saxutils import escape

from ...etl.formats.corpora.characters import without_controls
from ...etl.formats.xliff_marks import NEEDS_REVIEW, machine_marks
from .xliff_segments import XliffSegment, marked_for_unit, source_of, trados_definition, trados_id
from .xml_spans import Splice, XmlElement, spell_attributes

TARGET_MARKS_V1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
SEGMENT_MARKS_V2 = {"state": "translated", "subState": NEEDS_REVIEW}  # "reviewed" comes next
# XLIFF 1.2 has one state for a whole target, so this goes on the `mrk` of a segment in it.
SEGMENT_MARKS_V1 = {"comment": NEEDS_REVIEW}

_TRADOS_NAMESPACE = "http://sdl.com/FileTypes/SdlXliff/1.0"
_TRADOS_MARKS = {"conf": "Draft", "origin": "mt", "origin-system": "dbics"}


def is_trados(unit: XmlElement) -> bool:
    """Whether a unit is in a file that has Trados's marks for segments."""
    return bool(unit.prefix_of(_TRADOS_NAMESPACE))


def mark_unit(unit: XmlElement) -> Iterator[Splice]:
    """The splices to the marks that memoQ, Phrase and others keep for a whole unit of XLIFF 1.2."""
    for element in marked_for_unit(unit):
        if marks := machine_marks(element.attributes):
            yield element.with_attributes(marks)


def note_problems(unit: XmlElement, problems: list[str]) -> Iterator[Splice]:
    """The splice that gives a unit a note for each problem, where its version has them."""
    prefix = unit.qualified_name.removesuffix(unit.name)
    author = 'from="dbics"' if unit.name == "trans-unit" else 'category="dbics"'
    texts = [escape(without_controls(problem)) for problem in problems]
    notes = [f"<{prefix}note {author}>{text}</{prefix}note>" for text in texts]
    notes = [note for note in notes if note not in unit.markup]
    if not notes:
        return
    if last := unit.child("target") or source_of(unit):  # XLIFF 1.2
        yield Splice(last.end, last.end, "".join(last.indentation + note for note in notes))
    elif others := unit.child("notes"):
        yield others.with_appended("".join(notes))
    else:
        first = unit.children("originalData", "segment", "ignorable")[0]
        element = f"<{prefix}notes>{''.join(notes)}</{prefix}notes>"
        yield Splice(first.start, first.start, element + first.indentation)


def mark_trados_segments(unit: XmlElement, segments: list[XliffSegment]) -> Iterator[Splice]:
    """The splices to the `sdl:seg` of some of a unit's segments. One without any gains it."""
    prefix = unit.prefix_of(_TRADOS_NAMESPACE)
    if not prefix:
        return
    new_definitions = ""
    for segment in segments:
        if definition := trados_definition(unit, segment.source):
            yield definition.with_attributes(_TRADOS_MARKS)
        else:
            attributes = {"id": trados_id(segment.source)} | _TRADOS_MARKS
            new_definitions += f"<{prefix}:seg{spell_attributes(attributes)}/>"
    if not new_definitions:
        return
    if definitions := unit.child("seg-defs"):
        yield definitions.with_appended(new_definitions)
    else:
        yield unit.with_appended(f"<{prefix}:seg-defs>{new_definitions}</{prefix}:seg-defs>")
