"""Counts a corpus's words on a runner, and saves their vocabularies."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ...schemas.arrow import WORD_COUNTS
from ...schemas.protocols import Runner, Stage
from ..runtime.files.outputs import remove
from ..runtime.files.parquet import as_batch
from ..runtime.files.paths import resolved
from ..runtime.runners.shuffle import part_path, read_ipc_batch, write_ipc_batches
from .vocabulary import Vocabulary


def save_vocabularies(
    runner: Runner,
    stage: Stage,
    shards: Sequence[UPath],
    columns: Sequence[str],
    folder: UPath,
    scratch: UPath,
    max_words: int | None = None,
) -> dict[str, dict[str, int]]:
    """Sum a stage's WORD_COUNTS, and save the vocabulary of each of their columns in a folder.

    The workers sum them in parts, in the scratch, and one worker ranks the words. Returns each
    vocabulary's numbers of `ids` and of `tokens`.
    """
    spool = resolved(scratch) / "word-counts"
    parts = runner.sum_in_parts(stage, shards, WORD_COUNTS, partial(_save_part, spool))
    (sizes,) = runner.each(partial(_rank_words, columns, resolved(folder), max_words), [parts])
    remove(spool)
    return sizes


def count_words(columns: Sequence[str], batch: pa.RecordBatch) -> pa.RecordBatch:
    """How often each word occurs in each of these columns of sentences, as `WORD_COUNTS`."""
    column_counts = []
    for column in columns:
        tokens = batch[column].flatten()
        words, counts = tokens.value_counts().flatten()
        column_names = pa.repeat(column, len(words))
        column_counts.append(pa.record_batch([column_names, words, counts], WORD_COUNTS))
    return pa.concat_batches(column_counts)


def _save_part(spool: UPath, part: int, counts: pa.Table) -> UPath:
    """Write one part of the sums into the spool, and return its path."""
    write_ipc_batches(part_path(spool, part), [as_batch(counts)])
    return part_path(spool, part)


def _rank_words(
    columns: Sequence[str], folder: UPath, max_words: int | None, parts: Sequence[UPath]
) -> dict[str, dict[str, int]]:
    """Save each column's vocabulary from the parts of the sums, and give its sizes."""
    folder.fs.invalidate_cache()
    counts = pa.Table.from_batches(map(read_ipc_batch, parts), WORD_COUNTS)
    sizes = {}
    for column in columns:
        vocabulary = Vocabulary.from_counts(counts.filter(pc.equal(counts["column"], column)))
        if max_words:
            vocabulary = vocabulary.commonest(max_words)
        vocabulary.save(folder, column)
        tokens = int(vocabulary.entries["count"].to_numpy().sum())
        sizes[column] = {"ids": vocabulary.size, "tokens": tokens}
    return sizes
