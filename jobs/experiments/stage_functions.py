"""The functions behind those stages of an experiment that are not simply a command's job."""

import json
import os
import socket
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
from ...scoring.reports.changes import find_changes
from ...scoring.rerank_job import choose_best
from ...training import train
from ..scripts import script_path

_CHOSEN_LINES = "chosen.nbest"  # beside a file of translations: their lines of the n-best list
_STANDARD_ERROR = 2  # its file descriptor


def write_lines(lines: Iterable[str], out: UPath) -> None:
    """Write strings as the lines of a UTF-8 file."""
    with atomic_write(out) as file:
        file.writelines(f"{line}\n".encode() for line in lines)


def write_json_result(function: Callable[..., Any], /, out: UPath, **arguments: Any) -> None:
    """Call a function with the arguments, and write what it returns as JSON."""
    write_lines([json.dumps(function(**arguments))], out)


def choose_translations(nbest: UPath, weights: UPath | None, reference: UPath, out: UPath) -> None:
    """Write each sentence's best translation in whole words, and beside that file its n-best line.

    Without weights the list's own ranking stands. The reference only gives the number of
    sentences, and one that the list lacks gets an empty line.
    """
    (reference_lines,) = read_parallel_lines([reference])
    sentence_count = len(reference_lines)
    feature_weights = read_weights(weights) if weights else None
    best = choose_best(nbest, feature_weights, sentence_count, whole_words=True)
    translations = [""] * sentence_count
    nbest_lines = []
    for sentence in sorted(best):
        translations[sentence] = best[sentence].text
        nbest_lines.append(best[sentence].line)
    write_lines(nbest_lines, out.with_name(_CHOSEN_LINES))
    write_lines(translations, out)


def compare_translations(translations: list[UPath], **arguments: Any) -> dict[str, Any]:
    """The sentences that differ most between a baseline's and a system's translations.

    Both files come from `choose_translations`. Other keywords are those of `find_changes`.
    """
    lists = [path.with_name(_CHOSEN_LINES) for path in translations]
    return find_changes(translations=translations, lists=lists, **arguments)


def train_model(runner: Runner | None, ranks: int, /, **options: Any) -> None:
    """Call `train` with these keywords, in the place that suits the model.

    A counted model trains on the runner. A network trains on so many DeepSpeed ranks, or in this
    process if `ranks` is 0.
    """
    if MODELS[options["model"]].counted:
        train(**options, runner=runner)
    elif ranks:
        _train_with_deepspeed(ranks, options)
    else:
        train(**options)


def check_ranks(ranks: int) -> None:
    """Refuse a negative number of DeepSpeed ranks, and any rank if DeepSpeed is not installed."""
    if ranks < 0 or (ranks and not find_spec("deepspeed")):
        raise DbicsError("--deepspeed takes a number of ranks, and needs dbics's `deepspeed` extra")


def launcher_flags(ranks: int) -> list[str]:
    """The flags that start so many ranks on this machine, on a port that no other job has.

    With `--num_gpus` the launcher would pass over CUDA_VISIBLE_DEVICES, so those are named to it.
    """
    with socket.create_server(("127.0.0.1", 0)) as server:
        port_flag = f"--master_port={server.getsockname()[1]}"
    devices = os.environ.get("CUDA_VISIBLE_DEVICES", "").replace(",", " ").split()
    if not devices or devices == ["-1"]:  # both hide every GPU
        return [port_flag, f"--num_gpus={ranks}"]
    if len(devices) < ranks:
        raise DbicsError(f"--deepspeed {ranks} needs more GPUs than CUDA_VISIBLE_DEVICES names")
    return [port_flag, f"--include=localhost:{','.join(devices[:ranks])}"]


def _train_with_deepspeed(ranks: int, options: dict[str, Any]) -> None:
    """Run the training script under DeepSpeed's launcher, with the keywords of `train` as flags."""
    launcher = [sys.executable, "-m", "deepspeed.launcher.runner", *launcher_flags(ranks)]
    flags = [_as_flag(keyword, value) for keyword, value in options.items()]
    command = [*launcher, str(script_path("train")), *flags]
    launch = subprocess.run(command, stdout=_STANDARD_ERROR)  # standard output is for the tables
    if launch.returncode:
        raise StoppedError(f"DeepSpeed could not train {options['out']}")


def _as_flag(keyword: str, value: Any) -> str:
    """The command-line argument that gives a job's keyword this value."""
    name = keyword.replace("_", "-")
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    return f"--{name}={value}"
