"""The stream of batches that a network is trained on.

Each epoch shuffles the shards' row groups, and reads a few at a time into a buffer. It shuffles
the pairs in the buffer, cuts their units into steps, and takes those steps in a random order.

The order follows from the seed alone. So a run can resume at any step, and each rank can read the
same batch and take its share, whatever the shards' sizes. Threads read the next buffer and prepare
the next batches while the network learns, and they change nothing in that order.

Given a domain, the first epoch takes all the pairs, and the later ones only the domain's.
"""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...etl.alignment.lexicon import Lexicon
from ...etl.extraction.data_folder import PAIR_COLUMNS, DataFolder
from ...etl.runtime.threads import ordered_map
from ...schemas.arrow import ENCODED_PAIRS
from ...schemas.network_settings import DBiCSNNLMSettings, NetworkSettings
from ...schemas.ragged import chunk_bounds
from .domain import Domain
from .noise_source import NoiseSource
from .row_ranges import RowRange, count_units, read_ranges, split_pairs
from .shuffle_buffer import ShuffleBuffer

_BUFFER_GROUPS = 20  # the most row groups in a buffer, which bounds the memory that it takes
_BUFFER_SEED = 1  # ends a buffer's seed, which would otherwise equal that of some epoch
_HELD_BACK_SEED = 0  # the same for every measurement, so that their losses can be compared
# PyTorch's generator for the CPU reads only 32 bits of a seed. Runs start this far apart among
# them, which is 2³² over the golden ratio, so that no two runs' steps overlap.
_SEED_COUNT = 1 << 32
_RUN_STRIDE = 0x9E3779B9


class ExampleTable(Protocol):
    """The pairs of a shuffle buffer, as one network's training examples."""

    def examples(self, start: int, end: int, seed: int) -> Any:
        """The batch of examples that stands for this range of the buffer's units.

        This does all the host's work for a batch, and several threads call it at once. Whatever it
        draws at random must follow from `seed`, which is the step's.
        """


class Step(NamedTuple):
    """The batch for one step of training, or one micro-batch of it."""

    epoch: int  # from 0
    examples: Any  # this micro-batch of this rank's share, from the network's `ExampleTable`
    units: int  # in the whole batch


class Share(NamedTuple):
    """The part of every batch that one rank takes, and its number of micro-batches."""

    rank: int = 0
    ranks: int = 1
    micro_batches: int = 1

    def bounds(self, start: int, end: int) -> list[tuple[int, int]]:
        """The start and end of each micro-batch, within a batch's range of units."""
        share = _even_part(start, end, self.rank, self.ranks)
        return [
            _even_part(*share, micro_batch, self.micro_batches)
            for micro_batch in range(self.micro_batches)
        ]


class Feeding(NamedTuple):
    """How many threads prepare batches, and the last thing that they do to each."""

    workers: int = 1
    finish: Callable[[Any], Any] = lambda examples: examples


class _BufferPlan(NamedTuple):
    """What one shuffle buffer will hold, which is known before it is read."""

    number: int  # among the run's buffers
    epoch: int
    ranges: list[RowRange]
    units: int
    first_step: int  # the number of the run's steps before its own
    steps: int


class _Buffer(NamedTuple):
    """A shuffle buffer that has been read."""

    plan: _BufferPlan
    table: ExampleTable
    order: list[int]  # in which its batches are taken


class _Cut(NamedTuple):
    """A range of a buffer's units, which a worker will make into a `Step`."""

    table: ExampleTable
    start: int
    end: int
    seed: int
    epoch: int
    batch_units: int


_WHOLE = Share()
_AS_ARRAYS = Feeding()


class BatchStream:
    """The batches of a whole run of training, and those of the held-back pairs.

    `make_table` turns each shuffle buffer into the network's examples. Only DBiCSNNLM's settings
    make the stream read stored units and noise. If its data folder has none, it needs `ibm1` to
    draw noise from. With `max_steps` the run ends after so many, if its epochs have more.
    """

    def __init__(
        self,
        dataset: DataFolder,
        make_table: Callable[[ShuffleBuffer], ExampleTable],
        settings: NetworkSettings,
        ibm1: Lexicon | None = None,
        domain: Domain | None = None,
        max_steps: int | None = None,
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
        all_steps = sum(plan.steps for plan in self._plan_buffers())
        self.steps = min(all_steps, max_steps or all_steps)
        self.epochs = settings.epochs * self.steps / all_steps  # in which the steps are taken

    def batches(
        self, done: int = 0, share: Share = _WHOLE, feeding: Feeding = _AS_ARRAYS
    ) -> Generator[Step, None, None]:
        """Yield each micro-batch of one rank's share of each step that follows the first `done`."""
        yield from _prepared(self._training_cuts(done, share), feeding)

    def held_back(self, feeding: Feeding = _AS_ARRAYS) -> Iterator[Step]:
        """Yield the batches of the pairs that are never trained on. A tiny corpus has none."""
        if not self._held_back:
            return
        table = self._read_table(self._held_back, np.random.default_rng(_HELD_BACK_SEED))
        unit_count = sum(self._unit_counts[rows] for rows in self._held_back)
        cuts = (
            _Cut(table, start, end, seed=start, epoch=0, batch_units=end - start)
            for start, end in chunk_bounds(0, unit_count, self._settings.batch_units)
        )
        yield from _prepared(cuts, feeding)

    def _training_cuts(self, done: int, share: Share) -> Iterator[_Cut]:
        """Yield the cuts that `batches` is made from. A thread reads one buffer ahead."""
        plans = (
            plan
            for plan in self._plan_buffers()
            if max(done, plan.first_step) < min(self.steps, plan.first_step + plan.steps)
        )
        for plan, table, order in ordered_map(self._read_buffer, plans, threads=1):
            for step, batch in enumerate(order, plan.first_step):
                if not done <= step < self.steps:
                    continue
                start, end = _even_part(0, plan.units, batch, plan.steps)
                seed = step_seed(self._settings.seed, step)
                for micro_batch in share.bounds(start, end):
                    yield _Cut(table, *micro_batch, seed, plan.epoch, batch_units=end - start)

    def _plan_buffers(self) -> Iterator[_BufferPlan]:
        """Yield the plan of every buffer of every epoch, in order."""
        buffer_count = math.ceil(len(self._training) / _BUFFER_GROUPS)
        first_step = 0
        for epoch in range(self._settings.epochs):
            rng = np.random.default_rng([self._settings.seed, epoch])
            order = rng.permutation(len(self._training))
            unit_counts = self._later_unit_counts if epoch else self._unit_counts
            groups = np.array_split(order, buffer_count)
            for number, indices in enumerate(groups, epoch * buffer_count):
                ranges = [self._training[index] for index in indices]
                units = sum(unit_counts[rows] for rows in ranges)
                steps = math.ceil(units / self._settings.batch_units)
                yield _BufferPlan(number, epoch, ranges, units, first_step, steps)
                first_step += steps

    def _read_buffer(self, plan: _BufferPlan) -> _Buffer:
        """Read a buffer's pairs, and draw the order of its batches."""
        rng = np.random.default_rng([self._settings.seed, plan.number, _BUFFER_SEED])
        table = self._read_table(plan.ranges, rng, self._domain if plan.epoch else None)
        return _Buffer(plan, table, rng.permutation(plan.steps).tolist())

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


def step_seed(run_seed: int, step: int) -> int:
    """The seed of one step's dropout and samples. With the default seed it is the step itself.

    Each step has its own, so that a resumed run draws as an unbroken one does.
    """
    return ((run_seed - NetworkSettings.seed) * _RUN_STRIDE + step) % _SEED_COUNT


def _prepared(cuts: Iterator[_Cut], feeding: Feeding) -> Iterator[Step]:
    """The cuts' batches in order, which worker threads prepare before they are asked for."""

    def prepare(cut: _Cut) -> Step:
        """Do the host's work for one cut."""
        examples = cut.table.examples(cut.start, cut.end, cut.seed)
        return Step(cut.epoch, feeding.finish(examples), cut.batch_units)

    return ordered_map(prepare, cuts, feeding.workers)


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
