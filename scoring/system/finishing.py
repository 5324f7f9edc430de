"""Turns the decoder's words into text, in the way that a system's corpus was written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from upath import UPath

from ...etl.formats.escapes import escape, unescape
from ...etl.parsing.analyser import split_at_blanks
from ...etl.writing.moses_segmenter import MosesSegmenter
from ...etl.writing.orthography.casing import capitalised_openings
from ...etl.writing.orthography.linked_pair import LinkedPair
from ...etl.writing.orthography.orthography import Orthography
from ...etl.writing.recasing import load_cases, recase
from ...etl.writing.segmentation.labels import place_accelerator
from ...etl.writing.segmentation.pairs import unprotect_unmatched
from ...etl.writing.segmentation.protected import PLACEHOLDER
from ...etl.writing.segmentation.segmenter import Segmenter, Token, join_tokens, without_blanks
from ...etl.writing.segmentation.tags import restore_tags, strip_tags
from ...schemas.manifest import GIVEN, UNICODE, Preprocessing
from ..glossaries.forms import CutTerm, PlacedTerm, place_terms
from .punctuation import LinkedWords, mend_punctuation
from .source import SourceSentence

# A placeholder with neither a name nor a number, which a program fills in from the left.
_SEQUENTIAL_PLACEHOLDER = re.compile(r"%(?!\d+\$)[^(<{%$]*[A-Za-z@]|\{(?:[:!][^{}]*)?\}")
# A word that holds a term's place while Moses's rules are applied, with the term's number in it.
_STAND_IN = "glossaryterm{}x"
_ANY_STAND_IN = re.compile(_STAND_IN.format(r"(\d+)"), re.IGNORECASE)


class FinishedText(NamedTuple):
    """A translation as it is written, with its tokens, their links, and the terms among them."""

    text: str
    tokens: list[str]
    links: list[list[int]]
    terms: list[PlacedTerm]


class Finisher(Protocol):
    """Writes translations out. Several threads may share one."""

    def finish(
        self, source: SourceSentence, translation: LinkedWords, cut_terms: Sequence[CutTerm]
    ) -> FinishedText:
        """A translation as finished text."""

    def cut_form(self, form: str, term: Sequence[Token]) -> list[Token]:
        """A glossary's form for a term, in the tokens that the corpus would have had for it."""

    def cut_translation(self, text: str, source: Sequence[Token]) -> list[Token]:
        """Another engine's translation of a sentence, in the tokens that the search would give."""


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

    def finish(
        self, source: SourceSentence, translation: LinkedWords, cut_terms: Sequence[CutTerm]
    ) -> FinishedText:
        """A translation as finished text."""
        words, links = mend_punctuation(source, translation)
        terms = place_terms(cut_terms, words, links)
        pair = LinkedPair.from_links(source.tokens, words, links)
        tokens = self._written_tokens(pair, terms)
        text = join_tokens(_with_markup(tokens, source, pair))
        return FinishedText(text, [token.text for token in tokens], links, terms)

    def tokens(self, source: SourceSentence, translation: LinkedWords) -> list[Token]:
        """A translation's tokens as they should be written. A paired tag is part of its token."""
        pair = LinkedPair.from_links(source.tokens, *mend_punctuation(source, translation))
        return _with_markup(self._written_tokens(pair, terms=[]), source, pair)

    def cut_form(self, form: str, term: Sequence[Token]) -> list[Token]:
        """A form's tokens. As in training, a span stays protected only if the term has it too."""
        segmenter = Segmenter(self.orthography.language)
        return unprotect_unmatched(segmenter.split(form).tokens, term, segmenter)

    def cut_translation(self, text: str, source: Sequence[Token]) -> list[Token]:
        """A translation's tokens without paired tags. Only the source's spans stay protected."""
        segmenter = Segmenter(self.orthography.language)
        tokens, _ = strip_tags(segmenter.split(text).tokens)
        return unprotect_unmatched(tokens, source, segmenter)

    def _written_tokens(self, pair: LinkedPair, terms: Sequence[PlacedTerm]) -> list[Token]:
        """A translation's tokens without paired tags. A term is spelt as its glossary has it."""
        tokens = self.orthography.finish(pair)
        openings = capitalised_openings(pair, self.orthography.choices) if terms else set()
        for term in terms:
            start = term.target_start
            form = term.tokens(tokens[start].gap, start in openings, self.orthography.language)
            tokens[start : term.target_end] = form
        return _with_placeholders_in_order(pair.source, tokens)


def _with_markup(tokens: list[Token], source: SourceSentence, pair: LinkedPair) -> list[Token]:
    """A translation's tokens, with the source's accelerator and its paired tags."""
    if source.accelerator:
        tokens = place_accelerator(tokens, source.accelerator)
    if not source.tag_pairs:
        return tokens
    return restore_tags(tokens, source.tag_pairs, pair.linked_sources, len(source.tokens))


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

    def finish(
        self, source: SourceSentence, translation: LinkedWords, cut_terms: Sequence[CutTerm]
    ) -> FinishedText:
        """A translation as finished text. The rules see a stand-in for each term."""
        terms = place_terms(cut_terms, *translation)
        words = list(translation.words)
        for number, term in sorted(enumerate(terms), key=lambda each: -each[1].target_start):
            words[term.target_start : term.target_end] = [_STAND_IN.format(number)]

        def spelt_form(stand_in: re.Match[str]) -> str:
            """The form that a stand-in holds the place of, with its opening capital."""
            opens_sentence = stand_in[0][0].isupper()
            term = terms[int(stand_in[1])]
            return join_tokens(term.tokens("", opens_sentence, self.segmenter.language))

        text = self.segmenter.join(recase(" ".join(words), self.cases).split(" "))
        if terms:
            text = _ANY_STAND_IN.sub(spelt_form, text)
        return FinishedText(text, translation.words, translation.links, terms)

    def cut_form(self, form: str, term: Sequence[Token]) -> list[Token]:
        """A form's tokens. They are cut by Unicode's rules, which keep the gaps between them."""
        tokens = Segmenter(self.segmenter.language).split(form).tokens
        return [token._replace(word=without_blanks(token.text.lower())) for token in tokens]

    def cut_translation(self, text: str, source: Sequence[Token]) -> list[Token]:
        """A translation's tokens by Moses's rules."""
        texts = map(unescape, self.segmenter.split(text))
        return [Token(each, " ", each.lower()) for each in texts]


@dataclass(frozen=True)
class TokenFinisher:
    """Leaves the tokens as they are, for a corpus that came in tokens."""

    escapes: bool  # whether it had Moses's

    def finish(
        self, source: SourceSentence, translation: LinkedWords, cut_terms: Sequence[CutTerm]
    ) -> FinishedText:
        """A translation's tokens, with a space between."""
        tokens = list(translation.words)
        terms = place_terms(cut_terms, *translation)
        for term in terms:
            tokens[term.target_start : term.target_end] = [token.text for token in term.form]
        if self.escapes:
            tokens = [escape(token) for token in tokens]
        return FinishedText(" ".join(tokens), tokens, translation.links, terms)

    def cut_form(self, form: str, term: Sequence[Token]) -> list[Token]:
        """A form's tokens, which its glossary has spaces between."""
        return [Token(word, " ", word) for word in split_at_blanks(unescape(form))]

    def cut_translation(self, text: str, source: Sequence[Token]) -> list[Token]:
        """A translation's tokens, which its engine has put spaces between."""
        return self.cut_form(text, source)
