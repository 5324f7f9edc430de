"""One system's scores on one test set, over its tuning runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from upath import UPath

from ...schemas.ragged import Array
from ..metrics import Estimate, Metric
from ..references import read_parallel_lines


class Scores(NamedTuple):
    runs: dict[str, list[Estimate]]  # by metric
    bleu_statistics: Array  # [runs, sentences, statistics]
    signatures: dict[str, str]

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Scores:
        runs = {
            metric: [Estimate(value, np.array(resampled)) for value, resampled in estimates]
            for metric, estimates in stored["runs"].items()
        }
        return cls(runs, np.array(stored["bleu_statistics"]), stored["signatures"])


def score_runs(
    references: Sequence[UPath],
    translations: Sequence[UPath],
    metrics: Sequence[str],
    tokenize: str,
) -> dict[str, Any]:
    """`Scores` as JSON. BLEU is always among the metrics."""
    files, runs, signatures = read_parallel_lines([*references, *translations]), {}, {}
    for name in dict.fromkeys(["BLEU", *metrics]):
        metric = Metric(name, tokenize, files[: len(references)])
        statistics = metric.statistics(files[len(references) :])
        estimates = map(metric.estimate, statistics)
        runs[name] = [(value, resampled.tolist()) for value, resampled in estimates]
        signatures[name] = metric.signature
        if name == "BLEU":
            counts = statistics.astype(int).tolist()
    return {"runs": runs, "bleu_statistics": counts, "signatures": signatures}
