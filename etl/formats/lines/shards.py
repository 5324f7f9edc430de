"""A text file as shards of lines, for the workers of a runner."""

import logging
from functools import partial

from upath import UPath

from ....schemas.protocols import Runner
from ...runtime.files.outputs import remove
from ...runtime.files.parquet import shard_name, write_batch
from ...runtime.files.paths import resolved
from ...runtime.runners.text_blocks import text_batch
from .blocks import LineBlock
from .pieces import FilePiece, split_lines

log = logging.getLogger(__name__)

_SHARD_LINES = 1_000  # few, because parsing is slow and a shard is what one worker takes on


def shard_lines(source: UPath, folder: UPath, runner: Runner, skip_bad: bool) -> list[UPath]:
    """Have the workers copy a text file into shards in a folder, and return their paths.

    This checks the whole file before any of it is parsed. A line that is not UTF-8 is an error,
    or with `skip_bad` becomes an empty line.
    """
    spool = folder / "spool"
    pieces = split_lines(source, _SHARD_LINES, runner, spool)
    store = partial(_store_lines, resolved(folder), skip_bad)
    skipped = sum(runner.each(store, list(enumerate(pieces))))
    remove(spool)
    if skipped:
        log.warning("%d lines of %s are not UTF-8, and count as empty", skipped, source)
    return [folder / shard_name(index) for index in range(len(pieces))]


def _store_lines(folder: UPath, skip_bad: bool, numbered_piece: tuple[int, FilePiece]) -> int:
    """Write a piece as the shard of its number. Returns how many of its lines were faulty."""
    index, piece = numbered_piece
    block = piece.read()
    block.check_encoding()
    if not skip_bad:
        block.raise_first()
    write_batch(folder / shard_name(index), text_batch(_without_faults(block), block.first_line))
    return len(block.faults)


def _without_faults(block: LineBlock) -> bytes:
    """A block's lines, each ended by a line feed, with every faulty line left empty."""
    lines = block.lines.to_arrow().to_pylist()
    for faulty_line in block.faults:
        lines[faulty_line] = b""
    return b"".join(line + b"\n" for line in lines)
