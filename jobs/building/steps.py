"""The steps in which a build runs its planned jobs, and of which it tells the user."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from upath import UPath

from ...scoring.system.system_files import SystemFiles
from ..experiments.plan import Plan
from .side_process import side_process

log = logging.getLogger(__name__)

_FIRST_ACTIVITY = "cutting the pairs into words and aligning them"
_LOGGERS_OF_DETAILS = ("dbics.etl.runtime.files", "dbics.etl.alignment", "dbics.scoring")


class BuildStep(NamedTuple):
    """Some outputs of a build's plan, and what the user is told while they are made."""

    activity: str
    outputs: Sequence[UPath]
    runs_ahead: bool = False  # whether it may start at once, since it needs only the first step


def run_first_step(plan: Plan) -> None:
    """Run the jobs planned so far, whose results decide the later steps."""
    unfinished = [job for job in plan.jobs if not job.done]
    if unfinished:
        log.info("step 1: %s", _FIRST_ACTIVITY)
    for job in unfinished:
        job.run()


def later_steps(tuned: SystemFiles, final: SystemFiles) -> list[BuildStep]:
    """The steps after the first, which make the system that is tuned and the one that is kept."""
    counted = dict(tuned.search_models)
    swaps = counted.pop("swaps", None)
    network = counted.pop("nnjm", None)
    relearnt = [final.tables, *final.search_models.values()] if final.tables != tuned.tables else []
    steps = [
        BuildStep("building the phrase tables", [tuned.tables]),
        BuildStep("counting n-grams", list(counted.values())),
        BuildStep("training the model of word order", _if_any(swaps)),
        # It takes about as long as the three steps before it.
        BuildStep("training the search's network", _if_any(network), runs_ahead=True),
        BuildStep("tuning the search", [tuned.search_weights]),
        BuildStep("training the network that rescores", list(tuned.rescoring_models.values())),
        BuildStep("tuning the rescoring", _if_any(tuned.rescoring_weights)),
        BuildStep("learning the held-back pairs too", relearnt),
        BuildStep("storing the translation memory", _if_any(final.memory)),
    ]
    return [step for step in steps if step.outputs]


def run_later_steps(plan: Plan, steps: Sequence[BuildStep], has_spare_core: bool) -> None:
    """Run the steps' unfinished jobs. With a spare core, those that may run ahead do so."""
    early_outputs = [output for step in steps if step.runs_ahead for output in step.outputs]
    with ExitStack() as side_processes:
        waits = {}
        for job in plan.jobs:
            if has_spare_core and job.out in early_outputs and not job.done:
                waits[job] = side_processes.enter_context(side_process(job.run))

        for number, step in enumerate(steps, 2):
            unfinished = [job for job in plan.jobs_for(step.outputs) if not job.done]
            if unfinished:
                log.info("step %d of %d: %s", number, len(steps) + 1, step.activity)
            for job in unfinished:
                if job in waits:
                    waits[job]()
                    job.reload()
                if not job.done:
                    job.run()


@contextmanager
def without_details_in_the_log() -> Iterator[None]:
    """Keep the jobs' rounds and inner steps out of the log. Warnings and long progress stay."""
    loggers = [logging.getLogger(name) for name in _LOGGERS_OF_DETAILS]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.WARNING)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


def _if_any(output: UPath | None) -> list[UPath]:
    """A list of an output that a system may lack."""
    return [output] if output else []
