"""IBM Model 1 (Brown et al. 1993): t(target word | source word), by EM from a uniform start."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import KEYED_COUNTS
from ...schemas.protocols import Runner, Stage
from ...schemas.ragged import Array, Ragged
from ..runtime.files.parquet import as_batch
from ..runtime.files.workspace import Workspace
from ..runtime.kernels import kernel
from ..runtime.runners.loading import LoadingStage
from ..runtime.runners.sums import sum_batches
from .cells import GridCells
from .grid import AlignmentGrid, alignment_grids
from .lexicon import SOURCE_SHIFT, Lexicon
from .lexicon_parts import LexiconParts, save_part

_MIN_PROBABILITY = 1e-5  # a smaller one is dropped, which keeps the table sparse


def save_ibm1(
    runner: Runner,
    shards: Sequence[UPath],
    ids: tuple[int, int],
    iterations: int,
    workspace: Workspace,
    path: UPath,
) -> None:
    """Estimate t(target word | source word) from shards whose sentences are word ids, and save it.

    `ids` is the number of source ids and of target ids. Higher ones count as the unknown word. The
    workers sum and normalise each round's table in parts, which they keep in the workspace.
    """

    def run_round(number: int, folder: UPath, last_folder: UPath, last_part_count: int) -> int:
        """One round of EM. Returns the number of parts that it wrote."""
        stage: Stage = partial(_expected_counts, ids, None)  # from the uniform table
        if number > 1:
            last_table = LexiconParts(last_folder, last_part_count, *ids)
            stage = LoadingStage(partial(_expected_counts, ids), last_table.load)
        finish = partial(_save_probabilities, ids, folder)
        return len(runner.sum_in_parts(stage, shards, KEYED_COUNTS, finish, SOURCE_SHIFT))

    folder, part_count = workspace.run_rounds("IBM-1", iterations, run_round)
    runner.each(partial(_save_table, LexiconParts(folder, part_count, *ids)), [path])


def _save_probabilities(ids: tuple[int, int], folder: UPath, part: int, counts: pa.Table) -> None:
    """The M-step for one part of the source words: normalise their counts, and write them."""
    estimate = Lexicon.from_counts(counts, *ids)
    estimate.weights[:] /= estimate.repeat_by_source(estimate.source_totals())
    save_part(folder, part, estimate.filter(estimate.weights >= _MIN_PROBABILITY))


def _save_table(parts: LexiconParts, path: UPath) -> None:
    """Write the parts of a table as one file."""
    parts.load().save(path)


def _expected_counts(
    ids: tuple[int, int], table: Lexicon | None, pairs: pa.RecordBatch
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
