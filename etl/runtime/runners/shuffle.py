"""A MapReduce shuffle through files, for results too large for `sum_by_key` to hold in memory.

The rows are divided into *parts*, each of which fits in memory. `scatter` is the map side. For each
input it writes a *spill*: an Arrow file whose batch number i holds that input's rows of part i.
`merge` is the reduce side. It gathers each part from all the spills, and writes what comes of it.
"""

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
Split = Callable[[Any], tuple[pa.RecordBatch, Array]]  # gives an item's rows, and each row's part

_COMPRESSION_LEVEL = 9  # of zstd; higher ones take much longer, and save little


def scatter(
    runner: Runner, split: Split, items: Sequence[Any], parts: int, folder: UPath
) -> list[UPath]:
    """Write a spill of each item's rows into the folder, and return the spills' paths."""
    spills = [resolved(folder) / f"spill-{index:06d}.arrow" for index in range(len(items))]
    _write_missing(runner, partial(_split_item, split, parts), items, spills)
    return spills


def merge(
    runner: Runner,
    combine: Callable[[pa.RecordBatch], Batches],
    spills: Sequence[UPath],
    parts: int,
    folder: UPath,
) -> list[UPath]:
    """Write the batches that `combine` makes of each part's rows, and return each part's path."""
    paths = [part_path(resolved(folder), part) for part in range(parts)]
    _write_missing(runner, partial(_combine_part, combine, spills), range(parts), paths)
    return paths


def gather(spills: Sequence[UPath], part: int) -> pa.RecordBatch:
    """Read one part's rows from all the spills, in the spills' order."""
    spills[0].fs.invalidate_cache()
    return pa.concat_batches([read_ipc_batch(spill, part) for spill in spills])


def range_partition(counts: Array, rows: int) -> Array:
    """Assign each id to a part, so that a part is a range of ids with about `rows` rows.

    `counts[id]` is the id's number of rows. The parts are numbered from 0 without gaps.
    """
    rows_before = offsets_of(counts)[:-1]
    _, part_of_id = np.unique(rows_before // rows, return_inverse=True)
    return part_of_id


def rows_by_part(rows: pa.RecordBatch, part_of_row: Array, parts: int) -> Batches:
    """Some rows as a batch for each part. Within a part the rows keep their order."""
    narrow_parts = part_of_row.astype(np.min_scalar_type(parts))  # NumPy sorts these by radix
    rows = rows.take(np.argsort(narrow_parts, kind="stable"))
    offsets = offsets_of(np.bincount(part_of_row, minlength=parts))
    return [rows[offsets[part] : offsets[part + 1]] for part in range(parts)]


def part_path(folder: UPath, index: int) -> UPath:
    """The file in which `merge` leaves the result of the part with this index."""
    return folder / f"part-{index:06d}.arrow"


def read_ipc_batch(path: UPath, index: int = 0) -> pa.RecordBatch:
    """Read one batch of an Arrow file, by its index, without reading the others."""
    with path.open("rb") as file:
        return pa.ipc.open_file(file).get_batch(index)


def write_ipc_batches(path: UPath, batches: Batches, compress: bool = False) -> None:
    """Write batches of one schema as an Arrow file, from which `read_ipc_batch` reads any one."""
    codec = pa.Codec("zstd", _COMPRESSION_LEVEL) if compress else None
    options = pa.ipc.IpcWriteOptions(compression=codec, use_threads=False)
    with (
        atomic_write(path) as file,
        pa.ipc.new_file(file, batches[0].schema, options=options) as writer,
    ):
        for batch in batches:
            writer.write_batch(batch)


def _write_missing(
    runner: Runner,
    make_batches: Callable[[Any], Batches],
    items: Sequence[Any],
    paths: list[UPath],
) -> None:
    """On the runner, write each item's batches to the item's path, unless it is there whole."""
    file_system = paths[0].fs
    file_system.invalidate_cache()
    missing = [(item, path) for item, path in zip(items, paths, strict=True) if not _is_whole(path)]
    runner.each(partial(_write_item, make_batches), missing)
    file_system.invalidate_cache()  # other machines may have written the files


def _is_whole(path: UPath) -> bool:
    """Whether an Arrow file is there, up to the index with which it ends."""
    try:
        with path.open("rb") as file:
            pa.ipc.open_file(file)
    except (OSError, pa.ArrowException):
        return False
    return True


def _write_item(make_batches: Callable[[Any], Batches], item_and_path: tuple[Any, UPath]) -> None:
    """Make one item's batches, and write them to its path."""
    item, path = item_and_path
    write_ipc_batches(path, make_batches(item))


def _split_item(split: Split, parts: int, item: Any) -> Batches:
    """An item's rows as a batch for each part."""
    return rows_by_part(*split(item), parts)


def _combine_part(
    combine: Callable[[pa.RecordBatch], Batches], spills: Sequence[UPath], part: int
) -> Batches:
    """The batches that `combine` makes of one part's rows from all the spills."""
    return combine(gather(spills, part))
