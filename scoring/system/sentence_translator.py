"""Translates single sentences with a system's models, from their text to finished text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ...etl.writing.orthography.linked_pair import is_punctuation
from ...etl.writing.segmentation.segmenter import join_tokens
from ...etl.writing.source_sentence import SourceSentence
from ...etl.writing.terms import TermFinder
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_TOKENS
from ...schemas.sentences import Text, Trees
from ..decoding.batches import batch_slices
from ..decoding.extra_options import ExtraOption
from ..decoding.rescored_search import SearchResult
from ..glossaries.forms import FormCutter, forced_options
from ..glossaries.matching import searchable_terms
from .confidence import signs_of
from .near_matches import NearMatchGuide
from .problems import added_words, describe_problems, describe_spans, lost_words, unknown_words
from .results import GLOSSARY, SEARCH, TranslatedSentence, UsedTerm
from .search_task import PreparedSentence, SearchTask, run_tasks
from .system import System

# Sentences share their commonest phrases, so a large batch looks up and scores fewer of them.
_BATCH_WORDS = 2_500


class Request(NamedTuple):
    """What one call asks of a translator, besides its text."""

    terms: TermFinder | None = None
    alternatives: int = 0
    threads: int | None = None


@dataclass(frozen=True)
class SentenceTranslator:
    """Cuts sentences, searches for their translations, and finishes those, with one system."""

    system: System

    def translate(self, lines: Sequence[str], request: Request) -> list[TranslatedSentence]:
        """The translation of each sentence."""
        results, tasks = self.prepare(lines, request.terms)
        results |= self._translate_tasks(tasks, request)
        return [results[number] for number in range(len(lines))]

    def translate_trees(self, trees: Trees, request: Request) -> list[TranslatedSentence]:
        """The translation of each sentence that is parsed already."""
        cutter = FormCutter(self.system.preprocessor, self.system.search.decoder)
        sentences = []
        for number, words in enumerate(trees.words.to_lists()):
            source = self.system.preprocessor.source_of_tokens(words, request.terms)
            sentences.append(_with_cut_terms(number, " ".join(words), source, cutter))
        model_words = Text.from_lists([sentence.source.words for sentence in sentences])
        tasks = self._cut_into_tasks(sentences, trees._replace(words=model_words))
        results = self._translate_tasks(tasks, request).values()
        all_heads = trees.heads.to_lists()
        return [replace(each, heads=heads) for each, heads in zip(results, all_heads, strict=True)]

    def prepare(
        self, lines: Sequence[str], terms: TermFinder | None
    ) -> tuple[dict[int, TranslatedSentence], list[SearchTask]]:
        """The sentences that stay as they are, by their numbers, and the tasks for the others."""
        preprocessor = self.system.preprocessor
        if self.system.search.needs_trees and not preprocessor.tokeniser.has_parser:
            raise DbicsError(
                "this system was built from given trees, and has no parser: give --trees"
            )
        cutter = FormCutter(preprocessor, self.system.search.decoder)
        unchanged = {}
        sentences = []
        for number, source in enumerate(preprocessor.cut_sources(lines, terms)):
            if len(source.tokens) > MAX_TOKENS:
                problem = f"a sentence has over {MAX_TOKENS:,} tokens"
                unchanged[number] = TranslatedSentence.unchanged(lines[number], problem)
            elif source.terms or preprocessor.has_words(source):
                sentences.append(_with_cut_terms(number, lines[number], source, cutter))
            else:
                problem = describe_spans(source, preprocessor.known_words)
                unchanged[number] = TranslatedSentence.unchanged(lines[number], problem)
        trees = preprocessor.parse([sentence.source.tokens for sentence in sentences])
        return unchanged, self._cut_into_tasks(sentences, trees)

    def search(self, task: SearchTask, most: int = 1) -> list[SearchResult]:
        """Up to the `most` best translations of each of a task's sentences."""
        return self.system.search.translate(task.trees, task.forced_options, most, task.guide)

    def finish(
        self, task: SearchTask, results: Sequence[SearchResult]
    ) -> dict[int, TranslatedSentence]:
        """The finished translation of each of a task's sentences, by its number."""
        all_heads = task.trees.heads.to_lists()
        finished = {}
        for sentence, result, heads in zip(task.sentences, results, all_heads, strict=True):
            parsed_heads = heads if self.system.preprocessor.tokeniser.has_parser else None
            finished[sentence.number] = self._finish_sentence(sentence, result, parsed_heads)
        return finished

    def _cut_into_tasks(self, sentences: list[PreparedSentence], trees: Trees) -> list[SearchTask]:
        """The sentences, which have these trees, as batches of consecutive ones."""
        near_matches = NearMatchGuide(self.system.memory, self.system.preprocessor)
        table = trees.to_arrow()
        tasks = []
        for rows in batch_slices(trees.heads.lengths, _BATCH_WORDS):
            batch = sentences[rows]
            options: list[ExtraOption] = []
            for row, sentence in enumerate(batch):
                options += forced_options(row, sentence.source.tokens, sentence.terms)
            guide = partial(near_matches.bonuses, [sentence.source for sentence in batch])
            tasks.append(SearchTask(batch, Trees.from_arrow(table[rows]), options, guide))
        return tasks

    def _translate_tasks(
        self, tasks: list[SearchTask], request: Request
    ) -> dict[int, TranslatedSentence]:
        """The finished translation of each sentence by its number, a task on each thread."""
        agreement = self.system.agreement

        def translate_task(task: SearchTask) -> dict[int, TranslatedSentence]:
            """The finished translations of one task."""
            results = self.search(task, 1 + request.alternatives)
            return self.finish(task, agreement.apply(task, results) if agreement else results)

        return run_tasks(translate_task, tasks, request.threads)

    def _finish_sentence(
        self, prepared: PreparedSentence, result: SearchResult, heads: list[int] | None
    ) -> TranslatedSentence:
        """A sentence's translations as text, with what is known of the best."""
        _, line, sentence, terms = prepared
        best, *others = [
            self.system.preprocessor.finish(sentence, translation, self.system.finish, terms)
            for translation in result.translations
        ]
        distinct_texts = dict.fromkeys(finished.text for finished in [best, *others])
        known_words = self.system.preprocessor.known_words
        signs = signs_of(sentence, result, known_words or {})
        confidence = self.system.files.confidence(signs)
        problem = describe_problems(sentence, result, known_words)
        is_from_glossary = bool(terms) and _is_all_terms(sentence)
        if is_from_glossary and len(terms) == 1:
            confidence = 1.0
        elif not problem and confidence < self.system.files.confidence.unsure_under:
            problem = "unsure: the memory has little like it"
        used = [UsedTerm(each.term.text, join_tokens(each.form).lstrip()) for each in best.terms]
        return TranslatedSentence(
            source=line,
            text=best.text,
            origin=GLOSSARY if is_from_glossary else SEARCH,
            confidence=confidence,
            source_tokens=[token.text for token in sentence.tokens],
            target_tokens=best.tokens,
            links=best.links,
            heads=heads,
            unknown_words=unknown_words(sentence, result),
            lost_words=lost_words(sentence, result),
            added_words=added_words(result),
            terms=used,
            alternatives=list(distinct_texts)[1:],
            problem=problem,
            signs=signs,
        )


def _with_cut_terms(
    number: int, line: str, source: SourceSentence, cutter: FormCutter
) -> PreparedSentence:
    """A sentence with the forms of its terms in tokens."""
    terms = searchable_terms(source.terms)
    cut_terms = [cutter.cut(term, source.tokens) for term in terms]
    return PreparedSentence(number, line, source._replace(terms=terms), cut_terms)


def _is_all_terms(sentence: SourceSentence) -> bool:
    """Whether a sentence has nothing but marks outside its terms."""
    others = set(range(len(sentence.tokens))) - sentence.term_positions
    return all(is_punctuation(sentence.tokens[position].word) for position in others)
