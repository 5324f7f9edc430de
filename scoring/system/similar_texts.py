"""Finds the stored text that is most like a given one, in a time that their number hardly affects.

MinHash (Broder 1997) proposes a few candidates, and their edit distance chooses among them. A
text's signature has, for each of some hash functions, the least hash of any run of its bytes. Two
texts agree on one such number as often as their sets of runs overlap.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from ...etl.formats.lines.spans import ByteSpans
from ...etl.runtime.distinct import FIBONACCI_MULTIPLIER
from ...etl.runtime.kernels import kernel
from ...schemas.ragged import Array, concat_ranges

# A memory stores its buckets, so these four cannot change.
HASH_FUNCTIONS = 8
_RUN_BYTES = 8  # as many as one integer holds
_ROW_BITS = 32  # a bucket entry has a hash above this many bits, and a text's row in them

_ROW_MASK = (1 << _ROW_BITS) - 1
_CANDIDATES_PER_BUCKET = 4  # bounds the work where many texts share a run


@dataclass(frozen=True)
class SimilarTexts:
    """Some texts, and their MinHash buckets."""

    texts: pa.Array
    buckets: Array  # int64 [HASH_FUNCTIONS, texts]: each function's bucket entries, sorted

    @classmethod
    def index(cls, texts: pa.Array) -> SimilarTexts:
        """Sort texts into buckets."""
        return cls(texts, np.sort(_signatures(texts) | np.arange(len(texts)), axis=1))

    def nearest(self, queries: Sequence[str], least: float) -> tuple[Array, Array]:
        """The row of the text that is most like each query, and their similarity from 0 to 1.

        The similarity is 0 if no text reaches `least`. Of equally near texts the last is taken.
        """
        query_texts = pa.array(queries, pa.large_string())
        query_of_candidate, candidates = self._candidates(query_texts)
        similarities = cpdist(
            query_texts.take(query_of_candidate).to_pylist(),
            self.texts.take(candidates).to_pylist(),
            scorer=Indel.normalized_similarity,
            score_cutoff=least,
        )
        rising = np.lexsort((candidates, similarities, query_of_candidate))
        best = rising[np.diff(query_of_candidate[rising], append=-1) != 0]
        rows = np.zeros(len(queries), np.int64)
        rows[query_of_candidate[best]] = candidates[best]
        best_similarities = np.zeros(len(queries))
        best_similarities[query_of_candidate[best]] = similarities[best]
        return rows, best_similarities

    def _candidates(self, queries: pa.Array) -> tuple[Array, Array]:
        """The distinct pairs of a query's index and the row of a text in one of its buckets."""
        found = []
        for entries, hashes in zip(self.buckets, _signatures(queries), strict=True):
            starts = np.searchsorted(entries, hashes, "left")
            ends = np.searchsorted(entries, hashes | _ROW_MASK, "right")
            counts = np.minimum(ends - starts, _CANDIDATES_PER_BUCKET)
            rows = entries[concat_ranges(ends - counts, counts)] & _ROW_MASK
            query_indices = np.repeat(np.arange(len(queries)), counts)
            found.append((query_indices << _ROW_BITS) | rows)
        distinct = np.unique(np.concatenate(found))
        return distinct >> _ROW_BITS, distinct & _ROW_MASK


def _signatures(texts: pa.Array) -> Array:
    """The texts' signatures in lower case, with the row bits clear: [HASH_FUNCTIONS, texts]."""
    least_hashes = np.full((len(texts), HASH_FUNCTIONS), np.iinfo(np.uint64).max, np.uint64)
    if len(texts):
        _least_hashes(ByteSpans.from_arrow(pc.utf8_lower(texts)), least_hashes)
    return np.ascontiguousarray(least_hashes.view(np.int64).T) & ~_ROW_MASK


@kernel
def _least_hashes(texts: ByteSpans, least_hashes: Array) -> None:
    """Lower `least_hashes` [texts, HASH_FUNCTIONS] to the hashes of each text's runs.

    A text that is shorter than a run is its own one run.
    """
    for text in range(len(least_hashes)):
        start = texts.start[text]
        end = texts.end[text]
        run = np.uint64(0)
        for position in range(start, end):
            run = (run << np.uint64(8)) | np.uint64(texts.data[position])
            if position + 1 < min(start + _RUN_BYTES, end):
                continue
            digest = run
            for function in range(HASH_FUNCTIONS):
                digest = (digest ^ (digest >> np.uint64(_ROW_BITS))) * np.uint64(
                    FIBONACCI_MULTIPLIER
                )
                least_hashes[text, function] = min(least_hashes[text, function], digest)
