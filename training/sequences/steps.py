"""The lexical operations of the operation sequence model, in the order in which they apply.

A step is one lexical operation with its position. Steps do not depend on reordering, so the decoder
finds them once for each phrase pair. `operations.py` puts the gaps and jumps between them.

| Operation | Moses's spelling | Generates |
|---|---|---|
| Generate (X, Y) | `_TRANS_Y_TO_X` | A cept's target words, and its first source word |
| Generate Source Only (X) | `_INS_X` | An unlinked source word |
| Continue Source Cept | `_CONT_CEPT_` | The next source word of the last cept |
| Generate Target Only (Y) | `_DEL_Y` | An unlinked target word |

As in Moses, an unlinked source word follows the source word before it in its phrase. Those at the
start of a phrase open it.
"""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ...etl.runtime.kernels import inner_kernel, kernel
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses, Text
from .cepts import UNLINKED, Cepts, find_cepts
from .labels import Labels, concat_labels, join_labels

GENERATE, SOURCE_ONLY, CONTINUE_CEPT, TARGET_ONLY = range(4)  # the kinds of step

# A step's columns. Its position is in the source sentence, but in the target for TARGET_ONLY.
STEP_COLUMNS = 3
KIND, POSITION, LABEL = range(STEP_COLUMNS)

_WORD_SEPARATOR = "^_^"  # Moses's, between the words on one side of a cept
_ALREADY_GENERATED = -2  # replaces UNLINKED once a source word has its step


class LexicalSteps(NamedTuple):
    """The lexical operations of some hypotheses."""

    steps: Ragged  # int32 [steps, STEP_COLUMNS], with a row for each hypothesis
    labels: Labels  # a step's LABEL is an index into these spellings


def find_lexical_steps(hypotheses: Hypotheses) -> LexicalSteps:
    """The lexical operations of each hypothesis, in the order of its target words."""
    cepts = find_cepts(hypotheses)
    most_steps = len(cepts.source.values) + len(cepts.target.values)  # one for each word
    buffer = np.empty((most_steps, STEP_COLUMNS), np.int32)
    offsets = np.zeros_like(cepts.source.offsets)
    cept_numbers = np.empty(len(cepts.target.values), np.int64)
    _write_steps(cepts, hypotheses.phrases, Ragged(buffer, offsets), cept_numbers)

    steps = Ragged(buffer[: offsets[-1]], offsets)
    labels = _spell_steps(hypotheses, steps, cepts, cept_numbers)
    steps.values[:, LABEL] = labels.codes
    return LexicalSteps(steps, labels)


def _spell_steps(
    hypotheses: Hypotheses, steps: Ragged, cepts: Cepts, cept_numbers: Array
) -> Labels:
    """The label of each step, as Moses spells its operation.

    `cept_numbers` has, at each cept's first target token, how many cepts of the batch precede it.
    """
    source_words = _operand_labels(hypotheses.trees.words)
    target_words = _operand_labels(hypotheses.target)
    kinds = steps.values[:, KIND]
    positions = steps.values[:, POSITION]
    hypothesis_of_step = steps.row_ids()
    # Each step's token in the batch. Its kind says which of the two is meaningful.
    source_tokens = hypotheses.source_starts()[hypothesis_of_step] + positions
    target_tokens = cepts.target.offsets[hypothesis_of_step] + positions

    cept_sources = _source_tokens_by_cept(kinds, source_tokens)
    cept_targets = _target_tokens_by_cept(cepts.target, cept_numbers, cept_sources.row_count)
    source_sides = source_words.join_groups(cept_sources, _WORD_SEPARATOR)
    target_sides = target_words.join_groups(cept_targets, _WORD_SEPARATOR)
    continuations = np.count_nonzero(kinds == CONTINUE_CEPT)
    sorted_by_kind = concat_labels(
        join_labels("_TRANS_", target_sides, "_TO_", source_sides),
        join_labels("_INS_", source_words.take(source_tokens[kinds == SOURCE_ONLY])),
        Labels.constants("_CONT_CEPT_").take(np.zeros(continuations, int)),
        join_labels("_DEL_", target_words.take(target_tokens[kinds == TARGET_ONLY])),
    )

    steps_by_kind = np.argsort(kinds.astype(np.int8), kind="stable")  # bytes get a radix sort
    codes = np.empty(len(kinds), np.int32)
    codes[steps_by_kind] = sorted_by_kind.codes
    return Labels(codes, sorted_by_kind.spellings)


def _operand_labels(text: Text) -> Labels:
    """The words of a text, escaped so that none can pass for a part of an operation's name."""
    codes, spellings = Labels.from_text(text)
    return Labels(codes, pc.replace_substring_regex(spellings, r"(TO|GAP|\^)_", r"\1&#95;"))


def _source_tokens_by_cept(kinds: Array, source_tokens: Array) -> Ragged:
    """A row for each cept with its source tokens, given each step's kind and source token."""
    opens_cept = kinds == GENERATE
    is_in_cept = opens_cept | (kinds == CONTINUE_CEPT)
    cept_of_token = np.cumsum(opens_cept)[is_in_cept] - 1
    return Ragged.from_row_ids(source_tokens[is_in_cept], cept_of_token, int(opens_cept.sum()))


def _target_tokens_by_cept(target_cepts: Ragged, cept_numbers: Array, cept_count: int) -> Ragged:
    """A row for each cept with its target tokens.

    `target_cepts` is `Cepts.target`, and `cept_numbers` has each cept's row at its first token.
    """
    linked_tokens = np.flatnonzero(target_cepts.values != UNLINKED)
    sentence_starts = np.repeat(target_cepts.offsets[:-1], target_cepts.lengths)
    first_tokens = (sentence_starts + target_cepts.values)[linked_tokens]
    cept_of_token = cept_numbers[first_tokens]
    by_cept = np.argsort(cept_of_token, kind="stable")
    return Ragged.from_row_ids(linked_tokens[by_cept], cept_of_token, cept_count)


@inner_kernel
def _append_source_only(source_cepts: Array, start: int, end: int, steps: Array, count: int) -> int:
    """Append a step for each word in the run of unlinked source words at `start`, up to `end`.

    `steps` holds `count` steps so far, and the new count is returned. The words are marked in
    `source_cepts`, so that none is generated twice.
    """
    position = start
    while position < end and source_cepts[position] == UNLINKED:
        steps[count, KIND] = SOURCE_ONLY
        steps[count, POSITION] = position
        source_cepts[position] = _ALREADY_GENERATED
        position += 1
        count += 1
    return count


@inner_kernel
def _append_cept(
    source_cepts: Array, cept: int, phrase_start: int, phrase_end: int, steps: Array, count: int
) -> int:
    """Append a step for each source word of a cept, and for the unlinked words that follow it.

    Only a word inside the phrase takes unlinked words along. `steps` holds `count` steps so far,
    and the new count is returned.
    """
    kind = GENERATE
    for position in range(len(source_cepts)):
        if source_cepts[position] == cept:
            steps[count, KIND] = kind
            steps[count, POSITION] = position
            count += 1
            kind = CONTINUE_CEPT
            if position >= phrase_start:
                count = _append_source_only(source_cepts, position + 1, phrase_end, steps, count)
    return count


@kernel
def _write_steps(cepts: Cepts, phrases: Array, steps: Ragged, cept_numbers: Array) -> None:
    """Fill in the KIND and POSITION of each hypothesis's steps, and the offsets of their rows.

    `phrases` is `Hypotheses.phrases`. `cept_numbers` [target tokens] receives, at each cept's first
    token, how many cepts of the batch precede it. Unlinked words in `cepts.source` are overwritten.
    """
    source_offsets = cepts.source.offsets
    count = 0
    cept_count = 0
    for hypothesis in range(len(steps.offsets) - 1):
        source = cepts.source.values[source_offsets[hypothesis] : source_offsets[hypothesis + 1]]
        first_token = cepts.target.offsets[hypothesis]
        end_token = cepts.target.offsets[hypothesis + 1]
        if first_token == end_token:  # an empty translation has no phrase to hold the source words
            count = _append_source_only(source, 0, len(source), steps.values, count)

        for token in range(first_token, end_token):
            phrase_start = phrases[token, 0]
            phrase_end = phrases[token, 1]
            if token == first_token or phrase_start != phrases[token - 1, 0]:  # a new phrase
                count = _append_source_only(source, phrase_start, phrase_end, steps.values, count)

            position = token - first_token
            cept = cepts.target.values[token]
            if cept == UNLINKED:
                steps.values[count, KIND] = TARGET_ONLY
                steps.values[count, POSITION] = position
                count += 1
            elif cept == position:  # a cept is generated whole at its first target word
                cept_numbers[token] = cept_count
                cept_count += 1
                count = _append_cept(source, cept, phrase_start, phrase_end, steps.values, count)
        steps.offsets[hypothesis + 1] = count
