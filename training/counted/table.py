"""A stored n-gram table: a subfolder of a model, with a trie and the vocabulary of its tokens."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.runtime.files.arrays import map_array, save_array
from ...etl.runtime.files.parquet import read_batch, write_batch
from ...etl.runtime.files.paths import resolved
from ...etl.runtime.hashes import hash_strings
from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import START
from ..sequences.labels import Labels
from .lookup import look_up_ids
from .trie import EMPTY_CONTEXT
from .walks import score_rows

TRIE_FILE = "trie.npy"
_HASHES_FILE = "hashes.npy"
_SPELLINGS_FILE = "spellings.parquet"


def save_vocabulary(folder: UPath, hashes: Array, spellings: pa.Array) -> None:
    """Write a table's vocabulary: the sorted hashes of its tokens, and the spelling of each."""
    save_array(folder / _HASHES_FILE, np.int64, len(hashes), [hashes])
    write_batch(folder / _SPELLINGS_FILE, pa.record_batch({"spelling": spellings}))


def load_vocabulary_hashes(folder: UPath) -> Array:
    """The sorted hashes of a table's tokens."""
    return map_array(folder / _HASHES_FILE)


class NgramTable:
    """An n-gram model that scores sequences of token ids.

    Its files are memory-mapped, so it opens at once.
    """

    def __init__(self, folder: UPath) -> None:
        self.folder = resolved(folder)
        self.trie = map_array(folder / TRIE_FILE)
        self._hashes = load_vocabulary_hashes(folder)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the table as its path, so that a worker maps the files itself."""
        return NgramTable, (self.folder,)

    def spellings(self) -> pa.Array:
        """The spellings of the tokens in the order of their ids, from FIRST_WORD on."""
        return read_batch(self.folder / _SPELLINGS_FILE)["spelling"]

    def spelling_ids(self, labels: Labels) -> Array:
        """The id of each of the labels' spellings, or UNKNOWN. The labels' codes index it."""
        return look_up_ids(self._hashes, hash_strings(labels.spellings))

    def score(self, ids: Ragged, with_end: bool = True) -> Array:
        """The natural log of each row's probability after <s>, with that of </s> if `with_end`."""
        return score_rows(self.trie, ids, START, with_end)

    def score_without_context(self, ids: Ragged) -> Array:
        """The natural log of each row's probability as a phrase alone, with no <s> or </s>."""
        return score_rows(self.trie, ids, EMPTY_CONTEXT, with_end=False)
