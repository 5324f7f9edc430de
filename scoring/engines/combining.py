"""System combination: a search over the system's phrase pairs and those of an engine's output."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ..decoding.extra_options import ExtraOption
from ..decoding.rescored_search import RescoredSearch
from ..system.results import TranslatedSentence
from ..system.search_task import PreparedSentence, SearchTask, run_tasks
from ..system.sentence_translator import Request, SentenceTranslator
from ..system.system import System
from .candidates import Candidate, in_engine_order
from .engine_phrases import EnginePhrases
from .engine_weights import CombiningWeights
from .flaws import EMPTY, GRAVE_FLAWS, find_text_flaws
from .linked_candidates import CandidateLinker, LinkedList
from .system_weights import SystemWeights


class CombiningTask(NamedTuple):
    """A batch of the decoder, with its sentences' candidates."""

    task: SearchTask
    lists: list[LinkedList]
    phrases: EnginePhrases

    @property
    def extra_options(self) -> list[ExtraOption]:
        """The options that the phrase table lacks: the glossary's, and the engine's."""
        return [*self.task.forced_options, *self.phrases.options]


class Rebuilt(NamedTuple):
    """A sentence's new translation, and the candidates from which it was made."""

    sentence: PreparedSentence | None  # None if it has no words, or too many
    translation: TranslatedSentence
    candidates: list[tuple[str, list[str]]]  # texts and flaws, the least flawed first

    @property
    def engine_text(self) -> str:
        """The text of the best candidate, if there is any."""
        return self.candidates[0][0] if self.candidates else ""

    @property
    def engine_flaws(self) -> list[str]:
        """The flaws of that text."""
        return self.candidates[0][1] if self.candidates else [EMPTY]


@dataclass(frozen=True)
class Combiner:
    """Translates sentences with the help of their candidates. Several threads may share one."""

    system: System
    linker: CandidateLinker
    weights: CombiningWeights

    def rebuild(
        self, lines: Sequence[str], candidates: Sequence[list[Candidate]], request: Request
    ) -> list[Rebuilt]:
        """The translation of each sentence."""
        unchanged, tasks = SentenceTranslator(self.system).prepare(lines, request.terms)
        results = {}
        for number, translation in unchanged.items():
            texts = [each.text for each in in_engine_order(candidates[number])]
            flawed = [(text, find_text_flaws(lines[number], text)) for text in texts]
            results[number] = Rebuilt(None, translation, _least_flawed_first(flawed))
        translate_task = partial(self._translate_task, candidates=candidates, request=request)
        results |= run_tasks(translate_task, tasks, request.threads)
        return [results[number] for number in range(len(lines))]

    def prepare(self, task: SearchTask, candidates: Sequence[list[Candidate]]) -> CombiningTask:
        """Link a task's candidates, given by sentence number, and extract their phrases."""
        linked = self.linker.link(task, candidates)
        span_classes = self.system.search.decoder.span_classes
        known_words = span_classes.known_words if span_classes else None
        return CombiningTask(task, linked, EnginePhrases(linked, known_words))

    def search(self, combining: CombiningTask) -> RescoredSearch:
        """The system's search for one task, with agreement among its features."""
        own = self.system.search
        decoder = own.decoder.replacing(
            features=[*own.decoder.features, combining.phrases],
            weights=SystemWeights.of_search(own).with_added(self.weights.search),
        )
        if own.rescorer is None:
            return RescoredSearch(decoder, rescorer=None)
        weights = SystemWeights.of_rescoring(own).with_added(self.weights.rescoring)
        return RescoredSearch(decoder, replace(own.rescorer, weights=weights))

    def _translate_task(
        self, task: SearchTask, candidates: Sequence[list[Candidate]], request: Request
    ) -> dict[int, Rebuilt]:
        """The finished translations of one task, by their sentences' numbers."""
        combining = self.prepare(task, candidates)
        search = self.search(combining)
        most = 1 + request.alternatives
        results = search.translate(task.trees, combining.extra_options, most, task.guide)
        sentences = SentenceTranslator(self.system)
        finished = sentences.finish(task, results)
        rebuilt = {}
        for sentence, linked in zip(task.sentences, combining.lists, strict=True):
            translation = finished[sentence.number]
            if not any(each.is_evidence for each in linked.candidates):
                # These weights expect agreement, and without any would give a short translation.
                (translation,) = sentences.translate([sentence.line], request)
            elif linked.trust == 0:
                translation = _left_to_engine(translation, linked, request.alternatives)
            flawed = [(each.candidate.text, each.flaws) for each in linked.candidates]
            rebuilt[sentence.number] = Rebuilt(sentence, translation, _least_flawed_first(flawed))
        return rebuilt


def _least_flawed_first(candidates: list[tuple[str, list[str]]]) -> list[tuple[str, list[str]]]:
    """Texts and their flaws, without outer white space. The engine's order breaks a tie."""
    stripped = [(text.strip(), flaws) for text, flaws in candidates]
    return sorted(stripped, key=lambda each: (not GRAVE_FLAWS.isdisjoint(each[1]), len(each[1])))


def _left_to_engine(
    searched: TranslatedSentence, linked: LinkedList, most: int
) -> TranslatedSentence:
    """The engine's best flawless candidate and up to `most` others, or else the search's."""
    flawless = [each for each in linked.candidates if not each.flaws and not each.lost_spans]
    if not flawless:
        return searched
    best, *others = dict.fromkeys(each.candidate.text.strip() for each in flawless)
    return searched.as_engines(best, others[:most])
