"""Refuses an n-best list, source sentences and a model that do not belong together."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from ...etl.text.spelling import normalised
from ...etl.text.vocabulary import Vocabulary
from ...etl.writing.span_classes import SpanClasses
from ...schemas.errors import DbicsError
from ...schemas.ragged import Array
from ...schemas.sentences import Hypotheses, Text
from ...schemas.symbols import UNKNOWN
from ..nbest.sources import SourceSentences
from .word_overlap import WordOverlap

_RIVAL_OFFSETS = (-4, -3, -2, -1, 1, 2, 3, 4)  # from a sentence to the others that it must beat
# By chance 8 in 9 sentences lose to a rival. In a list that fits, few do even for a poor model.
_MAX_MISFIT_SHARE = 0.7
_RUN_SENTENCES = 30  # that are judged together, so that a slip late in the list shows too
_MIN_MISFITS = 4
_MAX_UNKNOWN_SHARE = 0.5  # of a side's words
_MIN_UNKNOWN_WORDS = 10  # different ones; fewer may be names
_ADVICE = "If so, give --skip-fit-check"


@dataclass
class FitEvidence:
    """The signs of a wrong input in some blocks of a list. It holds only JSON's types."""

    sentences: list[int] = field(default_factory=list)  # the ids of those that were seen
    misfits: list[int] = field(default_factory=list)  # of those, whose text suits a rival better
    word_counts: dict[str, int] = field(default_factory=dict)

    def add(self, other: FitEvidence) -> None:
        """Take in the evidence of another block."""
        self.sentences += other.sentences
        self.misfits += other.misfits
        self.word_counts = dict(Counter(self.word_counts) + Counter(other.word_counts))

    def renumbered(self, new_ids: Array) -> FitEvidence:
        """The same evidence, with `new_ids[id]` for each id."""
        sentences, misfits = (new_ids[ids].tolist() for ids in (self.sentences, self.misfits))
        return FitEvidence(sentences, misfits, self.word_counts)

    def check(self, nbest: str, source: str, counted: str = "sentence") -> None:
        """Refuse the files with these names, if they do not belong together and to the model.

        `counted` says what the ids count.
        """
        counts = Counter(self.word_counts)
        for side, name in [("source", source), ("target", nbest)]:
            share = counts[f"unknown {side} words"] / max(counts[f"{side} words"], 1)
            are_varied = counts[f"different unknown {side} words"] >= _MIN_UNKNOWN_WORDS
            if share > _MAX_UNKNOWN_SHARE and are_varied:
                raise DbicsError(
                    f"{share:.0%} of the words of {name} are unknown to the model. "
                    f"Was it trained on this language, cut into such tokens? {_ADVICE}"
                )
        start = self._start_of_misfit()
        if start is not None:
            raise DbicsError(
                f"{nbest} does not fit {source}: from about {counted} {start}, counting from 0, "
                f"most hypotheses suit another sentence better than their own. "
                f"Are they the same sentences, in the same order? {_ADVICE}"
            )

    def _start_of_misfit(self) -> int | None:
        """Where the misfits start in the first run of sentences that has too many, or None."""
        if not self.misfits:
            return None
        ids, times_seen = np.unique(self.sentences, return_counts=True)
        times_misfit = np.bincount(np.searchsorted(ids, self.misfits), minlength=len(ids))
        is_misfit = 2 * times_misfit >= times_seen  # a sentence may lie in many blocks
        run_length = min(_RUN_SENTENCES, len(ids))
        misfits = np.convolve(is_misfit, np.ones(run_length, int), "valid")  # [runs]
        is_bad_run = (misfits > _MAX_MISFIT_SHARE * run_length) & (misfits >= _MIN_MISFITS)
        if not is_bad_run.any():
            return None
        run = is_bad_run.argmax() + np.arange(run_length)
        surplus_after = np.cumsum(np.where(is_misfit[run], 1, -1)[::-1])[::-1]  # of misfits
        return int(ids[run[surplus_after.argmax()]])


@dataclass(frozen=True)
class FitCheck:
    """Finds the signs of a wrong input: unknown words, and translations of other sentences."""

    source_vocabulary: Vocabulary  # of the model's training text
    target_vocabulary: Vocabulary
    keep_case: bool
    overlap: WordOverlap
    span_classes: SpanClasses | None  # None if the training text had no protected spans

    def evidence(self, hypotheses: Hypotheses, ids: Array, sources: SourceSentences) -> FitEvidence:
        """What each sentence's first hypothesis shows. `ids` has each hypothesis's sentence."""
        ids, first_hypotheses = np.unique(ids, return_index=True)
        masked = self.span_classes.mask(hypotheses) if self.span_classes else hypotheses
        target = masked.target.take(first_hypotheses)
        scores = []  # [1 + rivals, sentences]
        for offset in (0, *_RIVAL_OFFSETS):
            trees = sources.trees((ids + offset) % sources.count)
            if self.span_classes:
                trees = self.span_classes.mask_source(trees)
            scores.append(self.overlap.cosines(trees.words, target))
        own_scores, *rival_scores = scores
        is_misfit = np.max(rival_scores, axis=0) > own_scores

        word_counts = self._count_words("source", masked.trees.words, self.source_vocabulary)
        word_counts |= self._count_words("target", target, self.target_vocabulary)
        return FitEvidence(ids.tolist(), ids[is_misfit].tolist(), word_counts)

    def _count_words(self, side: str, text: Text, vocabulary: Vocabulary) -> dict[str, int]:
        """How many words one side has, and how many of them the vocabulary lacks."""
        is_unknown = vocabulary.encode(normalised(text, self.keep_case)).values == UNKNOWN
        return {
            f"{side} words": len(is_unknown),
            f"unknown {side} words": int(is_unknown.sum()),
            f"different unknown {side} words": len(np.unique(text.codes.values[is_unknown])),
        }
