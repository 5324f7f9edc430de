"""Gathers the sentences of a segmented corpus into shards, and gives each a key of its own."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.ragged import offsets_of
from ...schemas.settings import ExtractSettings
from ..runtime.files.parquet import read_batch, shard_name, write_batch
from .data_output import DataOutput
from .kept_pairs import KeptPairs

_SENTENCES = "sentences"  # the folder of the shards, in the scratch


class _ShardPlan(NamedTuple):
    """Which of the corpus's usable sentences go into one shard."""

    path: UPath
    rows: range  # among all the usable sentences
    blocks: Sequence[UPath]  # that hold those
    first_row: int  # of the first block


def gather_sentences(
    blocks: Sequence[UPath], kept: KeptPairs, folder: DataOutput, settings: ExtractSettings
) -> tuple[list[UPath], int]:
    """Write the sentences of blocks of WRITTEN_PAIRS that are not too long as shards.

    A row's `id` becomes its own, and a column `pair` takes the one that it had. Gives the shards,
    which follow the `kept` ones, and the number of the corpus's pairs that have a sentence in them.
    """
    counts = folder.runner.each(partial(_count_usable, settings.max_length), blocks)
    block_starts = offsets_of([sentences for sentences, _ in counts])
    row_count = int(block_starts[-1])
    plans = []
    for index, start in enumerate(range(0, row_count, settings.shard_pairs), len(kept.shards)):
        rows = range(start, min(start + settings.shard_pairs, row_count))
        first, last = np.searchsorted(block_starts, [rows[0], rows[-1]], side="right") - 1
        path = folder.scratch / _SENTENCES / shard_name(index)
        plans.append(_ShardPlan(path, rows, blocks[first : last + 1], int(block_starts[first])))
    folder.runner.each(partial(_gather_shard, settings.max_length, kept.next_id), plans)
    return [plan.path for plan in plans], sum(pairs for _, pairs in counts)


def _usable(sentences: pa.RecordBatch, max_length: int) -> pa.RecordBatch:
    """The rows in which neither side is too long."""
    source_lengths = sentences["source"].value_lengths().to_numpy()
    target_lengths = sentences["target"].value_lengths().to_numpy()
    return sentences.filter(np.maximum(source_lengths, target_lengths) <= max_length)


def _count_usable(max_length: int, block: UPath) -> tuple[int, int]:
    """The numbers of a block's usable sentences, and of the pairs that they come from."""
    sentences = _usable(read_batch(block, ["id", "source", "target"]), max_length)
    return len(sentences), len(sentences["id"].unique())


def _gather_shard(max_length: int, first_id: int, plan: _ShardPlan) -> None:
    """Write one shard, whose ids and pairs count from `first_id` at the corpus's start."""
    in_blocks = pa.concat_batches([_usable(read_batch(block), max_length) for block in plan.blocks])
    sentences = in_blocks.slice(plan.rows.start - plan.first_row, len(plan.rows))
    pair_numbers = pa.array(first_id + sentences["id"].to_numpy())
    ids = pa.array(first_id + np.arange(plan.rows.start, plan.rows.stop))
    numbered = sentences.set_column(sentences.schema.get_field_index("id"), "id", ids)
    write_batch(plan.path, numbered.append_column("pair", pair_numbers))
