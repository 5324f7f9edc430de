"""Prepares source sentences for the decoder, in the way that a system's corpus was prepared."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from upath import UPath

from ...etl.morphology.unknown_words import Morphology
from ...etl.orthography.spacing import usual_gaps
from ...etl.parsing.parser import Parser
from ...etl.parsing.source_segmenter import SourceSegmenter, parse_settings_of
from ...etl.segmentation.labels import Accelerator, split_accelerator
from ...etl.segmentation.languages import capitalises_nouns
from ...etl.segmentation.letter_case import LOWER, TITLE, UNCASED, UPPER, capitalise, case_of
from ...etl.segmentation.segmenter import Token, model_word
from ...etl.segmentation.tags import TagPair, strip_tags
from ...etl.text.spelling import unescape
from ...schemas.manifest import GIVEN, NO_PARSER, UNICODE, Preprocessing
from ...schemas.sentences import Text, Trees


class SourceSentence(NamedTuple):
    """A sentence as the decoder reads it, with what it takes to finish its translation."""

    tokens: list[Token]
    tag_pairs: Sequence[TagPair] = ()
    accelerator: Accelerator | None = None

    @property
    def words(self) -> list[str]:
        """What models see of its tokens."""
        return [token.word for token in self.tokens]


class SourcePreparer(Protocol):
    """Cuts and parses sentences. Several threads may share one."""

    def split(self, lines: Sequence[str]) -> list[SourceSentence]:
        """The tokens of each sentence."""

    def parse(self, sentences: Sequence[SourceSentence]) -> Trees:
        """Their trees, which are flat if the system has no parser."""

    def from_words(self, words: Sequence[str]) -> SourceSentence:
        """A sentence that came in tokens, which stay as they are."""


def load_source_preparer(folder: UPath, preprocessing: Preprocessing) -> SourcePreparer:
    """The preparer for a data or tables folder with this record."""
    if preprocessing.source_segmenter == UNICODE:
        return WrittenSource(preprocessing, Morphology.load(folder))
    return TokenisedSource(preprocessing)


class WrittenSource:
    """For a corpus that the Unicode segmenter cut.

    Paired tags are set aside, and an unknown word gives way to known ones where it can.
    """

    def __init__(self, preprocessing: Preprocessing, morphology: Morphology) -> None:
        self._language = preprocessing.source_language
        self._segmenter = SourceSegmenter(preprocessing)
        self._morphology = morphology

    def split(self, lines: Sequence[str]) -> list[SourceSentence]:
        """The tokens of each sentence."""
        sentences = []
        labels = [split_accelerator(line, self._is_translated_word) for line in lines]
        all_tokens = self._segmenter.split([text for text, _ in labels])
        for tokens, (_, accelerator) in zip(all_tokens, labels, strict=True):
            kept, tag_pairs = strip_tags(self._with_known_words(tokens))
            sentences.append(SourceSentence(kept, tag_pairs, accelerator))
        return sentences

    def parse(self, sentences: Sequence[SourceSentence]) -> Trees:
        """Their trees, which are flat if the system has no parser."""
        return self._segmenter.parse([sentence.tokens for sentence in sentences])

    def from_words(self, words: Sequence[str]) -> SourceSentence:
        """A sentence that came in tokens. They are taken to have had the usual spaces."""
        texts = [unescape(word) for word in words]
        model_words = [model_word(text, self._language) for text in texts]
        return SourceSentence(list(map(Token, texts, usual_gaps(texts), model_words)))

    def _is_translated_word(self, text: str) -> bool:
        """Whether the corpus translates a word as it is written."""
        return self._morphology.is_translated(model_word(text, self._language))

    def _with_known_words(self, tokens: list[Token]) -> list[Token]:
        """The tokens, with each unknown word replaced by its substitutes if it has any."""
        replaced = []
        is_first_word = True
        for token in tokens:
            words = []
            if token.word not in self._morphology.known and self._may_replace(token, is_first_word):
                words = self._morphology.substitutes(token.word)
            replaced += self._in_place_of(token, words) if words else [token]
            is_first_word = is_first_word and (token.is_protected or not token.word.isalnum())
        return replaced

    def _may_replace(self, token: Token, is_first_word: bool) -> bool:
        """Whether a token looks like an ordinary word. A name or an acronym must be copied."""
        if token.is_protected:
            return False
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
    """For a corpus that came in tokens, or that Moses's rules or a parser cut."""

    def __init__(self, preprocessing: Preprocessing) -> None:
        raw = preprocessing.source_segmenter != GIVEN
        if not preprocessing.runs_parser:
            preprocessing = Preprocessing(
                source_language=preprocessing.source_language, parser=NO_PARSER
            )
        self._parser = Parser(parse_settings_of(preprocessing, raw))

    def split(self, lines: Sequence[str]) -> list[SourceSentence]:
        """The tokens of each sentence."""
        return [self.from_words(words) for words in self._parser.tokenise(lines)]

    def parse(self, sentences: Sequence[SourceSentence]) -> Trees:
        """Their trees, which are flat if the system has no parser."""
        words = [sentence.words for sentence in sentences]
        return self._parser.parse_tokens(words)._replace(words=Text.from_lists(words))

    def from_words(self, words: Sequence[str]) -> SourceSentence:
        """A sentence whose tokens stay as they are."""
        return SourceSentence([Token(word, " ", word) for word in words])
