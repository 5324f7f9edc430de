"""Runs a planned job in a second process, while the build goes on with others.

A small network gains almost nothing from a second thread, and two cannot train in one process,
since they would share PyTorch's generator. The process only gets ahead: it says nothing, and if it
fails the build runs the job itself, and so meets and reports any fault.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread

from ..experiments.plan import PlannedJob


@contextmanager
def side_process(job: PlannedJob) -> Iterator[Callable[[], None]]:
    """Start a job on one core, and give a function that waits for it. It ends with the block."""
    program = f"from {__name__} import run_given_job; run_given_job()"
    command = [sys.executable, "-P", "-c", program]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment, bufsize=0
    ) as process:
        assert process.stdin
        with suppress(BrokenPipeError):
            pickle.dump(job, process.stdin)

        def wait() -> None:
            """Wait for the process, and see how far it got."""
            process.wait()
            job.reload()

        yield wait


def _exit_with_the_build() -> None:
    """End this process when its input closes, as it does however the build ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def run_given_job() -> None:
    """Run the job that is pickled on standard input."""
    job = pickle.load(sys.stdin.buffer)
    Thread(target=_exit_with_the_build, daemon=True).start()
    job.run()
