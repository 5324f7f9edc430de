"""Text with inline markup, in a form that HTML, Markdown, XLIFF and messages share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...etl.writing.segmentation.tags import MAX_TAG_DEPTH


class TextRun(NamedTuple):
    """Characters to translate."""

    markup: str  # as the document spells them
    text: str


class InlineCode(NamedTuple):
    """Markup that moves as a whole within its sentence, such as an image or a variable."""

    markup: str
    is_word: bool = False  # whether it is read as a word of the sentence, as a function's name is


class Span(NamedTuple):
    """A pair of tags, and the pieces that they wrap, among which is some text."""

    opening: str
    content: list[InlinePiece]
    closing: str
    name: str


class Barrier(NamedTuple):
    """Markup that stays in its place, and that no sentence crosses."""

    markup: str


class Tag(NamedTuple):
    """An inline tag that has yet to be paired."""

    markup: str
    name: str  # the same at both ends of a pair
    is_opening: bool


InlinePiece = TextRun | InlineCode | Span
InlineToken = TextRun | InlineCode | Tag | Barrier


def split_passages(tokens: Iterable[InlineToken]) -> Iterator[list[InlinePiece] | Barrier]:
    """The barriers among some tokens, and the passages between them with their tags paired.

    A tag is a barrier too if it has no partner in its passage, or crosses another pair.
    """
    open_tags: list[Tag] = []
    levels: list[list[InlinePiece]] = [[]]  # the pieces outside the open tags, and those after each
    for token in [*tokens, Barrier("")]:
        if isinstance(token, TextRun | InlineCode):
            levels[-1].append(token)
        elif isinstance(token, Tag) and token.is_opening and len(open_tags) < MAX_TAG_DEPTH:
            open_tags.append(token)
            levels.append([])
        elif isinstance(token, Tag) and open_tags and _closes(token, open_tags[-1]):
            content = levels.pop()
            levels[-1].append(_wrap(open_tags.pop(), content, token))
        else:
            for pieces, following in zip(levels, [*open_tags, token], strict=True):
                yield pieces
                yield Barrier(following.markup)
            open_tags = []
            levels = [[]]


def markup_of(pieces: Sequence[InlinePiece]) -> str:
    """Some pieces as the document spells them."""
    parts = []
    for piece in pieces:
        if isinstance(piece, Span):
            parts += [piece.opening, markup_of(piece.content), piece.closing]
        else:
            parts.append(piece.markup)
    return "".join(parts)


def text_runs(text: str) -> list[TextRun]:
    """Some text that is spelt as it reads. The white space at each end is a piece of its own."""
    parts = text.partition(text.strip()) if text.strip() else [text]
    return [TextRun(part, part) for part in parts if part]


def has_text(piece: InlinePiece) -> bool:
    """Whether a piece holds more than white space and codes."""
    return isinstance(piece, Span) or (isinstance(piece, TextRun) and bool(piece.text.strip()))


def _closes(tag: Tag, opening: Tag) -> bool:
    """Whether a tag is the other end of an opening one."""
    return not tag.is_opening and tag.name == opening.name


def _wrap(opening: Tag, content: list[InlinePiece], closing: Tag) -> Span | InlineCode:
    """The piece for a pair of tags. With no text between them, they are a single code."""
    if any(map(has_text, content)):
        return Span(opening.markup, content, closing.markup, opening.name)
    is_word = any(isinstance(piece, InlineCode) and piece.is_word for piece in content)
    return InlineCode(opening.markup + markup_of(content) + closing.markup, is_word)
