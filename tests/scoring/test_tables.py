"""The report's arithmetic, on scores made up for it."""

import numpy as np
import pytest

from dbics.schemas.ragged import Ragged
from dbics.scoring.evaluation.metrics import Estimate
from dbics.scoring.reports.charts import gain_charts
from dbics.scoring.reports.scores import RunScores
from dbics.scoring.reports.tables import Comparison, build_table
from dbics.scoring.reports.typesetting import as_latex, as_markdown

# Each system's resampled scores differ from any other's with a deviation of 0.2.
VALUES = {"base": 30.0, "level": 30.1, "rival": 31.0, "close": 31.45, "far": 32.0, "worse": 28.0}


def table(comparison, values=VALUES):
    rng, scores = np.random.default_rng(0), {}
    for name, value in values.items():
        noise = rng.normal(0, 0.2 / 2**0.5, 1000)
        for test, shift in {"a": 0, "b": 10}.items():
            runs = [Estimate(value + shift + d, value + shift + d + noise) for d in (-0.1, 0, 0.1)]
            scores[name, test] = RunScores({"BLEU": runs, "TER": runs}, None, {})
    return build_table(comparison, ["BLEU", "TER"], scores)


def test_marks_are_the_papers():
    rows = table(Comparison("", list(VALUES), ["a"], ["level", "rival"], "rival")).rows
    assert [bleu.marks for bleu, _ in rows.values()] == ["", "", "†", "†*△", "†*▲", ""]
    assert [name for name, (_, ter) in rows.items() if "†" in ter.marks] == ["worse"]


def test_runs_and_sets_are_averaged():
    found = table(Comparison("", ["base", "far"], ["a", "b"]))
    cell = found.rows["far"][found.columns.index(("Average", "BLEU"))]
    assert (cell.value, cell.gain, cell.spread) == pytest.approx((37, 2, 0.1))
    assert cell.margin == pytest.approx(1.96 * 0.2 / 2**0.5, rel=0.1)


def test_a_name_is_not_markup():
    name = r"[a|b_c] <i>&\x→"
    found = table(Comparison("50%", [name], ["a"]), {name: 1.0})
    assert r"| \[a\|b\_c\] \<i\>\&\\x→ | 1.00 ± " in as_markdown(found)
    assert (
        r"{[}a\textbar{}b\_c{]} \textless{}i\textgreater{}\&\textbackslash{}x$\rightarrow$ &"
        in as_latex(found)
    )
    assert r"\caption{50\%." in as_latex(found)


def test_a_gain_shows_in_its_own_quarter():
    heads = Ragged.from_lists([[0, *[1] * (size - 1)] for size in (1, 3, 5, 7)])
    half, whole = [8, 8, 4, 4, 4, 4, 8, 8, 8, 8], [8] * 10
    counts = {"base": np.array([[half] * 4]), "new": np.array([[half, half, whole, half]])}
    by_length, by_distance = gain_charts("test", heads, counts)
    assert by_length.lines == by_distance.lines == {"new": [(0, 0), (1, 0), (2, 50), (3, 0)]}
    assert [label for _, label in by_distance.x_ticks if label] == ["0", "1.5", "2.5", "3.5"]
    assert by_length.y_ticks == [0, 10, 20, 30, 40, 50]


def test_flat_trees_get_no_chart_by_distance():
    heads = Ragged.from_lists([[0] * size for size in (1, 3, 5, 7)])
    counts = {name: np.full((1, 4, 10), 8) for name in ("base", "new")}
    assert [chart.x_name for chart in gain_charts("test", heads, counts)] == ["source words"]
