"""Cuts candidates into a system's words, links them to their source, and finds their flaws."""

from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from ...etl.runtime.files.manifests import read_manifest
from ...etl.text.vocabulary import Vocabulary
from ...etl.writing.numerals.notation import with_source_numbers
from ...etl.writing.segmentation.accelerators import split_translated_accelerator
from ...etl.writing.segmentation.pairs import Link, SegmentedPair
from ...etl.writing.segmentation.segmenter import Token, join_tokens, without_blanks
from ...etl.writing.source_sentence import SourceSentence
from ...schemas.errors import DbicsError
from ..system.search_task import PreparedSentence, SearchTask
from ..system.system import System
from .candidates import Candidate, in_engine_order
from .flaws import GRAVE_FLAWS, find_flaws
from .trust import Trust
from .word_probabilities import WordProbabilities, WordScores

_MOST_CHARACTERS = 20_000  # of a candidate that are read. One that is longer is too long anyway.


class LinkedCandidate(NamedTuple):
    """A candidate as a system's models see it."""

    candidate: Candidate
    words: list[str]  # folded, with a class for each span that it copies from its source
    links: list[Link]  # none if either side is too long to link
    word_scores: WordScores
    flaws: list[str]
    lost_spans: int  # how many of its source's protected spans it lacks, of any class

    @property
    def is_evidence(self) -> bool:
        """Whether its words and links say how its sentence may be translated."""
        return bool(self.links) and GRAVE_FLAWS.isdisjoint(self.flaws)


class LinkedList(NamedTuple):
    """One sentence's candidates, from the engine's best."""

    source: SourceSentence
    candidates: list[LinkedCandidate]
    trust: float  # in the system on this sentence, from 0 to 1


class _AlignedPair(NamedTuple):
    """What the segmenter and the aligner say of a sentence and one candidate."""

    pair: SegmentedPair
    links: list[Link]
    word_scores: WordScores


class CandidateLinker:
    """Links candidates for one system. Several threads may share one."""

    def __init__(self, system: System) -> None:
        files = system.files
        self._preprocessor = system.preprocessor
        self._linker = system.linker
        if files.aligner is None or self._linker.aligner is None:
            raise DbicsError("this system has no aligner, and so cannot read candidates")
        self._probabilities = WordProbabilities(self._linker.aligner)
        model = files.aligner.parent
        source = Vocabulary.load(model, "source")
        target = Vocabulary.load(model, "target")
        self._trust = Trust(source, read_manifest(model, "model").settings["keep_case"])
        self._length_ratio = _token_count(target) / _token_count(source)

    def link(self, task: SearchTask, candidates: Sequence[list[Candidate]]) -> list[LinkedList]:
        """The candidates of each of a task's sentences, given all the call's by their numbers."""
        lists = [in_engine_order(candidates[sentence.number]) for sentence in task.sentences]
        pairs = []
        for sentence, own_candidates in zip(task.sentences, lists, strict=True):
            pairs += [self._segment(sentence, candidate.text) for candidate in own_candidates]
        linked_pairs = self._linker.link(pairs)
        all_links = [pair.links for pair in linked_pairs]
        word_scores = self._probabilities.word_scores(linked_pairs)
        analyses = map(_AlignedPair, pairs, all_links, word_scores)

        masks = self._probabilities.is_translated(task.trees.words).to_lists()
        trusts = self._trust.rate(task.trees.words).tolist()
        results = []
        for row, sentence in enumerate(task.sentences):
            translated_words = set(filter(str.isalpha, compress(sentence.source.words, masks[row])))
            linked = [
                self._as_linked(sentence, translated_words, candidate, next(analyses))
                for candidate in lists[row]
            ]
            results.append(LinkedList(sentence.source, linked, trusts[row]))
        return results

    def _as_linked(
        self,
        sentence: PreparedSentence,
        translated_words: set[str],
        candidate: Candidate,
        analysis: _AlignedPair,
    ) -> LinkedCandidate:
        """A candidate with its analysis and its flaws."""
        source, target, span_links = analysis.pair
        words = [without_blanks(token.word) for token in target]
        flaws = find_flaws(
            sentence,
            text=_readable(candidate.text),
            words=words,
            translated_words=translated_words,
            expected_length=self._length_ratio * len(source),
            language=self._preprocessor.target_language,
            patterns=self._preprocessor.rules.patterns,
        )
        lost_spans = sum(token.is_protected for token in source) - len(span_links)
        return LinkedCandidate(
            candidate, words, analysis.links, analysis.word_scores, flaws, lost_spans
        )

    def _segment(self, sentence: PreparedSentence, text: str) -> SegmentedPair:
        """A sentence and a candidate in tokens, with a link to each span that is copied."""
        text = _readable(text)
        if accelerator := sentence.source.accelerator:
            plain_source = join_tokens(sentence.source.tokens)
            text = split_translated_accelerator(text, plain_source, accelerator.marker).text
        source = sentence.source.tokens
        text = with_source_numbers(text, source, self._preprocessor.source_language)
        target = self._preprocessor.cut_translation(text, source)
        return SegmentedPair(source, target, _span_links(source, target))


def _readable(text: str) -> str:
    """As much of a candidate as is read, with a question mark for what UTF-8 cannot hold."""
    return text[:_MOST_CHARACTERS].encode(errors="replace").decode()


def _span_links(source: Sequence[Token], target: Sequence[Token]) -> list[Link]:
    """A link to each protected span of the target, all of which the source has."""
    origins = defaultdict[str, deque[int]](deque)
    for position, token in enumerate(source):
        if token.is_protected:
            origins[token.text].append(position)
    spans = [(position, token) for position, token in enumerate(target) if token.is_protected]
    return [(origins[token.text].popleft(), position) for position, token in spans]


def _token_count(vocabulary: Vocabulary) -> int:
    """The number of tokens in a vocabulary's corpus."""
    return int(vocabulary.entries["count"].to_numpy().sum())
