"""Sentence pairs of word ids, as the scratch shards that every round of EM reads again.

A sentence is stored as the bytes of its int32 ids, which Parquet reads several times quicker than a
list of numbers.
"""

import numpy as np
import pyarrow as pa

from ...schemas.ragged import Ragged

PACKED_PAIRS = pa.schema([("source", pa.large_binary()), ("target", pa.large_binary())])

_ID_BYTES = 4


def pack_pairs(source: Ragged, target: Ragged) -> pa.RecordBatch:
    """Source and target sentences of int32 ids as PACKED_PAIRS."""
    return pa.record_batch([_pack(source), _pack(target)], PACKED_PAIRS)


def unpack_pairs(pairs: pa.RecordBatch) -> tuple[Ragged, Ragged]:
    """The source and the target sentences of PACKED_PAIRS, as views of the batch."""
    return _unpack(pairs["source"]), _unpack(pairs["target"])


def _pack(sentences: Ragged) -> pa.LargeBinaryArray:
    """Each sentence as its ids' bytes."""
    buffers = [None, pa.py_buffer(sentences.offsets * _ID_BYTES), pa.py_buffer(sentences.values)]
    return pa.Array.from_buffers(pa.large_binary(), sentences.row_count, buffers)


def _unpack(column: pa.LargeBinaryArray) -> Ragged:
    """The sentences whose ids' bytes these are."""
    if not len(column):  # it may then have no buffers
        return Ragged.empty(0)
    _, byte_offsets, data = column.buffers()
    offsets = np.frombuffer(byte_offsets, np.int64)[column.offset :][: len(column) + 1] // _ID_BYTES
    ids = np.frombuffer(data, np.int32, count=offsets[-1])
    return Ragged(ids[offsets[0] :], offsets - offsets[0])
