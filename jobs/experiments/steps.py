"""The stages that no command has as its own. Each writes `out` whole."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from typing import Any

from upath import UPath

from ...etl.runtime.files.outputs import atomic_write
from ...schemas.errors import DbicsError, StoppedError
from ...schemas.models import MODELS
from ...schemas.protocols import Runner
from ...scoring.nbest.weights import read_weights
from ...scoring.references import read_parallel_lines
from ...scoring.rerank_job import choose_best
from ...training import train
from ..scripts import script_path

CHOSEN_LINES = "chosen.nbest"


def write_lines(lines: Iterable[str], out: UPath) -> None:
    with atomic_write(out) as file:
        file.writelines(f"{line}\n".encode() for line in lines)


def write_result(function: Callable[..., Any], /, out: UPath, **arguments: Any) -> None:
    write_lines([json.dumps(function(**arguments))], out)


def choose(nbest: UPath, weights: UPath | None, reference: UPath, out: UPath) -> None:
    """The best translations in whole words, and beside them the list's lines for those."""
    count = len(read_parallel_lines([reference])[0])
    best = choose_best(nbest, read_weights(weights) if weights else None, count, whole_words=True)
    write_lines((best[at].line for at in sorted(best)), out.with_name(CHOSEN_LINES))
    write_lines((best[at].text if at in best else "" for at in range(count)), out)


def train_model(runner: Runner | None, ranks: int, /, **options: Any) -> None:
    """A counted model on the runner; a neural one here, or on so many DeepSpeed ranks."""
    if MODELS[options["model"]].counted:
        train(**options, runner=runner)
    elif not ranks:
        train(**options)
    else:
        launcher = [sys.executable, "-m", "deepspeed.launcher.runner", f"--num_gpus={ranks}"]
        flags = [_flag(name.replace("_", "-"), value) for name, value in options.items()]
        if subprocess.run([*launcher, str(script_path("train")), *flags], stdout=2).returncode:
            raise StoppedError(f"DeepSpeed could not train {options['out']}")


def check_ranks(ranks: int) -> None:
    if ranks < 0 or (ranks and not find_spec("deepspeed")):
        raise DbicsError("--deepspeed takes a number of ranks, and needs dbics's `deepspeed` extra")


def _flag(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    return f"--{name}={value}"
