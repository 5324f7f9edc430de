"""What every kind of `tune` reads: the references, and the weights to start from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from upath import UPath

from ...etl.runtime.files.paths import given_paths
from ...schemas.errors import DbicsError
from ..evaluation.references import read_parallel_lines, references_by_sentence
from ..nbest.weights import Weights, read_weights


class TuningInput(NamedTuple):
    """A development set's references and the starting weights, with the files that held them."""

    references: Sequence[Sequence[str]]  # those of each sentence
    initial_weights: Weights  # empty if none were given
    files: dict[str, UPath]  # by role

    @classmethod
    def read(cls, reference_files: Sequence[UPath], init: UPath | None) -> TuningInput:
        """Read a file for each set of references, and any file of weights."""
        if not reference_files:
            raise DbicsError("tuning needs at least one reference")
        initial_weights = read_weights(init) if init else {}
        references = references_by_sentence(read_parallel_lines(reference_files))
        files = {f"reference{number}": path for number, path in enumerate(reference_files)}
        return cls(references, initial_weights, files | given_paths(init=init))
