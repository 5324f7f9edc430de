"""A lexicon as the files in which one round of EM leaves it for the next.

Each file is a *part*, which holds the whole rows of some source words. One worker sums and writes
it, and every worker of the next round reads all the parts.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.ragged import Array, offsets_of
from ..runtime.kernels import kernel
from ..runtime.runners.shuffle import part_path, read_ipc_batch, write_ipc_batches
from .lexicon import Lexicon


class LexiconParts(NamedTuple):
    """The files of a lexicon, which `save_part` wrote."""

    folder: UPath
    part_count: int
    source_ids: int
    target_ids: int

    def load(self) -> Lexicon:
        """Read all the parts, and put their rows in the order of the source words."""
        self.folder.fs.invalidate_cache()
        parts = [read_ipc_batch(part_path(self.folder, part)) for part in range(self.part_count)]
        row_lengths = np.zeros(self.source_ids, np.int64)
        for rows in parts:
            row_lengths[rows["source"].to_numpy()] = rows["targets"].value_lengths().to_numpy()
        offsets = offsets_of(row_lengths)
        targets = np.empty(offsets[-1], np.int32)
        weights = np.empty(offsets[-1], np.float32)
        for rows in parts:
            starts = offsets[rows["source"].to_numpy()]
            part_offsets = rows["targets"].offsets.to_numpy()
            _place_rows(rows["targets"].values.to_numpy(), part_offsets, starts, targets)
            _place_rows(rows["weights"].values.to_numpy(), part_offsets, starts, weights)
        return Lexicon(offsets, targets, weights, self.target_ids)


def save_part(folder: UPath, part: int, lexicon: Lexicon) -> None:
    """Write the rows that a lexicon has, as the part of this number."""
    sources = np.flatnonzero(np.diff(lexicon.offsets))
    offsets = np.append(lexicon.offsets[sources], len(lexicon.targets))
    rows = {
        "source": sources,
        "targets": pa.LargeListArray.from_arrays(offsets, lexicon.targets),
        "weights": pa.LargeListArray.from_arrays(offsets, lexicon.weights),
    }
    write_ipc_batches(part_path(folder, part), [pa.record_batch(rows)])


@kernel
def _place_rows(values: Array, offsets: Array, starts: Array, placed: Array) -> None:
    """Copy each row of `values`, which `offsets` cut, to its start in `placed`."""
    for row in range(len(starts)):
        row_values = values[offsets[row] : offsets[row + 1]]
        place = placed[starts[row] :]
        for entry in range(len(row_values)):
            place[entry] = row_values[entry]
