"""Outputs that are written where they stand: standard output, descriptors, pipes and devices."""

import os
from pathlib import Path

from upath import UPath

from .paths import STANDARD_OUTPUT, is_local, resolved

_DESCRIPTOR_FOLDER = "/dev/fd"  # has a file for each descriptor that the process has open
_MAX_LINKS = 40  # in a chain of symbolic links, as in Linux


def is_stream(path: UPath) -> bool:
    """Whether an output is `-`, an open descriptor, a pipe or a device. None can be replaced."""
    if str(path) == STANDARD_OUTPUT:
        return True
    if not is_local(path):
        return False
    is_special = path.exists() and not path.is_file() and not path.is_dir()
    return is_special or named_descriptor(path) is not None


def named_descriptor(path: UPath) -> int | None:
    """The open descriptor that a local path stands for, as /dev/stdout does for 1; or None."""
    for _ in range(_MAX_LINKS):
        folder = resolved(path.parent)
        if path.name.isdecimal() and folder.path == os.path.realpath(_DESCRIPTOR_FOLDER):
            return int(path.name)
        if not path.is_symlink():
            break
        path = folder / Path(path.path).readlink()
    return None
