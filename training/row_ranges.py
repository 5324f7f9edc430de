"""A data folder's pairs as ranges of rows, which training can read in any order.

A shard is stored in row groups of about a thousand pairs, and Parquet can read each one alone.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import pyarrow as pa
from upath import UPath

from ..etl.extraction.data_folder import SHARDS, DataFolder
from ..etl.extraction.units import find_pair_units
from ..etl.runtime.files.parquet import ROW_GROUP_PAIRS, as_batch, open_parquet

# The last twentieth of about twenty row groups is held back: at most about a thousand pairs.
_HELD_BACK_GROUPS = 20
_HELD_BACK_DIVISOR = 20


class RowRange(NamedTuple):
    """Consecutive rows of one row group of a Parquet file."""

    path: UPath
    group: int
    start: int  # within the group
    end: int


def split_pairs(dataset: DataFolder) -> tuple[list[RowRange], list[RowRange]]:
    """The ranges of the pairs to train on, one for each row group, and of those to hold back.

    The held-back pairs measure the loss on unseen text. They are the last rows of row groups that
    are evenly spaced through the corpus.
    """
    stride = 1 + dataset.manifest.counts["kept"] // (ROW_GROUP_PAIRS * _HELD_BACK_GROUPS)
    training = []
    held_back = []
    for index, rows in enumerate(_row_groups(dataset)):
        held_count = rows.end // _HELD_BACK_DIVISOR if index % stride == 0 else 0
        boundary = rows.end - held_count
        training.append(rows._replace(end=boundary))
        if held_count:
            held_back.append(rows._replace(start=boundary))
    return training, held_back


def read_ranges(ranges: Sequence[RowRange], columns: Sequence[str]) -> pa.RecordBatch:
    """These columns of the ranges' rows, end to end in one batch."""
    return as_batch(pa.concat_tables(_read_each(ranges, columns)))


def count_units(ranges: Sequence[RowRange]) -> dict[RowRange, int]:
    """The number of DBiCS units in each range of a shard's pairs, found from their links."""
    counts = {}
    for rows, pairs in zip(ranges, _read_each(ranges, ["target", "links"]), strict=True):
        counts[rows] = len(find_pair_units(as_batch(pairs)).start)
    return counts


def _row_groups(dataset: DataFolder) -> Iterator[RowRange]:
    """Yield each whole row group of the shards, in the order of the corpus."""
    for shard in dataset.files(SHARDS):
        with open_parquet(shard) as file:
            metadata = file.metadata
        for group in range(metadata.num_row_groups):
            yield RowRange(path=shard, group=group, start=0, end=metadata.row_group(group).num_rows)


def _read_each(ranges: Sequence[RowRange], columns: Sequence[str]) -> Iterator[pa.Table]:
    """Yield these columns of each range. Neighbouring ranges of one file open it once."""
    for path, file_ranges in groupby(ranges, key=attrgetter("path")):
        with open_parquet(path) as file:
            for rows in file_ranges:
                yield file.read_row_group(rows.group, list(columns))[rows.start : rows.end]
