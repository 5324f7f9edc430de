"""The figures that the benchmarks take from Spark's event log."""

import json

import pytest

from benchmarks.event_log import read_scaling
from tests.writing import write


def task(stage, start, end):
    times = {"Launch Time": 1000 * start, "Finish Time": 1000 * end}
    return {"Event": "SparkListenerTaskEnd", "Stage ID": stage, "Task Info": times}


def test_the_driver_has_the_time_in_which_no_task_runs(tmp_path):
    job = {"Stage IDs": [0, 1], "Properties": {"spark.job.description": "sums"}}
    events = [
        {"Event": "SparkListenerApplicationStart", "Timestamp": 1000},
        {"Event": "SparkListenerJobStart", **job},
        *(task(0, start, end) for start, end in [(3, 5), (5, 7), (3, 13)]),
        task(1, 16, 22),
        {"Event": "SparkListenerApplicationEnd", "Timestamp": 23_000},
    ]
    (tmp_path / "application").mkdir()
    for number, rolled in enumerate([events[:3], events[3:]]):
        write(tmp_path / f"application/events_{number}", "\n".join(map(json.dumps, rolled)))
    scaling = read_scaling(tmp_path)
    assert (scaling.starting, scaling.driver, scaling.tasks, scaling.lone_tasks) == (2, 4, 20, 6)
    assert scaling.driver_share == pytest.approx(6 / 26)
    assert (scaling.most_uneven.description, scaling.most_uneven.skew) == ("sums", 5)
