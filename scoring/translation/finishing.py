"""Turns the decoder's words into text, in the way that a system's corpus was written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from upath import UPath

from ...etl.orthography.linked_pair import LinkedPair, is_punctuation
from ...etl.orthography.orthography import Orthography
from ...etl.phrase_tables.recasing import load_cases, recase
from ...etl.segmentation.labels import LABEL_ENDINGS, place_accelerator
from ...etl.segmentation.protected import PLACEHOLDER
from ...etl.segmentation.segmenter import Token, join_tokens
from ...etl.segmentation.tags import restore_tags
from ...etl.text.moses_segmenter import MosesSegmenter
from ...etl.text.spelling import escape
from ...schemas.manifest import GIVEN, UNICODE, Preprocessing
from .source import SourceSentence

# A placeholder with neither a name nor a number, which a program fills in from the left.
_SEQUENTIAL_PLACEHOLDER = re.compile(r"%(?!\d+\$)[^(<{%$]*[A-Za-z@]|\{(?:[:!][^{}]*)?\}")


class LinkedWords(NamedTuple):
    """A translation as the decoder gives it."""

    words: list[str]  # without Moses's escapes
    links: list[list[int]]  # each a source position and a target position


class Finisher(Protocol):
    """Writes translations out. Several threads may share one."""

    def finish(self, source: SourceSentence, translation: LinkedWords) -> str:
        """A translation as finished text."""


def load_finisher(tables: UPath, preprocessing: Preprocessing, escapes: bool) -> Finisher:
    """The finisher for a tables folder. `escapes` says whether its corpus had Moses's escapes."""
    language = preprocessing.target_language
    if preprocessing.target_segmenter == UNICODE:
        return WrittenFinisher(Orthography.load(tables, language))
    if preprocessing.target_segmenter == GIVEN:
        return TokenFinisher(escapes)
    return MosesFinisher(MosesSegmenter(language), load_cases(tables) or {})


@dataclass(frozen=True)
class WrittenFinisher:
    """Restores case, spacing, protected spans and paired tags."""

    orthography: Orthography

    def finish(self, source: SourceSentence, translation: LinkedWords) -> str:
        """A translation as finished text."""
        return join_tokens(self.tokens(source, translation))

    def tokens(self, source: SourceSentence, translation: LinkedWords) -> list[Token]:
        """A translation's tokens as they should be written. A paired tag is part of its token."""
        translation = _with_label_ending(source.words, translation)
        pair = LinkedPair.from_links(source.tokens, translation.words, translation.links)
        tokens = _with_placeholders_in_order(source.tokens, self.orthography.finish(pair))
        if source.accelerator:
            tokens = place_accelerator(tokens, source.accelerator)
        if not source.tag_pairs:
            return tokens
        return restore_tags(tokens, source.tag_pairs, pair.linked_sources, len(source.tokens))


def _with_label_ending(source: list[str], translation: LinkedWords) -> LinkedWords:
    """The translation, ending in a colon or an ellipsis if its source does."""
    words, links = translation
    if not source or source[-1] not in LABEL_ENDINGS or (words and words[-1] in LABEL_ENDINGS):
        return translation
    last = len(source) - 1
    misplaced = {at for origin, at in links if origin == last and is_punctuation(words[at])}
    kept = [at for at in range(len(words)) if at not in misplaced]
    moved_links = [[origin, kept.index(at)] for origin, at in links if at not in misplaced]
    return LinkedWords([words[at] for at in kept] + source[-1:], [*moved_links, [last, len(kept)]])


def _with_placeholders_in_order(source: Sequence[Token], target: list[Token]) -> list[Token]:
    """The target, with its sequential placeholders in the source's order. `%d … %s` would crash."""
    texts = iter([token.text for token in source if _is_sequential(token)])
    return [
        token._replace(text=next(texts)) if _is_sequential(token) else token for token in target
    ]


def _is_sequential(token: Token) -> bool:
    """Whether a token is a placeholder whose place among its like decides its value."""
    return token.word == PLACEHOLDER and bool(_SEQUENTIAL_PLACEHOLDER.fullmatch(token.text))


@dataclass(frozen=True)
class MosesFinisher:
    """Gives each word its commonest case, and joins the words by Moses's rules."""

    segmenter: MosesSegmenter
    cases: dict[str, str]

    def finish(self, source: SourceSentence, translation: LinkedWords) -> str:
        """A translation as finished text."""
        line = recase(" ".join(translation.words), self.cases)
        return self.segmenter.join(line.split(" "))


@dataclass(frozen=True)
class TokenFinisher:
    """Leaves the tokens as they are, for a corpus that came in tokens."""

    escapes: bool  # whether it had Moses's

    def finish(self, source: SourceSentence, translation: LinkedWords) -> str:
        """A translation's tokens, with a space between."""
        line = " ".join(translation.words)
        return escape(line) if self.escapes else line
