"""The preprocessor of a corpus in plain tokens: the user's own, or Moses's or a parser's."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from ...schemas.manifest import GIVEN, MOSES
from ..formats.escapes import escape, unescape
from ..runtime.files.manifests import read_manifest
from ..text.spelling import split_at_blanks
from .moses_segmenter import MosesSegmenter
from .preprocessor import Finish, FinishedText, Preprocessor
from .punctuation import LinkedWords
from .recasing import load_cases, recase
from .segmentation.pairs import SegmentedPair
from .segmentation.segmenter import Segmenter, Token, join_tokens, without_blanks
from .source_sentence import SourceSentence
from .terms import CutTerm, PlacedTerm, TermFinder, place_terms

# A word that holds a term's place while Moses's rules are applied, with the term's number in it.
_STAND_IN = "glossaryterm{}x"
_ANY_STAND_IN = re.compile(_STAND_IN.format(r"(\d+)"), re.IGNORECASE)


class MosesPreprocessor(Preprocessor):
    """Treats text as Moses's scripts do. A token is only its text, and nothing is protected.

    So a finished translation gets each word's commonest case, and the spaces of Moses's rules.
    """

    segmenter = MOSES

    @cached_property
    def _cases(self) -> dict[str, str] | None:
        """The cased form of each word, if the tables were built with cased text."""
        return load_cases(self._folder)

    @cached_property
    def _has_cased_phrases(self) -> bool:
        """Whether the phrase table keeps capitals."""
        return read_manifest(self._folder, "tables").counts["cased"]

    @property
    def _has_given_targets(self) -> bool:
        """Whether the corpus's target side came in tokens."""
        return self.preprocessing.target_segmenter == GIVEN

    def cut_sources(
        self, lines: Sequence[str], terms: TermFinder | None = None
    ) -> list[SourceSentence]:
        """Each sentence in the tokeniser's tokens."""
        return [self.source_of_tokens(tokens, terms) for tokens in self.tokeniser.tokenise(lines)]

    def source_of_tokens(
        self, tokens: Sequence[str], terms: TermFinder | None = None
    ) -> SourceSentence:
        """A sentence whose tokens stay as they are."""
        plain_tokens = [Token(unescape(token), " ", token) for token in tokens]
        return SourceSentence(plain_tokens, terms=terms.find_terms(plain_tokens) if terms else ())

    def cut_pairs(self, pairs: Sequence[tuple[str, str]]) -> list[SegmentedPair]:
        """Each pair in the words of the phrase table."""
        sources = self.tokeniser.tokenise([source for source, _ in pairs])
        segmented = []
        for source_texts, (_, target_line) in zip(sources, pairs, strict=True):
            source = self._table_tokens(map(unescape, source_texts))
            target = self._table_tokens(self._target_texts(target_line))
            segmented.append(SegmentedPair(source, target, span_links=[]))
        return segmented

    def cut_translation(self, text: str, source: Sequence[Token]) -> list[Token]:
        """A translation's tokens: those that it came in, or else Moses's, in lower case."""
        texts = self._target_texts(text)
        words = texts if self._has_given_targets else map(str.lower, texts)
        return [Token(each, " ", word) for each, word in zip(texts, words, strict=True)]

    def cut_form(self, form: str, term: Sequence[Token]) -> list[Token]:
        """A form's tokens. Unicode's rules cut a raw one, since they keep the spaces between."""
        if self._has_given_targets:
            return self.cut_translation(form, term)
        tokens = Segmenter(self.target_language).split(form).tokens
        return [token._replace(word=without_blanks(token.text.lower())) for token in tokens]

    def rough_words(self, text: str, language: str) -> list[str]:
        """What stands between a text's spaces."""
        return text.split()

    def file_tokens(self, tokens: Iterable[Token]) -> list[str]:
        """Tokens with Moses's escapes."""
        return [escape(token.text) for token in tokens]

    def reference_line(self, line: str) -> str:
        """A reference in Moses's tokens."""
        return escape(" ".join(MosesSegmenter(self.target_language).split(line)))

    def monolingual_lines(self, line: str) -> list[str]:
        """The line itself, which must come in tokens."""
        return [line]

    @property
    def knows_case(self) -> bool:
        """Whether the tables were built with cased text."""
        return self._cases is not None

    def finish(
        self,
        source: SourceSentence,
        translation: LinkedWords,
        finish: Finish,
        cut_terms: Sequence[CutTerm] = (),
    ) -> FinishedText:
        """A translation, in which a term is spelt as its glossary has it."""
        terms = place_terms(cut_terms, *translation)
        tokens = list(translation.words)
        if finish.recase or finish.detokenize:
            text = self._written(tokens, terms, finish)
            return FinishedText(text, tokens, translation.links, terms)
        for term in terms:
            tokens[term.target_start : term.target_end] = [token.text for token in term.form]
        if finish.escapes:
            tokens = [escape(token) for token in tokens]
        return FinishedText(" ".join(tokens), tokens, translation.links, terms)

    def _written(self, words: list[str], terms: list[PlacedTerm], finish: Finish) -> str:
        """Words recased or detokenised, or both. The rules see a stand-in for each term."""
        words = list(words)
        for number, term in sorted(enumerate(terms), key=lambda each: -each[1].target_start):
            words[term.target_start : term.target_end] = [_STAND_IN.format(number)]

        def spelt_form(stand_in: re.Match[str]) -> str:
            """The form that a stand-in holds the place of, with its opening capital."""
            opens_sentence = stand_in[0][0].isupper()
            term = terms[int(stand_in[1])]
            return join_tokens(term.tokens("", opens_sentence, self.target_language))

        text = " ".join(words)
        if finish.recase:
            text = recase(text, self._cases or {})
        if finish.detokenize:
            text = MosesSegmenter(self.target_language).join(text.split(" "))
        elif finish.escapes:
            text = escape(text)
        return _ANY_STAND_IN.sub(spelt_form, text) if terms else text

    def _target_texts(self, line: str) -> list[str]:
        """The tokens of a line in the target language, without Moses's escapes."""
        if self._has_given_targets:
            return split_at_blanks(unescape(line))
        return [unescape(token) for token in MosesSegmenter(self.target_language).split(line)]

    def _table_tokens(self, texts: Iterable[str]) -> list[Token]:
        """Tokens whose words are in the phrase table's case."""
        keeps_case = self._has_cased_phrases
        return [Token(text, " ", text if keeps_case else text.lower()) for text in texts]
