"""`PairScorer`: how likely each pair is to be a good translation, and why not."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from ...etl.formats.corpora.characters import without_controls
from ...etl.formats.corpora.omissions import EMPTY_SIDE
from ...etl.runtime.files.parquet import read_batch
from ...etl.writing.numerals.quantities import with_quantities_alike
from ...schemas.arrow import PAIR_SCORES, TEXT_PAIRS
from ...schemas.errors import DbicsError
from ...schemas.ragged import Array, chunk_bounds
from ..system.system import System
from .checks import check_pair
from .classifier import GOOD, class_posteriors, even_priors
from .pair_model import PairModel
from .sample import sample_pairs, without_parts
from .spoiling import FAULTS
from .verdicts import DECIMALS, LOW_SCORE, PairScore

log = logging.getLogger(__name__)

_BATCH_PAIRS = 20_000  # that are scored at once

_SYSTEM_BAD_SHARE = 0.2  # that a system expects, since it is asked about pairs from anywhere
_SYSTEM_PRIORS = even_priors(_SYSTEM_BAD_SHARE, len(FAULTS))
_REASONS = sorted({fault.reason for fault in FAULTS})
_HAS_REASON = np.array([[fault.reason == reason for reason in _REASONS] for fault in FAULTS])


@dataclass(frozen=True)
class PairScorer:
    """Scores pairs by what it learnt from a corpus. Several threads may share one."""

    model: PairModel | None  # None if the corpus was too small, so that only the checks are made
    priors: Array  # [classes]: how common good pairs and each fault are taken to be

    @classmethod
    def for_corpus(
        cls, batches: Iterable[pa.RecordBatch], languages: tuple[str, str]
    ) -> PairScorer:
        """The scorer of a corpus's own TEXT_PAIRS, which expects as many faults as it found."""
        model = _learn(*sample_pairs(batches), languages)
        return cls(model, model.priors if model else _SYSTEM_PRIORS)

    @classmethod
    def for_system(cls, system: System) -> PairScorer:
        """The scorer that a system's memory teaches."""
        if system.files.memory is None:
            raise DbicsError(
                "this system has no memory to learn from, as one built from --trees has not; "
                "dbics filter with --scores needs no system"
            )
        languages = (system.source_language, system.target_language)
        sample = sample_pairs([read_batch(system.files.memory, TEXT_PAIRS.names)])
        return cls(_learn(*without_parts(*sample, languages), languages), _SYSTEM_PRIORS)

    def score(self, sources: Sequence[str], targets: Sequence[str]) -> list[PairScore]:
        """Each pair's score. It does not depend on the other pairs."""
        if isinstance(sources, str) or isinstance(targets, str):
            raise DbicsError("give a list of sources and a list of targets, not single strings")
        if len(sources) != len(targets):
            raise DbicsError(f"there are {len(sources)} sources, but {len(targets)} targets")
        sources = [without_controls(source).strip() for source in sources]
        targets = [without_controls(target).strip() for target in targets]
        rows = [row for row, source in enumerate(sources) if source and targets[row]]
        scores = [PairScore(0.0, EMPTY_SIDE)] * len(sources)
        for start, end in chunk_bounds(0, len(rows), _BATCH_PAIRS):
            batch = rows[start:end]
            pairs = [with_quantities_alike(sources[row], targets[row]) for row in batch]
            judged = self._judge([source for source, _ in pairs], [target for _, target in pairs])
            for row, pair, judgement in zip(batch, pairs, judged, strict=True):
                scores[row] = _combined([judgement, *check_pair(*pair)])
        return scores

    def _judge(self, sources: list[str], targets: list[str]) -> list[PairScore]:
        """The model's probability that each pair is good, with the likeliest reason why not."""
        if self.model is None:
            return [PairScore(1.0, "")] * len(sources)
        log_likelihoods = self.model.log_likelihoods(sources, targets)
        posteriors = class_posteriors(log_likelihoods, self.priors)  # [pairs, classes]
        by_reason = posteriors[:, GOOD + 1 :] @ _HAS_REASON  # [pairs, reasons]
        reasons = [_REASONS[index] for index in by_reason.argmax(axis=1)]
        return list(map(PairScore, posteriors[:, GOOD].tolist(), reasons))


def score_batch(scorer: PairScorer, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from a batch with the columns of TEXT_PAIRS to PAIR_SCORES."""
    scores = scorer.score(pairs["source"].to_pylist(), pairs["target"].to_pylist())
    return pa.RecordBatch.from_pylist([score._asdict() for score in scores], PAIR_SCORES)


def _learn(sources: list[str], targets: list[str], languages: tuple[str, str]) -> PairModel | None:
    """The model of some distinct pairs, or None with a warning if they are too few."""
    with threadpool_limits(1, "blas"):  # the sums must not depend on the number of cores
        model = PairModel.learn(sources, targets, languages)
    if model is None:
        log.warning("too few pairs to learn from: checking only copies, numbers and placeholders")
    return model


def _combined(findings: list[PairScore]) -> PairScore:
    """The score of a pair that must pass the model and each check.

    The model's finding comes first, and gives the reason if it is low: a misaligned pair has other
    numbers too.
    """
    score = round(math.prod(finding.score for finding in findings), DECIMALS)
    if score >= LOW_SCORE:
        return PairScore(score, "")
    of_model = findings[0]
    cause = of_model if of_model.score < LOW_SCORE else min(findings)
    return PairScore(score, cause.reason)
