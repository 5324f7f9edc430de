"""The operation sequence model (Durrani et al. 2011), with Moses's operations and features.

A translation is generated in target order by the lexical operations of `steps.py`. A cursor stands
in the source after the word that was generated last, and three reordering operations move it:

| Operation | Moses's spelling | Does |
|---|---|---|
| Insert Gap | `_INS_GAP_` | Leaves a placeholder for source words that are skipped |
| Jump Back (W) | `_JMP_BCK_W` | Moves to the Wth open gap from the right, and closes it |
| Jump Forward | `_JMP_FWD_` | Moves to the frontier: the position after the last covered word |

Moses keeps a table of open gaps. Here they follow from the coverage: a gap is a run of uncovered
source words before the frontier, and is open unless the cursor stands at its start.
"""

import numpy as np

from ...etl.runtime.kernels import allocating_kernel, inner_kernel
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses
from .labels import Labels, concat_labels
from .sequencer import Sequencer, Sequences
from .steps import (
    CONTINUE_CEPT,
    KIND,
    LABEL,
    POSITION,
    SOURCE_ONLY,
    TARGET_ONLY,
    LexicalSteps,
    find_lexical_steps,
)

# The codes of the reordering operations. That of Jump Back (W) is _JUMP_FORWARD + W.
_INSERT_GAP = 0
_JUMP_FORWARD = 1

# A step takes at most a gap, a jump forward, a jump back, another gap, and its lexical operation.
MAX_OPERATIONS_PER_STEP = 5

# The supporting features, each a sum over the source words as they are generated.
OSM_MEASURE_COUNT = 4
_GAP_WIDTH = 0  # the distance from the first uncovered word, except in Continue Source Cept
_GAP_PENALTY = 1  # 1 if a gap was inserted on the way to the word
_OPEN_GAP_PENALTY = 2  # the gaps that are open after it
_DELETION_PENALTY = 3  # 1 if it is unlinked


class Operations(Sequencer):
    """The sequencer of `osm`: a token is a lexical or a reordering operation."""

    name = "OSM"
    measure_names = ("GapWidth", "Gaps", "OpenGaps", "Unlinked")
    scores_end = False
    columns = ("source", "heads", "target", "links")  # the heads only give the source's lengths

    def __call__(self, hypotheses: Hypotheses) -> Sequences:
        """The operation sequence of each hypothesis, with its supporting features."""
        steps, labels = self.steps(hypotheses)
        source_lengths = hypotheses.trees.heads.lengths[hypotheses.sentence]
        codes = np.empty(MAX_OPERATIONS_PER_STEP * len(steps.values), np.int32)
        offsets = np.zeros_like(steps.offsets)
        measures = np.zeros((steps.row_count, OSM_MEASURE_COUNT), np.float32)
        _generate_sequences(steps, source_lengths, Ragged(codes, offsets), measures)
        operations = Labels(codes[: offsets[-1]], labels.spellings)
        return Sequences([operations], offsets, measures)

    def steps(self, hypotheses: Hypotheses) -> LexicalSteps:
        """The lexical steps of each hypothesis, with the spellings of all operations.

        The reordering operations are spelt first, so that the codes which `generate_operations`
        writes index the spellings.
        """
        steps, lexical_labels = find_lexical_steps(hypotheses)
        longest_source = hypotheses.trees.heads.lengths.max(initial=0)
        most_gaps = longest_source // 2 + 1  # a covered word ends each gap
        jumps_back = [f"_JMP_BCK_{gaps}" for gaps in range(1, most_gaps + 1)]
        reordering_labels = Labels.constants("_INS_GAP_", "_JMP_FWD_", *jumps_back)
        steps.values[:, LABEL] += len(reordering_labels.spellings)
        return LexicalSteps(steps, concat_labels(reordering_labels, lexical_labels))


@inner_kernel
def _count_gaps(covered: Array, start: int, frontier: int) -> int:
    """The number of gaps that have a word at or after `start`.

    Each gap ends in a step from an uncovered word to a covered one, before the frontier.
    """
    gaps = 0
    for position in range(start + 1, frontier):
        gaps += covered[position] > covered[position - 1]
    return gaps


@inner_kernel
def _append_reordering(
    covered: Array, cursor: int, frontier: int, destination: int, operations: Array, count: int
) -> int:
    """Append the gaps and jumps that bring the cursor to an uncovered source position.

    `operations` holds `count` codes so far, and the new count is returned.
    """
    if cursor == destination:
        return count
    moves_right = cursor < destination

    # Uncovered words at the cursor become a gap, unless they lie past the frontier and stay there.
    if not covered[cursor] and (moves_right or cursor < frontier):
        operations[count] = _INSERT_GAP
        count += 1
    if moves_right and cursor == frontier:  # that gap reaches the destination
        return count

    # A move to the right goes by way of the frontier, even if it must then jump back.
    if moves_right:
        operations[count] = _JUMP_FORWARD
        count += 1
    if destination < frontier:
        operations[count] = _JUMP_FORWARD + _count_gaps(covered, destination, frontier)
        count += 1

    # A jump lands on the frontier or at the start of a gap, which may be short of the destination.
    is_inside_gap = 0 < destination < frontier and not covered[destination - 1]
    if destination > frontier or is_inside_gap:
        operations[count] = _INSERT_GAP
        count += 1
    return count


@inner_kernel
def generate_operations(
    steps: Array, covered: Array, place: tuple[int, int, int], operations: Array, measures: Array
) -> tuple[int, int]:
    """Write the codes of the operations that carry out some steps, reordering included.

    `place` is where the steps start from: the first uncovered source position, the cursor, and the
    frontier. `covered` has a flag for each source word and one past the sentence, and is kept up to
    date. The supporting features are added to `measures` [OSM_MEASURE_COUNT]. Returns the number of
    operations, and the cursor after them.
    """
    first_uncovered, cursor, frontier = place
    count = 0
    for step in range(len(steps)):
        kind = steps[step, KIND]
        position = steps[step, POSITION]
        if kind != TARGET_ONLY:
            start = count
            count = _append_reordering(covered, cursor, frontier, position, operations, count)
            if count > start:  # a gap can only be the first or the last of these operations
                opens_with_gap = operations[start] == _INSERT_GAP
                ends_with_gap = operations[count - 1] == _INSERT_GAP
                measures[_GAP_PENALTY] += opens_with_gap or ends_with_gap
            if kind != CONTINUE_CEPT:
                measures[_GAP_WIDTH] += position - first_uncovered
            if kind == SOURCE_ONLY:
                measures[_DELETION_PENALTY] += 1

            covered[position] = True
            cursor = position + 1
            frontier = max(frontier, cursor)
            while covered[first_uncovered]:
                first_uncovered += 1

            open_gaps = _count_gaps(covered, first_uncovered, frontier)
            if cursor < frontier and not covered[cursor]:  # the gap at the cursor is not open
                open_gaps -= 1
            measures[_OPEN_GAP_PENALTY] += open_gaps
        operations[count] = steps[step, LABEL]
        count += 1
    return count, cursor


@allocating_kernel
def _generate_sequences(
    steps: Ragged, source_lengths: Array, operations: Ragged, measures: Array
) -> None:
    """Write the operations of whole hypotheses, a row for each, starting from nothing covered.

    `steps` has their lexical steps. `operations` needs room for MAX_OPERATIONS_PER_STEP codes a
    step, and its offsets are filled in. `measures` [hypotheses, OSM_MEASURE_COUNT] receives the
    supporting features.
    """
    sentence_start = (0, 0, 0)  # the first uncovered position, the cursor and the frontier
    for hypothesis in range(len(source_lengths)):
        row_start = operations.offsets[hypothesis]
        covered = np.zeros(source_lengths[hypothesis] + 1, np.bool_)
        count, _ = generate_operations(
            steps.values[steps.offsets[hypothesis] : steps.offsets[hypothesis + 1]],
            covered,
            sentence_start,
            operations.values[row_start:],
            measures[hypothesis],
        )
        operations.offsets[hypothesis + 1] = row_start + count
