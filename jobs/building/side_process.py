"""Does some resumable work in a second process, while this one goes on with other work.

A small network gains almost nothing from a second thread, and two cannot train in one process,
since they would share PyTorch's generator. Numba likewise compiles one kernel at a time. The
process only gets ahead: it says nothing, and if it fails the caller does the work itself, and so
meets and reports any fault.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread

from ...etl.runtime.garbage import collect_garbage_rarely


@contextmanager
def side_process(work: Callable[[], object]) -> Iterator[Callable[[], object]]:
    """Start work on one core, and give a function that waits for it. It ends with the block."""
    program = f"from {__name__} import do_given_work; do_given_work()"
    command = [sys.executable, "-P", "-c", program]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment, bufsize=0
    ) as process:
        assert process.stdin
        with suppress(BrokenPipeError):
            pickle.dump(work, process.stdin)
        yield process.wait


def _exit_with_the_caller() -> None:
    """End this process when its input closes, as it does however the caller ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def do_given_work() -> None:
    """Call the function that is pickled on standard input."""
    collect_garbage_rarely()
    work = pickle.load(sys.stdin.buffer)
    Thread(target=_exit_with_the_caller, daemon=True).start()
    work()
