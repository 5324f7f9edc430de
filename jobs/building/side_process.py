"""Runs one of a build's stages in a second process, while the build goes on with others.

A small network gains almost nothing from a second thread, and two cannot train in one process,
since they would share PyTorch's generator. The process only gets ahead: it says nothing, and if it
fails the build runs the stage itself, and so meets and reports any fault.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread

from ..experiments.stages import PlannedStage


@contextmanager
def side_process(stage: PlannedStage) -> Iterator[Callable[[], None]]:
    """Start a stage on one core, and give a function that waits for it. It ends with the block."""
    program = f"from {__name__} import run_given_stage; run_given_stage()"
    command = [sys.executable, "-P", "-c", program]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment, bufsize=0
    ) as process:
        assert process.stdin
        with suppress(BrokenPipeError):
            pickle.dump(stage, process.stdin)

        def wait() -> None:
            """Wait for the process, and see how far it got."""
            process.wait()
            stage.reload()

        yield wait


def _exit_with_the_build() -> None:
    """End this process when its input closes, as it does however the build ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def run_given_stage() -> None:
    """Run the stage that is pickled on standard input."""
    stage = pickle.load(sys.stdin.buffer)
    Thread(target=_exit_with_the_build, daemon=True).start()
    stage.run()
