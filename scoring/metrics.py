"""sacrebleu's metrics as sums of per-sentence statistics, and the bootstrap over those."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from sacrebleu.metrics import BLEU, CHRF, TER, base

from ..etl.runtime.runners.threads import process_map
from ..schemas.errors import check_choice
from ..schemas.ragged import Array
from ..schemas.settings import METRICS
from .references import references_by_sentence

SAMPLES, SEED = 1000, 12345

_PART_LINES = 500


class Estimate(NamedTuple):
    value: float
    resampled: Array  # [samples]: the seed alone fixes them, so they pair up between systems

    @classmethod
    def mean(cls, estimates: Sequence[Estimate]) -> Estimate:
        values, resampled = zip(*estimates, strict=True)
        return cls(float(np.mean(values)), np.mean(resampled, axis=0))

    @property
    def margin(self) -> float:
        """Half the width of the 95% interval."""
        low, high = np.quantile(self.resampled, [0.025, 0.975])
        return float(high - low) / 2

    def p_against(self, other: Estimate) -> float:
        """Two-sided (Koehn 2004): the centred differences stand for those that chance gives."""
        differences = self.resampled - other.resampled
        extreme = np.abs(differences - differences.mean()) >= abs(self.value - other.value)
        return float((extreme.sum() + 1) / (len(differences) + 1))


class Metric:
    """It ignores case. `references` holds each reference file's lines."""

    def __init__(self, name: str, tokenize: str, references: Sequence[Sequence[str]]) -> None:
        check_choice("metric", name, METRICS)
        self._rows = [
            (*row, *[None] * (len(references) - len(row)))
            for row in references_by_sentence(references)
        ]
        self._metric: base.Metric
        if name == "BLEU":
            self._metric = BLEU(lowercase=True, force=True, tokenize=tokenize)
        else:
            self._metric = TER(case_sensitive=False) if name == "TER" else CHRF(lowercase=True)

    @property
    def signature(self) -> str:
        counts = {len(row) - row.count(None) for row in self._rows}
        self._metric.num_refs = counts.pop() if len(counts) == 1 else -1
        return str(self._metric.get_signature())

    def statistics(self, systems: Sequence[Sequence[str]]) -> Array:
        """[systems, sentences, statistics]. Systems share most lines, and TER is slow."""
        places: dict[tuple[int, str], int] = {}
        rows = [[places.setdefault(item, len(places)) for item in enumerate(x)] for x in systems]
        items = [(line, *self._rows[at]) for at, line in places]
        parts = [items[start : start + _PART_LINES] for start in range(0, len(items), _PART_LINES)]
        workers = min(len(parts), pa.cpu_count()) if isinstance(self._metric, TER) else 1
        return np.concatenate([*process_map(partial(_count, self._metric), parts, workers)])[rows]

    def estimate(self, statistics: Array, samples: int = SAMPLES, seed: int = SEED) -> Estimate:
        rng, size = np.random.default_rng(seed), len(statistics)
        resampled = [self._score(statistics[rng.choice(size, size)]) for _ in range(samples)]
        return Estimate(self._score(statistics), np.array(resampled))

    def _score(self, statistics: Array) -> float:
        return self._metric._compute_score_from_stats(statistics.sum(axis=0).tolist()).score


def _count(metric: base.Metric, items: list[tuple]) -> Array:
    lines, *references = zip(*items, strict=True)
    return np.array(metric._extract_corpus_statistics(lines, references), float)
