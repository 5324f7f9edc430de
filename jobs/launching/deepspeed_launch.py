"""Trains one of an experiment's networks on several DeepSpeed ranks of this machine."""

import base64
import json
import os
import socket
import subprocess
import sys
from importlib.util import find_spec
from itertools import takewhile
from typing import Any

from ...schemas.errors import DbicsError, StoppedError
from .scripts import script_path

_STANDARD_ERROR = 2  # its file descriptor
_NO_GPU = "-1"  # in CUDA_VISIBLE_DEVICES, where it also hides any that follow


def check_ranks(ranks: int) -> None:
    """Refuse a negative number of DeepSpeed ranks, and any rank if DeepSpeed is not installed."""
    if ranks < 0 or (ranks and not find_spec("deepspeed")):
        raise DbicsError("--deepspeed takes a number of ranks, and needs dbics's `deepspeed` extra")


def rank_devices(ranks: int, device: str) -> list[str]:
    """The GPU of each of so many ranks, as CUDA_VISIBLE_DEVICES names it: a number or a UUID."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        return [str(number) for number in range(ranks)]
    gpus = list(takewhile(lambda name: name != _NO_GPU, visible.replace(",", " ").split()))
    if not gpus or device == "cpu":
        return [_NO_GPU] * ranks
    if len(gpus) < ranks:
        raise DbicsError(f"--deepspeed {ranks} needs more GPUs than CUDA_VISIBLE_DEVICES names")
    return gpus[:ranks]


def launcher_command(ranks: int, device: str) -> list[str]:
    """The command that starts so many ranks of a script here, on a port that no other job has.

    It is the launcher that `deepspeed` runs on each machine. `deepspeed` itself takes only numbers
    for GPUs, and passes over CUDA_VISIBLE_DEVICES if it is told how many ranks to start.
    """
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    machines = json.dumps({"localhost": rank_devices(ranks, device)})
    world = base64.urlsafe_b64encode(machines.encode()).decode()
    launcher = [sys.executable, "-m", "deepspeed.launcher.launch"]
    return [*launcher, f"--world_info={world}", f"--master_port={port}"]


def train_with_deepspeed(ranks: int, options: dict[str, Any]) -> None:
    """Run the training script under DeepSpeed's launcher, with the keywords of `train` as flags.

    The output is a planned job's own, so whatever an earlier run left there may be replaced.
    """
    launcher = launcher_command(ranks, options.get("device", "auto"))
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
