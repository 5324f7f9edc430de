"""A stored n-gram table: a subfolder of a model, with a trie and the vocabulary of its tokens."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.runtime.files.arrays import map_array, save_array
from ...etl.runtime.files.manifests import read_manifest, relist_file
from ...etl.runtime.files.parquet import read_batch, write_batch
from ...etl.runtime.files.paths import resolved
from ...etl.runtime.hashes import hash_strings
from ...etl.runtime.runners.shuffle import read_ipc_batch, write_ipc_batches
from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import START
from ..sequences.labels import Labels
from .lookup import look_up_ids
from .packed_trie import packed_trie, unpacked_trie
from .trie import EMPTY_CONTEXT
from .walks import score_rows

TRIE_FILE = "trie.npy"
_PACKED_TRIE_FILE = "trie.arrow"  # in its place
_HASHES_FILE = "hashes.npy"
_SPELLINGS_FILE = "spellings.parquet"
_MOST_PACKED_NGRAMS = 100_000_000  # a larger trie stays mapped, as it would unpack to over 2 GB


def save_vocabulary(folder: UPath, hashes: Array, spellings: pa.Array) -> None:
    """Write a table's vocabulary: the sorted hashes of its tokens, and the spelling of each."""
    save_array(folder / _HASHES_FILE, np.int64, len(hashes), [hashes])
    write_batch(folder / _SPELLINGS_FILE, pa.record_batch({"spelling": spellings}))


def load_vocabulary_hashes(folder: UPath) -> Array:
    """The sorted hashes of a table's tokens."""
    return map_array(folder / _HASHES_FILE)


def pack_tables(model: UPath) -> None:
    """Store the tries in a copy of a counted model's folder in about a tenth of the bytes."""
    for name in read_manifest(model, "model").counts["tables"]:
        trie = map_array(model / name / TRIE_FILE)
        if len(trie) > _MOST_PACKED_NGRAMS:
            continue
        write_ipc_batches(model / name / _PACKED_TRIE_FILE, [packed_trie(trie)], compress=True)
        NgramTable(model / name)  # it must open, and so `translate` finds its kernel compiled
        (model / name / TRIE_FILE).unlink()
        relist_file(model, f"{name}/{TRIE_FILE}", f"{name}/{_PACKED_TRIE_FILE}")


class NgramTable:
    """An n-gram model that scores sequences of token ids.

    Its files are memory-mapped, so it opens at once. A packed trie is unpacked into memory.
    """

    def __init__(self, folder: UPath) -> None:
        self.folder = resolved(folder)
        if (folder / _PACKED_TRIE_FILE).is_file():
            self.trie = unpacked_trie(read_ipc_batch(folder / _PACKED_TRIE_FILE))
        else:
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
