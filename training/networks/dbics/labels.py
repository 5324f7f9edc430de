"""Labels: facts that each take one of a few values, numbered so that all share one table."""

from typing import NamedTuple

import numpy as np

from ....schemas.ragged import Array
from ....schemas.symbols import PAD

_FIRST_LABEL = PAD + 1  # PAD stands for a fact that is not known


class LabelTable(NamedTuple):
    """The layout of an embedding table that has a block of rows for each of some facts."""

    sizes: list[int]  # of each fact's block: the number of values that it may take

    @property
    def id_count(self) -> int:
        """The number of rows."""
        return _FIRST_LABEL + sum(self.sizes)

    @property
    def blocks(self) -> list[int]:
        """The sizes of all its blocks, of which the first is the row PAD."""
        return [_FIRST_LABEL, *self.sizes]

    def ids(self, facts: list[Array]) -> Array:
        """The rows [items, facts] for each fact's values [items], which count from 0."""
        block_starts = _FIRST_LABEL + np.cumsum([0, *self.sizes[:-1]])
        return (np.column_stack(facts) + block_starts).astype(np.int32)
