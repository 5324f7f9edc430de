"""Translates the content of an XLIFF source, with the inline elements of both versions."""

import re
from collections.abc import Iterator
from dataclasses import replace
from xml.sax.saxutils import escape

from ...etl.formats.corpora.characters import without_controls
from .inline import Barrier, InlineCode, InlineToken, Tag, TextRun, split_passages
from .neutral_tags import translate_passage
from .segments import TranslateSegment
from .xliff_segments import is_segment_mark, words_of
from .xml_spans import XmlElement

_WRAPPING = ("g", "pc", "mrk")  # these hold text. Any other holds a code, or nothing
_OPENING = ("bpt", "bx", "sc", "sm")
_CLOSING = ("ept", "ex", "ec", "em")
_PROTECTED_MARKS = ("protected", "x-sdl-deleted", "x-mq-tc-del")  # the last two are deletions
_ANGULAR_TAG = re.compile(r"(START|CLOSE)_(\w+?)(?:_\d+)?")  # the id of an <x/> for an HTML tag
_WRAPPED_LINE = re.compile(r"(?<=\S)[ \t]*\n[ \t]+(?=\S)")

CodeKey = tuple[str, str]  # an inline element's name and id


def translate_content(source: XmlElement, translate: TranslateSegment) -> str:
    """The markup of a target's content, from a source or from one of its marked segments."""
    keeps_order = any(map(_is_fixed, source.descendants()))
    parts = []
    for passage in split_passages(_protect_marked_runs(source)):
        if isinstance(passage, Barrier):
            parts.append(passage.markup)
        else:
            parts.append(translate_passage(passage, translate, _escape, keeps_order))
    return "".join(parts)


def translate_marked_segment(
    source: XmlElement, target: XmlElement, translate: TranslateSegment
) -> str:
    """The new content of a target's `mrk`, with which the whole target has each code once.

    A tool may put a code inside the segment on one side, and outside it on the other.
    """
    outside_source = _codes_outside(source, "seg-source")
    outside_target = _codes_outside(target, "target")
    kept = ""
    for child in target.children():
        is_only_here = _code_key(child) in outside_source - outside_target
        if (is_only_here or _is_remark(child, source)) and not words_of(child).strip():
            kept += child.markup
    return kept + translate_content(_without(source, outside_target - outside_source), translate)


def _codes_outside(mark: XmlElement, side: str) -> set[CodeKey]:
    """The inline elements of one side of a unit that are not inside one of its marked segments."""
    whole = mark.ancestor(side) or mark
    codes = [each for each in whole.descendants() if not mark.start <= each.start < mark.end]
    return {_code_key(code) for code in codes if "id" in code.attributes}


def _code_key(element: XmlElement) -> CodeKey:
    """What an inline element has in common with its copy on the other side."""
    return element.name, element.attributes.get("id", "")


def _is_remark(element: XmlElement, source: XmlElement) -> bool:
    """Whether an element of a target is an annotation of its own, as a reviewer's comment is."""
    return element.name == "mrk" and element.start_tag not in source.markup


def _without(element: XmlElement, codes: set[CodeKey]) -> XmlElement:
    """An element to translate, less some of its inline elements. The text that they wrap stays."""
    content: list[XmlElement | str] = []
    for child in element.content:
        if isinstance(child, str):
            content.append(child)
        elif _code_key(child) not in codes:
            content.append(_without(child, codes))
        elif child.name in _WRAPPING:
            content += _without(child, codes).content
    return replace(element, content=content)


def _is_fixed(code: XmlElement) -> bool:
    """Whether XLIFF 2 says that a code must keep its place among the others."""
    return code.attributes.get("canReorder") in ("no", "firstNo")


def _protect_marked_runs(source: XmlElement) -> Iterator[InlineToken]:
    """A source's tokens, with codes for the text from an <sm translate="no"/> to its <em/>."""
    marks = [mark for mark in source.descendants("sm") if _is_protected(mark)]
    protected_names = {_pair_name(mark) for mark in marks}
    open_names: set[str] = set()
    for token in _tokens(source):
        if isinstance(token, Tag) and token.name in protected_names:
            open_names ^= {token.name}
        if isinstance(token, TextRun) and open_names:
            yield InlineCode(token.markup, is_word=True)
        else:
            yield token


def _tokens(parent: XmlElement) -> Iterator[InlineToken]:
    """The text, the codes and the tags inside an element."""
    keeps_lines = parent.inherited("xml:space") == "preserve"
    for child in parent.content:
        if isinstance(child, str):
            yield TextRun(_escape(child), child if keeps_lines else _WRAPPED_LINE.sub(" ", child))
        elif child.name in _WRAPPING and _is_protected(child):
            yield InlineCode(child.markup, is_word=True)
        elif is_segment_mark(child):
            yield Barrier(child.start_tag)
            yield from _tokens(child)
            yield Barrier(child.end_tag)
        elif child.name in _WRAPPING and child.content:
            yield Tag(child.start_tag, child.name, is_opening=True)
            yield from _tokens(child)
            yield Tag(child.end_tag, child.name, is_opening=False)
        elif child.name in _OPENING + _CLOSING:
            yield Tag(child.markup, _pair_name(child), is_opening=child.name in _OPENING)
        elif angular := _ANGULAR_TAG.fullmatch(child.attributes.get("id", "")):
            yield Tag(child.markup, angular[2], is_opening=angular[1] == "START")
        else:
            yield InlineCode(child.markup)


def _is_protected(element: XmlElement) -> bool:
    """Whether an inline element says that its text must stay."""
    attributes = element.attributes
    return attributes.get("translate") == "no" or attributes.get("mtype") in _PROTECTED_MARKS


def _pair_name(element: XmlElement) -> str:
    """What the two elements at the ends of a paired code have in common."""
    attributes = element.attributes
    return "#" + (attributes.get("rid") or attributes.get("startRef") or attributes.get("id", ""))


def _escape(text: str) -> str:
    """A text as XML, which can hold no control character and would not keep a bare CR."""
    return escape(without_controls(text), {"\r": "&#13;"})
