"""The preprocessor of a corpus that came as it was written, and that Unicode's rules cut."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

from ...schemas.manifest import UNICODE
from ..formats.escapes import unescape
from .compound_mending import mend_compounds
from .finishing import with_markup, written_tokens
from .morphology.compounds import Compounds
from .morphology.known_words import KnownWords
from .morphology.substitution import with_substitutes
from .morphology.unknown_words import Morphology
from .orthography.linked_pair import Choices, LinkedPair
from .orthography.orthography import Orthography, observe_orthography
from .orthography.spacing import usual_spaces
from .preprocessor import Finish, FinishedText, Preprocessor
from .punctuation import LinkedWords, mend_counts, mend_punctuation
from .segmentation.accelerators import Label, split_accelerator, without_accelerators
from .segmentation.letter_case import QUOTE, with_plain_apostrophes
from .segmentation.pairs import LinkedSentence, SegmentedPair, match_spans, unprotect_unmatched
from .segmentation.segmenter import Segmenter, Token, as_file_token, join_tokens, model_word
from .segmentation.tags import strip_tags
from .source_sentence import SourceSentence
from .span_classes import SpanClasses
from .terms import CutTerm, TermFinder, place_terms


class UnicodePreprocessor(Preprocessor):
    """Cuts text so that it joins again byte for byte, and finishes it by the corpus's habits.

    Models see folded words, and the class of a protected span. Paired tags are set aside.
    """

    segmenter = UNICODE

    @cached_property
    def _morphology(self) -> Morphology:
        """The corpus's source words, and their regular forms."""
        return Morphology.load(self._folder)

    @cached_property
    def _compounds(self) -> Compounds:
        """The parts of the target's compounds."""
        return Compounds.load(self._folder)

    @cached_property
    def _orthography(self) -> Orthography:
        """The habits of the corpus's target side."""
        return Orthography.load(
            self._folder, self.source_language, self.preprocessing.target_language
        )

    def load(self) -> None:
        """Read the parser, the morphology, the compounds and the orthography."""
        super().load()
        _ = self._morphology, self._compounds, self._orthography

    def cut_sources(
        self, lines: Sequence[str], terms: TermFinder | None = None
    ) -> list[SourceSentence]:
        """Each sentence without its markup. An unknown word gives way to known ones if it can."""
        if not self.tokeniser.settings.raw:
            return [self.source_of_tokens(each, terms) for each in self.tokeniser.tokenise(lines)]
        labels = [self.split_label(line) for line in lines]
        all_tokens = self._source_tokens([label.text for label in labels])
        sentences = []
        for tokens, label in zip(all_tokens, labels, strict=True):
            kept, tag_pairs = strip_tags(tokens)
            sentence = SourceSentence(kept, tag_pairs, label.accelerator, label.marked_word(kept))
            if terms:
                sentence = sentence.retokenised(terms.cut_at_terms(kept, self.known_words))
            sentence = self._with_terms_and_unknown_words(sentence, terms)
            if sentence.unknown_words:
                sentence = with_substitutes(sentence, self._morphology, self.source_language)
            sentences.append(sentence)
        return sentences

    def split_label(self, text: str) -> Label:
        """A source text without its accelerator's marker."""
        return split_accelerator(text, self.rules.markers, self._is_translated_word)

    def source_of_tokens(
        self, tokens: Sequence[str], terms: TermFinder | None = None
    ) -> SourceSentence:
        """A sentence that came in tokens. They are taken to have had the usual spaces."""
        texts = [unescape(token) for token in tokens]
        words = [model_word(text, self.source_language, self.rules) for text in texts]
        sentence = SourceSentence(list(map(Token, texts, usual_spaces(texts), words)))
        return self._with_terms_and_unknown_words(sentence, terms)

    @property
    def known_words(self) -> KnownWords:
        """The corpus's source words with their usual translations."""
        return self._morphology.known

    @property
    def span_classes(self) -> SpanClasses:
        """What shows models a protected span's class."""
        return SpanClasses(self.source_language, self.target_language, self.rules)

    def cut_pairs(self, pairs: Sequence[tuple[str, str]]) -> list[SegmentedPair]:
        """Each pair without its markup, and with its protected spans matched."""
        plain_pairs = [without_accelerators(*pair, self.rules.markers) for pair in pairs]
        sources = self._source_tokens([source for source, _ in plain_pairs])
        source_segmenter = Segmenter(self.source_language, self.rules)
        target_segmenter = Segmenter(self.target_language, self.rules)
        segmented = []
        for source, (_, target_text) in zip(sources, plain_pairs, strict=True):
            target = target_segmenter.split(target_text).tokens
            target = self._compounds.split(target, self.target_language)
            segmented.append(match_spans(source, target, source_segmenter, target_segmenter))
        return segmented

    def cut_translation(self, text: str, source: Sequence[Token]) -> list[Token]:
        """A translation's tokens without paired tags. Only the source's spans stay protected."""
        tokens = self._target_tokens(text)
        return unprotect_unmatched(tokens, source, Segmenter(self.target_language, self.rules))

    def cut_form(self, form: str, term: Sequence[Token]) -> list[Token]:
        """A form's tokens. As in training, a span stays protected only if the term has it too."""
        segmenter = Segmenter(self.target_language, self.rules)
        return unprotect_unmatched(segmenter.split(form).tokens, term, segmenter)

    def rough_words(self, text: str, language: str) -> list[str]:
        """A text's words by Unicode's rules alone, and in the target language their parts."""
        tokens = Segmenter(language, self.rules).split(text).tokens
        if language != self.source_language:
            tokens = self._compounds.split(tokens, language)
        return [token.word for token in tokens]

    def file_tokens(self, tokens: Iterable[Token]) -> list[str]:
        """Tokens as they are written, but with the plain quotation marks that models see."""
        texts = [token.word if token.word == QUOTE else token.text for token in tokens]
        return [as_file_token(with_plain_apostrophes(text)) for text in texts]

    def reference_line(self, line: str) -> str:
        """A reference's tokens, without paired tags."""
        return " ".join(self.file_tokens(self._target_tokens(line)))

    def monolingual_lines(self, line: str) -> list[str]:
        """Each sentence of a raw line, in the words that models see."""
        sentences = map(self._target_tokens, self.split_sentences(line, self.target_language))
        return [" ".join(as_file_token(token.word) for token in tokens) for tokens in sentences]

    @property
    def knows_case(self) -> bool:
        """It always has: the corpus showed it."""
        return True

    def finish(
        self,
        source: SourceSentence,
        translation: LinkedWords,
        finish: Finish,
        cut_terms: Sequence[CutTerm] = (),
    ) -> FinishedText:
        """A translation with its source's protected spans and markup."""
        translation = mend_punctuation(source, translation, self.known_words)
        translation = mend_counts(source, translation, self._orthography.choices)
        words, links = mend_compounds(source, translation, self._compounds, self._orthography)
        terms = place_terms(cut_terms, words, links)
        pair = LinkedPair.from_links(source.tokens, words, links)
        tokens = written_tokens(pair, terms, self._orthography)
        text = _as_line(with_markup(tokens, source, pair), finish)
        return FinishedText(text, [token.text for token in tokens], links, terms)

    def new_orthography(self, sentences: Sequence[LinkedSentence]) -> Choices:
        """How these sentences are written, in the contexts that the corpus never had."""
        choices = {}
        for source, target, links in sentences:
            pair = LinkedPair.from_links(source, [token.word for token in target], links)
            for context, choice in observe_orthography(pair, target, self.source_language):
                if context not in self._orthography.choices:
                    choices[context] = choice
        return choices

    def with_learnt(self, words: KnownWords, orthography: Choices) -> Self:
        """A preprocessor that knows these too. What the corpus says comes first."""
        known = words | self._morphology.known
        choices = orthography | self._orthography.choices
        preprocessor = copy(self)
        preprocessor._morphology = replace(self._morphology, known=known)
        preprocessor._orthography = replace(self._orthography, choices=choices)
        return preprocessor

    def _source_tokens(self, lines: Sequence[str]) -> list[list[Token]]:
        """The tokens of each line. A parser's words are kept, since its trees rest on them."""
        segmenter = Segmenter(self.source_language, self.rules)
        if not self.tokeniser.has_parser:
            return [segmenter.split(line).tokens for line in lines]
        lines_with_words = zip(lines, self.tokeniser.tokenise(lines), strict=True)
        return [segmenter.split(line, words).tokens for line, words in lines_with_words]

    def _target_tokens(self, text: str) -> list[Token]:
        """The tokens of a text in the target language, less its paired tags. Compounds are cut."""
        tokens, _ = strip_tags(Segmenter(self.target_language, self.rules).split(text).tokens)
        return self._compounds.split(tokens, self.target_language)

    def _is_translated_word(self, text: str) -> bool:
        """Whether the corpus translates a word as it is written."""
        return self._morphology.is_translated(model_word(text, self.source_language, self.rules))

    def _with_terms_and_unknown_words(
        self, sentence: SourceSentence, terms: TermFinder | None
    ) -> SourceSentence:
        """The sentence with its terms, and the words that neither those nor the corpus have."""
        if terms:
            sentence = sentence._replace(terms=terms.find_terms(sentence.tokens))
        positions = sentence.unknown_positions(self.known_words)
        return sentence._replace(unknown_words=[sentence.tokens[each].text for each in positions])


def _as_line(tokens: list[Token], finish: Finish) -> str:
    """Written tokens, with as much of their case and spacing as the finish asks for."""
    if not finish.recase:
        tokens = [_without_case(token) for token in tokens]
    if finish.detokenize:
        return join_tokens(tokens)
    return " ".join(as_file_token(token.text) for token in tokens)


def _without_case(token: Token) -> Token:
    """A token in lower case, unless it is protected."""
    return token if token.is_protected else token._replace(text=token.text.lower())
