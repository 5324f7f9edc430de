"""Runs a build's stages, and tells the user at each about how long the rest will take."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
from upath import UPath

from ..experiments.stages import PlannedStage
from .side_process import side_process

log = logging.getLogger(__name__)

# Seconds on two cores, by how a stage's label starts: a fixed part, and one for each megabyte of
# source text. They only set the stages' proportions, since the pace is measured as they run.
_COSTS = {
    "extract": (4.0, 6.0),
    "phrases": (1.0, 3.0),
    "train best": (10.0, 120.0),
    "train nnjm": (4.0, 15.0),
    "train swaps": (2.0, 6.0),
    "train": (0.5, 0.5),
    "tune the search": (10.0, 6.0),
    "decode": (2.0, 1.0),
    "rescore": (3.0, 2.0),
    "": (0.5, 0.2),
}
# What the user is told, by how a stage's label starts. Any other is a part of the step before it.
_ACTIVITIES = {
    "extract": "cutting the pairs into words and aligning them",
    "phrases": "building the phrase tables",
    "train best": "training the network that rescores",
    "train nnjm": "training the search's network",
    "train swaps": "training the model of word order",
    "train": "counting n-grams",
    "tune the search": "tuning the search",
    "rescore": "tuning the rescoring",
    "remember": "storing the translation memory",
}
_BESIDE_THE_OTHERS = "train nnjm"  # takes about as long as the tables and the other search models
_RELEARNING = "learning the held-back pairs too"
_STEP_LOGGERS = ("dbics.etl.runtime.files", "dbics.etl.alignment", "dbics.scoring")
_PRIOR_SECONDS = 30  # the first stages may compile kernels, so their pace counts for little
_SECONDS_STEP = 10  # to which a short time is rounded
_MOST_SECONDS_SHOWN = 90  # a longer time is given in minutes
_MOST_MINUTES_SHOWN = 120  # and then in hours


def run_first_stages(stages: Sequence[PlannedStage]) -> None:
    """Run the unfinished stages of the first step, before the later ones are known."""
    unfinished = [stage for stage in stages if not stage.done]
    if unfinished:
        log.info("step 1: %s", _ACTIVITIES["extract"])
    with without_steps_in_the_log():
        for stage in unfinished:
            stage.run()


def run_with_time_left(stages: Sequence[PlannedStage], source_bytes: int, is_local: bool) -> None:
    """Run the unfinished stages. With a spare core, the search's network trains beside the rest."""
    beside = next((stage for stage in stages if stage.label == _BESIDE_THE_OTHERS), None)
    if beside is None or beside.done or not is_local or pa.cpu_count() == 1:
        _run_in_order(stages, source_bytes, waits={})
        return
    with side_process(beside) as wait:
        _run_in_order(_postponed(stages, beside), source_bytes, waits={beside.out: wait})


def _postponed(stages: Sequence[PlannedStage], late: PlannedStage) -> list[PlannedStage]:
    """The stages, with one of them moved to just before the first that needs it."""
    others = [stage for stage in stages if stage is not late]
    place = next(index for index, stage in enumerate(others) if late in stage.needs)
    return [*others[:place], late, *others[place:]]


def _run_in_order(
    stages: Sequence[PlannedStage], source_bytes: int, waits: dict[UPath, Callable[[], None]]
) -> None:
    """Run the unfinished stages. `waits` has a function for each output that is being made."""
    costs = [
        0.0 if stage.done or stage.out in waits else _expected_seconds(stage, source_bytes)
        for stage in stages
    ]
    activities = _activities(stages)
    steps = list(dict.fromkeys(activities))
    announced = ""
    start_time = time.monotonic()
    for index, stage in enumerate(stages):
        if stage.done:
            continue
        elapsed = time.monotonic() - start_time
        pace = (elapsed + _PRIOR_SECONDS) / (sum(costs[:index]) + _PRIOR_SECONDS)
        left = _in_words(pace * sum(costs[index:]))
        if activities[index] != announced:
            announced = activities[index]
            step = steps.index(announced) + 1
            log.info("step %d of %d: %s; about %s left", step, len(steps), announced, left)
        if stage.out in waits:
            waits[stage.out]()
        if not stage.done:
            with without_steps_in_the_log():
                stage.run()


def _activities(stages: Sequence[PlannedStage]) -> list[str]:
    """What the user is told during each stage. From a second `extract` on, it is relearning."""
    activities: list[str] = []
    activity = ""
    for stage in stages:
        kind = next((start for start in _ACTIVITIES if stage.label.startswith(start)), None)
        if kind == "extract" and activities:
            activity = _RELEARNING
        elif kind and (activity != _RELEARNING or kind == "remember"):
            activity = _ACTIVITIES[kind]
        activities.append(activity)
    return activities


@contextmanager
def without_steps_in_the_log() -> Iterator[None]:
    """Keep a stage's inner steps out of the log. Warnings and a long stage's progress stay."""
    loggers = [logging.getLogger(name) for name in _STEP_LOGGERS]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.WARNING)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


def _expected_seconds(stage: PlannedStage, source_bytes: int) -> float:
    """How long a stage would take at the usual pace."""
    kind = next(start for start in _COSTS if stage.label.startswith(start))
    fixed, per_megabyte = _COSTS[kind]
    return fixed + per_megabyte * source_bytes / 1e6


def _in_words(seconds: float) -> str:
    """A time as the user reads it, no more exact than an estimate deserves."""
    if seconds < _MOST_SECONDS_SHOWN:
        steps = max(1, round(seconds / _SECONDS_STEP))
        return f"{steps * _SECONDS_STEP} s"
    minutes = seconds / 60
    if minutes < _MOST_MINUTES_SHOWN:
        return f"{minutes:.0f} min"
    return f"{minutes / 60:.1f} h"
