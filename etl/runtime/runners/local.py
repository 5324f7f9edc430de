"""The runner for one machine. It needs no Java."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from threadpoolctl import threadpool_limits
from upath import UPath

from ....schemas.protocols import Stage
from ..files.parquet import GROUP_PAIRS, read_batch, write_batch
from .progress import with_progress
from .sums import sum_batches
from .threads import ordered_map, process_map


@dataclass(frozen=True)
class LocalRunner:
    """Runs one shard on each thread; by default there is a thread for each core."""

    threads: int | None = None

    def each(self, task: Callable[[Any], None], items: Sequence[Any]) -> None:
        _finish(ordered_map(task, items, self.threads), len(items))

    def map(
        self, stage: Stage, shards: Sequence[UPath], folder: UPath, *, processes: bool = False
    ) -> list[UPath]:
        todo = [shard for shard in shards if not (folder / shard.name).is_file()]

        def save(shard: UPath, result: pa.RecordBatch) -> None:
            write_batch(folder / shard.name, result, GROUP_PAIRS)

        if processes:  # only this process writes, so a worker that outlives it does no harm
            results = process_map(stage, map(read_batch, todo), min(self._workers, len(todo)))
            finished: Iterator[None] = map(save, todo, results)
        else:
            finished = ordered_map(lambda s: save(s, stage(read_batch(s))), todo, self._workers)
        _finish(finished, len(todo))
        return [folder / shard.name for shard in shards]

    @property
    def _workers(self) -> int:
        return self.threads or pa.cpu_count()

    def sum_by_key(self, stage: Stage, shards: Sequence[UPath], schema: pa.Schema) -> pa.Table:
        counts = ordered_map(lambda shard: stage(read_batch(shard)), shards, self.threads)
        return sum_batches(counts, schema)

    def stream(
        self, stage: Stage, batches: Iterable[pa.RecordBatch], spool: UPath
    ) -> Iterator[pa.RecordBatch]:
        with threadpool_limits(1, "blas"):  # the batches already keep every core busy
            yield from ordered_map(stage, batches, self.threads)


def _finish(shards: Iterator[None], total: int) -> None:
    for _ in with_progress(shards, [1] * total, "shards"):
        pass
