"""`Preprocessor`: how the text of one corpus is cut into words, and how words become text again."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple, Self

from upath import UPath

from ...schemas.errors import DbicsError
from ...schemas.manifest import GIVEN, UNICODE, Preprocessing
from ...schemas.sentences import Text, Trees
from ...schemas.settings import ParseSettings
from .morphology.known_words import KnownWords
from .orthography.linked_pair import Choices
from .punctuation import LinkedWords
from .segmentation.accelerators import Label
from .segmentation.pairs import LinkedSentence, SegmentedPair
from .segmentation.patterns import ONLY_FOR_WRITTEN_TEXT, check_patterns
from .segmentation.rules import CuttingRules
from .segmentation.segmenter import Token, as_file_token
from .segmentation.sentences import split_pair, split_sentences
from .source_sentence import SourceSentence
from .span_classes import SpanClasses
from .terms import CutTerm, PlacedTerm, TermFinder
from .tokeniser import Tokeniser


class Finish(NamedTuple):
    """How far a translation is taken from the decoder's tokens towards written text."""

    recase: bool
    detokenize: bool
    escapes: bool = True  # whether tokens that stay tokens get Moses's escapes


class FinishedText(NamedTuple):
    """A translation as it is written, with its tokens, their links, and the terms among them."""

    text: str
    tokens: list[str]
    links: list[list[int]]
    terms: list[PlacedTerm]


class Preprocessor(ABC):
    """Treats new text as one corpus was treated. Threads may share one, and it pickles.

    `load_preprocessor` makes the kind that a folder's manifest names. What the corpus taught it is
    read from that folder when it is first needed.
    """

    segmenter: str  # what cuts this kind's raw text where no parser does

    def __init__(self, preprocessing: Preprocessing, folder: UPath, source: ParseSettings) -> None:
        self.preprocessing = preprocessing
        self.source_language = preprocessing.source_language
        self.target_language = preprocessing.target_language
        self.tokeniser = Tokeniser(source)
        self.rules = CuttingRules.load(folder)
        self._folder = folder

    def with_flags(self, source: ParseSettings, target_language: str = "") -> Self:
        """A preprocessor for text that a command's flags describe, which the corpus's may not."""
        preprocessor = copy(self)
        preprocessor.tokeniser = Tokeniser(source)
        preprocessor.target_language = target_language or self.target_language
        return preprocessor

    def protecting(self, patterns: Sequence[str]) -> Self:
        """A preprocessor for which whatever these patterns match is a placeholder too."""
        if patterns and self.segmenter != UNICODE:
            raise DbicsError(ONLY_FOR_WRITTEN_TEXT)
        check_patterns(patterns)
        preprocessor = copy(self)
        preprocessor.rules = replace(self.rules, patterns=(*patterns, *self.rules.patterns))
        return preprocessor

    def load(self) -> None:
        """Read now all that translating will need, so that a fault shows at once."""
        _ = self.tokeniser.parser

    # Texts to sentences

    def split_sentences(self, paragraph: str, language: str) -> list[str]:
        """A paragraph's sentences. A line that comes in tokens is taken to be one."""
        if self.preprocessing.source_segmenter == GIVEN:
            return [paragraph]
        return split_sentences(paragraph, language, self.rules)

    def split_pair(self, source: str, target: str) -> list[tuple[str, str]]:
        """A pair of paragraphs as pairs of sentences, or whole if those do not match up."""
        if self.preprocessing.source_segmenter == GIVEN:
            return [(source, target)]
        return split_pair(source, target, self.source_language, self.target_language, self.rules)

    # Source sentences to words

    def split_label(self, text: str) -> Label:
        """A source text without its accelerator's marker, if this kind of text has accelerators."""
        return Label(text)

    @abstractmethod
    def cut_sources(
        self, lines: Sequence[str], terms: TermFinder | None = None
    ) -> list[SourceSentence]:
        """Each sentence as the decoder reads it, with its terms."""

    @abstractmethod
    def source_of_tokens(
        self, tokens: Sequence[str], terms: TermFinder | None = None
    ) -> SourceSentence:
        """The same for a sentence that came in tokens, which are cut no further."""

    def parse(self, sentences: Sequence[Sequence[Token]]) -> Trees:
        """Each sentence's tree, over the words that models see. Without a parser it is flat."""
        words = Text.from_lists([[token.word for token in tokens] for tokens in sentences])
        if not self.tokeniser.has_parser:
            return Trees.from_words(words)
        written = [[as_file_token(token.text) for token in tokens] for tokens in sentences]
        return self.tokeniser.parse_tokens(written)._replace(words=words)

    def parse_lines(self, lines: Sequence[str]) -> Trees:
        """The tree of each line, over the words that `cut_sources` gives it."""
        return self.parse([sentence.tokens for sentence in self.cut_sources(lines)])

    def has_words(self, sentence: SourceSentence) -> bool:
        """Whether there is anything to translate. In raw text, spans and marks alone are not."""
        if not self.tokeniser.settings.raw:
            return bool(sentence.tokens)
        texts = (token.text for token in sentence.tokens if not token.is_protected)
        return any(letter.isalpha() for text in texts for letter in text)

    @property
    def known_words(self) -> KnownWords | None:
        """The corpus's source words with their usual translations, if its folder keeps them."""
        return None

    @property
    def span_classes(self) -> SpanClasses | None:
        """What shows models a protected span's class, if the corpus had protected spans."""
        return None

    # Pairs and translations to words

    @abstractmethod
    def cut_pairs(self, pairs: Sequence[tuple[str, str]]) -> list[SegmentedPair]:
        """Each source sentence and its translation, as models learn from them."""

    @abstractmethod
    def cut_translation(self, text: str, source: Sequence[Token]) -> list[Token]:
        """Another engine's translation of a sentence, in the tokens that the search would give."""

    @abstractmethod
    def cut_form(self, form: str, term: Sequence[Token]) -> list[Token]:
        """A glossary's form for a term, in the tokens that the corpus would have had for it."""

    @abstractmethod
    def rough_words(self, text: str, language: str) -> list[str]:
        """A text's words, as nearly as they can be found quickly and without a parser."""

    # Words to the lines of files that `decode`, `tune` and `train` read

    @abstractmethod
    def file_tokens(self, tokens: Iterable[Token]) -> list[str]:
        """Some tokens as a tokenised file spells them."""

    @abstractmethod
    def reference_line(self, line: str) -> str:
        """A raw reference, in the tokens that the decoder writes."""

    @abstractmethod
    def monolingual_lines(self, line: str) -> list[str]:
        """A line of further text in the target language, as lines for a language model."""

    # Words to text

    def finish_like_corpus(self, escapes: bool) -> Finish:
        """The finish that gives what the corpus's target side was: written text, or tokens."""
        is_written = self.preprocessing.target_segmenter != GIVEN
        return Finish(recase=is_written, detokenize=is_written, escapes=escapes)

    @property
    @abstractmethod
    def knows_case(self) -> bool:
        """Whether it has learnt which words have capitals."""

    @abstractmethod
    def finish(
        self,
        source: SourceSentence,
        translation: LinkedWords,
        finish: Finish,
        cut_terms: Sequence[CutTerm] = (),
    ) -> FinishedText:
        """A translation as finished text."""

    # Learning after the build

    def new_orthography(self, sentences: Sequence[LinkedSentence]) -> Choices:
        """How these sentences are written, in the contexts that the corpus never had."""
        return {}

    def with_learnt(self, words: KnownWords, orthography: Choices) -> Self:
        """A preprocessor that knows these source words and these habits too."""
        return self
