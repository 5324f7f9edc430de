"""The runner for a Spark cluster.

Spark deals out the shards' names, and each task reads and writes its shards as the local runner
does. So the files are the same, a retried task skips what is finished, and remote paths need no
Hadoop connector. Every executor must see the output folder.
"""

import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

import pyarrow as pa
from threadpoolctl import threadpool_limits
from upath import UPath

from ....schemas.errors import DbicsError, StoppedError
from ....schemas.protocols import Stage
from ..files.parquet import read_batch, shard_name, write_batch
from ..files.paths import resolved
from .local import LocalRunner
from .sums import key_hashes, sum_batches

SparkTask = Callable[[list[Any]], pa.Table]  # what an executor makes of its share of the items

_NO_RESULT = pa.schema([("nothing", pa.int8())])  # for a task that only writes files
# Counts as Spark shuffles them: a serialised Arrow batch, and the part of the keys that it is from.
_PACKED_COUNTS = pa.schema([("part", pa.int64()), ("rows", pa.binary())])
_PACKED_BATCH_ROWS = 1 << 19  # keeps each serialised batch to some megabytes
_SHARDS_PER_TASK = 16  # a task adds up this many before Spark shuffles its counts
_SHARDS_PER_PART = 8  # more shards have more keys, so the number of parts grows with them
# The JVM holds several copies of a partition's sums, so few parts may share a partition.
_PARTITIONS_PER_PART = 2
_NO_CONNECT = (
    "Spark Connect is not supported, since it has no broadcast variables or accumulators: "
    "use spark-submit or a classic session, without --remote or SPARK_REMOTE"
)
_MAX_ERROR_CHARACTERS = 2000  # Spark's messages end in long Java stack traces


class SparkRunner:
    """A `Runner` on a `SparkSession`: the one given, the active one, or a new one."""

    def __init__(self, session: Any = None) -> None:
        self.session = session or _start_session()
        if type(self.session).__module__.startswith("pyspark.sql.connect"):
            raise DbicsError(_NO_CONNECT)

    def each(self, task: Callable[[Any], None], items: Sequence[Any]) -> None:
        """Call a task, which reads and writes its own files, for each item. Spark may repeat it."""
        with self._distribute(partial(_run_each, task), items, len(items), _NO_RESULT) as results:
            results.collect()

    def map(
        self, stage: Stage, shards: Sequence[UPath], folder: UPath, *, processes: bool = False
    ) -> list[UPath]:
        """Write each shard's result under its name in the folder, and return those paths.

        A whole result that is there already is kept. `processes` changes nothing, since each of
        Spark's tasks has a process anyway.
        """
        self.each(partial(_map_shard, stage, resolved(folder)), shards)
        folder.fs.invalidate_cache()
        return [folder / shard.name for shard in shards]

    def sum_by_key(self, stage: Stage, shards: Sequence[UPath], schema: pa.Schema) -> pa.Table:
        """Add up the `count` column of the stage's results by the other columns, sorted by them.

        The keys are hashed into parts, and Spark shuffles a packed table for each task and part.
        Shuffling single rows would cost far more.
        """
        cores = self.session.sparkContext.defaultParallelism
        task_count = min(len(shards), max(cores, len(shards) // _SHARDS_PER_TASK))
        part_count = max(cores, len(shards) // _SHARDS_PER_PART)
        count_shards = partial(_sum_shards, stage, schema, part_count)
        with self._distribute(count_shards, shards, task_count, _PACKED_COUNTS) as task_sums:
            parts = task_sums.repartition(_PARTITIONS_PER_PART * part_count, "part").groupBy("part")
            # Spark counts this function's parameters, so it cannot be a `partial`.
            part_sums = parts.applyInArrow(lambda part: _sum_part(part, schema), task_sums.schema)
            packed_sums = part_sums.toArrow()
        return sum_batches(_unpack_counts(packed_sums, schema), schema)

    def stream(
        self, stage: Stage, batches: Iterable[pa.RecordBatch], spool: UPath
    ) -> Iterator[pa.RecordBatch]:
        """Yield the stage's result for each batch, in order.

        The batches and their results pass through the `spool` folder as shards.
        """
        shards = []
        for index, batch in enumerate(batches):
            shard = spool / "in" / shard_name(index)
            write_batch(shard, batch)
            shards.append(shard)
        for result in self.map(stage, shards, spool / "out"):
            yield read_batch(result)

    @contextmanager
    def _distribute(
        self, task: SparkTask, items: Sequence[Any], task_count: int, schema: pa.Schema
    ) -> Iterator[Any]:
        """Deal the items out to so many tasks, and give the lazy data frame of their results.

        The block must run the data frame. If tasks raised a `DbicsError`, that of the earliest
        item is raised here afterwards.
        """
        from py4j.protocol import Py4JError
        from pyspark.accumulators import AddingAccumulatorParam
        from pyspark.errors import PySparkException
        from pyspark.sql.pandas.types import from_arrow_schema

        dead_jvm_errors = (Py4JError, ConnectionError)
        context = self.session.sparkContext
        items = [resolved(item) if isinstance(item, UPath) else item for item in items]
        broadcast = context.broadcast((task, items))
        refusals = context.accumulator([], AddingAccumulatorParam([]))  # of (item index, error)
        indices = self.session.range(len(items), numPartitions=max(task_count, 1))
        try:
            run_task = partial(_run_task, broadcast, refusals)
            yield indices.mapInArrow(run_task, from_arrow_schema(schema))
        except (PySparkException, *dead_jvm_errors) as error:
            message = str(error)[:_MAX_ERROR_CHARACTERS]
            raise StoppedError(f"the Spark job failed: {message}") from error
        finally:
            with suppress(*dead_jvm_errors):
                broadcast.destroy()
        if refusals.value:
            error_by_item = dict(refusals.value)
            raise error_by_item[min(error_by_item)]


def _start_session() -> Any:
    """The active `SparkSession`, or a new one whose workers run this Python."""
    if not find_spec("pyspark"):
        raise DbicsError("pyspark is not installed: add dbics's `spark` extra")
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession, is_remote

    if is_remote() or "SPARK_REMOTE" in os.environ:
        raise DbicsError(_NO_CONNECT)
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_DRIVER_MEMORY", "4g")  # locally it is the executors' too
    builder = (
        SparkSession.builder.appName("dbics")
        .config("spark.sql.execution.pyspark.udf.faulthandler.enabled", "true")
        .config("spark.driver.maxResultSize", "0")
    )
    try:
        session = builder.getOrCreate()
    except PySparkRuntimeError as error:
        raise DbicsError(f"Spark did not start; it needs Java 17 or newer: {error}") from error
    session.sparkContext.setLogLevel("WARN")
    return session


def _run_task(
    broadcast: Any, refusals: Any, index_batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """On an executor, run the broadcast task on those of its items whose indices are given.

    Spark retries a task that raises. That may mend a `StoppedError`, but no other `DbicsError`, so
    those are added to the `refusals` accumulator.
    """
    _freeze_imports(len(sys.modules))
    task, items = broadcast.value
    indices = []
    for batch in index_batches:
        indices += batch["id"].to_pylist()
    try:
        with threadpool_limits(1, "blas"):  # Spark gives a task one core
            result = task([items[index] for index in indices])
    except StoppedError:
        raise
    except DbicsError as error:
        refusals.add([(indices[0], error)])
    else:
        yield from result.to_batches(max_chunksize=1)


@cache
def _freeze_imports(module_count: int) -> None:
    """On an executor, exempt the objects so far from garbage collection, once for each count.

    Spark's worker collects garbage after every task, and would each time visit all that Numba and
    the other modules hold. A frozen object is still freed when its last reference goes.
    """
    gc.freeze()


def _run_each(task: Callable[[Any], None], items: list[Any]) -> pa.Table:
    """On an executor, call a task for each item, and return a table without rows."""
    LocalRunner(threads=1).each(task, items)
    return _NO_RESULT.empty_table()


def _map_shard(stage: Stage, folder: UPath, shard: UPath) -> None:
    """On an executor, write one shard's result into the folder, unless it is there already."""
    folder.fs.invalidate_cache()
    LocalRunner(threads=1).map(stage, [shard], folder)


def _sum_shards(stage: Stage, schema: pa.Schema, part_count: int, shards: list[UPath]) -> pa.Table:
    """On an executor, add up the stage's counts over some shards, and pack them by part."""
    sums = LocalRunner(threads=1).sum_by_key(stage, shards, schema)
    part_of_row = key_hashes(sums) % part_count
    return pa.concat_tables(
        _pack_counts(sums.filter(part_of_row == part), part) for part in range(part_count)
    )


def _sum_part(packed: pa.Table, schema: pa.Schema) -> pa.Table:
    """On an executor, add up all the tasks' packed counts for one part, and pack the sums."""
    sums = sum_batches(_unpack_counts(packed, schema), schema)
    return _pack_counts(sums, part=0)  # no shuffle follows, so the part's number is not read


def _pack_counts(counts: pa.Table, part: int) -> pa.Table:
    """Serialise one part's table of counts into a few rows of `_PACKED_COUNTS`."""
    batches = counts.to_batches(_PACKED_BATCH_ROWS)
    serialised = [batch.serialize().to_pybytes() for batch in batches]
    return pa.table([[part] * len(serialised), serialised], schema=_PACKED_COUNTS)


def _unpack_counts(packed: pa.Table, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Yield the batch of counts that each row of a `_PACKED_COUNTS` table holds."""
    for serialised in packed["rows"]:
        yield pa.ipc.read_record_batch(serialised.as_buffer(), schema)
