"""What BiCNN has to compute for a set of units, with nothing computed twice.

BiCNN's first layer turns a unit's ten slots into four pools, and its second turns those into one.
Noise shares its unit's source side, and padding fills most of a target side, so most of the first
layer's pools repeat. Training and scoring both work from this plan.
"""

from typing import NamedTuple

import numpy as np

from ....etl.runtime.distinct import distinct_rows
from ....schemas.ragged import Array
from ....schemas.symbols import PAD

POOL_SPAN = 4  # the positions that a pool reads: two neighbouring windows of three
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
