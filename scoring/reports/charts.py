"""What the report plots, and where a chart's points lie."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...schemas.ragged import Array, Ragged
from ..tuning.bleu import bleu

_GROUPS = 4


@dataclass(frozen=True)
class Chart:
    title: str
    x_name: str
    y_name: str
    x_ticks: list[tuple[float, str]]  # the first and the last end the axis
    lines: dict[str, list[tuple[float, float]]]

    @property
    def y_ticks(self) -> list[float]:
        """Round values that enclose the points and zero."""
        values = [0, *(y for points in self.lines.values() for _, y in points)]
        span = max(max(values) - min(values), 0.1)
        round_steps = 10 ** np.floor(np.log10(span / 5)) * np.array([1, 2, 5, 10])
        step = min(each for each in round_steps if span / each <= 5)
        low = int(np.floor(min(values) / step))
        return [k * step for k in range(low, max(int(np.ceil(max(values) / step)), low + 1) + 1)]


def training_chart(model: str, curve: Sequence[Sequence[float]]) -> Chart:
    ticks = [(x, f"{x:g}") for x in np.linspace(0, np.ceil(curve[-1][0]), 5).tolist()]
    return Chart(model, "epochs", "loss for a unit", ticks, {model: [(x, y) for x, y in curve]})


def gain_charts(name: str, heads: Ragged, statistics: Mapping[str, Array]) -> Iterator[Chart]:
    """BLEU over the first system's, in quarters of the set. Each has [runs, sentences, counts]."""
    arcs = heads.with_values(np.abs(heads.values - 1 - heads.positions())).filter(heads.values > 0)
    measures = {
        "source words": heads.lengths,
        "mean distance to the head": (arcs.sums() / np.maximum(arcs.lengths, 1)).round(1),
    }
    for measure, values in measures.items():
        cuts = np.unique(np.quantile(values, np.arange(1, _GROUPS + 1) / _GROUPS, method="lower"))
        groups = [(values > low) & (values <= high) for low, high in pairwise([-1, *cuts])]
        baseline, *others = (
            np.array([bleu(counts[:, group].sum(axis=1)).mean() for group in groups])
            for counts in statistics.values()
        )
        ends = (sorted({values[group].min(), values[group].max()}) for group in groups)
        labels = ["–".join(f"{end:g}" for end in each) for each in ends]
        lines = {
            system: [*enumerate((scores - baseline).tolist())]
            for system, scores in zip([*statistics][1:], others, strict=True)
        }
        ticks = [(-0.4, ""), *enumerate(labels), (len(groups) - 0.6, "")]
        yield Chart(f"{name}, by {measure}", measure, "BLEU gain", ticks, lines)  # type: ignore[arg-type]
