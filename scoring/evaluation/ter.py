"""sacrebleu's TER with a compiled edit distance, which is where nearly all its time goes."""

import math
from typing import Any

import numpy as np
from sacrebleu.metrics import TER, lib_ter

from ...etl.runtime.kernels import kernel
from ...schemas.ragged import Array

_BEAM_WIDTH = 25  # cells each side of the diagonal, as in Tercom and sacrebleu
_UNREACHED = 1 << 30  # the cost of a cell outside the beam
# The edits, as sacrebleu spells them in a trace.
_MATCH = ord(" ")
_SUBSTITUTION = ord("s")
_DELETION = ord("d")
_INSERTION = ord("i")


class CompiledTER(TER):
    """TER (Snover et al. 2006), with the statistics of sacrebleu and its search for shifts."""

    def _compute_segment_statistics(
        self, hypothesis: str, ref_kwargs: dict[str, Any]
    ) -> list[float]:
        """The fewest edits to any of the references, and the references' mean length."""
        references = ref_kwargs["ref_words"]
        edits = min(_count_edits(hypothesis.split(), words) for words in references)
        return [edits, sum(map(len, references)) / len(references)]


def _count_edits(words: list[str], reference: list[str]) -> int:
    """The shifts that Tercom's greedy search makes, plus the edit distance that is left."""
    if not reference or not words:
        return len(words) + len(reference)
    edit_distance = _BeamEditDistance(words, reference)
    shifts = 0
    candidates = 0
    while True:
        gain, shifted, candidates = lib_ter._shift(words, reference, edit_distance, candidates)
        if gain <= 0 or candidates >= lib_ter._MAX_SHIFT_CANDIDATES:
            break
        shifts += 1
        words = shifted
    distance, _ = edit_distance(words)
    return shifts + distance


class _BeamEditDistance:
    """The edit distance from any order of a translation's words to one reference."""

    def __init__(self, words: list[str], reference: list[str]) -> None:
        self._ids = {word: number for number, word in enumerate([*words, *reference])}
        self._reference = self._encode(reference)
        slope = len(reference) / len(words)
        # A steep diagonal needs a wider beam, or two rows' beams would not overlap.
        width = math.ceil(slope / 2 + _BEAM_WIDTH) if slope / 2 > _BEAM_WIDTH else _BEAM_WIDTH
        diagonal = np.floor(np.arange(len(words) + 1) * slope).astype(np.int64)
        self._starts = np.maximum(diagonal - width, 0)  # [words + 1]: each row's first column
        self._ends = np.minimum(diagonal + width, len(reference) + 1)
        self._starts[0] = 0
        self._ends[[0, -1]] = len(reference) + 1
        # Rows lie end to end, so the cell of a row and a column is at `origins[row] + column`.
        row_lengths = self._ends - self._starts
        self._origins = np.cumsum(row_lengths) - self._ends
        self._costs = np.empty(row_lengths.sum(), np.int64)
        self._edits = np.empty(row_lengths.sum(), np.uint8)
        self._trace = np.empty(len(words) + len(reference), np.uint8)

    def __call__(self, words: list[str]) -> tuple[int, str]:
        """The distance, and a letter for each edit or match on the way, as sacrebleu wants them."""
        beam = (self._starts, self._ends, self._origins)
        _fill_beam(self._encode(words), self._reference, *beam, self._costs, self._edits)
        first = _trace_back(self._origins, self._edits, len(self._reference), self._trace)
        return int(self._costs[-1]), self._trace[first:].tobytes().decode()

    def _encode(self, words: list[str]) -> Array:
        """The words' ids."""
        return np.fromiter(map(self._ids.__getitem__, words), np.int64, len(words))


@kernel
def _fill_beam(
    words: Array,
    reference: Array,
    starts: Array,
    ends: Array,
    origins: Array,
    costs: Array,
    edits: Array,
) -> None:
    """Write each cell's least cost and last edit. Ties go to a substitution, then a deletion."""
    for column in range(len(reference) + 1):
        costs[column] = column
        edits[column] = _INSERTION
    for row in range(1, len(words) + 1):
        for column in range(starts[row], ends[row]):
            cell = origins[row] + column
            above = origins[row - 1] + column
            costs[cell] = _UNREACHED
            edits[cell] = _INSERTION
            if starts[row - 1] < column <= ends[row - 1]:
                differs = words[row - 1] != reference[column - 1]
                costs[cell] = costs[above - 1] + differs
                edits[cell] = _SUBSTITUTION if differs else _MATCH
            if starts[row - 1] <= column < ends[row - 1] and costs[above] + 1 < costs[cell]:
                costs[cell] = costs[above] + 1
                edits[cell] = _DELETION
            if column > starts[row] and costs[cell - 1] + 1 < costs[cell]:
                costs[cell] = costs[cell - 1] + 1
                edits[cell] = _INSERTION


@kernel
def _trace_back(origins: Array, edits: Array, reference_length: int, trace: Array) -> int:
    """Write the cheapest path's edits at the end of `trace`, and return where they start."""
    row = len(origins) - 1
    column = reference_length
    first = len(trace)
    while row > 0 or column > 0:
        edit = edits[origins[row] + column]
        first -= 1
        trace[first] = edit
        if edit != _INSERTION:
            row -= 1
        if edit != _DELETION:
            column -= 1
    return first
