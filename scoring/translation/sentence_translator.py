"""Translates single sentences with a system's models, from their text to finished text."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ...etl.orthography.linked_pair import is_punctuation
from ...etl.runtime.runners.threads import ordered_map
from ...etl.segmentation.segmenter import join_tokens
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_TOKENS
from ...schemas.manifest import GIVEN
from ...schemas.sentences import Text, Trees
from ...schemas.settings import SearchSettings
from ..decoding.batches import batch_slices
from ..decoding.decoder import Decoder
from ..glossaries.forms import CutTerm, cut_forms, forced_options
from ..glossaries.glossary import Glossary
from ..glossaries.matching import Term, searchable_terms
from ..learning.learnt_pair import LearntPair
from ..learning.lessons import Lessons
from ..learning.near_matches import NearMatchGuide
from ..nbest.weights import read_weights
from ..scorers import Scorers
from .engine import Engine, Rescorer, SearchResult
from .finishing import WrittenFinisher, load_finisher
from .memory import TranslationMemory
from .results import GLOSSARY, SEARCH, TranslatedSentence, UsedTerm
from .source import SourceSentence, WrittenSource, load_source_preparer
from .system_files import SystemFiles

# Sentences share their commonest phrases, so a large batch looks up and scores fewer of them.
_BATCH_WORDS = 2_500


class Request(NamedTuple):
    """What one call asks of a translator, besides its text."""

    glossaries: Sequence[Glossary] = ()  # an earlier one's entry beats a later one's
    alternatives: int = 0
    threads: int | None = None


class _Input(NamedTuple):
    """A sentence that is ready for the search."""

    line: str
    sentence: SourceSentence
    terms: list[CutTerm]


class SentenceTranslator:
    """A system's preparer, engine and finisher. Several threads may share one."""

    def __init__(self, files: SystemFiles, memory: TranslationMemory) -> None:
        self.preprocessing = files.preprocessing()
        self._preparer = load_source_preparer(files.tables, self.preprocessing)
        self._finisher = load_finisher(files.tables, self.preprocessing, files.escapes)
        decoder = Decoder.load(
            files.tables,
            list(files.search_models.values()),
            read_weights(files.search_weights),
            SearchSettings().with_overrides(files.limits),
        )
        rescorer = None
        if files.rescoring_weights:
            scorers = Scorers.load(list(files.rescoring_models.values()))
            rescorer = Rescorer(scorers, read_weights(files.rescoring_weights))
        self._engine = Engine(decoder, rescorer)
        self._guide = NearMatchGuide(memory, self.preprocessing)

    def with_learnt(
        self, pairs: Sequence[LearntPair], memory: TranslationMemory
    ) -> "SentenceTranslator":
        """A translator with the same models that has learnt these pairs, which `memory` holds."""
        lessons = Lessons(pairs, self._engine.decoder)
        translator = copy(self)
        translator._engine = replace(self._engine, decoder=lessons.decoder)
        translator._guide = replace(self._guide, memory=memory)
        if isinstance(self._preparer, WrittenSource):
            translator._preparer = self._preparer.with_new_words(lessons.new_words)
        if isinstance(self._finisher, WrittenFinisher):
            built = self._finisher.orthography
            orthography = replace(built, choices=lessons.orthography | built.choices)
            translator._finisher = replace(self._finisher, orthography=orthography)
        return translator

    def find_terms(
        self, lines: Sequence[str], glossaries: Sequence[Glossary]
    ) -> list[Sequence[Term]]:
        """The terms that the search would use in each line."""
        if not glossaries:
            return [()] * len(lines)
        return [sentence.terms for sentence in self._preparer.split(lines, glossaries)]

    def translate(self, lines: Sequence[str], request: Request) -> list[TranslatedSentence]:
        """The translation of each sentence."""
        if self._engine.needs_trees and self.preprocessing.parser == GIVEN:
            raise DbicsError(
                "this system was built from given trees, and has no parser: give --trees"
            )
        results = {}
        inputs = {}
        for number, sentence in enumerate(self._preparer.split(lines, request.glossaries)):
            if len(sentence.tokens) > MAX_TOKENS:
                problem = f"a sentence has over {MAX_TOKENS:,} tokens"
                results[number] = TranslatedSentence.unchanged(lines[number], problem)
            elif sentence.terms or self._has_words(sentence):
                inputs[number] = self._as_input(lines[number], sentence)
            else:
                results[number] = TranslatedSentence.unchanged(lines[number])
        trees = self._preparer.parse([each.sentence for each in inputs.values()])
        has_heads = self.preprocessing.runs_parser
        searched = self._translate_all(list(inputs.values()), trees, has_heads, request)
        results.update(zip(inputs, searched, strict=True))
        return [results[number] for number in range(len(lines))]

    def translate_trees(self, trees: Trees, request: Request) -> list[TranslatedSentence]:
        """The translation of each sentence that is parsed already."""
        inputs = [
            self._as_input(" ".join(words), self._preparer.from_words(words, request.glossaries))
            for words in trees.words.to_lists()
        ]
        words = Text.from_lists([each.sentence.words for each in inputs])
        return self._translate_all(inputs, trees._replace(words=words), True, request)

    def _has_words(self, sentence: SourceSentence) -> bool:
        """Whether there is anything to translate. Spans and marks alone stay as they are."""
        if self.preprocessing.source_segmenter == GIVEN:
            return bool(sentence.tokens)
        texts = (token.text for token in sentence.tokens if not token.is_protected)
        return any(letter.isalpha() for text in texts for letter in text)

    def _as_input(self, line: str, sentence: SourceSentence) -> _Input:
        """A sentence with the forms of its terms in tokens."""
        terms = searchable_terms(sentence.terms)
        cut_terms = cut_forms(sentence.tokens, terms, self._finisher.cut_form)
        return _Input(line, sentence._replace(terms=terms), cut_terms)

    def _translate_all(
        self, inputs: list[_Input], trees: Trees, has_heads: bool, request: Request
    ) -> list[TranslatedSentence]:
        """The finished translation of each sentence, a batch on each thread."""
        table = trees.to_arrow()

        def translate_batch(rows: slice) -> list[TranslatedSentence]:
            """The finished translations of some consecutive sentences."""
            batch = Trees.from_arrow(table[rows])
            extra_options = [
                option
                for number, each in enumerate(inputs[rows])
                for option in forced_options(number, each.sentence.tokens, each.terms)
            ]
            guide = partial(self._guide.bonuses, [each.sentence for each in inputs[rows]])
            results = self._engine.translate(batch, extra_options, 1 + request.alternatives, guide)
            heads = batch.heads.to_lists() if has_heads else [None] * len(results)
            return list(map(self._finish, inputs[rows], results, heads))

        batches = batch_slices(trees.heads.lengths, _BATCH_WORDS)
        finished = ordered_map(translate_batch, batches, request.threads)
        return [sentence for sentences in finished for sentence in sentences]

    def _finish(
        self, given: _Input, result: SearchResult, heads: list[int] | None
    ) -> TranslatedSentence:
        """A sentence's translations as text, with what is known of the best."""
        line, sentence, terms = given
        best, *others = [
            self._finisher.finish(sentence, translation, terms)
            for translation in result.translations
        ]
        distinct_texts = dict.fromkeys(finished.text for finished in [best, *others])
        unknown_words = _unknown_words(sentence, result.copied_words)
        confidence = result.evidence.confidence(len(unknown_words) / max(len(sentence.tokens), 1))
        is_from_glossary = bool(terms) and _is_all_terms(sentence)
        return TranslatedSentence(
            source=line,
            text=best.text,
            origin=GLOSSARY if is_from_glossary else SEARCH,
            confidence=1.0 if is_from_glossary and len(terms) == 1 else confidence,
            source_tokens=[token.text for token in sentence.tokens],
            target_tokens=best.tokens,
            links=best.links,
            heads=heads,
            unknown_words=unknown_words,
            terms=[
                UsedTerm(each.term.text, join_tokens(each.form).lstrip()) for each in best.terms
            ],
            alternatives=list(distinct_texts)[1:],
        )


def _unknown_words(sentence: SourceSentence, copied_positions: list[int]) -> list[str]:
    """The words that the corpus lacks or that the search had to copy, each once."""
    copies = [sentence.tokens[position] for position in copied_positions]
    texts = [*sentence.unknown_words, *(token.text for token in copies if not token.is_protected)]
    return [text for text in dict.fromkeys(texts) if not is_punctuation(text)]


def _is_all_terms(sentence: SourceSentence) -> bool:
    """Whether a sentence has nothing but marks outside its terms."""
    others = set(range(len(sentence.tokens))) - sentence.term_positions
    return all(is_punctuation(sentence.tokens[position].word) for position in others)
