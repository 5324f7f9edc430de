"""An LSTM over rows of any lengths, and over the prefixes that a list's hypotheses share."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...etl.runtime.distinct import distinct_rows
from ...schemas.ragged import Array, Ragged, offsets_of
from .indexing import indices_for
from .precision import cpu_autocast
from .sentences import padded, unpadded


class Prefixes(NamedTuple):
    """The distinct prefixes of some rows, from the shortest."""

    codes: Array  # [items]: the prefix that each item ends
    first: Array  # [prefixes]: an item that ends it
    parents: Array  # [prefixes]: the one without that item, counted among those of its length
    levels: Array  # offsets of the prefixes of each length


def find_prefixes(rows: Ragged) -> Prefixes:
    """No row may be empty."""
    codes, lengths = np.empty(len(rows.values), np.int64), rows.lengths
    first, parents, count, earlier = [], [], 0, 0
    for depth in range(lengths.max()):
        items = rows.offsets[:-1][lengths > depth] + depth
        parent = codes[items - 1] - earlier if depth else np.zeros_like(items)
        found = distinct_rows(np.column_stack([parent, rows.values[items]]))
        codes[items] = count + found.codes
        first.append(items[found.first])
        parents.append(parent[found.first])
        earlier, count = count, count + len(found.first)
    levels = offsets_of([len(level) for level in first])
    return Prefixes(codes, np.concatenate(first), np.concatenate(parents), levels)


class Recurrent(nn.LSTM):
    weight_ih_l0: Tensor
    weight_hh_l0: Tensor
    bias_ih_l0: Tensor
    bias_hh_l0: Tensor

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(inputs, width, batch_first=True)

    def along(self, inputs: Tensor, rows: Ragged) -> Tensor:
        """The state after each item."""
        with cpu_autocast():
            states = self(padded(inputs, rows))[0]
        return unpadded(states, rows).to(inputs.dtype)

    def along_prefixes(self, inputs: Tensor, prefixes: Prefixes) -> Tensor:
        """The state after each prefix, given its last item's input."""
        gates = functional.linear(inputs, self.weight_ih_l0, self.bias_ih_l0 + self.bias_hh_l0)
        parents, states = indices_for(gates, prefixes.parents), []
        state = cell = gates.new_zeros(1, self.hidden_size)
        for start, end in pairwise(prefixes.levels.tolist()):
            state, cell = (each.index_select(0, parents[start:end]) for each in (state, cell))
            admit, keep, new, show = gates[start:end].addmm(state, self.weight_hh_l0.T).chunk(4, 1)
            cell = keep.sigmoid() * cell + admit.sigmoid() * new.tanh()
            state = show.sigmoid() * cell.tanh()
            states.append(state)
        return torch.cat(states)
