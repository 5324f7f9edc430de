"""Takes from the memory all that it has of a text, and leaves sentences for the models."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...etl.writing.segmentation.layout import is_one_paragraph, on_one_line
from ...etl.writing.segmentation.tags import unwrap
from ...etl.writing.terms import Term, TermFinder
from ..glossaries.matching import find_form
from .pieces import (
    Piece,
    cut_into_paragraphs,
    cut_into_sentences,
    cut_out_of_tags,
    untranslated,
    whole_text,
)
from .results import TranslatedSentence, UsedTerm
from .system import System


@dataclass(frozen=True)
class Recall:
    """One call's use of a system's memory. Only a translation that has the `terms` counts."""

    system: System
    terms: TermFinder | None

    def cut_texts(self, texts: Sequence[str]) -> list[list[Piece]]:
        """Each text's pieces: those that the memory translates, and sentences for the rest.

        The memory is asked for the whole text, then for its paragraphs, and then for their
        sentences, with any tags around them and without.
        """
        documents = [whole_text(text) for text in texts]
        self.fill(untranslated(documents))
        cuts = [cut_into_paragraphs, self._cut_into_sentences]
        while cuts:
            cut = cuts.pop(0)
            documents = [cut(pieces) for pieces in documents]
            self.fill(untranslated(documents))
            if not cuts and any(unwrap(piece.source) for piece in untranslated(documents)):
                cuts = [cut_out_of_tags, self._cut_into_sentences]
        return documents

    def fill(self, pieces: list[Piece]) -> None:
        """Give each piece the memory's translation, if it has one."""
        remembered = self.system.memory.look_up([piece.source for piece in pieces])
        hits = [(piece, text) for piece, text in zip(pieces, remembered, strict=True) if text]
        all_terms = self._find_terms([piece.source for piece, _ in hits])
        for (piece, text), terms in zip(hits, all_terms, strict=True):
            forms = [find_form(text, term, self.system.target_language) for term in terms]
            if not all(forms):
                continue
            if is_one_paragraph(piece.source):  # one line in must give one line out
                text = on_one_line(text)
            used = [UsedTerm(term.text, form) for term, form in zip(terms, forms, strict=True)]
            piece.translation = TranslatedSentence.remembered(piece.source, text, used)

    def _cut_into_sentences(self, pieces: list[Piece]) -> list[Piece]:
        """The pieces, with each untranslated one cut into its sentences."""
        return cut_into_sentences(pieces, self.system.preprocessor, self.system.source_language)

    def _find_terms(self, sources: Sequence[str]) -> list[Sequence[Term]]:
        """The terms that the search would use in each source."""
        if self.terms is None:
            return [()] * len(sources)
        return [each.terms for each in self.system.preprocessor.cut_sources(sources, self.terms)]
