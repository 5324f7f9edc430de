"""The order in which a data folder's units are learnt.

Each epoch shuffles the shards' row groups, and then the pairs within a buffer of a few groups.
The order follows from the seed alone. So a run can resume at any step, and each rank can read
the same batch and take its share, whatever the shards' sizes.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ..etl.extraction.dataset import SHARDS, Dataset
from ..etl.extraction.noise import NoiseTable
from ..etl.files.parquet import GROUP_PAIRS, as_batch, open_parquet
from ..schemas.settings import TrainSettings
from .examples import COLUMNS, Examples, UnitTable

_BUFFER_GROUPS = 20
_HELD_GROUPS, _HELD_SHARE = 20, 20  # the last twentieth of about twenty row groups is held back


class _Pairs(NamedTuple):
    """Consecutive pairs of one row group."""

    shard: UPath
    group: int
    start: int
    end: int
    units: int


class Step(NamedTuple):
    epoch: int  # from 0
    examples: Examples  # this rank's
    units: int  # of all ranks


class UnitStream:
    def __init__(self, dataset: Dataset, ids: tuple[int, int], settings: TrainSettings) -> None:
        self._ids, self._settings = ids, settings
        fresh = settings.fresh_noise or settings.noise > dataset.manifest.settings["noise"]
        self._noise = NoiseTable.from_lexicon(dataset.ibm1()) if fresh else None
        self._groups, self._held = _survey(dataset)
        self.steps = sum(steps for _, _, steps in self._buffers())

    def batches(self, done: int = 0, rank: int = 0, ranks: int = 1) -> Iterator[Step]:
        """The steps after the first `done`."""
        for index, (epoch, groups, steps) in enumerate(self._buffers()):
            if done < steps:
                table = self._table(groups, self._settings, index)
                for step in range(done, steps):
                    start, end = len(table) * step // steps, len(table) * (step + 1) // steps
                    share = (start + (end - start) * (rank + k) // ranks for k in (0, 1))
                    yield Step(epoch, table.examples(*share), end - start)
                del table
            done = max(0, done - steps)

    def held_back(self) -> Iterator[Examples]:
        """Batches of pairs that are never learnt. A very small corpus has none."""
        if self._held:
            size = self._settings.batch_units
            table = self._table(self._held, replace(self._settings, word_dropout=0.0), 0)
            for start in range(0, len(table), size):
                yield table.examples(start, min(start + size, len(table)))

    def _buffers(self) -> Iterator[tuple[int, list[_Pairs], int]]:
        """Each buffer's epoch, row groups and number of steps."""
        for epoch in range(self._settings.epochs):
            order = np.random.default_rng([self._settings.seed, epoch]).permutation(
                len(self._groups)
            )
            for part in np.array_split(order, -(-len(order) // _BUFFER_GROUPS)):
                groups = [self._groups[index] for index in part]
                yield epoch, groups, -(-sum(g.units for g in groups) // self._settings.batch_units)

    def _table(self, groups: list[_Pairs], settings: TrainSettings, index: int) -> UnitTable:
        rng = np.random.default_rng([settings.seed, index, 1])
        pairs = as_batch(pa.concat_tables(map(self._read, groups)))
        pairs = pairs.take(rng.permutation(len(pairs)))
        return UnitTable(pairs, self._ids, settings, self._noise, rng)

    def _read(self, pairs: _Pairs) -> pa.Table:
        columns = [name for name in COLUMNS if name != "noise" or self._noise is None]
        with open_parquet(pairs.shard) as file:
            return file.read_row_group(pairs.group, columns)[pairs.start : pairs.end]


def _survey(dataset: Dataset) -> tuple[list[_Pairs], list[_Pairs]]:
    """The pairs to learn from, and those to hold back."""
    stride = 1 + dataset.manifest.counts["kept"] // (GROUP_PAIRS * _HELD_GROUPS)
    learnt: list[_Pairs] = []
    held: list[_Pairs] = []
    for shard in dataset.files(SHARDS):
        with open_parquet(shard) as file:
            for group in range(file.num_row_groups):
                column = file.read_row_group(group, ["unit_length"])["unit_length"]
                units = pc.list_value_length(column).to_numpy()
                cut = len(units) - (0 if len(learnt) % stride else len(units) // _HELD_SHARE)
                learnt.append(_Pairs(shard, group, 0, cut, int(units[:cut].sum())))
                if cut < len(units):
                    held.append(_Pairs(shard, group, cut, len(units), int(units[cut:].sum())))
    return learnt, held
