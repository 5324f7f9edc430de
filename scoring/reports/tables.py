"""Tables of systems' scores, with the papers' marks of significance."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import stdev
from typing import NamedTuple

from ..evaluation.metrics import Estimate
from .scores import RunScores

AVERAGE = "Average"  # the heading of the columns that average over the test sets

_SIGNIFICANT = 0.05
_VERY_SIGNIFICANT = 0.01


class Comparison(NamedTuple):
    """What one table compares: some systems on some test sets, all by name."""

    title: str
    systems: Sequence[str]  # the first is the baseline, and beating it earns †
    sets: Sequence[str]
    rivals: Sequence[str] = ()  # beating all of these earns the * of Chen et al.
    against: str = ""  # beating this one earns the ▲ or △ of Garmash and Monz


@dataclass(frozen=True)
class ScoreCell:
    """One system's entry in one column of a table."""

    value: float  # the mean over the tuning runs
    margin: float  # half the width of that mean's 95% interval
    spread: float | None  # the standard deviation over the runs, if there were several
    runs: list[float]
    gain: float | None  # the value less the baseline's; None for the baseline
    p: float | None  # of that gain
    marks: str  # of significance


@dataclass(frozen=True)
class ReportTable:
    """A table with a row for each system, and a column for each test set and metric."""

    title: str
    columns: list[tuple[str, str]]  # a test set or `AVERAGE`, and a metric
    rows: dict[str, list[ScoreCell]]  # by system
    legend: str  # says what the marks mean


def build_table(
    comparison: Comparison, metrics: Sequence[str], scores: Mapping[tuple[str, str], RunScores]
) -> ReportTable:
    """The table of a comparison, from the scores by system and test set."""
    sets_by_heading = {test_set: [test_set] for test_set in comparison.sets}
    if len(sets_by_heading) > 1:
        sets_by_heading[AVERAGE] = list(comparison.sets)

    columns = []
    rows: dict[str, list[ScoreCell]] = {system: [] for system in comparison.systems}
    for heading, test_sets in sets_by_heading.items():
        for metric in metrics:
            columns.append((heading, metric))
            runs = {
                system: _average_over_sets(scores, system, test_sets, metric) for system in rows
            }
            for system, cell in _build_column(comparison, runs, metric).items():
                rows[system].append(cell)
    return ReportTable(comparison.title, columns, rows, _legend(comparison))


def _average_over_sets(
    scores: Mapping[tuple[str, str], RunScores], system: str, test_sets: Sequence[str], metric: str
) -> list[Estimate]:
    """For each of a system's tuning runs, its mean score over these test sets."""
    runs_by_set = [scores[system, test_set].runs[metric] for test_set in test_sets]
    return [Estimate.mean(sets_of_run) for sets_of_run in zip(*runs_by_set, strict=True)]


def _build_column(
    comparison: Comparison, runs: Mapping[str, list[Estimate]], metric: str
) -> dict[str, ScoreCell]:
    """Each system's cell in one column, from each system's estimate for each tuning run."""
    means = {system: Estimate.mean(estimates) for system, estimates in runs.items()}
    baseline = means[comparison.systems[0]]
    cells = {}
    for system, mean in means.items():
        run_values = [run.value for run in runs[system]]
        cells[system] = ScoreCell(
            value=mean.value,
            margin=mean.margin,
            spread=stdev(run_values) if len(run_values) > 1 else None,
            runs=run_values,
            gain=None if mean is baseline else mean.value - baseline.value,
            p=None if mean is baseline else mean.p_against(baseline),
            marks=_significance_marks(mean, means, comparison, metric),
        )
    return cells


def _significance_marks(
    estimate: Estimate, by_system: Mapping[str, Estimate], comparison: Comparison, metric: str
) -> str:
    """The marks that one system's estimate earns against the other systems of its column."""
    marks = ""
    if _beats(estimate, by_system[comparison.systems[0]], metric, _SIGNIFICANT):
        marks += "†"
    rivals = [by_system[rival] for rival in comparison.rivals]
    if rivals and all(_beats(estimate, rival, metric, _SIGNIFICANT) for rival in rivals):
        marks += "*"
    if comparison.against:
        opponent = by_system[comparison.against]
        if _beats(estimate, opponent, metric, _VERY_SIGNIFICANT):
            marks += "▲"
        elif _beats(estimate, opponent, metric, _SIGNIFICANT):
            marks += "△"
    return marks


def _beats(estimate: Estimate, other: Estimate, metric: str, level: float) -> bool:
    """Whether one estimate is better than another, at p < level. For TER lower is better."""
    is_better = estimate.value < other.value if metric == "TER" else estimate.value > other.value
    return is_better and estimate.p_against(other) < level


def _legend(comparison: Comparison) -> str:
    """The sentences under a table that say what its marks mean."""
    sentences = [f"† better than {comparison.systems[0]} at p < {_SIGNIFICANT}."]
    if comparison.rivals:
        rivals = ", ".join(comparison.rivals)
        sentences.append(f"* better than each of {rivals} at p < {_SIGNIFICANT}.")
    if comparison.against:
        levels = f"p < {_VERY_SIGNIFICANT} and p < {_SIGNIFICANT}"
        sentences.append(f"▲ and △ better than {comparison.against} at {levels}.")
    return " ".join(sentences)
