"""Cuts candidates into a system's words, links them to their source, and finds their flaws."""

from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import compress, islice
from typing import NamedTuple

from ...etl.segmentation.labels import without_accelerators
from ...etl.segmentation.pairs import SegmentedPair
from ...etl.segmentation.segmenter import Token, without_blanks
from ...etl.text.vocabulary import Vocabulary
from ...schemas.errors import DbicsError
from ..learning.linking import Link, PairLinker
from ..translation.finishing import Finisher
from ..translation.search_task import PreparedSentence, SearchTask
from ..translation.system_files import SystemFiles
from .candidates import Candidate, in_engine_order
from .flaws import GRAVE_FLAWS, find_flaws
from .word_probabilities import WordProbabilities, WordScores

_MOST_CHARACTERS = 20_000  # of a candidate that are read. One that is longer is too long anyway.


class LinkedCandidate(NamedTuple):
    """A candidate as a system's models see it."""

    candidate: Candidate
    words: list[str]  # folded, with a class for each span that it copies from its source
    links: list[Link]  # none if either side is too long to link
    word_scores: WordScores
    flaws: list[str]

    @property
    def is_evidence(self) -> bool:
        """Whether its words and links say how its sentence may be translated."""
        return bool(self.links) and GRAVE_FLAWS.isdisjoint(self.flaws)


class CandidateLinker:
    """Links candidates for one system. Several threads may share one."""

    def __init__(self, files: SystemFiles, finisher: Finisher) -> None:
        self._finisher = finisher
        self._linker = PairLinker(files)
        if files.aligner is None or self._linker.aligner is None:
            raise DbicsError("this system has no aligner, and so cannot read candidates")
        self._probabilities = WordProbabilities(self._linker.aligner)
        source_tokens = Vocabulary.load(files.aligner.parent, "source").entries["count"]
        target_tokens = Vocabulary.load(files.aligner.parent, "target").entries["count"]
        self._length_ratio = target_tokens.sum().as_py() / source_tokens.sum().as_py()

    def link(
        self, task: SearchTask, candidates: Sequence[list[Candidate]]
    ) -> list[list[LinkedCandidate]]:
        """The candidates of each of a task's sentences, from the engine's best.

        `candidates` has those of all the call's sentences, by their numbers.
        """
        lists = [in_engine_order(candidates[sentence.number]) for sentence in task.sentences]
        pairs = []
        for sentence, own_candidates in zip(task.sentences, lists, strict=True):
            pairs += [self._segment(sentence, candidate.text) for candidate in own_candidates]
        linked_pairs = self._linker.link_segmented(pairs)
        all_scores = self._probabilities.word_scores(linked_pairs)
        analyses = zip(pairs, linked_pairs, all_scores, strict=False)

        masks = self._probabilities.is_translated(task.trees.words).to_lists()
        language = self._linker.preprocessing.target_language
        results = []
        for sentence, own_candidates, mask in zip(task.sentences, lists, masks, strict=True):
            source_words = sentence.source.words
            translated = {word for word in compress(source_words, mask) if word.isalpha()}
            expected_length = self._length_ratio * len(source_words)
            own_analyses = islice(analyses, len(own_candidates))
            linked = []
            for candidate, (pair, linked_pair, scores) in zip(
                own_candidates, own_analyses, strict=True
            ):
                words = [without_blanks(token.word) for token in pair.target]
                text = _readable(candidate.text)
                flaws = find_flaws(sentence, text, words, translated, expected_length, language)
                linked.append(LinkedCandidate(candidate, words, linked_pair.links, scores, flaws))
            results.append(linked)
        return results

    def _segment(self, sentence: PreparedSentence, text: str) -> SegmentedPair:
        """A sentence and a candidate in tokens, with a link to each span that is copied."""
        text = _readable(text)
        if sentence.source.accelerator:
            _, text = without_accelerators(sentence.line, text)
        source = sentence.source.tokens
        target = self._finisher.cut_translation(text, source)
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
