"""A text in pieces, which are cut ever smaller until each has a translation, and then joined."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from ...etl.formats.corpora.characters import is_unicode
from ...etl.writing.preprocessor import Preprocessor
from ...etl.writing.segmentation.layout import (
    LIST_SEPARATOR,
    space_between_sentences,
    split_layout,
    split_list,
)
from ...etl.writing.segmentation.tags import unwrap
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_LINE_BYTES
from .results import TranslatedSentence, TranslatedText


@dataclass
class Piece:
    """A stretch of a text, and the space or the tag after it. A text is its pieces end to end."""

    source: str
    space: str = ""
    ends_paragraph: bool = True  # if not, another sentence follows on the same line
    translation: TranslatedSentence | None = None
    engine_problem: str = ""  # why an engine's answer for it could not be used as it came


def whole_text(text: str) -> list[Piece]:
    """A text as the white space that starts it, and one piece for the rest."""
    check_is_text(text)
    if not is_unicode(text):
        return [Piece(text, translation=TranslatedSentence.unchanged(text, "it is not UTF-8"))]
    if len(text) > MAX_LINE_BYTES:
        problem = f"it has over {MAX_LINE_BYTES:,} characters"
        return [Piece(text, translation=TranslatedSentence.unchanged(text, problem))]
    body = text.lstrip()
    indentation = text[: len(text) - len(body)]
    return [Piece("", space=indentation), _with_its_space(body)]


def check_is_text(text: object) -> None:
    """Refuse anything but a string."""
    if not isinstance(text, str):
        raise DbicsError(f"only a string can be translated, not {type(text).__name__}")


def _with_its_space(text: str) -> Piece:
    """A piece for a text, whose space is the white space at its end."""
    source = text.rstrip()
    return Piece(source, space=text[len(source) :])


def untranslated(documents: list[list[Piece]]) -> list[Piece]:
    """The pieces of all the texts that hold something, and have no translation yet."""
    return [piece for pieces in documents for piece in pieces if _is_open(piece)]


def _is_open(piece: Piece) -> bool:
    """Whether a piece still needs a translation."""
    return piece.translation is None and piece.source != ""


def _cut_open(pieces: list[Piece], cut: Callable[[Piece], list[Piece]]) -> list[Piece]:
    """The pieces, with what `cut` makes of each untranslated one in its place."""
    parts: list[Piece] = []
    for piece in pieces:
        parts += cut(piece) if _is_open(piece) else [piece]
    return parts


def cut_into_paragraphs(pieces: list[Piece]) -> list[Piece]:
    """The pieces, with each untranslated one cut at its line breaks and tabs."""
    return _cut_open(pieces, _paragraphs)


def _paragraphs(piece: Piece) -> list[Piece]:
    """A piece's paragraphs."""
    parts = [*split_layout(piece.source), piece.space]
    return list(map(Piece, parts[::2], parts[1::2]))


def cut_into_items(pieces: list[Piece]) -> list[Piece]:
    """The pieces, with each untranslated list such as `Field;Alias;Table` cut into its items."""
    return _cut_open(pieces, _items)


def _items(piece: Piece) -> list[Piece]:
    """A list's items, or any other piece alone."""
    *earlier, last = split_list(piece.source)
    items = [Piece(item, LIST_SEPARATOR) for item in earlier]
    return [*items, replace(piece, source=last)]


def cut_into_sentences(
    pieces: list[Piece], preprocessor: Preprocessor, language: str
) -> list[Piece]:
    """The pieces, with each untranslated one cut into its sentences."""
    return _cut_open(pieces, partial(_sentences, preprocessor, language))


def _sentences(preprocessor: Preprocessor, language: str, piece: Piece) -> list[Piece]:
    """A piece's sentences."""
    texts = preprocessor.split_sentences(piece.source, language)
    *earlier, last = map(_with_its_space, texts)
    sentences = [Piece(each.source, each.space, ends_paragraph=False) for each in earlier]
    return [*sentences, Piece(last.source, piece.space, piece.ends_paragraph)]


def cut_out_of_tags(pieces: list[Piece]) -> list[Piece]:
    """The pieces, where each untranslated one has left the pair of tags that wraps all of it."""
    return _cut_open(pieces, _unwrapped)


def _unwrapped(piece: Piece) -> list[Piece]:
    """A piece's content between its two tags, or the piece alone if none wrap it."""
    parts = unwrap(piece.source)
    if parts is None:
        return [piece]
    opening, content, closing = parts
    needs_no_space = piece.ends_paragraph or closing[:1].isspace()
    return [
        Piece("", space=opening),
        Piece(content, space=closing),
        Piece("", piece.space, ends_paragraph=needs_no_space),
    ]


def assemble(pieces: list[Piece], language: str) -> TranslatedText:
    """A text's translation into a language, from those of its pieces.

    Its nth alternative has the nth of each sentence, or the best of a sentence that has no more.
    """
    sentences = []
    before = ""
    for piece, (text, space) in zip(pieces, _texts_and_spaces(pieces, 0, language), strict=True):
        if piece.translation:
            problem = _problem_of(piece.translation, piece.engine_problem)
            sentences.append(replace(piece.translation, before=before, problem=problem))
            before = space
        else:
            before += text + space
    most = max((len(sentence.alternatives) for sentence in sentences), default=0)
    text, *alternatives = [_joined(pieces, rank, language) for rank in range(1 + most)]
    problems = [sentence.problem for sentence in sentences if sentence.problem]
    return TranslatedText(text, problems, alternatives, sentences)


def _problem_of(translation: TranslatedSentence, engine_problem: str) -> str:
    """A sentence's problem, after that of any engine whose place it took."""
    if translation.is_passed_through:
        return translation.problem
    return "; ".join(filter(None, [engine_problem, translation.problem]))


def _joined(pieces: list[Piece], rank: int, language: str) -> str:
    """The pieces' translations of this rank, where 0 is the best, with their spaces between."""
    return "".join([text + space for text, space in _texts_and_spaces(pieces, rank, language)])


def _texts_and_spaces(pieces: list[Piece], rank: int, language: str) -> Iterator[tuple[str, str]]:
    """Each piece's translation of this rank, and the space after it."""
    last_text = ""
    for piece in pieces:
        texts = [piece.source]
        if piece.translation:
            texts = [piece.translation.text, *piece.translation.alternatives]
        text = texts[rank] if rank < len(texts) else texts[0]
        last_text = text or last_text
        space = piece.space
        if not piece.ends_paragraph:
            space = space_between_sentences(space, last_text, language)
        yield text, space
