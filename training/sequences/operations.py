"""The operation sequence model (Durrani et al. 2011), with Moses's operations and features.

Moses keeps a table of open gaps. Here they follow from the coverage: a gap is a run of uncovered
source words before the last covered one, and is open unless the cursor stands at its start.
"""

import numpy as np

from ...etl.runtime.kernels import allocating_kernel, inner_kernel
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses
from .labels import Labels, stacked
from .sequencer import Sequencer, Sequences
from .steps import CONTINUE, DELETE, INSERT, KIND, LABEL, POSITION, find_lexical_operations

_GAP, _FORWARD = 0, 1  # a jump back over n gaps is _FORWARD + n
OSM_MEASURES = 4
_WIDTH, _GAPS, _OPEN_GAPS, _UNLINKED = range(OSM_MEASURES)
MAX_OPERATIONS_PER_STEP = 5  # for one step: a gap, a jump forward and one back, a gap, and its own


class Operations(Sequencer):
    name, scores_end, needs_trees = "OSM", False, False
    measures = ("GapWidth", "Gaps", "OpenGaps", "Unlinked")
    columns = ("source", "heads", "target", "links")

    def __call__(self, hypotheses: Hypotheses) -> Sequences:
        steps, labels = self.steps(hypotheses)
        lengths = hypotheses.trees.heads.lengths[hypotheses.sentence]
        codes = np.empty(MAX_OPERATIONS_PER_STEP * len(steps.values), np.int32)
        operations = Ragged(codes, np.zeros_like(steps.offsets))
        measures = np.zeros((steps.row_count, len(self.measures)), np.float32)
        _walk_all(steps, lengths, operations, measures)
        forms = [labels._replace(codes=codes[: operations.offsets[-1]])]
        return Sequences(forms, operations.offsets, measures)

    def steps(self, hypotheses: Hypotheses) -> tuple[Ragged, Labels]:
        """The steps, and labels whose spellings start with the reordering operations'."""
        rows, labels = find_lexical_operations(hypotheses)
        gaps = hypotheses.trees.heads.lengths.max(initial=0) // 2 + 1
        jumps = (f"_JMP_BCK_{count}" for count in range(1, gaps + 1))
        moves = Labels.constants("_INS_GAP_", "_JMP_FWD_", *jumps)
        rows.values[:, LABEL] += len(moves.codes)
        return rows, stacked(moves, labels)


@inner_kernel
def _gaps(covered: Array, start: int, end: int) -> int:
    """How many gaps have a word from `start` to before `end`, which follows a covered word."""
    count = 0
    for at in range(start + 1, end):
        count += covered[at] > covered[at - 1]
    return count


@inner_kernel
def _move(covered: Array, cursor: int, end: int, to: int, out: Array, count: int) -> int:
    """Append the operations that bring the cursor to a source position."""
    if cursor != to and not covered[cursor] and (cursor < to or cursor < end):
        out[count], count = _GAP, count + 1
    if cursor == to or end == cursor < to:
        return count
    if cursor < to:
        out[count], count = _FORWARD, count + 1
    if to < end:
        out[count], count = _FORWARD + _gaps(covered, to, end), count + 1
    if to > end or (0 < to < end and not covered[to - 1]):
        out[count], count = _GAP, count + 1
    return count


@inner_kernel
def generate_operations(
    steps: Array, covered: Array, place: tuple[int, int, int], out: Array, measures: Array
) -> tuple[int, int]:
    """Write the steps' operations, and add to the measures. Returns their count and the cursor.

    `place` is the first uncovered position, the cursor, and the end of what is covered. `covered`
    is kept up to date, and has room for a position past the sentence.
    """
    (first, cursor, end), count = place, 0
    for step in range(len(steps)):
        kind, to = steps[step, KIND], steps[step, POSITION]
        if kind != DELETE:
            before, count = count, _move(covered, cursor, end, to, out, count)
            measures[_GAPS] += count > before and (out[before] == _GAP or out[count - 1] == _GAP)
            measures[_WIDTH] += 0 if kind == CONTINUE else to - first
            measures[_UNLINKED] += kind == INSERT
            covered[to], cursor, end = True, to + 1, max(end, to + 1)
            while covered[first]:
                first += 1
            at_gap = cursor < end and not covered[cursor]
            measures[_OPEN_GAPS] += _gaps(covered, first, end) - at_gap
        out[count], count = steps[step, LABEL], count + 1
    return count, cursor


@allocating_kernel
def _walk_all(steps: Ragged, lengths: Array, operations: Ragged, measures: Array) -> None:
    for row in range(len(lengths)):
        own = steps.values[steps.offsets[row] : steps.offsets[row + 1]]
        start = operations.offsets[row]
        covered = np.zeros(lengths[row] + 1, np.bool_)
        count, _ = generate_operations(
            own, covered, (0, 0, 0), operations.values[start:], measures[row]
        )
        operations.offsets[row + 1] = start + count
