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
from .cells import Cells, Grid, grids
from .lexicon import Lexicon

log = logging.getLogger(__name__)

_LEAST = 1e-5  # a smaller probability is dropped from the table


def train_ibm1(
    runner: Runner, shards: Sequence[UPath], ids: tuple[int, int], iterations: int
) -> Lexicon:
    """`ids` is the number of source and target ids; higher ones in the shards count as unknown."""

    def iterate(table: Lexicon | None) -> Lexicon:
        stage = partial(_expected_counts, table, ids)
        counts = Lexicon.from_counts(runner.sum_by_key(stage, shards, KEYED_COUNTS), *ids)
        counts.weights[:] /= counts.spread(counts.source_totals())
        return counts.filter(counts.weights >= _LEAST)

    table = iterate(None)
    for iteration in range(1, iterations):
        log.info("IBM-1: round %d of %d", iteration + 1, iterations)
        table = iterate(table)
    return table


def _expected_counts(
    table: Lexicon | None, ids: tuple[int, int], batch: pa.RecordBatch
) -> pa.RecordBatch:
    def count(grid: Grid) -> pa.RecordBatch:
        cells = Cells(grid, *ids)
        if table:
            cells.fill(table)
        _posteriors(grid, cells.values, np.empty(grid.target.lengths.max(initial=0), np.float32))
        return cells.counts()

    pairs = grids(Ragged.from_arrow(batch["source"]), Ragged.from_arrow(batch["target"]))
    return as_batch(sum_batches(map(count, pairs), KEYED_COUNTS))


@kernel
def _posteriors(grid: Grid, values: Array, scale: Array) -> None:
    """Make each target word's column sum to 1. Nothing generates the target's NULL."""
    for pair in range(len(grid.offsets) - 1):
        width = grid.target.offsets[pair + 1] - grid.target.offsets[pair]
        for j in range(width):
            scale[j] = 0
        for start in range(grid.offsets[pair], grid.offsets[pair + 1], width):
            row = values[start:]
            for j in range(width):
                scale[j] += row[j]
        for j in range(width):
            scale[j] = 1 / scale[j] if j > 0 and scale[j] > 0 else 0
        for start in range(grid.offsets[pair], grid.offsets[pair + 1], width):
            row = values[start:]
            for j in range(width):
                row[j] *= scale[j]
