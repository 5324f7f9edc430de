"""The order in which a data folder's units are learnt.

Each epoch shuffles the shards' row groups, and then the pairs and steps within a buffer of a few
groups. The order follows from the seed alone. So a run can resume at any step, and each rank can
read the same batch and take its share, whatever the shards' sizes.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ..etl.extraction.data_folder import PAIR_COLUMNS, SHARDS, DataFolder
from ..etl.extraction.noise import NoiseTable
from ..etl.runtime.files.parquet import GROUP_PAIRS, as_batch, open_parquet
from ..schemas.network_settings import DBiCSNNLMSettings, NetworkSettings
from ..schemas.sentences import Hypotheses
from .buffer import ShuffleBuffer

_SAMPLE_GROUPS = 100
_BUFFER_GROUPS = 20
_HELD_GROUPS, _HELD_SHARE = 20, 20  # the last twentieth of about twenty row groups is held back


class _Pairs(NamedTuple):
    """Consecutive pairs of one row group."""

    shard: UPath
    group: int
    start: int
    end: int
    units: int


class ExampleTable(Protocol):
    """A buffer as a model's examples."""

    def examples(self, start: int, end: int) -> Any:
        """Those that stand for this range of the buffer's units."""


class Step(NamedTuple):
    epoch: int  # from 0
    examples: Any  # this rank's
    units: int  # of all ranks


class BatchStream:
    def __init__(
        self,
        dataset: DataFolder,
        table_of: Callable[[ShuffleBuffer], ExampleTable],
        settings: NetworkSettings,
    ) -> None:
        self._table_of, self._settings = table_of, settings
        self._draws, fresh = 0, False
        if isinstance(settings, DBiCSNNLMSettings):
            self._draws = settings.noise
            fresh = settings.fresh_noise or settings.noise > dataset.manifest.settings["noise"]
        self._noise = NoiseTable.from_lexicon(dataset.ibm1()) if fresh else None
        self._reader = dataset.reader(PAIR_COLUMNS)
        self._groups, self._held = _survey(dataset)
        self.steps = sum(steps for _, _, steps in self._buffers())

    def batches(self, done: int = 0, rank: int = 0, ranks: int = 1) -> Iterator[Step]:
        """The steps after the first `done`."""
        for index, (epoch, groups, steps) in enumerate(self._buffers()):
            if done < steps:
                rng = np.random.default_rng([self._settings.seed, index, 1])
                table, units = self._table(groups, rng), sum(group.units for group in groups)
                for step in rng.permutation(steps)[done:].tolist():
                    start, end = units * step // steps, units * (step + 1) // steps
                    share = (start + (end - start) * (rank + k) // ranks for k in (0, 1))
                    yield Step(epoch, table.examples(*share), end - start)
                del table
            done = max(0, done - steps)

    def held_back(self) -> Iterator[Step]:
        """Batches of pairs that are never learnt. A very small corpus has none."""
        if self._held:
            size, units = self._settings.batch_units, sum(group.units for group in self._held)
            table = self._table(self._held, np.random.default_rng(0))
            for start in range(0, units, size):
                end = min(start + size, units)
                yield Step(0, table.examples(start, end), end - start)

    def _buffers(self) -> Iterator[tuple[int, list[_Pairs], int]]:
        """Each buffer's epoch, row groups and number of steps."""
        for epoch in range(self._settings.epochs):
            rng = np.random.default_rng([self._settings.seed, epoch])
            order = rng.permutation(len(self._groups))
            for part in np.array_split(order, -(-len(order) // _BUFFER_GROUPS)):
                groups = [self._groups[index] for index in part]
                yield epoch, groups, -(-sum(g.units for g in groups) // self._settings.batch_units)

    def _table(self, groups: list[_Pairs], rng: np.random.Generator) -> ExampleTable:
        pairs = _read(groups)
        pairs = pairs.take(rng.permutation(len(pairs)))
        return self._table_of(ShuffleBuffer(pairs, self._reader, self._draws, self._noise, rng))


def sample_pairs(dataset: DataFolder) -> Hypotheses:
    """Pairs from all over the corpus: enough to count words by."""
    groups, _ = _survey(dataset)
    pairs = _read(groups[:: -(-len(groups) // _SAMPLE_GROUPS)], list(PAIR_COLUMNS))
    return dataset.reader(PAIR_COLUMNS).decoded(pairs)


def _read(groups: list[_Pairs], columns: list[str] | None = None) -> pa.RecordBatch:
    parts = []
    for shard, group, start, end, _ in groups:
        with open_parquet(shard) as file:
            parts.append(file.read_row_group(group, columns)[start:end])
    return as_batch(pa.concat_tables(parts))


def _survey(dataset: DataFolder) -> tuple[list[_Pairs], list[_Pairs]]:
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
