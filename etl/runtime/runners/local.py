"""The runner for one machine. It needs no Java."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
from threadpoolctl import threadpool_limits
from upath import UPath

from ....schemas.protocols import Result, Stage
from ..files.parquet import ROW_GROUP_PAIRS, is_whole_parquet, read_batch, write_batch
from ..threads import ordered_map, process_map
from .progress import with_progress
from .sums import sum_batches


@dataclass(frozen=True)
class LocalRunner:
    """A `Runner` that gives each thread one shard at a time. By default each core has a thread."""

    threads: int | None = None

    def each(self, task: Callable[[Any], Result], items: Sequence[Any]) -> list[Result]:
        """Call a task once for each item, and return its results."""
        return _wait_for(ordered_map(task, items, self.threads), len(items))

    def map(
        self, stage: Stage, shards: Sequence[UPath], folder: UPath, *, processes: bool = False
    ) -> list[UPath]:
        """Write each shard's result under its name in the folder, and return those paths.

        A whole result that is there already is kept. With `processes` the stage runs in worker
        processes, as one that holds the GIL must.
        """
        pending = [shard for shard in shards if not is_whole_parquet(folder / shard.name)]
        workers = self.threads or pa.cpu_count()
        if processes:
            # Only this process writes, so a worker that outlives it does no harm.
            results = process_map(stage, map(read_batch, pending), min(workers, len(pending)))
            writes: Iterator[None] = map(partial(_save_result, folder), pending, results)
        else:
            writes = ordered_map(partial(_apply_and_save, stage, folder), pending, workers)
        _wait_for(writes, len(pending))
        return [folder / shard.name for shard in shards]

    def sum_by_key(self, stage: Stage, shards: Sequence[UPath], schema: pa.Schema) -> pa.Table:
        """Add up the `count` column of the stage's results by the other columns, sorted by them."""
        counts = ordered_map(lambda shard: stage(read_batch(shard)), shards, self.threads)
        return sum_batches(counts, schema)

    def sum_in_parts(
        self,
        stage: Stage,
        shards: Sequence[UPath],
        schema: pa.Schema,
        finish: Callable[[int, pa.Table], Result],
        row_bits: int = 0,
    ) -> list[Result]:
        """Add up the stage's counts, and give them to `finish`. Threads share one part."""
        return [finish(0, self.sum_by_key(stage, shards, schema))]

    def stream(
        self, stage: Stage, batches: Iterable[pa.RecordBatch], spool: UPath
    ) -> Iterator[pa.RecordBatch]:
        """Yield the stage's result for each batch, in order. Threads need no `spool` folder.

        A lone thread is the caller's own, so that an interrupt reaches the stage.
        """
        with threadpool_limits(1, "blas"):  # the batches already keep every core busy
            if self.threads == 1:
                yield from map(stage, batches)
            else:
                yield from ordered_map(stage, batches, self.threads)


def _apply_and_save(stage: Stage, folder: UPath, shard: UPath) -> None:
    """Run a stage on a shard, and write the result under the shard's name in the folder."""
    _save_result(folder, shard, stage(read_batch(shard)))


def _save_result(folder: UPath, shard: UPath, result: pa.RecordBatch) -> None:
    """Write a shard's result under the shard's name in the folder."""
    write_batch(folder / shard.name, result, ROW_GROUP_PAIRS)


def _wait_for(tasks: Iterator[Result], shard_count: int) -> list[Result]:
    """Run a lazy map, which has a task for each shard, to its end, and log its progress."""
    return list(with_progress(tasks, [1] * shard_count, "shards"))
