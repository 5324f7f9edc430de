"""A shuffle through files, for results too large for `sum_by_key` to hold in memory."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from upath import UPath

from ....schemas.protocols import Runner
from ....schemas.ragged import Array, offsets_of
from ..files.outputs import atomic_write
from ..files.paths import resolved

Batches = Sequence[pa.RecordBatch]
Split = Callable[[Any], tuple[pa.RecordBatch, Array]]  # an item's rows, and the part of each


def scatter(
    runner: Runner, split: Split, items: Sequence[Any], parts: int, folder: UPath
) -> list[UPath]:
    """A spill for each item: a file with a batch of its rows for each part."""
    spills = [resolved(folder) / f"spill-{index:06d}.arrow" for index in range(len(items))]
    return _write_each(runner, partial(_split, split, parts), items, spills)


def merge(
    runner: Runner,
    combine: Callable[[pa.RecordBatch], Batches],
    spills: Sequence[UPath],
    parts: int,
    folder: UPath,
) -> list[UPath]:
    """A file for each part, with the batches that `combine` makes of that part's rows."""
    results = [part_path(resolved(folder), index) for index in range(parts)]
    return _write_each(runner, partial(_merge, combine, spills), range(parts), results)


def gather(spills: Sequence[UPath], part: int) -> pa.RecordBatch:
    """One part's rows, in the spills' order."""
    spills[0].fs.invalidate_cache()
    return pa.concat_batches([read_part(spill, part) for spill in spills])


def range_partition(counts: Array, rows: int) -> Array:
    """Each id's part, where parts are ranges of ids whose counts add up to about `rows`."""
    return np.unique(offsets_of(counts)[:-1] // rows, return_inverse=True)[1]


def part_path(folder: UPath, index: int) -> UPath:
    return folder / f"part-{index:06d}.arrow"


def read_part(path: UPath, index: int = 0) -> pa.RecordBatch:
    with path.open("rb") as file:
        return pa.ipc.open_file(file).get_batch(index)


def write_parts(path: UPath, batches: Batches) -> None:
    with atomic_write(path) as file, pa.ipc.new_file(file, batches[0].schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def _write_each(
    runner: Runner, make: Callable[[Any], Batches], items: Sequence[Any], paths: list[UPath]
) -> list[UPath]:
    """A file that is there already is not made again."""
    paths[0].fs.invalidate_cache()
    jobs = [job for job in zip(items, paths, strict=True) if not job[1].is_file()]
    runner.each(partial(_write, make), jobs)
    paths[0].fs.invalidate_cache()
    return paths


def _write(make: Callable[[Any], Batches], job: tuple[Any, UPath]) -> None:
    write_parts(job[1], make(job[0]))


def _split(split: Split, parts: int, item: Any) -> Batches:
    rows, part = split(item)
    rows = rows.take(np.argsort(part.astype(np.min_scalar_type(parts)), kind="stable"))
    bounds = offsets_of(np.bincount(part, minlength=parts))
    return [rows[bounds[index] : bounds[index + 1]] for index in range(parts)]


def _merge(
    combine: Callable[[pa.RecordBatch], Batches], spills: Sequence[UPath], part: int
) -> Batches:
    return combine(gather(spills, part))
