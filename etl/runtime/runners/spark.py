"""The runner for a Spark cluster.

Spark deals out the shards' names, and each task reads and writes its shards as the local runner
does. So the files are the same, a retried task skips what is finished, and remote paths need no
Hadoop connector. Every executor must see the output folder.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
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

Task = Callable[[list[Any]], pa.Table]

_NOTHING = pa.schema([("nothing", pa.int8())])
_PIECES = pa.schema([("part", pa.int64()), ("rows", pa.binary())])  # the rows in Arrow's format
_SHARDS_PER_SUM = 16  # a task adds up this many before Spark shuffles its counts
_SHARDS_PER_PART = 8
_PIECE_ROWS = 1 << 19


class SparkRunner:
    """Runs stages on a `SparkSession`: the one given, the active one, or a new one."""

    def __init__(self, session: Any = None) -> None:
        self.session = session or _start_session()

    def each(self, task: Callable[[Any], None], items: Sequence[Any]) -> None:
        with self._job(partial(_run_each, task), items, len(items), _NOTHING) as results:
            results.collect()

    def map(
        self, stage: Stage, shards: Sequence[UPath], folder: UPath, *, processes: bool = False
    ) -> list[UPath]:
        self.each(partial(_map_shard, stage, resolved(folder)), shards)
        folder.fs.invalidate_cache()
        return [folder / shard.name for shard in shards]

    def sum_by_key(self, stage: Stage, shards: Sequence[UPath], schema: pa.Schema) -> pa.Table:
        """The shuffle moves whole tables, each for one part of the keys: rows cost far more.

        The JVM holds several copies of a partition's sums, so few parts may share a partition.
        """
        cores = self.session.sparkContext.defaultParallelism
        tasks = min(len(shards), max(cores, len(shards) // _SHARDS_PER_SUM))
        parts = max(cores, len(shards) // _SHARDS_PER_PART)
        with self._job(partial(_sum_shards, stage, schema, parts), shards, tasks, _PIECES) as found:
            by_part = found.repartition(2 * parts, "part").groupBy("part")
            sums = by_part.applyInArrow(_part_adder(schema), found.schema).toArrow()
        return sum_batches(_unpacked(sums, schema), schema)

    def stream(
        self, stage: Stage, batches: Iterable[pa.RecordBatch], spool: UPath
    ) -> Iterator[pa.RecordBatch]:
        shards = []
        for index, batch in enumerate(batches):
            shards.append(spool / "in" / shard_name(index))
            write_batch(shards[-1], batch)
        yield from map(read_batch, self.map(stage, shards, spool / "out"))

    @contextmanager
    def _job(
        self, task: Task, items: Sequence[Any], tasks: int, schema: pa.Schema
    ) -> Iterator[Any]:
        """The data frame of the task's results. A user's error comes back as itself."""
        from py4j.protocol import Py4JError
        from pyspark.accumulators import AddingAccumulatorParam
        from pyspark.errors import PySparkException
        from pyspark.sql.pandas.types import from_arrow_schema

        context = self.session.sparkContext
        work = context.broadcast(
            (task, [resolved(i) if isinstance(i, UPath) else i for i in items])
        )
        errors = context.accumulator([], AddingAccumulatorParam([]))
        numbers = self.session.range(len(items), numPartitions=max(tasks, 1))
        lost = Py4JError, ConnectionError  # what a dead JVM raises
        try:
            yield numbers.mapInArrow(partial(_run_task, work, errors), from_arrow_schema(schema))
        except (PySparkException, *lost) as error:
            raise StoppedError(f"the Spark job failed: {str(error)[:2000]}") from error
        finally:
            with suppress(*lost):
                work.destroy()
        if errors.value:
            raise min(errors.value, key=lambda found: found[0])[1]


def _start_session() -> Any:
    if not find_spec("pyspark"):
        raise DbicsError("pyspark is not installed: add dbics's `spark` extra")
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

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


def _run_task(work: Any, errors: Any, batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
    task, items = work.value
    numbers = [number for batch in batches for number in batch["id"].to_pylist()]
    try:
        with threadpool_limits(1, "blas"):
            result = task([items[number] for number in numbers])
    except DbicsError as error:  # a retry would fail too
        errors.add([(numbers[0], error)])
    else:
        yield from result.to_batches(1)


def _run_each(task: Callable[[Any], None], items: list[Any]) -> pa.Table:
    LocalRunner(1).each(task, items)
    return _NOTHING.empty_table()


def _map_shard(stage: Stage, folder: UPath, shard: UPath) -> None:
    folder.fs.invalidate_cache()
    LocalRunner(1).map(stage, [shard], folder)


def _sum_shards(stage: Stage, schema: pa.Schema, parts: int, shards: list[UPath]) -> pa.Table:
    sums = LocalRunner(1).sum_by_key(stage, shards, schema)
    owners = key_hashes(sums) % parts
    return pa.concat_tables(_packed(part, sums.filter(owners == part)) for part in range(parts))


def _part_adder(schema: pa.Schema) -> Callable[[pa.Table], pa.Table]:
    return lambda pieces: _packed(0, sum_batches(_unpacked(pieces, schema), schema))


def _packed(part: int, sums: pa.Table) -> pa.Table:
    pieces = [batch.serialize().to_pybytes() for batch in sums.to_batches(_PIECE_ROWS)]
    return pa.table([[part] * len(pieces), pieces], schema=_PIECES)


def _unpacked(pieces: pa.Table, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    return (pa.ipc.read_record_batch(piece.as_buffer(), schema) for piece in pieces["rows"])
