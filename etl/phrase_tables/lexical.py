"""Lexical weights (Koehn et al. 2003), from the relative frequencies of the corpus's links.

A phrase pair holds all the links of its words, so its weight has a factor for each word.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import KEYED_COUNTS
from ...schemas.protocols import Runner
from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import EMPTY
from ..alignment.lexicon import SOURCE_SHIFT


class WordTranslations(NamedTuple):
    keys: Array  # sorted: a source and a target word, either of which may be NULL
    probabilities: Array  # [2, keys]: w(f|e) and w(e|f)

    @classmethod
    def counted(cls, runner: Runner, shards: Sequence[UPath]) -> WordTranslations:
        sums = runner.sum_by_key(_count_links, shards, KEYED_COUNTS)
        keys, counts = sums["key"].to_numpy(), sums["count"].to_numpy()
        source, target = np.divmod(keys, 1 << SOURCE_SHIFT)
        totals = [np.bincount(given, counts)[given] for given in (target, source)]
        return cls(keys, counts / np.array(totals))

    def log_factors(self, pairs: pa.RecordBatch) -> list[Array]:
        """For each source token, and for each target token: the log of its links' mean."""
        tokens, keys = _links(pairs)
        distinct, codes = np.unique(keys, return_inverse=True)
        found = self.probabilities[:, np.searchsorted(self.keys, distinct)][:, codes]
        return [
            np.log(np.bincount(side + 1, weights)[1:] / np.bincount(side + 1)[1:])
            for side, weights in zip(tokens, found, strict=True)
        ]


def _links(pairs: pa.RecordBatch) -> tuple[Array, Array]:
    """Each link's two tokens [2, links], and its key. An unlinked token is linked to -1, NULL."""
    source, target = (Ragged.from_arrow(pairs[side]) for side in ("source", "target"))
    links = Ragged.from_arrow(pairs["links"], width=2)
    rows, (i, j) = links.row_ids(), links.values.T
    both = np.sort(source.offsets[rows] + i << 32 | target.offsets[rows] + j)
    i, j = np.divmod(both[np.diff(both, prepend=-1) > 0], 1 << 32)
    lone_i = np.flatnonzero(np.bincount(i, minlength=len(source.values)) == 0)
    lone_j = np.flatnonzero(np.bincount(j, minlength=len(target.values)) == 0)
    i, j = np.r_[i, lone_i, np.full_like(lone_j, -1)], np.r_[j, np.full_like(lone_i, -1), lone_j]
    keys = np.append(source.values, EMPTY)[i] << SOURCE_SHIFT | np.append(target.values, EMPTY)[j]
    return np.stack([i, j]), keys


def _count_links(pairs: pa.RecordBatch) -> pa.RecordBatch:
    return pa.record_batch(list(np.unique(_links(pairs)[1], return_counts=True)), KEYED_COUNTS)
