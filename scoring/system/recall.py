"""Takes from the memory all that it has of a text, and leaves sentences for the models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...etl.formats.corpora.omissions import Pair
from ...etl.formats.message_context import MessageContext
from ...etl.writing.segmentation.layout import is_one_paragraph, on_one_line
from ...etl.writing.segmentation.tags import unwrap
from ...etl.writing.terms import Term, TermFinder
from ...etl.writing.variants import adapt_translation, with_accelerator
from ..glossaries.matching import find_form
from .matching_sentences import match_sentences
from .memory import normalised_source
from .pieces import (
    Piece,
    cut_into_items,
    cut_into_paragraphs,
    cut_into_sentences,
    cut_out_of_tags,
    untranslated,
    whole_text,
)
from .results import TranslatedSentence, UsedTerm
from .system import System
from .uses import BEFORE_ALL_LEARNT, Use


@dataclass(frozen=True)
class Recall:
    """One call's use of a system's memory. Only a translation that has the `terms` counts."""

    system: System
    terms: TermFinder | None

    def cut_texts(self, texts: Sequence[str]) -> list[list[Piece]]:
        """Each text's pieces: those that the memory translates, and sentences for the rest.

        The memory is asked for the whole text, then for its paragraphs, and then for their
        sentences or a list's items, with any tags around them and without.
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

    def messages(
        self, texts: Sequence[str], contexts: Sequence[MessageContext | None]
    ) -> list[list[Piece] | None]:
        """The pieces of each message that the memory has whole, as suits its context, or None."""
        documents = [whole_text(text) for text in texts]
        asked = [
            (pieces, context)
            for pieces, context in zip(documents, contexts, strict=True)
            if context and untranslated([pieces])
        ]
        sources = [pieces[-1].source for pieces, _ in asked]
        uses = self.system.memory.look_up_in_context(sources, [context for _, context in asked])
        hits = [(*each, use) for each, use in zip(asked, uses, strict=True) if use]
        passages = [self._use(pieces[-1].source, use, context) for pieces, context, use in hits]
        self._accept([pieces[-1] for pieces, _, _ in hits], passages)
        for (indentation, body), context, use in hits:
            spaces = use.context.spaces() if use.context else []
            if spaces and body.translation and use.is_in(context):
                indentation.space, body.space = spaces
        self._fill_exactly(untranslated(documents))  # a variant may be of another plural form
        return [None if untranslated([pieces]) else pieces for pieces in documents]

    def fill(self, pieces: list[Piece]) -> None:
        """Give each piece the memory's translation of it, or else of a variant, if it has one."""
        self._fill_from_variants(self._fill_exactly(pieces))

    def used_terms(self, pairs: Sequence[Pair]) -> list[list[UsedTerm]]:
        """Each source's terms, with the form that its translation has for each, or else ""."""
        language = self.system.target_language
        all_terms = self._find_terms([source for source, _ in pairs])
        return [
            [UsedTerm(term.text, find_form(target, term, language)) for term in terms]
            for (_, target), terms in zip(pairs, all_terms, strict=True)
        ]

    def _fill_exactly(self, pieces: list[Piece]) -> list[Piece]:
        """Translate the pieces that the memory has as they are. Returns those that it lacks."""
        remembered = self.system.memory.look_up([piece.source for piece in pieces])
        hits = [(piece, text) for piece, text in zip(pieces, remembered, strict=True) if text]
        passages = [self._passage(piece.source, text) for piece, text in hits]
        self._accept([piece for piece, _ in hits], passages)
        return [piece for piece, text in zip(pieces, remembered, strict=True) if not text]

    def _fill_from_variants(self, pieces: list[Piece]) -> None:
        """Translate the pieces that the memory has with other accelerators or placeholders."""
        all_variants = self.system.memory.look_up_variants([piece.source for piece in pieces])
        hits = [
            (piece, passage)
            for piece, variants in zip(pieces, all_variants, strict=True)
            if (passage := self._adapted(piece.source, variants))
        ]
        self._accept([piece for piece, _ in hits], [passage for _, passage in hits])

    def _adapted(self, source: str, variants: Sequence[Pair]) -> TranslatedSentence | None:
        """The passage that the first suitable one of these pairs gives for a source."""
        for variant, translation in variants:
            passage = self._passage(variant, translation)
            text = adapt_translation(source, variant, passage.text, self.system.preprocessor)
            if text is not None:
                return TranslatedSentence.remembered(source, text, passage.learnt)
        return None

    def _accept(self, pieces: list[Piece], passages: list[TranslatedSentence]) -> None:
        """Give each piece its passage from the memory, if that has the terms."""
        all_terms = self.used_terms([(passage.source, passage.text) for passage in passages])
        for piece, passage, terms in zip(pieces, passages, all_terms, strict=True):
            if all(term.target for term in terms):
                piece.translation = replace(passage, terms=terms)

    def _passage(self, source: str, text: str) -> TranslatedSentence:
        """The memory's usual `text` for a source."""
        learnt = self.system.learnt_translations.get(normalised_source(source))
        passage = TranslatedSentence.remembered(source, _laid_out(text, source), learnt is not None)
        return self._with_corrections(passage, learnt.place if learnt else BEFORE_ALL_LEARNT)

    def _use(self, source: str, use: Use, context: MessageContext) -> TranslatedSentence:
        """One of a message's uses, for a context. That of the very entry is as it was written."""
        is_own = use.is_in(context)
        text = use.target if is_own else _laid_out(use.target, source)
        if use.context and not is_own:  # another entry's translator may have left its key out
            preprocessor = self.system.preprocessor
            text = with_accelerator(text, preprocessor.split_label(source), preprocessor)
        passage = TranslatedSentence.remembered(source, text, use.place != BEFORE_ALL_LEARNT)
        return self._with_corrections(replace(passage, in_context=is_own), use.place)

    def _with_corrections(self, passage: TranslatedSentence, place: int) -> TranslatedSentence:
        """The passage of the pair at this place, where a sentence that was learnt later wins."""
        sentences = match_sentences(self.system.preprocessor, (passage.source, passage.text))
        if len(sentences) == 1:
            return passage
        parts = []
        rest = passage.text
        for sentence, translation in sentences:
            before, _, rest = rest.partition(translation)
            part = replace(passage, source=sentence, text=translation, before=before)
            parts.append(self._newest(part, place))
        text = "".join([part.before + part.text for part in parts])
        return replace(passage, text=text, parts=parts)

    def _newest(self, sentence: TranslatedSentence, place: int) -> TranslatedSentence:
        """A sentence of the pair at this place, or else what was learnt for it after that pair."""
        learnt = self.system.learnt_translations.get(normalised_source(sentence.source))
        if learnt is None or learnt.place <= place or (learnt.has_context and sentence.in_context):
            return sentence
        return replace(sentence, text=_laid_out(learnt.target, sentence.source), learnt=True)

    def _cut_into_sentences(self, pieces: list[Piece]) -> list[Piece]:
        """The pieces, with each untranslated one cut into its sentences."""
        return cut_into_sentences(
            cut_into_items(pieces), self.system.preprocessor, self.system.source_language
        )

    def _find_terms(self, sources: Sequence[str]) -> list[Sequence[Term]]:
        """The terms that the search would use in each source."""
        if self.terms is None:
            return [()] * len(sources)
        return [each.terms for each in self.system.preprocessor.cut_sources(sources, self.terms)]


def _laid_out(translation: str, source: str) -> str:
    """A translation on one line if its source is, since one line in must give one line out."""
    return on_one_line(translation) if is_one_paragraph(source) else translation
