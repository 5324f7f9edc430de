"""What DBiCSNNLM has to compute for a set of units, with nothing computed twice.

BiCNN's first layer turns a unit's ten slots into four pools, and its second turns those into one.
Noise shares its unit's source side, and padding fills most of a target side, so most of the first
layer's pools repeat. Training and scoring both work from these plans.
"""

from typing import NamedTuple

import numpy as np

from ....etl.runtime.distinct import distinct_rows
from ....schemas.ragged import Array
from ....schemas.symbols import PAD, START

POOL_SPAN = 4  # the positions that a pool reads: two neighbouring windows of three
HISTORY_SLOTS = 2  # the words of a history unit that have slots of their own
_POOL_STRIDE = 2
_SIDES = 2  # source and target

# [pools of a unit, POOL_SPAN]: the slots that each reads. The second layer's one pool spans these.
_POOL_SLOTS = _POOL_STRIDE * np.arange(POOL_SPAN)[:, None] + np.arange(POOL_SPAN)


class EncoderPlan(NamedTuple):
    """The distinct inputs of each of BiCNN's layers.

    Row 0 of `words` and of `pools` stands for padding, which the next layer counts as zero.
    """

    words: Array  # [words]: rows of the embedding table
    pools: Array  # [pools, POOL_SPAN, 2]: for each slot, its source and its target row of `words`
    units: Array  # [units, POOL_SPAN, 1]: each unit's rows of `pools`


class HistoryPlan(NamedTuple):
    """All that makes the vectors of some units in a history. Row 0 is the start unit."""

    encoder: EncoderPlan
    slots: Array  # [units, HISTORY_SLOTS]: BiCNN's rows for its source word and last target word
    labels: Array  # [units, facts]: of its source word


class OutputPlan(NamedTuple):
    """The vectors that add up to those of some target sides: their words', and their lengths'."""

    words: Array  # [words]: rows of the embedding table, of which the first is PAD
    sides: Array  # [sides, SLOTS + 1]: rows of `words`


def plan_encoder(source: Array, target: Array, source_ids: int) -> EncoderPlan:
    """The plan for some units, given the ids [units, SLOTS] of both their sides.

    In the embedding table the target's rows follow the `source_ids` rows of the source.
    """
    target_rows = np.where(target == PAD, PAD, target + source_ids)
    slots = np.stack([source, target_rows], axis=2)  # [units, SLOTS, sides]
    all_pools = slots.take(_POOL_SLOTS, axis=1).reshape(-1, POOL_SPAN, _SIDES)
    pool_codes, first_pools = distinct_rows(all_pools)

    padding_pool = np.full((1, POOL_SPAN, _SIDES), PAD, np.int32)
    pools = np.concatenate([padding_pool, all_pools.take(first_pools, axis=0)])
    word_codes, first_words = distinct_rows(pools.reshape(-1, 1))
    return EncoderPlan(
        words=pools.reshape(-1)[first_words],
        pools=word_codes.reshape(-1, POOL_SPAN, _SIDES),
        units=(pool_codes + 1).reshape(-1, POOL_SPAN, 1),  # after the padding pool
    )


def plan_history(
    source: Array, target: Array, *, words: Array, labels: Array, source_ids: int
) -> HistoryPlan:
    """The plan for the start unit and some others, given their sides as to `plan_encoder`.

    `words` and `labels` are those of the other units' own source words.
    """
    slots = np.column_stack([np.append(START, words), target[:, -1] + source_ids])
    no_labels = np.full((1, labels.shape[1]), PAD, labels.dtype)
    encoder = plan_encoder(source, target, source_ids)
    return HistoryPlan(encoder, slots, np.concatenate([no_labels, labels]))


def plan_outputs(sides: Array, target_ids: int) -> OutputPlan:
    """The plan for some target sides [sides, SLOTS]. Lengths follow the `target_ids` words."""
    lengths = (sides != PAD).sum(axis=1)
    rows = np.append(PAD, np.column_stack([sides, target_ids + lengths]))
    codes, first = distinct_rows(rows)
    return OutputPlan(words=rows[first], sides=codes[1:].reshape(-1, sides.shape[1] + 1))
