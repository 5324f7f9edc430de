"""A text file as shards of lines, for the workers of a runner."""

import logging

from upath import UPath

from ...runtime.files.parquet import shard_name, write_batch
from ...runtime.runners.text_blocks import text_batch
from .blocks import LineBlock, read_blocks

log = logging.getLogger(__name__)

_SHARD_LINES = 1_000  # few, because parsing is slow and a shard is what one worker takes on


def shard_lines(source: UPath, folder: UPath, skip_bad: bool) -> list[UPath]:
    """Copy a text file into shards in a folder, and return their paths.

    This checks the whole file before any of it is parsed. A line that is not UTF-8 is an error,
    or with `skip_bad` becomes an empty line.
    """
    shards: list[UPath] = []
    skipped = 0
    for block in read_blocks(source, _SHARD_LINES):
        block.check_encoding()
        if not skip_bad:
            block.raise_first()
        skipped += len(block.faults)
        shard = folder / shard_name(len(shards))
        write_batch(shard, text_batch(_text_without_faults(block), block.first_line))
        shards.append(shard)
    if skipped:
        log.warning("%d lines of %s are not UTF-8, and count as empty", skipped, source)
    return shards


def _text_without_faults(block: LineBlock) -> bytes:
    """A block's lines, each ended by a line feed, with every faulty line left empty."""
    lines = block.lines.to_arrow().to_pylist()
    for faulty_line in block.faults:
        lines[faulty_line] = b""
    return b"".join(line + b"\n" for line in lines)
