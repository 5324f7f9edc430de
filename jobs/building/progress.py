"""Runs a build's stages, and tells the user at each about how long the rest will take."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..experiments.stages import PlannedStage

log = logging.getLogger(__name__)

# Seconds on two cores, by how a stage's label starts: a fixed part, and one for each megabyte of
# source text. They only set the stages' proportions, since the pace is measured as they run.
_COSTS = {
    "extract": (4.0, 6.0),
    "phrases": (1.0, 3.0),
    "train best": (10.0, 120.0),
    "train": (0.5, 0.5),
    "tune the search": (10.0, 6.0),
    "decode": (2.0, 1.0),
    "rescore": (3.0, 2.0),
    "": (0.5, 0.2),
}
_STEP_LOGGERS = ("dbics.etl.runtime.files", "dbics.etl.alignment", "dbics.scoring")
_PRIOR_SECONDS = 30  # the first stages may compile kernels, so their pace counts for little


def run_with_time_left(stages: Sequence[PlannedStage], source_bytes: int) -> None:
    """Run the unfinished stages in order."""
    costs = [0.0 if stage.done else _expected_seconds(stage, source_bytes) for stage in stages]
    start_time = time.monotonic()
    for index, stage in enumerate(stages):
        if stage.done:
            continue
        elapsed = time.monotonic() - start_time
        pace = (elapsed + _PRIOR_SECONDS) / (sum(costs[:index]) + _PRIOR_SECONDS)
        left = _in_words(pace * sum(costs[index:]))
        log.info("stage %d of %d: %s; about %s left", index + 1, len(stages), stage.label, left)
        with _without_steps_in_the_log():
            stage.run()


@contextmanager
def _without_steps_in_the_log() -> Iterator[None]:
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
    """A time, no more exactly than an estimate deserves."""
    if seconds < 90:
        return f"{max(10, round(seconds, -1)):.0f} s"
    if seconds < 2 * 3600:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"
