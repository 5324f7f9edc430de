"""A shuffle through files, for results too large for `sum_by_key` to hold in memory."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.protocols import Runner
from ...schemas.ragged import Array, offsets_of
from ..files.outputs import whole_file
from ..files.paths import resolved

Batches = Sequence[pa.RecordBatch]


def regroup(
    runner: Runner,
    split: Callable[[UPath], tuple[pa.RecordBatch, Array]],
    merge: Callable[[pa.RecordBatch], Batches],
    shards: Sequence[UPath],
    parts: int,
    folder: UPath,
) -> list[UPath]:
    """A file for each part, with the batches that `merge` makes of that part's rows.

    `split` gives a shard's rows and the part of each. `merge` gets them in the shards' order.
    """
    folder = resolved(folder)
    spills = [folder / f"spill-{index:06d}.arrow" for index in range(len(shards))]
    results = [folder / f"part-{index:06d}.arrow" for index in range(parts)]
    folder.fs.invalidate_cache()
    splitting = zip(map(resolved, shards), spills, strict=True)
    runner.each(partial(_split, split, parts), [job for job in splitting if not job[1].is_file()])
    merging = [job for job in enumerate(results) if not job[1].is_file()]
    runner.each(partial(_merge, merge, spills), merging)
    folder.fs.invalidate_cache()
    return results


def parts_by_range(counts: Array, rows: int) -> Array:
    """Each id's part, where parts are ranges of ids whose counts add up to about `rows`."""
    return np.unique(offsets_of(counts)[:-1] // rows, return_inverse=True)[1]


def read_part(path: UPath, index: int = 0) -> pa.RecordBatch:
    with path.open("rb") as file:
        return pa.ipc.open_file(file).get_batch(index)


def _write(path: UPath, batches: Batches) -> None:
    with whole_file(path) as file, pa.ipc.new_file(file, batches[0].schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def _split(
    split: Callable[[UPath], tuple[pa.RecordBatch, Array]], parts: int, job: tuple[UPath, UPath]
) -> None:
    rows, part = split(job[0])
    rows = rows.take(np.argsort(part.astype(np.min_scalar_type(parts)), kind="stable"))
    bounds = offsets_of(np.bincount(part, minlength=parts))
    _write(job[1], [rows[bounds[index] : bounds[index + 1]] for index in range(parts)])


def _merge(
    merge: Callable[[pa.RecordBatch], Batches], spills: list[UPath], job: tuple[int, UPath]
) -> None:
    job[1].fs.invalidate_cache()
    _write(job[1], merge(pa.concat_batches([read_part(spill, job[0]) for spill in spills])))
