"""IBM Model 1 (Brown et al. 1993): t(target word | source word), by EM from a uniform start."""

import logging
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import KEYED_COUNTS
from ...schemas.protocols import Runner
from ...schemas.ragged import Array, Ragged
from ..runtime.files.parquet import as_batch
from ..runtime.kernels import kernel
from ..runtime.runners.sums import sum_batches
from .cells import GridCells
from .grid import AlignmentGrid, alignment_grids
from .lexicon import Lexicon

log = logging.getLogger(__name__)

_MIN_PROBABILITY = 1e-5  # a smaller one is dropped, which keeps the table sparse


def train_ibm1(
    runner: Runner, shards: Sequence[UPath], ids: tuple[int, int], iterations: int
) -> Lexicon:
    """Estimate t(target word | source word) from shards whose sentences are word ids.

    `ids` is the number of source ids and of target ids. Higher ones count as the unknown word.
    """
    table = _em_iteration(runner, shards, ids, table=None)
    for iteration in range(2, iterations + 1):
        log.info("IBM-1: round %d of %d", iteration, iterations)
        table = _em_iteration(runner, shards, ids, table)
    return table


def _em_iteration(
    runner: Runner, shards: Sequence[UPath], ids: tuple[int, int], table: Lexicon | None
) -> Lexicon:
    """The translation table after one more round of EM. None stands for the uniform table."""
    counts = runner.sum_by_key(partial(_expected_counts, table, ids), shards, KEYED_COUNTS)
    estimate = Lexicon.from_counts(counts, *ids)
    estimate.weights[:] /= estimate.repeat_by_source(estimate.source_totals())
    return estimate.filter(estimate.weights >= _MIN_PROBABILITY)


def _expected_counts(
    table: Lexicon | None, ids: tuple[int, int], pairs: pa.RecordBatch
) -> pa.RecordBatch:
    """The E-step for a shard: how often each two words are expected to link, as KEYED_COUNTS."""
    grids = alignment_grids(Ragged.from_arrow(pairs["source"]), Ragged.from_arrow(pairs["target"]))
    counts = (_expected_counts_in_grid(table, ids, grid) for grid in grids)
    return as_batch(sum_batches(counts, KEYED_COUNTS))


def _expected_counts_in_grid(
    table: Lexicon | None, ids: tuple[int, int], grid: AlignmentGrid
) -> pa.RecordBatch:
    """The E-step for one grid, as KEYED_COUNTS. Without a table, all links are equally likely."""
    cells = GridCells(grid, *ids)
    if table is not None:
        cells.fill(table)
    column_scales = np.empty(grid.target.lengths.max(initial=0), np.float32)
    _normalise_columns(grid, cells.values, column_scales)
    return cells.counts()


@kernel
def _normalise_columns(grid: AlignmentGrid, cells: Array, column_scales: Array) -> None:
    """Turn t(target | source) into link posteriors, by making each target word's column sum to 1.

    Column 0 becomes 0, since nothing generates the target's NULL. `column_scales` is a buffer as
    long as the longest target sentence.
    """
    for pair in range(len(grid.offsets) - 1):
        width = grid.target.offsets[pair + 1] - grid.target.offsets[pair]
        for j in range(width):
            column_scales[j] = 0
        for row_start in range(grid.offsets[pair], grid.offsets[pair + 1], width):
            row = cells[row_start:]
            for j in range(width):
                column_scales[j] += row[j]

        for j in range(width):
            column_sum = column_scales[j]
            column_scales[j] = 1 / column_sum if j > 0 and column_sum > 0 else 0

        for row_start in range(grid.offsets[pair], grid.offsets[pair + 1], width):
            row = cells[row_start:]
            for j in range(width):
                row[j] *= column_scales[j]
