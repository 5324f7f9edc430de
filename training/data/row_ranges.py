"""A data folder's pairs as ranges of rows, which training can read in any order.

A shard is stored in row groups of about a thousand pairs, and Parquet can read each one alone.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import pyarrow as pa
from upath import UPath

from ...etl.extraction.data_folder import PAIR_COLUMNS, SHARDS, DataFolder
from ...etl.extraction.units import find_pair_units
from ...etl.runtime.files.parquet import ROW_GROUP_PAIRS, as_batch, open_parquet
from ...schemas.sentences import Hypotheses

# The last twentieth of about twenty row groups is held back: at most about a thousand pairs.
_HELD_BACK_GROUPS = 20
_HELD_BACK_DIVISOR = 20
_SAMPLE_GROUPS = 100  # the most row groups in a sample of the corpus

PairFilter = Callable[[pa.RecordBatch], pa.RecordBatch]  # gives some of the rows that it takes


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


def sample_ranges(dataset: DataFolder) -> list[RowRange]:
    """Training pairs from evenly spaced row groups of the corpus: enough to count words by."""
    training, _ = split_pairs(dataset)
    stride = math.ceil(len(training) / _SAMPLE_GROUPS)
    return training[::stride]


def sample_pairs(dataset: DataFolder) -> Hypotheses:
    """The pairs of the corpus's `sample_ranges`, in words."""
    pairs = read_ranges(sample_ranges(dataset), PAIR_COLUMNS)
    return dataset.reader(PAIR_COLUMNS).decoded(pairs)


def read_ranges(ranges: Sequence[RowRange], columns: Sequence[str]) -> pa.RecordBatch:
    """These columns of the ranges' rows, end to end in one batch."""
    return as_batch(pa.concat_tables(_read_each(ranges, columns)))


def count_units(ranges: Sequence[RowRange], select: PairFilter | None) -> dict[RowRange, int]:
    """The number of DBiCS units in each range's pairs, or in those that are selected."""
    counts = {}
    for rows, pairs in zip(ranges, _read_each(ranges, ["target", "links"]), strict=True):
        counted = select(as_batch(pairs)) if select else as_batch(pairs)
        counts[rows] = len(find_pair_units(counted).start)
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
