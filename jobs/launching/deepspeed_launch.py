"""Trains one of an experiment's networks on several DeepSpeed ranks of this machine."""

import os
import socket
import subprocess
import sys
from importlib.util import find_spec
from typing import Any

from ...schemas.errors import DbicsError, StoppedError
from .scripts import script_path

_STANDARD_ERROR = 2  # its file descriptor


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


def train_with_deepspeed(ranks: int, options: dict[str, Any]) -> None:
    """Run the training script under DeepSpeed's launcher, with the keywords of `train` as flags.

    The output is a planned job's own, so whatever an earlier run left there may be replaced.
    """
    launcher = [sys.executable, "-m", "deepspeed.launcher.runner", *launcher_flags(ranks)]
    flags = [_as_flag(keyword, value) for keyword, value in options.items()]
    command = [*launcher, str(script_path("train")), "--overwrite", *flags]
    launch = subprocess.run(command, stdout=_STANDARD_ERROR)  # standard output is for the tables
    if launch.returncode:
        raise StoppedError(f"DeepSpeed could not train {options['out']}")


def _as_flag(keyword: str, value: Any) -> str:
    """The command-line argument that gives a job's keyword this value."""
    name = keyword.replace("_", "-")
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    return f"--{name}={value}"
