"""Reads and replaces the files of lines in which a system folder keeps what it was taught."""

import os
from collections.abc import Iterable

from upath import UPath

from ...etl.formats.encodings import decode_whole
from ...etl.runtime.files.outputs import PARTIAL_SUFFIX, atomic_write, remove


def numbered_lines(path: UPath) -> list[tuple[int, str]]:
    """The lines that are not blank, each with its number from 1. Only the folder must exist."""
    path.fs.invalidate_cache()  # an object store's listing may be older than another job's change
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        if not path.parent.is_dir():
            raise
        return []
    # With its analysis, a long pair's line may be over the limit that `read_lines` sets.
    text, _ = decode_whole(str(path), content)
    lines = map(str.strip, text.split("\n"))
    return [(number, line) for number, line in enumerate(lines, 1) if line]


def replace_lines(path: UPath, lines: Iterable[str]) -> None:
    """Replace a file, and clear away what a killed writer left. The lock must be held."""
    for half_written in list(path.parent.glob(f".{path.name}.*{PARTIAL_SUFFIX}")):
        remove(half_written)
    with atomic_write(path) as file:
        file.write("".join([f"{line}\n" for line in lines]).encode())
        file.flush()
        os.fsync(file.fileno())  # unlike a model, a correction cannot be computed again
