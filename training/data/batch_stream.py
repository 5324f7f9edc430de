"""The stream of batches that a network is trained on.

Each epoch shuffles the shards' row groups, and reads a few at a time into a buffer. It shuffles
the pairs in the buffer, cuts their units into steps, and takes those steps in a random order.

The order follows from the seed alone. So a run can resume at any step, and each rank can read the
same batch and take its share, whatever the shards' sizes.

Given a domain, the first epoch takes all the pairs, and the later ones only the domain's.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...etl.alignment.lexicon import Lexicon
from ...etl.extraction.data_folder import PAIR_COLUMNS, DataFolder
from ...schemas.arrow import ENCODED_PAIRS
from ...schemas.network_settings import DBiCSNNLMSettings, NetworkSettings
from .domain import Domain
from .noise_source import NoiseSource
from .row_ranges import RowRange, count_units, read_ranges, split_pairs
from .shuffle_buffer import ShuffleBuffer

_BUFFER_GROUPS = 20  # the most row groups in a buffer, which bounds the memory that it takes
_BUFFER_SEED = 1  # ends a buffer's seed, which would otherwise equal that of some epoch
_HELD_BACK_SEED = 0  # the same for every measurement, so that their losses can be compared


class ExampleTable(Protocol):
    """The pairs of a shuffle buffer, as one network's training examples."""

    def examples(self, start: int, end: int) -> Any:
        """The batch of examples that stands for this range of the buffer's units."""


class Step(NamedTuple):
    """The batch for one step of training."""

    epoch: int  # from 0
    examples: Any  # this rank's share, as the network's `ExampleTable` makes it
    units: int  # in the shares of all ranks together


class _BufferPlan(NamedTuple):
    """What one shuffle buffer will hold, which is known before it is read."""

    epoch: int
    ranges: list[RowRange]
    units: int
    steps: int


class BatchStream:
    """The batches of a whole run of training, and those of the held-back pairs.

    `make_table` turns each shuffle buffer into the network's examples. Only DBiCSNNLM's settings
    make the stream read stored units and noise. If its data folder has none, it needs `ibm1` to
    draw noise from.
    """

    def __init__(
        self,
        dataset: DataFolder,
        make_table: Callable[[ShuffleBuffer], ExampleTable],
        settings: NetworkSettings,
        ibm1: Lexicon | None = None,
        domain: Domain | None = None,
    ) -> None:
        self._domain = domain
        self._dataset = dataset
        self._make_table = make_table
        self._settings = settings
        self._reader = dataset.reader(PAIR_COLUMNS)

        self._noise_source: NoiseSource | None = None
        self._unit_columns: list[str] = []
        if isinstance(settings, DBiCSNNLMSettings):
            self._noise_source = NoiseSource.choose(dataset, settings, ibm1)
            if dataset.has_units:
                self._unit_columns = _unit_columns(settings, self._noise_source)

        self._training, self._held_back = split_pairs(dataset)
        self._unit_counts = count_units(self._training + self._held_back, None)
        self._later_unit_counts = self._unit_counts
        if domain:
            self._later_unit_counts = count_units(self._training, domain.select)
        self.steps = sum(plan.steps for plan in self._plan_buffers())

    def batches(self, done: int = 0, rank: int = 0, ranks: int = 1) -> Iterator[Step]:
        """Yield one rank's share of each step that follows the first `done`."""
        to_skip = done
        for index, plan in enumerate(self._plan_buffers()):
            if to_skip >= plan.steps:
                to_skip -= plan.steps
                continue
            rng = np.random.default_rng([self._settings.seed, index, _BUFFER_SEED])
            table = self._read_table(plan.ranges, rng, self._domain if plan.epoch else None)
            for step in rng.permutation(plan.steps)[to_skip:].tolist():
                start, end = _even_part(0, plan.units, step, plan.steps)
                rank_start, rank_end = _even_part(start, end, rank, ranks)
                yield Step(plan.epoch, table.examples(rank_start, rank_end), end - start)
            to_skip = 0
            del table  # so that two buffers are never in memory at once

    def held_back(self) -> Iterator[Step]:
        """Yield the batches of the pairs that are never trained on. A tiny corpus has none."""
        if not self._held_back:
            return
        table = self._read_table(self._held_back, np.random.default_rng(_HELD_BACK_SEED))
        unit_count = sum(self._unit_counts[rows] for rows in self._held_back)
        for start in range(0, unit_count, self._settings.batch_units):
            end = min(start + self._settings.batch_units, unit_count)
            yield Step(epoch=0, examples=table.examples(start, end), units=end - start)

    def _plan_buffers(self) -> Iterator[_BufferPlan]:
        """Yield the plan of every buffer of every epoch, in order."""
        buffer_count = math.ceil(len(self._training) / _BUFFER_GROUPS)
        for epoch in range(self._settings.epochs):
            rng = np.random.default_rng([self._settings.seed, epoch])
            order = rng.permutation(len(self._training))
            unit_counts = self._later_unit_counts if epoch else self._unit_counts
            for indices in np.array_split(order, buffer_count):
                ranges = [self._training[index] for index in indices]
                units = sum(unit_counts[rows] for rows in ranges)
                steps = math.ceil(units / self._settings.batch_units)
                yield _BufferPlan(epoch=epoch, ranges=ranges, units=units, steps=steps)

    def _read_table(
        self, ranges: Sequence[RowRange], rng: np.random.Generator, domain: Domain | None = None
    ) -> ExampleTable:
        """Read these pairs, or the domain's among them, into a shuffled table of examples."""
        pairs = read_ranges(ranges, ENCODED_PAIRS.names)
        if self._unit_columns:
            unit_ranges = [
                rows._replace(path=self._dataset.unit_file(rows.path)) for rows in ranges
            ]
            units = read_ranges(unit_ranges, self._unit_columns)
            for name in self._unit_columns:
                pairs = pairs.append_column(name, units[name])
            del units  # so that the shuffled copy replaces them in memory
        if domain:
            pairs = domain.select(pairs)
        pairs = pairs.take(rng.permutation(len(pairs)))
        return self._make_table(ShuffleBuffer(pairs, self._reader, rng, self._noise_source))


def _unit_columns(settings: DBiCSNNLMSettings, noise_source: NoiseSource) -> list[str]:
    """The columns of the stored units that a run of DBiCSNNLM has a use for."""
    columns = ["unit_source", "unit_length"]
    if settings.context == "tree":
        columns.append("unit_context")
    if noise_source.table is None:
        columns.append("noise")
    return columns


def _even_part(start: int, end: int, part: int, parts: int) -> tuple[int, int]:
    """The start and end of one part of a range that is cut into nearly equal `parts`."""
    size = end - start
    return start + size * part // parts, start + size * (part + 1) // parts
