"""Counts the n-grams of a corpus, a part at a time, and lays them out as a trie.

Every position of the corpus gives a window: the `order` tokens that start there. Once the windows
are sorted, their prefixes are the n-grams of every order, in the order of the trie. A part holds
the windows whose first token lies in one range of ids, so parts are sorted independently.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.runtime.files.arrays import save_array
from ...etl.runtime.runners.shuffle import merge, range_partition, read_ipc_batch, scatter
from ...schemas.arrow import NGRAM_COUNTS
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_NGRAMS
from ...schemas.protocols import Runner
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.symbols import END, FIRST_WORD, PAD, START
from ..sequences.pair_keys import pack_pairs, second_ids
from .trie import ENTRY

PART_WINDOWS = 1 << 19  # about how many windows are sorted in memory at once

# The counts of each entry of a trie. Counting gives the raw one, and Kneser-Ney the adjusted one.
COUNTS = np.dtype([("raw", np.int32), ("adjusted", np.int32)])


class _CountedEntries(NamedTuple):
    """Consecutive entries of a trie, with the columns of NGRAM_COUNTS."""

    words: Array  # the last word of each n-gram
    raw_counts: Array
    child_counts: Array


def partition_ids(token_counts: Array) -> Array:
    """The part of each id, given the counts of the tokens from FIRST_WORD on.

    Sentence boundaries are frequent, so the special ids have part 0 to themselves.
    """
    special_parts = np.zeros(FIRST_WORD, int)
    return np.append(special_parts, 1 + range_partition(token_counts, PART_WINDOWS))


def count_ngrams(
    runner: Runner,
    read_ids: Callable[[UPath], Ragged],
    shards: Sequence[UPath],
    part_of_id: Array,
    order: int,
    scratch: UPath,
) -> list[UPath]:
    """Count the n-grams of the shards, whose sentences `read_ids` gives.

    Returns a file for each part, with a batch of NGRAM_COUNTS for each order.
    """
    part_count = int(part_of_id[-1]) + 1
    shard_windows = partial(_windows_and_parts, read_ids, part_of_id, order)
    spills = scatter(runner, shard_windows, shards, part_count, scratch)
    return merge(runner, _count_prefixes, spills, part_count, scratch)


def assemble_trie(
    parts: Sequence[UPath], id_count: int, order: int, trie_path: UPath, counts_path: UPath
) -> None:
    """Join the counted parts into two arrays: a trie, and the COUNTS of its entries.

    Only the trie's `word` and `children` and the `raw` counts are set; the other fields are 0.
    """
    pieces = partial(_pieces_in_trie_order, parts, _unigrams(parts, id_count), order)
    entry_count = sum(len(piece.words) for piece in pieces())
    if entry_count > MAX_NGRAMS:
        raise DbicsError(f"there are over {MAX_NGRAMS:,} n-grams: lower --order")
    save_array(trie_path, ENTRY, entry_count, _as_entries(pieces(), first_bigram=id_count))
    save_array(counts_path, COUNTS, entry_count, map(_as_counts, pieces()))


def _windows_and_parts(
    read_ids: Callable[[UPath], Ragged], part_of_id: Array, order: int, shard: UPath
) -> tuple[pa.RecordBatch, Array]:
    """A shard's windows, with a column for each of their `order` tokens, and the part of each.

    Sentences get <s> and </s>. Padding follows each, so that no window reaches into the next.
    """
    ids, offsets = read_ids(shard)
    padding = [PAD] * (order - 1)
    boundary = np.array([END, *padding, START], np.int32)
    text = np.insert(ids, np.repeat(offsets, len(boundary)), np.tile(boundary, len(offsets)))
    text = text[order:-1]  # no sentence ends before the first, and none starts after the last

    window_starts = np.flatnonzero(text != PAD)
    columns = {str(position): text[position:][window_starts] for position in range(order)}
    return pa.record_batch(columns), part_of_id[columns["0"]]


def _sorted_columns(windows: pa.RecordBatch) -> list[Array]:
    """The columns of some windows, once the windows are sorted.

    They are sorted by one column at a time, from the last to the first. A key packs a word with
    its window's place so far, which keeps that order among equals and is quicker than `argsort`.
    """
    columns = [column.to_numpy() for column in windows.columns]
    places = np.arange(len(windows))
    rows = places
    for column in reversed(columns):
        keys = pack_pairs(column[rows], places)
        keys.sort()
        rows = rows[second_ids(keys)]
    return [column[rows] for column in columns]


def _count_prefixes(windows: pa.RecordBatch) -> list[pa.RecordBatch]:
    """The distinct prefixes of some windows, sorted: a batch of NGRAM_COUNTS for each length."""
    columns = _sorted_columns(windows)
    has_new_prefix = np.arange(len(windows)) == 0  # whether it differs from the window before
    rows_by_order = []  # the first window of each n-gram
    counts_by_order = []
    for words in columns:
        has_new_prefix[1:] |= words[1:] != words[:-1]
        first_rows = np.flatnonzero(has_new_prefix)
        is_ngram = words[first_rows] != PAD
        rows_by_order.append(first_rows[is_ngram])
        counts_by_order.append(np.diff(first_rows, append=len(windows))[is_ngram])

    batches = []
    child_rows_by_order = [*rows_by_order[1:], np.zeros(0, np.int64)]
    for words, rows, counts, child_rows in zip(
        columns, rows_by_order, counts_by_order, child_rows_by_order, strict=True
    ):
        children_before = np.cumsum(np.bincount(child_rows + 1, minlength=len(windows) + 1))
        child_counts = np.diff(children_before[rows], append=len(child_rows))
        fields = [values.astype(np.int32) for values in (words[rows], counts, child_counts)]
        batches.append(pa.record_batch(fields, NGRAM_COUNTS))
    return batches


def _unigrams(parts: Sequence[UPath], id_count: int) -> _CountedEntries:
    """The first entries of the trie: one for every id, whether or not the parts counted it."""
    counted = pa.concat_batches([read_ipc_batch(part) for part in parts])
    counted_ids = counted["word"].to_numpy()
    raw_counts = np.zeros(id_count, np.int32)
    raw_counts[counted_ids] = counted["count"].to_numpy()
    child_counts = np.zeros(id_count, np.int32)
    child_counts[counted_ids] = counted["children"].to_numpy()
    return _CountedEntries(np.arange(id_count), raw_counts, child_counts)


def _pieces_in_trie_order(
    parts: Sequence[UPath], unigrams: _CountedEntries, order: int
) -> Iterator[_CountedEntries]:
    """All the entries of the trie: the unigrams, each higher order part by part, the sentinel."""
    yield unigrams
    for batch_index in range(1, order):
        for part in parts:
            ngrams = read_ipc_batch(part, batch_index)
            yield _CountedEntries(
                words=ngrams["word"].to_numpy(),
                raw_counts=ngrams["count"].to_numpy(),
                child_counts=ngrams["children"].to_numpy(),
            )
    zero = np.zeros(1, np.int32)
    yield _CountedEntries(words=zero, raw_counts=zero, child_counts=zero)


def _as_entries(pieces: Iterable[_CountedEntries], first_bigram: int) -> Iterator[Array]:
    """The pieces of a whole trie as ENTRY arrays. Children lie in the order of their contexts."""
    next_child = first_bigram
    for piece in pieces:
        child_starts = next_child + offsets_of(piece.child_counts)
        entries = np.zeros(len(piece.words), ENTRY)
        entries["word"] = piece.words
        entries["children"] = child_starts[:-1]
        next_child = child_starts[-1]
        yield entries


def _as_counts(piece: _CountedEntries) -> Array:
    """A piece's COUNTS, whose adjusted counts are still 0."""
    counts = np.zeros(len(piece.words), COUNTS)
    counts["raw"] = piece.raw_counts
    return counts
