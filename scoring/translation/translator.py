"""`Translator`: text as it is written goes in, and finished text comes out."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

from threadpoolctl import threadpool_limits

from ...etl.runtime.files.paths import PathLike, as_path, resolved
from ...etl.segmentation.layout import gap_between_sentences, split_layout
from ...etl.segmentation.sentences import split_sentences
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_LINE_BYTES
from ...schemas.manifest import GIVEN
from ...schemas.sentences import Trees
from ..learning.learner import Learner
from .sentence_translator import SentenceTranslator, TranslatedSentence
from .system_files import SystemFiles

log = logging.getLogger(__name__)

_NOT_UNICODE = re.compile("[\ud800-\udfff]")  # where decoding with surrogateescape met a bad byte


class TranslatedText(NamedTuple):
    """A text's translation, and why any part of it was passed through as it came."""

    text: str
    problems: list[str]


@dataclass
class _Piece:
    """A stretch of a text, and the white space after it. A text is its pieces end to end."""

    source: str
    gap: str = ""
    ends_paragraph: bool = True  # if not, another sentence follows on the same line
    translation: TranslatedSentence | None = None


class Translator:
    """A system that `build` made, loaded once. Several threads may share one.

        translator = Translator("system")
        translator.translate("One sentence. Or several.")

    Each call uses up to `threads` cores, by default all of them.
    """

    def __init__(self, system: PathLike | SystemFiles, threads: int | None = None) -> None:
        if not isinstance(system, SystemFiles):
            system = SystemFiles.open(resolved(as_path(system)))
        self._files = system
        self._threads = threads
        self._sentences = SentenceTranslator(system)
        self._learner = Learner(system)
        self.source_language = self._sentences.preprocessing.source_language
        self.target_language = self._sentences.preprocessing.target_language

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the paths alone: the process that receives them loads the system itself."""
        return Translator, (self._files, self._threads)

    @overload
    def translate(self, text: str) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, text: Iterable[str]) -> list[str]: ...
    def translate(self, text: str | Iterable[str]) -> str | list[str]:
        """The translation of a text, or a list with that of each of several.

        Line breaks, indentation and tabs stay. What cannot be translated stays too, with a warning.
        """
        results = self.translate_texts([text] if isinstance(text, str) else list(text))
        for number, result in enumerate(results, 1):
            for problem in result.problems:
                log.warning("text %d is not translated in full: %s", number, problem)
        translations = [result.text for result in results]
        return translations[0] if isinstance(text, str) else translations

    def translate_texts(self, texts: Sequence[str]) -> list[TranslatedText]:
        """The translation of each text, with its problems.

        The memory is asked for the whole text, then for its paragraphs, and then for their
        sentences. The models translate the sentences that are left.
        """
        documents = [_whole_text(text) for text in texts]
        self._recall(documents)
        documents = [_cut_into_paragraphs(pieces) for pieces in documents]
        self._recall(documents)
        if self._sentences.preprocessing.source_segmenter != GIVEN:
            documents = [_cut_into_sentences(each, self.source_language) for each in documents]
            self._recall(documents)

        open_pieces = _untranslated(documents)
        with threadpool_limits(1, "blas"):  # the batches already keep every core busy
            sources = [piece.source for piece in open_pieces]
            translations = self._sentences.translate(sources, self._threads)
        for piece, translation in zip(open_pieces, translations, strict=True):
            piece.translation = translation
        return [self._assemble(pieces) for pieces in documents]

    def translate_trees(self, trees: Trees) -> list[str]:
        """The translation of each sentence that is parsed already."""
        lines = [" ".join(words) for words in trees.words.to_lists()]
        remembered = self._learner.current().look_up(lines)
        searched = self._sentences.translate_trees(trees, self._threads)
        return [known or text for known, text in zip(remembered, searched, strict=True)]

    def learn(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        """Add pairs to the system's folder. They count at once, and the newest translation wins.

        If any pair cannot be learnt, none is. Other threads may translate meanwhile.
        """
        self._learner.learn(sources, targets)

    def withdraw(self, sources: Sequence[str], targets: Sequence[str]) -> int:
        """Remove learnt pairs from the system's folder. Returns how many of these were there."""
        return self._learner.withdraw(sources, targets)

    def _recall(self, documents: list[list[_Piece]]) -> None:
        """Give each untranslated piece the memory's translation, if it has one."""
        pieces = _untranslated(documents)
        remembered = self._learner.current().look_up([piece.source for piece in pieces])
        for piece, translation in zip(pieces, remembered, strict=True):
            if translation is None:
                continue
            if len(split_layout(piece.source)) == 1:  # one line in must give one line out
                translation = " ".join(split_layout(translation)[::2])
            piece.translation = TranslatedSentence(translation)

    def _assemble(self, pieces: list[_Piece]) -> TranslatedText:
        """A text's translation from those of its pieces."""
        parts = []
        problems = []
        for piece in pieces:
            text, problem = piece.translation or TranslatedSentence(piece.source)
            gap = piece.gap
            if not piece.ends_paragraph:
                gap = gap_between_sentences(gap, text, self.target_language)
            parts += [text, gap]
            if problem:
                problems.append(problem)
        return TranslatedText("".join(parts), problems)


def _whole_text(text: str) -> list[_Piece]:
    """A text as the white space that starts it, and one piece for the rest."""
    if not isinstance(text, str):
        raise DbicsError(f"only a string can be translated, not {type(text).__name__}")
    if _NOT_UNICODE.search(text):
        return [_Piece(text, translation=TranslatedSentence(text, "it is not UTF-8"))]
    if len(text) > MAX_LINE_BYTES:
        problem = f"it has over {MAX_LINE_BYTES:,} characters"
        return [_Piece(text, translation=TranslatedSentence(text, problem))]
    body = text.lstrip()
    indentation = text[: len(text) - len(body)]
    return [_Piece("", gap=indentation), _with_its_gap(body)]


def _with_its_gap(text: str) -> _Piece:
    """A piece for a text, whose gap is the white space at its end."""
    source = text.rstrip()
    return _Piece(source, gap=text[len(source) :])


def _untranslated(documents: list[list[_Piece]]) -> list[_Piece]:
    """The pieces of all the texts that hold something, and have no translation yet."""
    return [piece for pieces in documents for piece in pieces if _is_open(piece)]


def _is_open(piece: _Piece) -> bool:
    """Whether a piece still needs a translation."""
    return piece.translation is None and piece.source != ""


def _cut_into_paragraphs(pieces: list[_Piece]) -> list[_Piece]:
    """The pieces, with each untranslated one cut at its line breaks and tabs."""
    paragraphs = []
    for piece in pieces:
        if not _is_open(piece):
            paragraphs.append(piece)
            continue
        parts = [*split_layout(piece.source), piece.gap]
        paragraphs += map(_Piece, parts[::2], parts[1::2])
    return paragraphs


def _cut_into_sentences(pieces: list[_Piece], language: str) -> list[_Piece]:
    """The pieces, with each untranslated one cut into its sentences."""
    sentences = []
    for piece in pieces:
        if not _is_open(piece):
            sentences.append(piece)
            continue
        *earlier, last = map(_with_its_gap, split_sentences(piece.source, language))
        sentences += [_Piece(each.source, each.gap, ends_paragraph=False) for each in earlier]
        sentences.append(_Piece(last.source, piece.gap))
    return sentences
