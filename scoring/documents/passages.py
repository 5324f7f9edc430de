"""Finds the sentences of a passage among the markup that only stands around them."""

from collections.abc import Callable, Sequence

from .inline import InlineCode, InlinePiece, Span, TextRun, markup_of

TranslatePieces = Callable[[list[InlinePiece]], str]  # gives their translation as markup

# Elements that only set type. A row of others with no words between is a menu, and no sentence.
_TYPE_ELEMENTS = frozenset(
    ["b", "big", "em", "font", "i", "mark", "s", "small", "span", "strong", "sub", "sup", "u"]
)


def rewrite_passage(pieces: list[InlinePiece], translate: TranslatePieces) -> str:
    """A passage translated. What only stands around its sentences stays where it is."""
    pieces = [_with_islands_translated(piece, translate) for piece in pieces]
    read = [position for position, piece in enumerate(pieces) if _is_read(piece)]
    if not read:
        return markup_of(pieces)
    start = read[0]
    end = read[-1] + 1
    body = pieces[start:end]
    if _is_row_of_elements(body) or _is_protected(body):
        translation = "".join(_rewrite_element(piece, translate) for piece in body)
    else:
        translation = translate(body)
    return markup_of(pieces[:start]) + translation + markup_of(pieces[end:])


def _rewrite_element(piece: InlinePiece, translate: TranslatePieces) -> str:
    """A span with its content translated on its own, or any other piece as it is."""
    if isinstance(piece, Span):
        return piece.opening + rewrite_passage(piece.content, translate) + piece.closing
    return piece.markup


def _with_islands_translated(piece: InlinePiece, translate: TranslatePieces) -> InlinePiece:
    """A piece in which each protected element is one code, with its translate="yes" parts done."""
    if not isinstance(piece, Span):
        return piece
    if _is_protected(piece.content):
        return InlineCode(_rewrite_element(piece, translate), is_word=True)
    content = [_with_islands_translated(child, translate) for child in piece.content]
    return piece._replace(content=content)


def _is_protected(pieces: Sequence[InlinePiece]) -> bool:
    """Whether some pieces are protected words and elements, with no text of their own."""
    has_words = any(isinstance(piece, InlineCode) and piece.is_word for piece in pieces)
    return has_words and not any(isinstance(piece, TextRun) for piece in pieces)


def _is_read(piece: InlinePiece) -> bool:
    """Whether a piece is a part of a sentence, unlike white space, a comment or an icon."""
    if isinstance(piece, TextRun):
        return bool(piece.text.strip())
    return isinstance(piece, Span) or piece.is_word


def _is_row_of_elements(pieces: Sequence[InlinePiece]) -> bool:
    """Whether a passage is one element, or several such as links with no words between them."""
    if len(pieces) == 1:
        return isinstance(pieces[0], Span)
    for piece in pieces:
        if isinstance(piece, TextRun) and any(map(str.isalnum, piece.text)):
            return False
        if isinstance(piece, InlineCode) and piece.is_word:
            return False
    names = [piece.name for piece in pieces if isinstance(piece, Span)]
    return len([name for name in names if name not in _TYPE_ELEMENTS]) > 1
