"""Translates single sentences with a system's models, from their text to finished text."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ...etl.writing.orthography.linked_pair import is_punctuation
from ...etl.writing.segmentation.segmenter import join_tokens
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_TOKENS
from ...schemas.manifest import GIVEN
from ...schemas.sentences import Text, Trees
from ...schemas.settings import SearchSettings
from ..decoding.batches import batch_slices
from ..decoding.decoder import Decoder
from ..decoding.extra_options import ExtraOption
from ..decoding.rescored_search import RescoredSearch, SearchResult
from ..decoding.rescorer import Rescorer
from ..glossaries.forms import cut_forms, forced_options
from ..glossaries.glossary import Glossary
from ..glossaries.matching import Term, searchable_terms
from ..learning.learnt_pair import LearntPair
from ..learning.lessons import Lessons
from ..nbest.weights import read_weights
from ..scorers import Scorers
from .finishing import WrittenFinisher, load_finisher
from .memory import TranslationMemory
from .near_matches import NearMatchGuide
from .results import GLOSSARY, SEARCH, TranslatedSentence, UsedTerm
from .search_task import PreparedSentence, SearchTask, run_tasks
from .source import SourceSentence, WrittenSource, load_source_preparer
from .system_files import SystemFiles

# Sentences share their commonest phrases, so a large batch looks up and scores fewer of them.
_BATCH_WORDS = 2_500


class Request(NamedTuple):
    """What one call asks of a translator, besides its text."""

    glossaries: Sequence[Glossary] = ()  # an earlier one's entry beats a later one's
    alternatives: int = 0
    threads: int | None = None


class SentenceTranslator:
    """A system's preparer, search and finisher. Several threads may share one."""

    def __init__(self, files: SystemFiles, memory: TranslationMemory, device: str) -> None:
        self.preprocessing = files.preprocessing()
        self._preparer = load_source_preparer(files.tables, self.preprocessing)
        self.finisher = load_finisher(files.tables, self.preprocessing, files.escapes)
        limits = dict(files.limits)
        beam_width = limits.pop("beam_width", 0)
        decoder = Decoder.load(
            files.tables,
            list(files.search_models.values()),
            read_weights(files.search_weights),
            SearchSettings().with_overrides(limits),
        )
        rescorer = None
        if files.rescoring_weights:
            scorers = Scorers.load(list(files.rescoring_models.values()), device=device)
            rescorer = Rescorer(scorers, read_weights(files.rescoring_weights), beam_width)
        self.search = RescoredSearch(decoder, rescorer)
        self._guide = NearMatchGuide(memory, self.preprocessing)

    def with_learnt(
        self, pairs: Sequence[LearntPair], memory: TranslationMemory
    ) -> "SentenceTranslator":
        """A translator with the same models that has learnt these pairs, which `memory` holds."""
        lessons = Lessons(pairs, self.search.decoder)
        translator = copy(self)
        translator.search = replace(self.search, decoder=lessons.decoder)
        translator._guide = replace(self._guide, memory=memory)
        if isinstance(self._preparer, WrittenSource):
            translator._preparer = self._preparer.with_new_words(lessons.new_words)
        if isinstance(self.finisher, WrittenFinisher):
            built = self.finisher.orthography
            orthography = replace(built, choices=lessons.orthography | built.choices)
            translator.finisher = replace(self.finisher, orthography=orthography)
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
        results, tasks = self.prepare(lines, request.glossaries)
        results |= self._translate_tasks(tasks, request)
        return [results[number] for number in range(len(lines))]

    def translate_trees(self, trees: Trees, request: Request) -> list[TranslatedSentence]:
        """The translation of each sentence that is parsed already."""
        sentences = []
        for number, words in enumerate(trees.words.to_lists()):
            source = self._preparer.from_words(words, request.glossaries)
            sentences.append(self._with_cut_terms(number, " ".join(words), source))
        model_words = Text.from_lists([sentence.source.words for sentence in sentences])
        tasks = self._cut_into_tasks(sentences, trees._replace(words=model_words))
        results = self._translate_tasks(tasks, request).values()
        all_heads = trees.heads.to_lists()
        return [replace(each, heads=heads) for each, heads in zip(results, all_heads, strict=True)]

    def prepare(
        self, lines: Sequence[str], glossaries: Sequence[Glossary]
    ) -> tuple[dict[int, TranslatedSentence], list[SearchTask]]:
        """The sentences that stay as they are, by their numbers, and the tasks for the others."""
        if self.search.needs_trees and self.preprocessing.parser == GIVEN:
            raise DbicsError(
                "this system was built from given trees, and has no parser: give --trees"
            )
        unchanged = {}
        sentences = []
        for number, source in enumerate(self._preparer.split(lines, glossaries)):
            if len(source.tokens) > MAX_TOKENS:
                problem = f"a sentence has over {MAX_TOKENS:,} tokens"
                unchanged[number] = TranslatedSentence.unchanged(lines[number], problem)
            elif source.terms or self._has_words(source):
                sentences.append(self._with_cut_terms(number, lines[number], source))
            else:
                unchanged[number] = TranslatedSentence.unchanged(lines[number])
        trees = self._preparer.parse([sentence.source for sentence in sentences])
        return unchanged, self._cut_into_tasks(sentences, trees)

    def finish(
        self, task: SearchTask, results: Sequence[SearchResult]
    ) -> dict[int, TranslatedSentence]:
        """The finished translation of each of a task's sentences, by its number."""
        all_heads = task.trees.heads.to_lists()
        finished = {}
        for sentence, result, heads in zip(task.sentences, results, all_heads, strict=True):
            parsed_heads = heads if self.preprocessing.runs_parser else None
            finished[sentence.number] = self._finish_sentence(sentence, result, parsed_heads)
        return finished

    def _has_words(self, sentence: SourceSentence) -> bool:
        """Whether there is anything to translate. Spans and marks alone stay as they are."""
        if self.preprocessing.source_segmenter == GIVEN:
            return bool(sentence.tokens)
        texts = (token.text for token in sentence.tokens if not token.is_protected)
        return any(letter.isalpha() for text in texts for letter in text)

    def _with_cut_terms(self, number: int, line: str, source: SourceSentence) -> PreparedSentence:
        """A sentence with the forms of its terms in tokens."""
        terms = searchable_terms(source.terms)
        cut_terms = cut_forms(source.tokens, terms, self.finisher.cut_form)
        return PreparedSentence(number, line, source._replace(terms=terms), cut_terms)

    def _cut_into_tasks(self, sentences: list[PreparedSentence], trees: Trees) -> list[SearchTask]:
        """The sentences, which have these trees, as batches of consecutive ones."""
        table = trees.to_arrow()
        tasks = []
        for rows in batch_slices(trees.heads.lengths, _BATCH_WORDS):
            batch = sentences[rows]
            options: list[ExtraOption] = []
            for row, sentence in enumerate(batch):
                options += forced_options(row, sentence.source.tokens, sentence.terms)
            guide = partial(self._guide.bonuses, [sentence.source for sentence in batch])
            tasks.append(SearchTask(batch, Trees.from_arrow(table[rows]), options, guide))
        return tasks

    def _translate_tasks(
        self, tasks: list[SearchTask], request: Request
    ) -> dict[int, TranslatedSentence]:
        """The finished translation of each sentence by its number, a task on each thread."""

        def translate_task(task: SearchTask) -> dict[int, TranslatedSentence]:
            """The finished translations of one task."""
            most = 1 + request.alternatives
            results = self.search.translate(task.trees, task.forced_options, most, task.guide)
            return self.finish(task, results)

        return run_tasks(translate_task, tasks, request.threads)

    def _finish_sentence(
        self, prepared: PreparedSentence, result: SearchResult, heads: list[int] | None
    ) -> TranslatedSentence:
        """A sentence's translations as text, with what is known of the best."""
        _, line, sentence, terms = prepared
        best, *others = [
            self.finisher.finish(sentence, translation, terms)
            for translation in result.translations
        ]
        distinct_texts = dict.fromkeys(finished.text for finished in [best, *others])
        unknown_words = _unknown_words(sentence, result.copied_words)
        unknown_share = len(unknown_words) / max(len(sentence.tokens), 1)
        confidence = result.evidence.confidence(unknown_share)
        is_from_glossary = bool(terms) and _is_all_terms(sentence)
        used = [UsedTerm(each.term.text, join_tokens(each.form).lstrip()) for each in best.terms]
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
            terms=used,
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
