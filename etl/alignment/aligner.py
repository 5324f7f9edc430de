"""A trained word aligner, which links the words of any sentence pairs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Text
from ...schemas.settings import SYMMETRISATIONS
from ..runtime.files.parquet import read_batch, write_batch
from ..text.vocabulary import Vocabulary
from .cells import GridCells
from .grid import AlignmentGrid, alignment_grids
from .hmm import FORWARD, REVERSE, HmmParameters, best_positions, expectation_step
from .lexicon import Lexicon
from .stems import encode_stems
from .symmetrisation import symmetrise

ALIGNER_FOLDER = (
    "aligner"  # the subfolder in which a data, model or aligner folder keeps its aligner
)

STEMS = "stems"  # the vocabulary's name
_COUNTS_FILE = "counts.parquet"
_JUMPS_FILE = "jumps.parquet"  # one row: both directions' jump weights, and the stems' length


@dataclass(frozen=True)
class AlignmentModel:
    """What EM estimates for the two HMMs: the counts of linked stems, and the jumps' weights."""

    counts: Lexicon
    jump_weights: Array  # float32 [DIRECTIONS, JUMP_DISTANCES]; [DIRECTIONS, 0] gives IBM-1

    def expect(self, grid: AlignmentGrid) -> tuple[GridCells, Array]:
        """The E-step on a grid: each link's expected count, and the expected jumps."""
        cells = self._look_up(grid)
        jump_counts = expectation_step(grid, cells.values, self._hmm_parameters)
        return cells, jump_counts

    def align(self, grid: AlignmentGrid, method: str) -> Ragged:
        """The links of each pair in a grid, symmetrised by one of SYMMETRISATIONS."""
        best = best_positions(grid, self._look_up(grid).values, self._hmm_parameters)
        return symmetrise(grid, best.source, best.target, method)

    def _look_up(self, grid: AlignmentGrid) -> GridCells:
        """The grid's cells, each with the model's count for its two words."""
        cells = GridCells(grid, self.counts.source_ids, self.counts.target_ids)
        cells.fill(self.counts)
        return cells

    @cached_property
    def _hmm_parameters(self) -> HmmParameters:
        """The arrays that the HMMs' kernels take."""
        return HmmParameters(
            source_totals=self.counts.source_totals(),
            target_totals=self.counts.target_totals(),
            jump_weights=self.jump_weights,
        )


@dataclass(frozen=True)
class Aligner:
    """A word aligner: an alignment model, and the vocabulary of stems that it is over."""

    stems: Vocabulary  # of both languages
    stem_length: int  # in letters; 0 keeps whole words
    model: AlignmentModel

    @classmethod
    def load(cls, folder: UPath) -> Aligner:
        """Read the aligner that `save` wrote to a folder."""
        stems = Vocabulary.load(folder, STEMS)
        counts = Lexicon.load(folder / _COUNTS_FILE, stems.size, stems.size)
        fields = read_batch(folder / _JUMPS_FILE).to_pylist()[0]
        jump_weights = np.array([fields["forward"], fields["reverse"]], np.float32)
        return cls(stems, fields["letters"], AlignmentModel(counts, jump_weights))

    def save(self, folder: UPath) -> None:
        """Write the stems, the counts and the jump weights to a folder, a Parquet file for each."""
        self.stems.save(folder, STEMS)
        self.model.counts.save(folder / _COUNTS_FILE)
        fields = {
            "letters": [self.stem_length],
            "forward": [self.model.jump_weights[FORWARD]],
            "reverse": [self.model.jump_weights[REVERSE]],
        }
        write_batch(folder / _JUMPS_FILE, pa.record_batch(fields))

    @property
    def is_counted_from_links(self) -> bool:
        """Whether its corpus came with links. Their counts are whole, and those of EM are not."""
        return bool((self.model.counts.weights % 1 == 0).all())

    def align(self, source: Text, target: Text, method: str = SYMMETRISATIONS[0]) -> Ragged:
        """The links of each sentence pair, as [links, 2]: source position, target position.

        `method` is one of SYMMETRISATIONS. No sentence may be longer than MAX_TOKENS.
        """
        source_ids, target_ids = encode_stems(self.stems, self.stem_length, source, target)
        grids = alignment_grids(source_ids, target_ids)
        links_by_grid = [self.model.align(grid, method) for grid in grids]
        links = np.concatenate([part.values for part in links_by_grid])
        link_counts = np.concatenate([part.lengths for part in links_by_grid])
        return Ragged(links, offsets_of(link_counts))
