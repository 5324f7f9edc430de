"""A part of a phrase table in about a tenth of the bytes.

A source phrase is stored once for all its pairs, a word or a set of links is a number, and a
probability or a count is one byte. The stored part is a batch of packed arrays, and is compressed.
"""

import numpy as np
import pyarrow as pa

from ...schemas.arrow import PHRASE_PAIRS
from ...schemas.ragged import Array, Ragged, offsets_of
from ..formats.lines.spans import ByteSpans
from ..runtime.columns import as_matrix, as_vectors, join_rows
from ..runtime.packing import (
    COUNT_SCALE,
    PROBABILITY_SCALE,
    LogScale,
    narrowed,
    pack_arrays,
    unpack_arrays,
)

_SCALES = {"scores": LogScale(-6), "reordering": PROBABILITY_SCALE, "counts": COUNT_SCALE}
_FEW_STRINGS = ("tags", "links")  # the columns in which few values are distinct


def compacted(pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The stored form of a part's sorted PHRASE_PAIRS."""
    keys, first_pairs, pair_counts = np.unique(pairs["key"], return_index=True, return_counts=True)
    arrays = {"keys": keys, "pair_counts": narrowed(pair_counts)}
    for side, phrases in (
        ("source", pairs["source"].take(first_pairs)),
        ("target", pairs["target"]),
    ):
        text = ByteSpans.from_arrow(phrases).tokenised()
        arrays[f"{side}_spellings"] = pa.array(text.spellings, pa.large_string())
        arrays[f"{side}_words"] = narrowed(text.codes.values)
        arrays[f"{side}_lengths"] = narrowed(text.codes.lengths)
    for name in _FEW_STRINGS:
        encoded = pairs[name].dictionary_encode()
        arrays[f"{name}_spellings"] = encoded.dictionary
        arrays[name] = narrowed(encoded.indices.to_numpy())
    for name, scale in _SCALES.items():
        arrays[name] = scale.to_bytes(as_matrix(pairs[name]).ravel())
    return pack_arrays(arrays)


class CompactPart:
    """A `compacted` part, open for looking up."""

    def __init__(self, stored: pa.RecordBatch) -> None:
        self._arrays = unpack_arrays(stored)
        self._keys = self._numbers("keys")
        self._pair_offsets = offsets_of(self._numbers("pair_counts"))
        self._sources = self._phrases("source")
        self._targets = self._phrases("target")

    def __len__(self) -> int:
        """The number of pairs."""
        return self._targets.row_count

    def find(self, keys: Array) -> tuple[Array, Array]:
        """The first row of each key's pairs, and the row after its last."""
        starts = self._pair_offsets[np.searchsorted(self._keys, keys, "left")]
        ends = self._pair_offsets[np.searchsorted(self._keys, keys, "right")]
        return starts, ends

    def take(self, rows: Array) -> pa.RecordBatch:
        """These rows as PHRASE_PAIRS."""
        arrays = self._arrays
        sources = np.searchsorted(self._pair_offsets, rows, "right") - 1
        columns = {
            "key": self._keys[sources],
            "source": join_rows(arrays["source_spellings"], self._sources.take(sources), " "),
            "target": join_rows(arrays["target_spellings"], self._targets.take(rows), " "),
        }
        for name in _FEW_STRINGS:
            columns[name] = arrays[f"{name}_spellings"].take(self._numbers(name)[rows])
        for name, scale in _SCALES.items():
            width = PHRASE_PAIRS.field(name).type.list_size
            columns[name] = as_vectors(
                scale.from_bytes(self._numbers(name).reshape(-1, width)[rows])
            )
        return pa.record_batch(columns, PHRASE_PAIRS)

    def _numbers(self, name: str) -> Array:
        """One of the stored arrays of numbers, without a copy."""
        return self._arrays[name].to_numpy()

    def _phrases(self, side: str) -> Ragged:
        """The words of each source, or of each pair's target, as indices of its spellings."""
        return Ragged(self._numbers(f"{side}_words"), offsets_of(self._numbers(f"{side}_lengths")))
