"""sacrebleu's metrics as sums of per-sentence statistics, and the bootstrap over those."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from sacrebleu.metrics import CHRF, TER, base

from ...etl.runtime.threads import process_map
from ...schemas.errors import check_choice
from ...schemas.ragged import Array
from ...schemas.settings import METRICS
from .references import references_by_sentence
from .ter import CompiledTER
from .tokenisers import build_bleu, cuts_script, unsegmented_script

BOOTSTRAP_SAMPLES = 1000  # both as in sacrebleu
BOOTSTRAP_SEED = 12345

_INTERVAL_QUANTILES = (0.025, 0.975)  # the ends of a 95% interval
_CHUNK_LINES = 500  # that one worker process takes at a time
_VARYING_REFERENCES = -1  # how sacrebleu notes that sentences have different numbers of them

# A translation and its sentence's references, in which None is a missing one.
_Segment = tuple[str, Sequence[str | None]]


class Estimate(NamedTuple):
    """A metric's value on a test set, and on bootstrap resamples of the set's sentences."""

    value: float
    resampled: Array  # [samples]: the seed alone fixes the resamples, so systems' values pair up

    @classmethod
    def mean(cls, estimates: Sequence[Estimate]) -> Estimate:
        """The average of several estimates, such as those of tuning runs, sample by sample."""
        values = [estimate.value for estimate in estimates]
        resampled = [estimate.resampled for estimate in estimates]
        return cls(float(np.mean(values)), np.mean(resampled, axis=0))

    @property
    def margin(self) -> float:
        """Half the width of the 95% interval."""
        low, high = np.quantile(self.resampled, _INTERVAL_QUANTILES)
        return float(high - low) / 2

    def p_against(self, other: Estimate) -> float:
        """The two-sided p-value of the difference from another system (Koehn 2004).

        The resampled differences, centred on zero, stand for those that chance gives. The
        observed difference counts as one more sample, so p is never 0.
        """
        differences = self.resampled - other.resampled
        by_chance = np.abs(differences - differences.mean())
        as_extreme = by_chance >= abs(self.value - other.value)
        return float((as_extreme.sum() + 1) / (len(differences) + 1))


class Metric:
    """BLEU, TER or chrF against one test set's references.

    `references` holds each reference file's lines, and `tokenize` names BLEU's tokeniser. Case is
    ignored unless `cased`, which gives sacrebleu's defaults: case counts in BLEU and chrF.
    """

    def __init__(
        self, name: str, tokenize: str, references: Sequence[Sequence[str]], cased: bool = False
    ) -> None:
        check_choice("metric", name, METRICS)
        self._metric = _build_sacrebleu_metric(name, tokenize, cased)
        self._tokenize = tokenize
        self._segment = _segmenter_for_ter(tokenize, references) if name == "TER" else None
        if self._segment:
            references = [list(map(self._segment, lines)) for lines in references]
        self._references: list[list[str | None]] = []  # [sentences, files]
        for present in references_by_sentence(references):
            missing = [None] * (len(references) - len(present))
            self._references.append([*present, *missing])

    @property
    def signature(self) -> str:
        """sacrebleu's record of the metric's settings, for reporting beside a score."""
        counts = {len(row) - row.count(None) for row in self._references}
        self._metric.num_refs = counts.pop() if len(counts) == 1 else _VARYING_REFERENCES
        signature = self._metric.get_signature()
        if self._segment:
            signature.update("tok", f"{self._tokenize}+tercom")
        return str(signature)

    def statistics(self, systems: Sequence[Sequence[str]]) -> Array:
        """The sufficient statistics of each system's lines: [systems, sentences, statistics].

        Systems share most lines, and TER is slow, so each distinct translation is counted once.
        """
        if self._segment:
            systems = [list(map(self._segment, lines)) for lines in systems]
        segment_numbers: dict[tuple[int, str], int] = {}  # by sentence and translation
        segment_of_line = np.empty((len(systems), len(self._references)), np.int64)
        for system, lines in enumerate(systems):
            for sentence, line in enumerate(lines):
                number = segment_numbers.setdefault((sentence, line), len(segment_numbers))
                segment_of_line[system, sentence] = number

        segments = [(line, self._references[sentence]) for sentence, line in segment_numbers]
        starts = range(0, len(segments), _CHUNK_LINES)
        chunks = [segments[start : start + _CHUNK_LINES] for start in starts]
        workers = min(len(chunks), pa.cpu_count()) if isinstance(self._metric, TER) else 1
        by_chunk = process_map(partial(_count_statistics, self._metric), chunks, workers)
        return np.concatenate(list(by_chunk))[segment_of_line]

    def estimate(
        self, statistics: Array, samples: int = BOOTSTRAP_SAMPLES, seed: int = BOOTSTRAP_SEED
    ) -> Estimate:
        """One system's score, and its bootstrap, from its [sentences, statistics]."""
        rng = np.random.default_rng(seed)
        sentence_count = len(statistics)
        resampled = []
        for _ in range(samples):
            drawn_sentences = rng.choice(sentence_count, size=sentence_count)
            resampled.append(self._corpus_score(statistics[drawn_sentences]))
        return Estimate(self._corpus_score(statistics), np.array(resampled))

    def _corpus_score(self, statistics: Array) -> float:
        """The metric over all the sentences of [sentences, statistics]."""
        return self._metric._compute_score_from_stats(statistics.sum(axis=0).tolist()).score


def _build_sacrebleu_metric(name: str, tokenize: str, cased: bool) -> base.Metric:
    """sacrebleu's object for a metric."""
    if name == "BLEU":
        return build_bleu(tokenize, lowercase=not cased, force=True)  # tokenised text is fine
    if name == "TER":
        by_character = tokenize == "zh"
        return CompiledTER(normalized=by_character, asian_support=by_character)
    return CHRF(lowercase=not cased)


def _segmenter_for_ter(
    tokenize: str, references: Sequence[Sequence[str]]
) -> Callable[[str], str] | None:
    """BLEU's tokeniser, if the references have no spaces and TER cannot cut them by itself."""
    script = unsegmented_script(references[0])
    if script and tokenize != "zh" and cuts_script(tokenize, script):
        return build_bleu(tokenize).tokenizer
    return None


def _count_statistics(metric: base.Metric, segments: Sequence[_Segment]) -> Array:
    """The metric's counts for each translation against its references: [segments, statistics]."""
    translations = [translation for translation, _ in segments]
    by_segment = [references for _, references in segments]
    by_file = list(zip(*by_segment, strict=True))
    return np.array(metric._extract_corpus_statistics(translations, by_file), float)
