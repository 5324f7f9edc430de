"""The runner for one machine. It needs no Java."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
from threadpoolctl import threadpool_limits
from upath import UPath

from ...schemas.protocols import Stage
from ..files.parquet import GROUP_PAIRS, read_batch, write_batch
from .sums import sum_batches
from .threads import ordered_map


@dataclass(frozen=True)
class LocalRunner:
    """Runs one shard on each thread; by default there is a thread for each core."""

    threads: int | None = None

    def map(self, stage: Stage, shards: Sequence[UPath], folder: UPath) -> list[UPath]:
        def run(shard: UPath) -> UPath:
            result = folder / shard.name
            if not result.is_file():
                write_batch(result, stage(read_batch(shard)), GROUP_PAIRS)
            return result

        return list(ordered_map(run, shards, self.threads))

    def sum_by_key(self, stage: Stage, shards: Sequence[UPath], schema: pa.Schema) -> pa.Table:
        counts = ordered_map(lambda shard: stage(read_batch(shard)), shards, self.threads)
        return sum_batches(counts, schema)

    def stream(
        self, stage: Stage, batches: Iterable[pa.RecordBatch], spool: UPath
    ) -> Iterator[pa.RecordBatch]:
        with threadpool_limits(1, "blas"):  # the batches already keep every core busy
            yield from ordered_map(stage, batches, self.threads)
