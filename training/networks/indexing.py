"""Rows of tensors and of embedding tables, chosen by indices.

In scoring the indices are NumPy arrays. In training they have become tensors on the device.
"""

import numpy as np
import torch
from torch import Tensor, nn

from ...schemas.ragged import Array

EMBEDDING_STD = 0.1  # the standard deviation of an untrained embedding's values


def index_tensor(tensor: Tensor, indices: Array | Tensor) -> Tensor:
    """The indices as an int64 tensor on the same device as `tensor`."""
    if isinstance(indices, Tensor):
        return indices.long()
    return torch.from_numpy(np.ascontiguousarray(indices, np.int64)).to(tensor.device)


def select_rows(tensor: Tensor, indices: Array | Tensor) -> Tensor:
    """`tensor[indices]`, with a gradient that is quicker and independent of the threads' timing."""
    rows = tensor.index_select(0, index_tensor(tensor, indices.reshape(-1)))
    return rows.view(*indices.shape, *tensor.shape[1:])


def sparse_embedding(id_count: int, width: int) -> nn.Embedding:
    """A new embedding table whose gradient holds only the rows that a batch used."""
    table = nn.Embedding(id_count, width, sparse=True)
    nn.init.normal_(table.weight, std=EMBEDDING_STD)
    return table


def look_up(table: nn.Embedding, ids: Array | Tensor) -> Tensor:
    """The embeddings [..., width] of ids [...]."""
    return table(index_tensor(table.weight, ids))
