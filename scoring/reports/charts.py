"""The report's line charts: what they plot, and where their points lie."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...schemas.ragged import Array, Ragged
from ..evaluation.bleu import bleu

_GROUPS = 4  # a gain chart cuts the test set into quarters, which merge where many sentences tie
_GROUP_MARGIN = 0.4  # of the space between two groups, left free at each end of the x axis
_EPOCH_TICKS = 5
_MAX_Y_STEPS = 5
_MIN_Y_SPAN = 0.1  # so that a flat line has an axis too
_ROUND_FACTORS = np.array([1, 2, 5, 10])  # a step is one of these times a power of ten


@dataclass(frozen=True)
class Chart:
    """A line chart, which templates/chart.html draws."""

    title: str
    x_name: str
    y_name: str
    x_ticks: list[tuple[float, str]]  # position and label; the first and the last end the axis
    lines: dict[str, list[tuple[float, float]]]  # each line's points, by its name
    sentence_counts: Sequence[int] = ()  # behind each point, if it stands for a part of a test set

    @property
    def y_ticks(self) -> list[float]:
        """The y axis's ticks: round values that enclose the points and zero."""
        values = [0.0]
        for points in self.lines.values():
            values += [y for _, y in points]
        span = max(max(values) - min(values), _MIN_Y_SPAN)
        power_of_ten = 10 ** np.floor(np.log10(span / _MAX_Y_STEPS))
        step = min(size for size in power_of_ten * _ROUND_FACTORS if span / size <= _MAX_Y_STEPS)
        lowest = int(np.floor(min(values) / step))
        highest = max(int(np.ceil(max(values) / step)), lowest + 1)
        return [multiple * step for multiple in range(lowest, highest + 1)]


def training_chart(model: str, curve: Sequence[Sequence[float]]) -> Chart:
    """The chart of a model's training loss, from its curve of (epoch, loss) points."""
    last_epoch = np.ceil(curve[-1][0])
    tick_epochs = np.linspace(0, last_epoch, _EPOCH_TICKS).tolist()
    return Chart(
        title=model,
        x_name="epochs",
        y_name="loss for a unit",
        x_ticks=[(epoch, f"{epoch:g}") for epoch in tick_epochs],
        lines={model: [(epoch, loss) for epoch, loss in curve]},
    )


def gain_charts(name: str, heads: Ragged, statistics: Mapping[str, Array]) -> Iterator[Chart]:
    """Charts of each system's BLEU gain over the first, by source length and by arc length.

    `heads` are those of the test set's trees. Flat trees have no arcs, and give only the first
    chart. `statistics` holds each system's BLEU statistics: [runs, sentences, statistics].
    """
    yield _gain_chart(name, "source words", heads.lengths, statistics)
    has_head = heads.values > 0
    if has_head.any():
        head_positions = heads.values - 1
        distances = heads.with_values(np.abs(head_positions - heads.positions())).filter(has_head)
        mean_distances = distances.sums() / np.maximum(distances.lengths, 1)
        yield _gain_chart(name, "mean distance to the head", mean_distances.round(1), statistics)


def _gain_chart(
    test_set: str, measure: str, values: Array, statistics: Mapping[str, Array]
) -> Chart:
    """Each system's BLEU gain over the first, in the quarters of a test set by some measure.

    `values` holds the measure for each sentence, and is never negative.
    """
    quantiles = np.arange(1, _GROUPS + 1) / _GROUPS
    upper_bounds = np.unique(np.quantile(values, quantiles, method="lower"))
    groups = [(values > low) & (values <= high) for low, high in pairwise([-1, *upper_bounds])]

    baseline, *systems = statistics
    baseline_bleu = _bleu_by_group(statistics[baseline], groups)
    lines: dict[str, list[tuple[float, float]]] = {}
    for system in systems:
        gains = _bleu_by_group(statistics[system], groups) - baseline_bleu
        lines[system] = list(enumerate(gains.tolist()))

    ticks = [(-_GROUP_MARGIN, "")]
    for position, group in enumerate(groups):
        ticks.append((position, _range_label(values[group])))
    ticks.append((len(groups) - (1 - _GROUP_MARGIN), ""))
    return Chart(
        title=f"{test_set}, by {measure}",
        x_name=measure,
        y_name="BLEU gain",
        x_ticks=ticks,
        lines=lines,
        sentence_counts=[int(group.sum()) for group in groups],
    )


def _bleu_by_group(statistics: Array, groups: Sequence[Array]) -> Array:
    """The BLEU of each mask of sentences, as a mean over the runs of [runs, sentences, counts]."""
    return np.array([bleu(statistics[:, group].sum(axis=1)).mean() for group in groups])


def _range_label(values: Array) -> str:
    """The least and the greatest value, as in `3–7`, or one number if they are the same."""
    ends = sorted({values.min(), values.max()})
    return "–".join(f"{end:g}" for end in ends)
