"""Translates a passage with neutral tags in place of its markup, and then puts the markup back.

    Click <a href="/">here</a> or <img src="a.png">     Click <g1>here</g1> or <x2/>

Only the neutral tags that went in come back as markup. All else in a translation is escaped, so
nothing that a text or the memory holds can become markup.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import groupby

from .inline import InlineCode, InlinePiece, Span, TextRun, has_text, markup_of
from .segments import TranslateSegment
from .split_words import narrow_tags, widen_tags

# <g1> and <x2/> are also what a memory has for the inline codes of TMX and XLIFF. Models see
# <code>3</code> as they see any identifier, and so give it the articles and the place of one.
_NEUTRAL_TAG = re.compile(r"(</?g\d+>|<x\d+/>|<code>\d+</code>)")
_RAISED_OR_LOWERED = re.compile(r"(?i)\bsu[bp]\b|su(?:b|per)script")  # in a tag's markup
_WORD = re.compile(r"\S+")


def translate_passage(
    pieces: Sequence[InlinePiece],
    translate: TranslateSegment,
    escape: Callable[[str], str],
    keeps_order: bool = False,
) -> str:
    """A passage's translation as markup, in which each code and tag stands once, nested as it was.

    `escape` spells text as the document must have it. With `keeps_order` no code or tag may move
    past another.
    """
    if not any(map(has_text, pieces)):
        return markup_of(pieces)
    segment = _NeutralSegment(pieces, escape)
    text, split_words = widen_tags(segment.text, segment.script_tags)
    translation = translate(text)
    if translation == text:
        return markup_of(pieces)

    parts = _NEUTRAL_TAG.split(narrow_tags(translation, split_words))  # texts and tags in turn
    source_parts = _NEUTRAL_TAG.split(text)
    if keeps_order and parts[1::2] != source_parts[1::2]:
        parts = _translate_between_tags(source_parts, translate)
    elif _nesting(parts[1::2]) != _nesting(source_parts[1::2]):
        parts = _place_in_proportion(source_parts, "".join(parts[::2]))
    parts[::2] = map(escape, parts[::2])
    parts[1::2] = [segment.markup_of_tag[tag] for tag in parts[1::2]]
    return "".join(parts)


class _NeutralSegment:
    """A passage as the translator gets it, and the markup that each neutral tag stands for."""

    def __init__(self, pieces: Sequence[InlinePiece], escape: Callable[[str], str]) -> None:
        self.markup_of_tag: dict[str, str] = {}
        self._escape = escape
        self._last_number = 0
        self.text = self._spell(pieces)

    @property
    def script_tags(self) -> set[str]:
        """The neutral tags that stand for those of a subscript or a superscript."""
        tags = self.markup_of_tag.items()
        return {tag for tag, markup in tags if _RAISED_OR_LOWERED.search(markup)}

    def _spell(self, pieces: Sequence[InlinePiece]) -> str:
        """Some pieces with neutral tags."""
        parts = []
        for is_text, group in groupby(pieces, lambda piece: isinstance(piece, TextRun)):
            if is_text:
                text = "".join(piece.text for piece in group if isinstance(piece, TextRun))
                parts.append(_NEUTRAL_TAG.sub(self._spell_lookalike, text))
                continue
            for piece in group:
                if isinstance(piece, Span):
                    parts.append(self._spell_span(piece))
                elif isinstance(piece, InlineCode):
                    parts.append(self._spell_code(piece))
        return "".join(parts)

    def _spell_span(self, span: Span) -> str:
        """A span's content between a new pair of neutral tags."""
        self._last_number += 1
        opening = f"<g{self._last_number}>"
        closing = f"</g{self._last_number}>"
        self.markup_of_tag[opening] = span.opening
        self.markup_of_tag[closing] = span.closing
        return opening + self._spell(span.content) + closing

    def _spell_code(self, code: InlineCode) -> str:
        """A new neutral tag for a code."""
        self._last_number += 1
        tag = f"<code>{self._last_number}</code>" if code.is_word else f"<x{self._last_number}/>"
        self.markup_of_tag[tag] = code.markup
        return tag

    def _spell_lookalike(self, text: re.Match[str]) -> str:
        """A new neutral tag for text that only looks like one, and must come back as text."""
        return self._spell_code(InlineCode(self._escape(text[0])))


def _nesting(tags: Sequence[str]) -> list[tuple[str, str]]:
    """Each neutral tag with the last one still open before it, sorted.

    Two sequences agree in this only if they differ by no more than the order of siblings.
    """
    nesting = []
    open_tags: list[str] = []
    for tag in tags:
        nesting.append((tag, open_tags[-1] if open_tags else ""))
        if tag.startswith("<g"):
            open_tags.append(tag)
        elif tag.startswith("</g") and open_tags:
            open_tags.pop()
    return sorted(nesting)


def _translate_between_tags(source_parts: Sequence[str], translate: TranslateSegment) -> list[str]:
    """Texts and tags in turn, with each text translated alone, so that it stays by its tags."""
    parts = list(source_parts)
    parts[::2] = [translate(text) if text.strip() else text for text in parts[::2]]
    return parts


def _place_in_proportion(source_parts: Sequence[str], translation: str) -> list[str]:
    """Texts and tags in turn: the source's tags in their order, each as far into the translation.

    It is the last resort, for a translation whose own tags are wrong, as a memory's may be.
    """
    words = list(_WORD.finditer(translation))
    word_starts = [word.start() for word in words] + [len(translation)]
    word_ends = [0] + [word.end() for word in words]
    scale = len(translation) / len("".join(source_parts[::2]) or " ")

    parts = []
    source_position = 0
    position = 0
    for text, tag in zip(source_parts[::2], source_parts[1::2], strict=False):
        source_position += len(text)
        places = word_ends if tag.startswith("</") else word_starts
        place = max(position, _nearest(places, source_position * scale))
        parts += [translation[position:place], tag]
        position = place
    return [*parts, translation[position:]]


def _nearest(places: Sequence[int], wanted: float) -> int:
    """The nearest of some sorted places."""
    index = bisect_left(places, wanted)
    return min(places[max(index - 1, 0) : index + 1], key=lambda place: abs(place - wanted))
