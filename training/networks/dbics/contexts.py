"""What a unit's source side holds: the paper's tree, or something else of the same size."""

import numpy as np

from ....etl.extraction.units import find_contexts, find_parents
from ....schemas.ragged import Array, Ragged
from ....schemas.symbols import PAD, SLOTS
from ..windows import windows_around

_REACH = {"word": 0, "both": 2, "window": 4}  # a kind's neighbours on each side of the word
_NO_TOKEN = -1


def context_ids(kind: str, source: Ragged, heads: Ragged) -> Array:
    """The source side [source tokens, SLOTS] of a unit on each token, padded on the left.

    `kind` is the `context` setting, and `source` holds the sentences' word ids.
    """
    if kind == "tree":
        return find_contexts(heads).ids(source.values)
    reach = _REACH[kind]
    tokens = np.arange(len(source.values))
    window = windows_around(source, source.row_ids(), tokens, range(-reach, reach + 1))
    spare_slots = SLOTS - window.shape[1]
    left = np.full((len(tokens), spare_slots), PAD, np.int32)
    if kind == "both":
        relatives = _distant_relatives(heads, reach, spare_slots)
        left[:] = np.append(source.values, PAD)[relatives]  # _NO_TOKEN picks the PAD
    return np.hstack([left, window])


def _distant_relatives(heads: Ragged, reach: int, count: int) -> Array:
    """The indices [tokens, count] of each token's relatives that lie more than `reach` away.

    A row is filled from the right: the parent first, then the nearest others, then _NO_TOKEN.
    """
    relatives = find_contexts(heads).tokens  # [tokens, SLOTS]; a slot without a word is negative
    distances = np.abs(relatives - np.arange(len(heads.values))[:, None])
    ranks = np.where(relatives == find_parents(heads)[:, None], 0, distances)
    relatives[(relatives < 0) | (distances <= reach)] = _NO_TOKEN
    best_first = np.lexsort((ranks, relatives == _NO_TOKEN))[:, :count]
    return np.take_along_axis(relatives, best_first[:, ::-1], 1)
