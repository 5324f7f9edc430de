"""What a unit's source side holds: the paper's tree, or something else of the same size."""

import numpy as np

from ....etl.extraction.units import find_contexts, find_parents
from ....schemas.ragged import Array, Ragged
from ....schemas.symbols import PAD, SLOTS
from ..windows import near

_REACH = {"word": 0, "both": 2, "window": 4}  # neighbours on each side


def context_ids(kind: str, source: Ragged, heads: Ragged) -> Array:
    """[source tokens, SLOTS], padded on the left."""
    if kind == "tree":
        return find_contexts(heads).ids(source.values)
    reach, tokens = _REACH[kind], np.arange(len(source.values))
    window = near(source, source.row_ids(), tokens, range(-reach, reach + 1))
    rest = np.full((len(tokens), SLOTS - window.shape[1]), PAD, np.int32)
    if kind == "both":  # the relatives outside the window: the parent first, and then the nearest
        relatives = find_contexts(heads).tokens
        distances = np.abs(relatives - tokens[:, None])
        ranks = np.where(relatives == find_parents(heads)[:, None], 0, distances)
        relatives[(relatives < 0) | (distances <= reach)] = -1
        chosen = np.lexsort((ranks, relatives < 0))[:, rest.shape[1] - 1 :: -1]
        rest[:] = np.append(source.values, PAD)[np.take_along_axis(relatives, chosen, 1)]
    return np.hstack([rest, window])
