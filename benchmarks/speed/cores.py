"""What a second core gives, and what it costs when another program takes one."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from unittest.mock import patch

from benchmarks import corpus, translation
from benchmarks.measuring import apart, dbics, measure, timed
from benchmarks.speed import training
from benchmarks.speed.rows import beside
from dbics.jobs import build
from tests import settings
from tests.plain import files
from tests.processes import running
from tests.writing import flags, write


@contextmanager
def on_cores(count):
    """The programs that start in the block see only so many cores."""
    cores = os.sched_getaffinity(0)
    if len(cores) < count or "OMP_NUM_THREADS" in os.environ:
        raise SystemExit(f"this needs {count} cores, and OMP_NUM_THREADS unset")
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def two_beside_one(task, run):
    costs = {}
    for count in (1, 2):
        with on_cores(count):
            costs[count] = run()
    beside(f"{task} on two cores", costs[2], "One core", costs[1], "")


def translating(work):
    """The text is the English of the other benchmark, of which the memory holds little."""
    lines = [
        *files.lines(corpus.file("test.raw.en")),
        *files.lines(corpus.file("news-test.raw.en")),
    ]
    given = {"source": write(work / "cores.en", "".join(f"{line}\n" for line in lines))}
    given["system"] = translation.system(work, "quick")
    two_beside_one("`translate`", lambda: dbics("translate", **given))
    both_cores_beside_one(settings.installed("dbics"), "translate", *flags(**given))


def both_cores_beside_one(*command):
    """A core's speed while the other works too. Two virtual cores are often one real one."""
    with on_cores(2), patch.dict(os.environ, OMP_NUM_THREADS="1"), ThreadPoolExecutor(2) as pool:
        alone = measure(*command)
        together = max(pool.map(lambda _: measure(*command), range(2)))
    beside("That on one thread, twice at once", together, "Once", alone, "")


def building(work):
    def run():
        shutil.rmtree(work / "cores", ignore_errors=True)
        options = translation.sides() | translation.ENGLISH_FRENCH
        return dbics("build", **options, effort="quick", out=work / "cores")

    translation.system(work, "quick")  # this may compile kernels
    two_beside_one("A quick `build`", run)


def timed_build(out, has_side_process):
    shutil.rmtree(out, ignore_errors=True)
    options = translation.sides() | translation.ENGLISH_FRENCH
    idle = patch("dbics.jobs.building.steps.side_process", lambda job: nullcontext(lambda: None))
    with nullcontext() if has_side_process else idle:
        return None, timed(lambda: build(**options, effort="quick", out=out))[1]


def side_process(work):
    translation.system(work, "quick")  # this may compile kernels
    with on_cores(2):
        _, with_it = apart(timed_build, work / "cores", True)
        _, without = apart(timed_build, work / "cores", False)
    beside("A quick `build` on two cores", with_it, "Without its second process", without, "")


def beside_a_busy_core(work):
    data = corpus.data(work)
    with on_cores(2):
        _, alone = apart(training.train, training.Trainer, data)
        with running(sys.executable, "-c", "while True: pass"):
            _, sharing = apart(training.train, training.Trainer, data)
    beside("Training while another program takes a core", sharing, "With both cores", alone, "")
