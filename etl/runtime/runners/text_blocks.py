"""Blocks of whole lines of text, as the batches that a stage takes or gives."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from upath import UPath

from ....schemas.arrow import TEXT_BLOCK
from ....schemas.ragged import Array
from ..files.outputs import text_output
from ..files.parquet import read_batch


def text_batch(text: bytes | Array, first_line: int = 0) -> pa.RecordBatch:
    """A `TEXT_BLOCK` batch, whose one row holds the text's bytes without copying them.

    `first_line` says where in its file the block starts.
    """
    offsets = np.array([0, len(text)], np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text)]  # no bitmap: nothing is null
    column = pa.Array.from_buffers(pa.large_binary(), 1, buffers)
    return pa.record_batch([[first_line], column], TEXT_BLOCK)


def join_text(shards: Iterable[UPath], out: UPath) -> None:
    """Write the text of `TEXT_BLOCK` shards, in their order, as one file."""
    with text_output(out) as file:
        for shard in shards:
            file.write(read_batch(shard)["text"][0].as_buffer())
