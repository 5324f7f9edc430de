"""An LSTM over rows of any lengths, over the prefixes that rows share, or one step at a time."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...etl.runtime.distinct import distinct_rows
from ...schemas.ragged import Array, Ragged, offsets_of
from .indexing import index_tensor
from .padding import Padding, padded, unpadded
from .precision import cpu_autocast


class Prefixes(NamedTuple):
    """The distinct prefixes of some rows, as a trie whose nodes are numbered from the shortest."""

    of_item: Array  # [items]: the prefix that each item of the rows ends
    last_item: Array  # [prefixes]: one of the items that end it
    parents: Array  # [prefixes]: the prefix one item shorter, counted among those of its length
    level_offsets: Array  # [longest + 1]: where the prefixes of each length start


def find_prefixes(rows: Ragged) -> Prefixes:
    """The distinct prefixes of some rows, none of which may be empty."""
    lengths = rows.lengths
    of_item = np.empty(len(rows.values), np.int64)
    last_items: list[Array] = []
    parents: list[Array] = []
    level_start = 0
    previous_level_start = 0
    for depth in range(lengths.max()):
        items = rows.offsets[:-1][lengths > depth] + depth
        parent = of_item[items - 1] - previous_level_start if depth else np.zeros_like(items)
        codes, first = distinct_rows(np.column_stack([parent, rows.values[items]]))
        of_item[items] = level_start + codes
        last_items.append(items[first])
        parents.append(parent[first])
        previous_level_start = level_start
        level_start += len(first)
    return Prefixes(
        of_item=of_item,
        last_item=np.concatenate(last_items),
        parents=np.concatenate(parents),
        level_offsets=offsets_of([len(level) for level in last_items]),
    )


class LSTMState(NamedTuple):
    """What an LSTM carries from one step to the next, for a batch of sequences."""

    output: Tensor  # [sequences, width]
    cell: Tensor  # [sequences, width]

    def select(self, indices: Tensor) -> "LSTMState":
        """The states of the sequences at these indices, which may repeat."""
        return LSTMState(self.output.index_select(0, indices), self.cell.index_select(0, indices))


class RaggedLSTM(nn.LSTM):
    """One LSTM layer whose inputs lie end to end, without padding."""

    weight_ih_l0: Tensor
    weight_hh_l0: Tensor
    bias_ih_l0: Tensor
    bias_hh_l0: Tensor

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__(input_width, width, batch_first=True)

    def over_rows(self, inputs: Tensor, padding: Padding) -> Tensor:
        """The output [items, width] after each item of some rows, from the items' inputs."""
        # CUDA's autocast would run cuDNN's LSTM in float16, whose gradients need loss scaling.
        with cpu_autocast(), torch.autocast("cuda", enabled=False):
            outputs, _ = self(padded(inputs.to(self.weight_ih_l0.dtype), padding))
        return unpadded(outputs, padding).to(inputs.dtype)

    def over_prefixes(self, inputs: Tensor, prefixes: Prefixes) -> Tensor:
        """The output [prefixes, width] after each prefix, from the input of its last item."""
        gates = self._gates_from_inputs(inputs)
        parents = index_tensor(gates, prefixes.parents)
        state = self.start(1)
        outputs = []
        for start, end in pairwise(prefixes.level_offsets.tolist()):
            state = self._update(state.select(parents[start:end]), gates[start:end])
            outputs.append(state.output)
        return torch.cat(outputs)

    def start(self, sequence_count: int) -> LSTMState:
        """The state of so many sequences before their first input."""
        zeros = self.weight_hh_l0.new_zeros(sequence_count, self.hidden_size)
        return LSTMState(zeros, zeros)

    def step(self, state: LSTMState, inputs: Tensor) -> LSTMState:
        """The state after one more input [sequences, input width] to each sequence."""
        return self._update(state, self._gates_from_inputs(inputs))

    def _gates_from_inputs(self, inputs: Tensor) -> Tensor:
        """What the inputs and the biases add to the four gates: [inputs, 4 * width]."""
        return functional.linear(inputs, self.weight_ih_l0, self.bias_ih_l0 + self.bias_hh_l0)

    def _update(self, state: LSTMState, gates_from_inputs: Tensor) -> LSTMState:
        """The next state, by the equations of `nn.LSTM`."""
        gates = gates_from_inputs.addmm(state.output, self.weight_hh_l0.T)
        input_gate, forget_gate, candidate, output_gate = gates.chunk(4, 1)
        cell = forget_gate.sigmoid() * state.cell + input_gate.sigmoid() * candidate.tanh()
        return LSTMState(output_gate.sigmoid() * cell.tanh(), cell)
