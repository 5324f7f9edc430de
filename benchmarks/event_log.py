"""How well a Spark application would scale, from its event log.

Run the job with `--conf spark.eventLog.enabled=true --conf spark.eventLog.compress=false --conf
spark.eventLog.dir=FOLDER`, and then `python -m benchmarks.event_log FOLDER`.

Times are those of the clock. Spark's own processor times leave out the driver and the Python
workers, which do all the work here. A task has one core, so its time stands for its processor time.
The driver's serial work is the time during which no task runs, since more cores would not shorten
that. Other programs on the machine stretch both alike.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

MILLISECONDS = 1000


class StageTimes(NamedTuple):
    """The seconds that each of a stage's tasks took."""

    description: str
    seconds: list[float]

    @property
    def skew(self) -> float:
        """The slowest task's time over the median's. With two tasks it is always under 2."""
        return max(self.seconds) / median(self.seconds)


class Scaling(NamedTuple):
    """Where the seconds of one application, or of several, went."""

    starting: float  # from the context's start to the first task, whatever the corpus's size
    driver: float  # after that, while no task ran
    stages: list[StageTimes]

    @property
    def tasks(self) -> float:
        """The time of all the tasks together."""
        return sum(sum(stage.seconds) for stage in self.stages)

    @property
    def lone_tasks(self) -> float:
        """The time of the stages that have one task. They are serial too, though on an executor."""
        return sum(stage.seconds[0] for stage in self.stages if len(stage.seconds) == 1)

    @property
    def driver_share(self) -> float:
        """The driver's serial work, with Spark's start, as a share of all the work."""
        serial = self.starting + self.driver
        return serial / (serial + self.tasks)

    @property
    def most_uneven(self) -> StageTimes:
        """The stage whose slowest task is furthest from its median."""
        return max(self.stages, key=lambda stage: stage.skew)

    def __str__(self) -> str:
        """The figures in a line."""
        stage = self.most_uneven
        return (
            f"driver {self.driver_share:.1%} ({self.starting:.1f} s to start, {self.driver:.1f} s "
            f"later) beside {self.tasks:.0f} s of tasks, {self.lone_tasks:.1f} s of them alone; "
            f"slowest task {stage.skew:.1f} times its median ({max(stage.seconds):.1f} s, "
            f"of {len(stage.seconds)} in {stage.description!r})"
        )


def read_scaling(folder: Path) -> Scaling:
    """The figures of all the finished applications whose logs are in a folder, together."""
    applications = [read_application(log) for log in application_logs(folder)]
    return Scaling(
        starting=sum(application.starting for application in applications),
        driver=sum(application.driver for application in applications),
        stages=[stage for application in applications for stage in application.stages],
    )


def application_logs(folder: Path) -> list[Path]:
    """Each application's log in a folder: a file, or a folder of files if the log was rolled."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def read_application(log: Path) -> Scaling:
    """The figures of one finished application."""
    times = {}
    descriptions = {}
    spans_by_stage = defaultdict(list)
    for event in _events(log):
        kind = event["Event"].removeprefix("SparkListener")
        if kind in ("ApplicationStart", "ApplicationEnd"):
            times[kind] = event["Timestamp"] / MILLISECONDS
        elif kind == "JobStart":
            description = event["Properties"].get("spark.job.description", "")
            descriptions |= dict.fromkeys(event["Stage IDs"], description)
        elif kind == "TaskEnd":
            task = event["Task Info"]
            span = task["Launch Time"] / MILLISECONDS, task["Finish Time"] / MILLISECONDS
            spans_by_stage[event["Stage ID"]].append(span)

    all_spans = sorted(span for spans in spans_by_stage.values() for span in spans)
    first_launch = all_spans[0][0]
    stages = [
        StageTimes(descriptions[stage], [end - start for start, end in spans])
        for stage, spans in sorted(spans_by_stage.items())
    ]
    idle = _time_between(all_spans, times["ApplicationEnd"])
    return Scaling(first_launch - times["ApplicationStart"], idle, stages)


def _time_between(spans: list[tuple[float, float]], last_moment: float) -> float:
    """The time that no span covers, from the first of these sorted spans to the last moment."""
    uncovered = 0.0
    covered_until = spans[0][0]
    for start, end in [*spans, (last_moment, last_moment)]:
        uncovered += max(start - covered_until, 0)
        covered_until = max(covered_until, end)
    return uncovered


def _events(log: Path) -> Iterator[dict[str, Any]]:
    """The events of an uncompressed log. Those of a rolled one come in no particular order."""
    for path in log.glob("events_*") if log.is_dir() else [log]:
        with path.open() as file:
            yield from map(json.loads, file)


if __name__ == "__main__":
    for application_log in application_logs(Path(sys.argv[1])):
        print(f"{application_log.name}: {read_application(application_log)}")
    print(f"together: {read_scaling(Path(sys.argv[1]))}")
