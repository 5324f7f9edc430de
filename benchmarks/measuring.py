"""Times programs and reads their peak memory, and prints what they did as a table."""

import argparse
import math
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from multiprocessing import get_context
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import psutil

from tests import settings
from tests.writing import flags

_SAMPLE_SECONDS = 0.5
_WATCH = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as report:
    busy = usage.ru_utime + usage.ru_stime
    print(time.perf_counter() - began, usage.ru_maxrss / 2**20, busy, file=report)
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # the largest process's peak resident memory
    processor_seconds: float = math.nan

    @classmethod
    def in_turn(cls, *costs):
        seconds, gigabytes, busy = zip(*costs, strict=True)
        return cls(sum(seconds), max(gigabytes), sum(busy))

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def work_and_names(about, known):
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("work", type=Path, help="a folder that the benchmarks share")
    parser.add_argument("names", nargs="*", help=f"only some of: {', '.join(known)}")
    arguments = parser.parse_args()
    for name in set(arguments.names).difference(known):
        parser.error(f"there is no {name}")
    arguments.work.mkdir(parents=True, exist_ok=True)
    return arguments.work.resolve(), arguments.names


def work_folder(about):
    return work_and_names(about, [])[0]


def start(*command, stdin=None, stdout=None):
    with ExitStack() as stack:
        return subprocess.Popen(
            [str(word) for word in command],
            stdin=stack.enter_context(stdin.open("rb")) if stdin else None,
            stdout=stack.enter_context(stdout.open("wb")) if stdout else subprocess.DEVNULL,
        )


def measure(*command, **streams):
    """A small process starts the command, since a child's peak begins at its parent's."""
    with NamedTemporaryFile("r") as report:
        if start(sys.executable, "-S", "-c", _WATCH, report.name, *command, **streams).wait():
            raise SystemExit(f"{command[0]} failed")
        return Cost(*map(float, report.read().split()))


def dbics(command, *arguments, **options):
    """The whole command, its start and its loading included."""
    return measure(settings.installed("dbics"), command, *arguments, *flags(**options))


def compiled(command, out, **options):
    """The second of two runs, since the first may compile kernels."""
    dbics(command, out=out, **options)
    shutil.rmtree(out) if out.is_dir() else out.unlink()
    return dbics(command, out=out, **options)


def watched(*command):
    """Like `measure`, with samples of the memory and time that all its processes take together."""
    began, peak, busy = time.perf_counter(), 0, {}
    process = start(*command)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(process.pid)
            family = [parent, *parent.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
            busy |= {each.pid: each.cpu_times().user + each.cpu_times().system for each in family}
        time.sleep(_SAMPLE_SECONDS)
    if process.returncode:
        raise SystemExit(f"{command[0]} failed")
    return Cost(time.perf_counter() - began, peak / 2**30, sum(busy.values()))


def apart(function, *arguments):
    """The result and cost of a function that times itself, in a process of its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def _with_peak(function, *arguments):
    result, seconds = function(*arguments)
    kilobytes = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    return result, Cost(seconds, int(kilobytes) / 2**20)


def timed(function):
    """Its result and its seconds."""
    began = time.perf_counter()
    return function(), time.perf_counter() - began


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
