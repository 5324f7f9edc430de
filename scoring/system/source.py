"""Prepares source sentences for the decoder, in the way that a system's corpus was prepared."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import accumulate, chain
from typing import NamedTuple, Protocol

from upath import UPath

from ...etl.formats.escapes import unescape
from ...etl.parsing.parser import Parser
from ...etl.parsing.source_segmenter import SourceSegmenter, parse_settings_of
from ...etl.text.languages import capitalises_nouns
from ...etl.writing.morphology.known_words import KnownWords
from ...etl.writing.morphology.unknown_words import Morphology
from ...etl.writing.orthography.spacing import usual_gaps
from ...etl.writing.segmentation.labels import Accelerator, split_accelerator
from ...etl.writing.segmentation.letter_case import (
    LOWER,
    TITLE,
    UNCASED,
    UPPER,
    capitalise,
    case_of,
)
from ...etl.writing.segmentation.segmenter import Token, model_word
from ...etl.writing.segmentation.tags import TagPair, strip_tags
from ...schemas.manifest import GIVEN, NO_PARSER, UNICODE, Preprocessing
from ...schemas.sentences import Text, Trees
from ..glossaries.cutting import cut_at_terms
from ..glossaries.glossary import Glossary
from ..glossaries.matching import Term, find_terms


class SourceSentence(NamedTuple):
    """A sentence as the decoder reads it, with what it takes to finish its translation."""

    tokens: list[Token]
    tag_pairs: Sequence[TagPair] = ()
    accelerator: Accelerator | None = None
    terms: Sequence[Term] = ()
    unknown_words: Sequence[str] = ()  # as they were written, before any gave way to known ones

    @property
    def words(self) -> list[str]:
        """What models see of its tokens."""
        return [token.word for token in self.tokens]

    @property
    def term_positions(self) -> set[int]:
        """The positions of the tokens that are in its terms."""
        return {position for term in self.terms for position in range(term.start, term.end)}

    def retokenised(self, parts: list[list[Token]]) -> "SourceSentence":
        """The sentence with some parts in the place of each token. Tags and terms follow them."""
        starts = [0, *accumulate(map(len, parts))]
        terms = [
            term._replace(start=starts[term.start], end=starts[term.end]) for term in self.terms
        ]
        return self._replace(
            tokens=list(chain.from_iterable(parts)),
            tag_pairs=_moved_pairs(self.tag_pairs, starts),
            terms=terms,
        )


def _moved_pairs(pairs: Sequence[TagPair], starts: list[int]) -> list[TagPair]:
    """Pairs of tags around the same text, given the new position of each old one."""
    return [
        replace(
            pair,
            start=starts[pair.start],
            end=starts[pair.end],
            children=_moved_pairs(pair.children, starts),
        )
        for pair in pairs
    ]


class SourcePreparer(Protocol):
    """Cuts and parses sentences. Several threads may share one."""

    def split(
        self, lines: Sequence[str], glossaries: Sequence[Glossary] = ()
    ) -> list[SourceSentence]:
        """The tokens of each sentence, and its terms."""

    def parse(self, sentences: Sequence[SourceSentence]) -> Trees:
        """The sentences' trees, which are flat if the system has no parser."""

    def from_words(
        self, words: Sequence[str], glossaries: Sequence[Glossary] = ()
    ) -> SourceSentence:
        """A sentence that came in tokens, which stay as they are."""


def load_source_preparer(folder: UPath, preprocessing: Preprocessing) -> SourcePreparer:
    """The preparer for a data or tables folder with this record."""
    if preprocessing.source_segmenter == UNICODE:
        return WrittenSource(preprocessing, Morphology.load(folder))
    return TokenisedSource(preprocessing)


class WrittenSource:
    """The preparer for a corpus that the Unicode segmenter cut.

    Paired tags are set aside, and an unknown word gives way to known ones where it can.
    """

    def __init__(self, preprocessing: Preprocessing, morphology: Morphology) -> None:
        self._language = preprocessing.source_language
        self._segmenter = SourceSegmenter(preprocessing)
        self._morphology = morphology

    def with_new_words(self, words: KnownWords) -> "WrittenSource":
        """A preparer that knows these words too, and shares this one's parser."""
        preparer = copy(self)
        preparer._morphology = replace(self._morphology, known=words | self._morphology.known)
        return preparer

    def split(
        self, lines: Sequence[str], glossaries: Sequence[Glossary] = ()
    ) -> list[SourceSentence]:
        """The tokens of each sentence, and its terms."""
        sentences = []
        labels = [split_accelerator(line, self._is_translated_word) for line in lines]
        all_tokens = self._segmenter.split([text for text, _ in labels])
        for tokens, (_, accelerator) in zip(all_tokens, labels, strict=True):
            kept, tag_pairs = strip_tags(tokens)
            sentence = SourceSentence(kept, tag_pairs, accelerator)
            if glossaries:
                parts = cut_at_terms(sentence.tokens, glossaries, self._morphology.known)
                sentence = sentence.retokenised(parts)
                sentence = sentence._replace(terms=find_terms(sentence.tokens, glossaries))
            sentences.append(self._with_known_words(sentence))
        return sentences

    def parse(self, sentences: Sequence[SourceSentence]) -> Trees:
        """The sentences' trees, which are flat if the system has no parser."""
        return self._segmenter.parse([sentence.tokens for sentence in sentences])

    def from_words(
        self, words: Sequence[str], glossaries: Sequence[Glossary] = ()
    ) -> SourceSentence:
        """A sentence that came in tokens. They are taken to have had the usual spaces."""
        texts = [unescape(word) for word in words]
        model_words = [model_word(text, self._language) for text in texts]
        tokens = list(map(Token, texts, usual_gaps(texts), model_words))
        sentence = SourceSentence(tokens, terms=find_terms(tokens, glossaries))
        unknown_words = [texts[position] for position in self._unknown_positions(sentence)]
        return sentence._replace(unknown_words=unknown_words)

    def _is_translated_word(self, text: str) -> bool:
        """Whether the corpus translates a word as it is written."""
        return self._morphology.is_translated(model_word(text, self._language))

    def _unknown_positions(self, sentence: SourceSentence) -> list[int]:
        """The positions of the words that neither the corpus nor a glossary has."""
        in_terms = sentence.term_positions
        return [
            position
            for position, token in enumerate(sentence.tokens)
            if token.word not in self._morphology.known
            and position not in in_terms
            and not token.is_protected
        ]

    def _with_known_words(self, sentence: SourceSentence) -> SourceSentence:
        """The sentence, with each unknown word replaced by its substitutes if it has any."""
        tokens = sentence.tokens
        unknown_positions = self._unknown_positions(sentence)
        if not unknown_positions:
            return sentence
        word_positions = (place for place, token in enumerate(tokens) if token.word.isalnum())
        first_word = next(word_positions, len(tokens))
        parts = [[token] for token in tokens]
        for position in unknown_positions:
            token = tokens[position]
            if self._may_replace(token, is_first_word=position <= first_word):
                words = self._morphology.substitutes(token.word)
                parts[position] = self._in_place_of(token, words) or [token]
        unknown_words = [tokens[position].text for position in unknown_positions]
        return sentence.retokenised(parts)._replace(unknown_words=unknown_words)

    def _may_replace(self, token: Token, is_first_word: bool) -> bool:
        """Whether a token looks like an ordinary word. A name or an acronym must be copied."""
        case = case_of(token.text)
        if case in (LOWER, UNCASED) or "-" in token.text:
            return case != UPPER
        return case == TITLE and (is_first_word or capitalises_nouns(self._language))

    def _in_place_of(self, token: Token, words: list[str]) -> list[Token]:
        """Tokens for an unknown word's substitutes, which take over its gap and its capitals."""
        written_parts = token.text.split("-")
        tokens = []
        for position, word in enumerate(words):
            written = written_parts[position] if position < len(written_parts) else ""
            if written.lower() == word:
                text = written
            else:
                text = capitalise(word, self._language) if written[:1].isupper() else word
            tokens.append(Token(text, " " if position else token.gap, word))
        return tokens


class TokenisedSource:
    """The preparer for a corpus that came in tokens, or that Moses's rules or a parser cut."""

    def __init__(self, preprocessing: Preprocessing) -> None:
        raw = preprocessing.source_segmenter != GIVEN
        if not preprocessing.runs_parser:
            preprocessing = Preprocessing(
                source_language=preprocessing.source_language, parser=NO_PARSER
            )
        self._parser = Parser(parse_settings_of(preprocessing, raw))

    def split(
        self, lines: Sequence[str], glossaries: Sequence[Glossary] = ()
    ) -> list[SourceSentence]:
        """The tokens of each sentence, and its terms."""
        return [self.from_words(words, glossaries) for words in self._parser.tokenise(lines)]

    def parse(self, sentences: Sequence[SourceSentence]) -> Trees:
        """The sentences' trees, which are flat if the system has no parser."""
        words = [sentence.words for sentence in sentences]
        return self._parser.parse_tokens(words)._replace(words=Text.from_lists(words))

    def from_words(
        self, words: Sequence[str], glossaries: Sequence[Glossary] = ()
    ) -> SourceSentence:
        """A sentence whose tokens stay as they are."""
        tokens = [Token(unescape(word), " ", word) for word in words]
        return SourceSentence(tokens, terms=find_terms(tokens, glossaries))
