"""The runner for a Spark cluster.

Spark deals out the shards' names, and each task reads and writes its shards as the local runner
does. So the files are the same, a retried task skips what is finished, and remote paths need no
Hadoop connector. Every executor must see the input and the output's folder.

The jobs are RDDs. Their rows are a few names or packed tables, for which planning a query would
only keep the executors waiting.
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
from ....schemas.protocols import Result, Stage
from ..files.parquet import as_batch, read_batch, shard_name, write_batch
from ..files.paths import resolved
from ..files.steps import current_step
from .dealing import deal
from .local import LocalRunner
from .shuffle import rows_by_part
from .sums import key_hashes, sum_batches

# Makes the rows of an RDD from a task's share of the items, each of which comes with its index.
SparkTask = Callable[[Iterator[tuple[int, Any]]], Iterable[Any]]

_DESCRIPTION = "spark.job.description"
_NO_CONNECT = (
    "Spark Connect is not supported, since it has no broadcast variables or accumulators: "
    "use spark-submit or a classic session, without --remote or SPARK_REMOTE"
)
MAX_ERROR_CHARACTERS = 2000  # Spark's messages end in long Java stack traces


class SparkRunner:
    """A `Runner` on a `SparkSession`, or without one on the running Spark or a new one."""

    def __init__(self, session: Any = None) -> None:
        if type(session).__module__.startswith("pyspark.sql.connect"):
            raise DbicsError(_NO_CONNECT)
        self._context = session.sparkContext if session else _start_context()

    def each(self, task: Callable[[Any], Result], items: Sequence[Any]) -> list[Result]:
        """Call a task for each item, and return its small results. Spark may repeat a call."""
        if not items:
            return []
        shares = deal([1] * len(items), self._context.defaultParallelism)
        with self._distribute(partial(_run_each, task), items, shares, _label(task)) as results:
            result_by_index = dict(results.collect())
        return [result_by_index[index] for index in range(len(items))]

    def map(
        self, stage: Stage, shards: Sequence[UPath], folder: UPath, *, processes: bool = False
    ) -> list[UPath]:
        """Write each shard's result under its name in the folder, and return those paths.

        A whole result that is there already is kept. `processes` changes nothing, since each of
        Spark's tasks has a process anyway.
        """
        if shards:
            task = partial(_map_shards, stage, resolved(folder))
            with self._distribute(
                task, shards, self._deal_shards(shards), _label(stage)
            ) as nothing:
                nothing.collect()
        folder.fs.invalidate_cache()
        return [folder / shard.name for shard in shards]

    def sum_by_key(self, stage: Stage, shards: Sequence[UPath], schema: pa.Schema) -> pa.Table:
        """Add up the `count` column of the stage's results by the other columns, sorted by them."""
        return sum_batches(self.sum_in_parts(stage, shards, schema, _whole_part), schema)

    def sum_in_parts(
        self,
        stage: Stage,
        shards: Sequence[UPath],
        schema: pa.Schema,
        finish: Callable[[int, pa.Table], Result],
        row_bits: int = 0,
    ) -> list[Result]:
        """Add up the stage's counts in parts, and return what `finish` makes of each.

        Each task adds up its own shards, and Spark shuffles a packed table for each task and part.
        Shuffling single rows would cost far more. There are as many parts as tasks.
        """
        if not shards:
            return [finish(0, schema.empty_table())]
        shares = self._deal_shards(shards)
        part_count = len(shares)
        task = partial(_sum_shards, stage, schema, part_count, row_bits)
        with self._distribute(task, shards, shares, _label(stage)) as packed_sums:
            parts = packed_sums.partitionBy(part_count, partitionFunc=int)  # the key is the part
            results: list[Result] = parts.mapPartitionsWithIndex(
                lambda part, packed: [finish(part, _sum_packed(packed, schema))]
            ).collect()
        return results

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

    def _deal_shards(self, shards: Sequence[UPath]) -> list[list[int]]:
        """The indices of each task's shards, which are weighed by their bytes."""
        file_system = shards[0].fs
        file_system.invalidate_cache()
        sizes = file_system.sizes([shard.path for shard in shards])
        return deal(sizes, self._context.defaultParallelism)

    @contextmanager
    def _distribute(
        self, task: SparkTask, items: Sequence[Any], shares: list[list[int]], label: str
    ) -> Iterator[Any]:
        """Give the lazy RDD of a task's results, for each share of the items' indices.

        The block must run the RDD, as a job that has the label for its description. If tasks raised
        a `DbicsError`, that of the earliest item is raised here afterwards.
        """
        from py4j.protocol import Py4JError
        from pyspark.accumulators import AddingAccumulatorParam
        from pyspark.errors import PySparkException

        dead_jvm_errors = (Py4JError, ConnectionError)
        context = self._context
        items = [resolved(item) if isinstance(item, UPath) else item for item in items]
        broadcast = context.broadcast((task, items))
        refusals = context.accumulator([], AddingAccumulatorParam([]))  # of (item index, error)
        users_description = context.getLocalProperty(_DESCRIPTION)
        context.setLocalProperty(_DESCRIPTION, label)
        try:
            tasks = context.parallelize(shares, len(shares))
            yield tasks.flatMap(partial(_run_task, broadcast, refusals))
        except (PySparkException, *dead_jvm_errors) as error:
            message = str(error)[:MAX_ERROR_CHARACTERS]
            raise StoppedError(f"the Spark job failed: {message}") from error
        finally:
            with suppress(*dead_jvm_errors):
                context.setLocalProperty(_DESCRIPTION, users_description)
                broadcast.destroy()
        if refusals.value:
            error_by_item = dict(refusals.value)
            raise error_by_item[min(error_by_item)]


def _start_context() -> Any:
    """The active `SparkContext`, or a new one whose workers run this Python.

    A session would take seconds more to start, for SQL that no job uses.
    """
    if not find_spec("pyspark"):
        raise DbicsError("pyspark is not installed: add dbics's `spark` extra")
    from pyspark import SparkConf, SparkContext
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import is_remote

    if is_remote() or "SPARK_REMOTE" in os.environ:
        raise DbicsError(_NO_CONNECT)
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_DRIVER_MEMORY", "4g")  # locally it is the executors' too
    conf = SparkConf().set("spark.python.worker.faulthandler.enabled", "true")
    if "PYSPARK_GATEWAY_PORT" not in os.environ:  # or else spark-submit has named the application
        conf.setAppName("dbics")
    try:
        context = SparkContext.getOrCreate(conf)
    except PySparkRuntimeError as error:
        raise DbicsError(f"Spark did not start; it needs Java 17 or newer: {error}") from error
    context.setLogLevel("WARN")
    return context


def _label(function: Any) -> str:
    """A job's description, such as "IBM-1, round 2 of 5: expected counts", from its function."""
    while hasattr(function, "func"):
        function = function.func
    name = getattr(function, "__name__", type(function).__name__).replace("_", " ").strip()
    return f"{current_step() or 'dbics'}: {name}"


def _run_task(broadcast: Any, refusals: Any, indices: list[int]) -> list[Any]:
    """On an executor, run the broadcast task on those of its items whose indices are given.

    Spark retries a task that raises. That may mend a `StoppedError`, but no other `DbicsError`, so
    those are added to the `refusals` accumulator, with the index of the item that was taken last.
    """
    task, items = broadcast.value
    _freeze_imports(len(sys.modules))
    taken = []

    def take_items() -> Iterator[tuple[int, Any]]:
        """Yield the task's items with their indices, and note each index."""
        for index in indices:
            taken.append(index)
            yield index, items[index]

    try:
        with threadpool_limits(1, "blas"):  # Spark gives a task one core
            return list(task(take_items()))
    except StoppedError:
        raise
    except DbicsError as error:
        refusals.add([(taken[-1], error)])
        return []


@cache
def _freeze_imports(module_count: int) -> None:
    """On an executor, exempt the objects so far from garbage collection, once for each count.

    Spark's worker collects garbage after every task, and would each time visit all that Numba and
    the other modules hold. A frozen object is still freed when its last reference goes.
    """
    gc.freeze()


def _run_each(
    task: Callable[[Any], Result], items: Iterator[tuple[int, Any]]
) -> list[tuple[int, Result]]:
    """On an executor, call a task for each item, and give each result with the item's index."""
    return [(index, task(item)) for index, item in items]


def _map_shards(stage: Stage, folder: UPath, shards: Iterator[tuple[int, UPath]]) -> list[Any]:
    """On an executor, write each shard's result into the folder, unless it is there already."""
    folder.fs.invalidate_cache()
    for _, shard in shards:
        LocalRunner(threads=1).map(stage, [shard], folder)
    return []


def _sum_shards(
    stage: Stage,
    schema: pa.Schema,
    part_count: int,
    row_bits: int,
    shards: Iterator[tuple[int, UPath]],
) -> Iterator[tuple[int, bytes]]:
    """On an executor, add up the stage's counts over some shards, and pack them by part."""
    sums = sum_batches((stage(read_batch(shard)) for _, shard in shards), schema)
    part_of_row = (key_hashes(sums) >> row_bits) % part_count
    for part, counts in enumerate(rows_by_part(as_batch(sums), part_of_row, part_count)):
        yield part, counts.serialize().to_pybytes()


def _sum_packed(packed: Iterable[tuple[int, bytes]], schema: pa.Schema) -> pa.Table:
    """On an executor, add up the counts that all the tasks have packed for one part."""
    return sum_batches((pa.ipc.read_record_batch(counts, schema) for _, counts in packed), schema)


def _whole_part(part: int, sums: pa.Table) -> pa.RecordBatch:
    """A part's sums, for the driver."""
    return as_batch(sums)
