"""What BiCNN has to compute for a set of units, with nothing computed twice.

Noise shares its unit's source side, and padding fills most of a target side, so most of the
first layer's pools repeat. Training and scoring both work from this plan.
"""

from typing import NamedTuple

import numpy as np

from ....etl.runtime.distinct import distinct_rows
from ....schemas.ragged import Array
from ....schemas.symbols import PAD

_POOL_SLOTS = np.arange(0, 8, 2)[:, None] + np.arange(4)  # [4 pools, 4 slots]


class EncoderPlan(NamedTuple):
    """Row 0 of `words` and of `pools` is padding's, which the next layer counts as zero."""

    words: Array  # [words]: rows of the embedding table
    pools: Array  # [pools, 4, 2]: for each of a pool's slots, its source and target in `words`
    units: Array  # [units, 4, 1]: each unit's rows of `pools`


def plan_encoder(source: Array, target: Array, source_ids: int) -> EncoderPlan:
    """From both sides [units, SLOTS]. The target's embeddings follow the source's in one table."""
    slots = np.stack([source, np.where(target == PAD, PAD, target + source_ids)], axis=2)
    pools = slots.take(_POOL_SLOTS, axis=1).reshape(-1, 4, 2)
    units, first = distinct_rows(pools)
    pools = np.concatenate([np.full((1, 4, 2), PAD, np.int32), pools.take(first, axis=0)])
    codes, first = distinct_rows(pools.reshape(-1, 1))
    words = pools.reshape(-1)[first]
    return EncoderPlan(words, codes.reshape(-1, 4, 2), (units + 1).reshape(-1, 4, 1))
