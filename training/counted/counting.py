"""Counts n-grams a part at a time. A part holds those whose first token lies in one range.

Every position gives a row of the `order` tokens that start there. Sorted, the rows' prefixes are
the n-grams of every order, in the order of the trie.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.runtime.files.arrays import save_array
from ...etl.runtime.runners.shuffle import merge, read_part, scatter
from ...schemas.arrow import NGRAM_COUNTS
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_NGRAMS
from ...schemas.protocols import Runner
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.symbols import END, PAD, START
from .trie import ENTRY

PART_ROWS = 1 << 19
COUNTS = np.dtype([("raw", np.int32), ("adjusted", np.int32)])


def count_ngrams(
    runner: Runner,
    read: Callable[[UPath], Ragged],
    shards: Sequence[UPath],
    part_of_id: Array,
    order: int,
    folder: UPath,
) -> list[UPath]:
    """The parts' files, each with a batch of NGRAM_COUNTS for each order."""
    parts = int(part_of_id[-1]) + 1
    spills = scatter(runner, partial(_rows, read, part_of_id, order), shards, parts, folder)
    return merge(runner, _count, spills, parts, folder)


def assemble(parts: Sequence[UPath], ids: int, order: int, trie: UPath, counts: UPath) -> None:
    """Write the trie's words and children, and each entry's raw count."""
    seen = pa.concat_batches([read_part(part) for part in parts])
    unigrams = np.zeros((3, ids), np.int32)
    unigrams[:, seen["word"].to_numpy()] = [column.to_numpy() for column in seen.columns]
    unigrams[0] = np.arange(ids)

    def batches() -> Iterator[Sequence[Array]]:
        yield unigrams  # type: ignore[misc]
        for level in range(1, order):
            for part in parts:
                yield [column.to_numpy() for column in read_part(part, level).columns]
        yield np.zeros((3, 1), np.int32)  # type: ignore[misc]

    def entries() -> Iterator[Array]:
        free = ids
        for words, _, children in batches():
            piece, starts = np.zeros(len(words), ENTRY), offsets_of(children) + free
            piece["word"], piece["children"], free = words, starts[:-1], starts[-1]
            yield piece

    def raw_counts() -> Iterator[Array]:
        for _, raw, _ in batches():
            piece = np.zeros(len(raw), COUNTS)
            piece["raw"] = raw
            yield piece

    rows = sum(len(words) for words, _, _ in batches())
    if rows > MAX_NGRAMS:
        raise DbicsError(f"there are over {MAX_NGRAMS:,} n-grams: lower --order")
    save_array(trie, ENTRY, rows, entries())
    save_array(counts, COUNTS, rows, raw_counts())


def _rows(
    read: Callable[[UPath], Ragged], part_of_id: Array, order: int, shard: UPath
) -> tuple[pa.RecordBatch, Array]:
    """Padding follows each sentence, so that no row reaches into the next."""
    ids, offsets = read(shard)
    between = np.array([END, *[PAD] * (order - 1), START], np.int32)
    text = np.insert(ids, np.repeat(offsets, len(between)), np.tile(between, len(offsets)))[order:]
    starts = np.flatnonzero(text[:-1])
    columns = {str(at): text[at:][starts] for at in range(order)}
    return pa.record_batch(columns), part_of_id[columns["0"]]


def _count(batch: pa.RecordBatch) -> list[pa.RecordBatch]:
    rows, prefixes, levels = np.arange(len(batch)), np.zeros(len(batch), np.int64), []
    for column in batch.columns:
        words = column.to_numpy()[rows]
        going = np.flatnonzero(words != PAD)
        keys = prefixes[going] << 32 | words[going]
        order = np.argsort(keys, kind="stable")  # a merge sort, quick on rows in prefix order
        rows, keys = rows[going[order]], keys[order]
        new = np.diff(keys, prepend=-1) != 0
        prefixes, first = np.cumsum(new) - 1, np.flatnonzero(new)
        levels.append((keys[first], np.diff(first, append=len(keys))))
    longer = [keys >> 32 for keys, _ in levels[1:]] + [np.zeros(0, np.int64)]
    return [
        pa.record_batch(
            [x.astype(np.int32) for x in (keys, counts, np.bincount(parents, minlength=len(keys)))],
            NGRAM_COUNTS,
        )
        for (keys, counts), parents in zip(levels, longer, strict=True)
    ]
