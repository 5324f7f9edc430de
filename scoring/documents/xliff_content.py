"""Translates the content of an XLIFF source, with the inline elements of both versions."""

import re
from collections.abc import Iterator
from xml.sax.saxutils import escape

from ...etl.formats.corpora.characters import without_controls
from .inline import Boundary, InlineCode, InlineToken, Tag, TextRun, split_passages
from .neutral_tags import translate_passage
from .segments import TranslateSegment
from .xml_spans import XmlElement

_WRAPPING = ("g", "pc", "mrk")  # these hold text. Any other holds a code, or nothing
_OPENING = ("bpt", "bx", "sc", "sm")
_CLOSING = ("ept", "ex", "ec", "em")
_PROTECTED_MARKS = ("protected", "x-sdl-deleted", "x-mq-tc-del")  # the last two are deletions
_ANGULAR_TAG = re.compile(r"(START|CLOSE)_(\w+?)(?:_\d+)?")  # the id of an <x/> for an HTML tag
_WRAPPED_LINE = re.compile(r"(?<=\S)[ \t]*\n[ \t]+(?=\S)")


def translate_content(source: XmlElement, translate: TranslateSegment) -> str:
    """The markup of a target's content, from a source or from one of its marked segments."""
    parts = []
    for passage in split_passages(_protect_marked_runs(source)):
        if isinstance(passage, Boundary):
            parts.append(passage.markup)
        else:
            parts.append(translate_passage(passage, translate, _escape))
    return "".join(parts)


def is_segment_mark(element: XmlElement) -> bool:
    """Whether an element marks one sentence of an XLIFF 1.2 unit."""
    return element.name == "mrk" and element.attributes.get("mtype") == "seg"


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
            yield Boundary(child.start_tag)
            yield from _tokens(child)
            yield Boundary(child.end_tag)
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
