"""A trained alignment model, which links the words of any pairs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Text
from ...schemas.settings import SYMMETRISATIONS
from ...schemas.symbols import UNKNOWN
from ..runtime.files.parquet import read_batch, write_batch
from ..text.spelling import unescape
from ..text.vocabulary import Vocabulary
from .cells import Cells, Grid, grids
from .hmm import Expectation, Model, expect
from .lexicon import Lexicon
from .symmetrisation import symmetrise

ALIGNER = "aligner"  # the subfolder that holds one


def stemmed(text: Text, letters: int) -> Text:
    """The text as the aligner sees it."""
    return Text(text.codes, [unescape(word.lower())[: letters or None] for word in text.spellings])


def encode_stems(stems: Vocabulary, source: Text, target: Text) -> tuple[Ragged, Ragged]:
    """Both sides share their ids, so twins have the same. Unknown stems get ids past the end."""
    unknown: dict[str, int] = {}

    def encode(text: Text) -> Ragged:
        ids = stems.ids(text.spellings)
        for at in np.flatnonzero(ids == UNKNOWN):
            ids[at] = unknown.setdefault(text.spellings[at], stems.size + len(unknown))
        return text.map_tokens(ids)

    return encode(source), encode(target)


@dataclass(frozen=True)
class Parameters:
    counts: Lexicon
    jumps: Array  # as in `Model`

    def expect(self, grid: Grid) -> tuple[Cells, Expectation]:
        cells = Cells(grid, self.counts.source_ids, self.counts.target_ids)
        cells.fill(self.counts)
        return cells, expect(grid, cells.values, self._model)

    @cached_property
    def _model(self) -> Model:
        return Model(self.counts.source_totals(), self.counts.target_totals(), self.jumps)


@dataclass(frozen=True)
class Aligner:
    stems: Vocabulary
    letters: int  # in a stem
    parameters: Parameters

    @classmethod
    def load(cls, folder: UPath) -> Aligner:
        stems, fields = Vocabulary.load(folder, "stems"), read_batch(folder / "jumps.parquet")
        counts = Lexicon.load(folder / "counts.parquet", stems.size, stems.size)
        jumps = np.array([fields[name][0].as_py() for name in ("forward", "reverse")], np.float32)
        return cls(stems, fields["letters"][0].as_py(), Parameters(counts, jumps))

    def save(self, folder: UPath) -> None:
        self.stems.save(folder, "stems")
        self.parameters.counts.save(folder / "counts.parquet")
        forward, reverse = self.parameters.jumps
        fields = {"letters": [self.letters], "forward": [forward], "reverse": [reverse]}
        write_batch(folder / "jumps.parquet", pa.record_batch(fields))

    def align(self, source: Text, target: Text, method: str = SYMMETRISATIONS[0]) -> Ragged:
        """[links, 2] for each pair. No sentence may be longer than MAX_TOKENS."""
        sides = stemmed(source, self.letters), stemmed(target, self.letters)
        parts = [
            symmetrise(grid, self.parameters.expect(grid)[1], method)
            for grid in grids(*encode_stems(self.stems, *sides))
        ]
        lengths = np.concatenate([part.lengths for part in parts])
        return Ragged(np.concatenate([part.values for part in parts]), offsets_of(lengths))
