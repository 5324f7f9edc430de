"""One system's scores on one test set, over its tuning runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from upath import UPath

from ...etl.formats.escapes import unescape
from ...schemas.ragged import Array
from ..evaluation.metrics import Estimate, Metric
from ..evaluation.references import read_parallel_lines
from .choices import Choice


class RunScores(NamedTuple):
    """A system's scores on a test set: what the report's tables and charts are made from."""

    runs: dict[str, list[Estimate]]  # by metric, for each tuning run
    bleu_statistics: Array  # [runs, sentences, statistics]
    signatures: dict[str, str]  # by metric: sacrebleu's record of its settings

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> RunScores:
        """The scores from the JSON form that `score_runs` gives."""
        runs = {}
        for metric, estimates in stored["runs"].items():
            runs[metric] = [Estimate(value, np.array(resampled)) for value, resampled in estimates]
        return cls(runs, np.array(stored["bleu_statistics"]), stored["signatures"])


def score_runs(
    references: Sequence[UPath],
    choices: Sequence[Choice],
    metrics: Sequence[str],
    tokenize: str,
) -> dict[str, Any]:
    """Score each tuning run's translations, and give the `RunScores` as JSON.

    BLEU is always among the metrics, since the charts need its statistics.
    """
    reference_lines = read_parallel_lines(references)
    run_lines = [list(map(unescape, choice["translations"])) for choice in choices]

    runs = {}
    signatures = {}
    statistics = {}  # by metric: [runs, sentences, statistics]
    for name in dict.fromkeys(["BLEU", *metrics]):
        metric = Metric(name, tokenize, reference_lines)
        statistics[name] = metric.statistics(run_lines)
        estimates = [metric.estimate(run_statistics) for run_statistics in statistics[name]]
        runs[name] = [(estimate.value, estimate.resampled.tolist()) for estimate in estimates]
        signatures[name] = metric.signature
    bleu_statistics = statistics["BLEU"].astype(int).tolist()
    return {"runs": runs, "bleu_statistics": bleu_statistics, "signatures": signatures}
