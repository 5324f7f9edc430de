"""Merges a source's units into an XLIFF file that exists, whose own units all stay."""

from collections import Counter
from collections.abc import Iterator

from ...etl.formats.xliff_marks import SegmentMarks
from .document import Document, Languages
from .xliff import read_xliff
from .xliff_segments import segments_of
from .xml_spans import Splice, XmlElement, apply_splices

_UNITS = ("trans-unit", "unit", "bin-unit")
_PARTS = ("file", "body", "group", *_UNITS)  # the elements that lead from the root to the units
_SKELETONS = ("skl", "skeleton", "tag-defs")  # what a tool rebuilds the original document from
_ANNOTATIONS = ("mrk", "sm", "em")  # a translator's tool may add these to a source

PartKey = tuple[str, str, int]  # an element's name, its id, and its number among such siblings


def merge_xliff(source: Document, existing: Document, languages: Languages) -> str:
    """The existing file, with the units and the translations that only the source has.

    Units are matched by their ids. A new one follows the one that it follows in the source.
    """
    source_root = read_xliff(source, languages)
    root = read_xliff(existing, languages)
    if _major_version(source_root) != _major_version(root):
        raise existing.merge_refusal(root.line, "the source is in another version of XLIFF")
    splices = list(_merge_parts(existing, source_root, root))
    namespaces = {
        name: value
        for name, value in source_root.attributes.items()
        if name.startswith("xmlns:") and name not in root.attributes
    }
    if splices and namespaces:
        splices.append(root.with_attributes(namespaces))
    return apply_splices(existing, splices)


def _major_version(root: XmlElement) -> str:
    """The first number of a file's version."""
    return root.attributes.get("version", "1").partition(".")[0]


def _merge_parts(existing: Document, source: XmlElement, kept: XmlElement) -> Iterator[Splice]:
    """The splices that give an element of the existing file all that the source's has inside."""
    source_parts = _parts(source)
    kept_parts = _parts(kept)
    if source.name == "xliff" and len(source_parts) == len(kept_parts) == 1:
        kept_parts = dict(zip(source_parts, kept_parts.values(), strict=True))  # under any name
    if source.name == "file":
        _check_same_document(existing, source, kept)
    if source_parts and not kept_parts:
        markups = [part.indentation + part.markup for part in source_parts.values()]
        yield kept.with_appended("".join(markups))
        return

    previous = None
    for key, part in source_parts.items():
        if key in kept_parts:
            previous = kept_parts[key]
            merge = _merge_unit if part.name in _UNITS else _merge_parts
            yield from merge(existing, part, previous)
        elif previous:
            yield Splice(previous.end, previous.end, previous.indentation + part.markup)
        else:
            first = next(iter(kept_parts.values()))
            yield Splice(first.start, first.start, part.markup + first.indentation)


def _parts(parent: XmlElement) -> dict[PartKey, XmlElement]:
    """An element's files, groups and units, each by what identifies it."""
    parts = {}
    seen = Counter[tuple[str, str]]()
    for child in parent.children(*_PARTS):
        identifier = child.attributes.get("id") or child.attributes.get("original", "")
        seen[child.name, identifier] += 1
        parts[child.name, identifier, seen[child.name, identifier]] = child
    return parts


def _units(parent: XmlElement) -> dict[tuple[PartKey, ...], XmlElement]:
    """The units inside an element, each by the keys that lead to it."""
    units: dict[tuple[PartKey, ...], XmlElement] = {}
    for key, part in _parts(parent).items():
        if part.name in _UNITS:
            units[(key,)] = part
        else:
            units |= {(key, *place): unit for place, unit in _units(part).items()}
    return units


def _check_same_document(existing: Document, source: XmlElement, kept: XmlElement) -> None:
    """Refuse to add units to a `file` that is another document's, or that has them elsewhere."""
    source_units = _units(source)
    kept_units = _units(kept)
    new_units = [unit for place, unit in source_units.items() if place not in kept_units]
    if not new_units:
        return
    kept_by_id = {unit.attributes.get("id"): unit for unit in kept_units.values()}
    for unit in new_units:
        if moved := kept_by_id.get(unit.attributes.get("id")):
            raise existing.merge_refusal(moved.line, "the source has this unit in another place")
    is_renamed = source.attributes.get("original") != kept.attributes.get("original")
    if is_renamed and kept_units and len(new_units) == len(source_units):
        raise existing.merge_refusal(kept.line, "it is the translation of another document")
    if _markups(source, *_SKELETONS) != _markups(kept, *_SKELETONS):
        detail = "the source has new units and another skeleton; update the file in its own tool"
        raise existing.merge_refusal(kept.line, detail)


def _merge_unit(existing: Document, unit: XmlElement, kept: XmlElement) -> Iterator[Splice]:
    """The splice that puts the source's unit in the place of one in which nobody has worked.

    It is needed only if the source's has another text, or a translation that the other lacks.
    """
    if _source_content(unit) != _source_content(kept):
        detail = "the source has another text under this unit's id"
    elif _has_translation_to_add(unit, kept):
        detail = "the source has a translation that this unit lacks"
    else:
        return
    has_own_notes = not _markups(kept, "note", "alt-trans") <= _markups(unit, "note", "alt-trans")
    if has_own_notes or _decided(kept) - _decided(unit):
        raise existing.merge_refusal(kept.line, f"{detail}, and the work in it would be lost")
    yield Splice(kept.start, kept.end, unit.markup)


def _source_content(unit: XmlElement) -> tuple[list[str], list[str | None]]:
    """The words and the codes of a unit's source, however a tool has spelt or segmented them."""
    holders = [unit, *unit.children("segment", "ignorable")]
    sources = [source for holder in holders for source in holder.children("source")]
    words = "".join(source.text for source in sources).split()
    inline = [element for source in sources for element in source.descendants()]
    return words, [each.attributes.get("id") for each in inline if each.name not in _ANNOTATIONS]


def _has_translation_to_add(unit: XmlElement, kept: XmlElement) -> bool:
    """Whether the source's unit translates a segment that is still open in the other."""
    translated = {each.source.text for each in segments_of(unit) if each.has_translation}
    kept_segments = list(segments_of(kept))
    if all(segment.is_open for segment in kept_segments):
        return bool(translated)
    return any(segment.is_open and segment.source.text in translated for segment in kept_segments)


def _decided(unit: XmlElement) -> set[tuple[str, SegmentMarks]]:
    """The target and the marks of each segment that is translated, locked or the like."""
    segments = [segment for segment in segments_of(unit) if not segment.is_open]
    return {(each.target.markup if each.target else "", each.marks) for each in segments}


def _markups(parent: XmlElement, *names: str) -> set[str]:
    """The markup of each element inside another that has one of these names."""
    return {element.markup for element in parent.descendants(*names)}
