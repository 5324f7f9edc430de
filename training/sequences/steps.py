"""The operations of an operation sequence that do not depend on reordering, in their order.

As in Moses, a phrase's unlinked source words follow the source word before them, or open it.
"""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ...etl.runtime.kernels import kernel
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Hypotheses, Text
from .labels import Labels, joined, stacked

TRANSLATE, INSERT, CONTINUE, DELETE = range(4)
KIND, POSITION, LABEL = range(3)  # a step's columns

_JOINT = "^_^"


class Steps(NamedTuple):
    rows: Ragged  # for each hypothesis, [steps, 3]; a position is the source's, except in DELETE
    labels: Labels  # each step's, whose codes its row repeats


class Cepts(NamedTuple):
    """The connected components of the links, each named by its first target position."""

    source: Ragged  # for each hypothesis, each source word's; -1 if it has no link
    target: Ragged


def find_cepts(hypotheses: Hypotheses) -> Cepts:
    target = hypotheses.target.codes
    offsets = offsets_of(hypotheses.trees.heads.lengths[hypotheses.sentence])
    cepts = Cepts(
        Ragged(np.full(offsets[-1], -1, np.int32), offsets),
        target.with_values(np.full(len(target.values), -1, np.int32)),
    )
    _connect(hypotheses.links, cepts)
    return cepts


def find_lexical_operations(hypotheses: Hypotheses) -> Steps:
    cepts = find_cepts(hypotheses)
    offsets, target = cepts.source.offsets, cepts.target
    rows = Ragged(np.empty((offsets[-1] + len(target.values), 3), np.int32), np.zeros_like(offsets))
    translated = np.empty(len(target.values), np.int64)
    _order(cepts, hypotheses.phrases, rows, translated)
    rows = rows.with_values(rows.values[: rows.offsets[-1]])
    labels = _spell(hypotheses, rows, cepts, translated)
    rows.values[:, LABEL] = labels.codes
    return Steps(rows, labels)


def _spell(hypotheses: Hypotheses, rows: Ragged, cepts: Cepts, translated: Array) -> Labels:
    """`translated` has, at each cept's first target token, how many cepts come before it."""
    source, target = _words(hypotheses.trees.words), _words(hypotheses.target)
    kinds, positions, owners = rows.values[:, KIND], rows.values[:, POSITION], rows.row_ids()
    sources = hypotheses.source_starts()[owners] + positions
    opens, count = kinds == TRANSLATE, int((kinds == TRANSLATE).sum())
    linked = opens | (kinds == CONTINUE)
    source_sides = Ragged.from_row_ids(sources[linked], np.cumsum(opens)[linked] - 1, count)

    tokens = np.flatnonzero(cepts.target.values >= 0)
    starts = np.repeat(cepts.target.offsets[:-1], cepts.target.lengths)
    cept = translated[(starts + cepts.target.values)[tokens]]
    target_sides = Ragged.from_row_ids(tokens[np.argsort(cept, kind="stable")], cept, count)

    sides = target.grouped(target_sides, _JOINT), "_TO_", source.grouped(source_sides, _JOINT)
    by_kind = stacked(
        joined("_TRANS_", *sides),
        joined("_INS_", source.take(sources[kinds == INSERT])),
        Labels.constants("_CONT_CEPT_").take(np.zeros((kinds == CONTINUE).sum(), int)),
        joined("_DEL_", target.take((cepts.target.offsets[owners] + positions)[kinds == DELETE])),
    )
    codes = np.empty(len(kinds), np.int32)
    codes[np.argsort(kinds.astype(np.int8), kind="stable")] = by_kind.codes
    return Labels(codes, by_kind.spellings)


def _words(text: Text) -> Labels:
    """No word may pass for a part of an operation's own spelling."""
    codes, spellings = Labels.of(text)
    return Labels(codes, pc.replace_substring_regex(spellings, r"(TO|GAP|\^)_", r"\1&#95;"))


@kernel
def _connect(links: Ragged, cepts: Cepts) -> None:
    """Spreads the least name along the links until none changes."""
    for row in range(len(links.offsets) - 1):
        source = cepts.source.values[cepts.source.offsets[row] :]
        target = cepts.target.values[cepts.target.offsets[row] :]
        own = links.values[links.offsets[row] : links.offsets[row + 1]]
        for link in range(len(own)):
            source[own[link, 0]] = target[own[link, 1]] = own[link, 1]
        changed = True
        while changed:
            changed = False
            for link in range(len(own)):
                i, j = own[link, 0], own[link, 1]
                changed |= source[i] != target[j]
                source[i] = target[j] = min(source[i], target[j])


@kernel
def _insert(source: Array, at: int, end: int, steps: Array, count: int) -> int:
    """The unlinked source words from `at` on, which are then marked as done."""
    while at < end and source[at] == -1:
        steps[count, KIND], steps[count, POSITION], source[at] = INSERT, at, -2
        at, count = at + 1, count + 1
    return count


@kernel
def _order(cepts: Cepts, phrases: Array, rows: Ragged, translated: Array) -> None:
    steps, count, seen = rows.values, 0, 0
    for row in range(len(rows.offsets) - 1):
        source = cepts.source.values[cepts.source.offsets[row] : cepts.source.offsets[row + 1]]
        first, last = cepts.target.offsets[row], cepts.target.offsets[row + 1]
        if first == last:
            count = _insert(source, 0, len(source), steps, count)
        for token in range(first, last):
            start, end, cept = phrases[token, 0], phrases[token, 1], cepts.target.values[token]
            if token == first or start != phrases[token - 1, 0]:
                count = _insert(source, start, end, steps, count)
            if cept < 0:
                steps[count, KIND], steps[count, POSITION] = DELETE, token - first
                count += 1
            elif cept == token - first:
                translated[token], seen, opening = seen, seen + 1, count
                for at in range(len(source)):
                    if source[at] == cept:
                        steps[count, KIND] = TRANSLATE if count == opening else CONTINUE
                        steps[count, POSITION] = at
                        count = _insert(source, at + 1, end * (at >= start), steps, count + 1)
        rows.offsets[row + 1] = count
