"""Takes from the memory all that it has of a text, and leaves sentences for the models."""

from collections.abc import Sequence

from ...etl.writing.segmentation.layout import is_one_paragraph, on_one_line
from ...etl.writing.segmentation.tags import unwrap
from ...schemas.manifest import GIVEN
from ..engines.candidates import Candidate
from ..engines.passages import cut_with_candidates
from ..glossaries.glossary import Glossary
from ..glossaries.matching import find_form
from ..learning.learner import SystemState
from .pieces import (
    Piece,
    cut_into_paragraphs,
    cut_into_sentences,
    cut_out_of_tags,
    untranslated,
    whole_text,
)
from .results import TranslatedSentence, UsedTerm


class Recall:
    """One call's use of a system's memory. Only a translation that obeys the glossaries counts."""

    def __init__(self, system: SystemState, glossaries: Sequence[Glossary]) -> None:
        self._memory = system.memory
        self._sentences = system.sentences
        self._glossaries = glossaries
        self._preprocessing = system.sentences.preprocessing

    def cut_texts(self, texts: Sequence[str]) -> list[list[Piece]]:
        """Each text's pieces: those that the memory translates, and sentences for the rest.

        The memory is asked for the whole text, then for its paragraphs, and then for their
        sentences, with any tags around them and without.
        """
        documents = self._filled([whole_text(text) for text in texts])
        documents = self._filled([cut_into_paragraphs(pieces) for pieces in documents])
        if self._preprocessing.source_segmenter != GIVEN:
            documents = self._in_sentences(documents)
        while any(unwrap(piece.source) for piece in untranslated(documents)):
            documents = self._filled([cut_out_of_tags(pieces) for pieces in documents])
            documents = self._in_sentences(documents)
        return documents

    def cut_texts_with_candidates(
        self, texts: Sequence[str], candidates: Sequence[list[Candidate]]
    ) -> tuple[list[list[Piece]], list[list[Candidate]]]:
        """Each text's pieces, and the candidates of each piece that the memory lacks."""
        languages = (self._preprocessing.source_language, self._preprocessing.target_language)
        whole_texts = self._filled([whole_text(text) for text in texts])
        documents = []
        sentence_candidates = []
        for whole, of_text in zip(whole_texts, candidates, strict=True):
            pieces, of_pieces = cut_with_candidates(whole, of_text, *languages)
            documents.append(pieces)
            sentence_candidates += of_pieces
        sentences = untranslated(documents)
        self.fill(sentences)
        paired = zip(sentences, sentence_candidates, strict=True)
        return documents, [own for sentence, own in paired if sentence.translation is None]

    def fill(self, pieces: list[Piece]) -> None:
        """Give each piece the memory's translation, if it has one."""
        remembered = self._memory.look_up([piece.source for piece in pieces])
        hits = [(piece, text) for piece, text in zip(pieces, remembered, strict=True) if text]
        sources = [piece.source for piece, _ in hits]
        all_terms = self._sentences.find_terms(sources, self._glossaries)
        for (piece, text), terms in zip(hits, all_terms, strict=True):
            forms = [find_form(text, term, self._preprocessing.target_language) for term in terms]
            if not all(forms):
                continue
            if is_one_paragraph(piece.source):  # one line in must give one line out
                text = on_one_line(text)
            used = [UsedTerm(term.text, form) for term, form in zip(terms, forms, strict=True)]
            piece.translation = TranslatedSentence.remembered(piece.source, text, used)

    def _filled(self, documents: list[list[Piece]]) -> list[list[Piece]]:
        """The documents, once the memory has been asked for each untranslated piece."""
        self.fill(untranslated(documents))
        return documents

    def _in_sentences(self, documents: list[list[Piece]]) -> list[list[Piece]]:
        """The documents with what is untranslated cut into sentences, and those looked up."""
        language = self._preprocessing.source_language
        return self._filled([cut_into_sentences(pieces, language) for pieces in documents])
