"""BiCNN and DBiCSNNLM, equation by equation (Chen et al. 2017), over a model's own weights."""

import torch
from torch.nn import functional


def convolve_and_pool(inputs, weight, bias):
    """[units, n, d] to two feature maps [units, (n - 2) / 2, d]."""
    windows = inputs[:, :-2] + inputs[:, 1:-1] + inputs[:, 2:]
    maps = torch.relu(functional.linear(windows, weight, bias))  # Eq. 2 and 3
    first, second = maps[:, 0::2], maps[:, 1::2]
    return torch.where(first >= second, first, second).chunk(2, dim=-1)  # Eq. 4 and 5


def bicnn(weights, name, source, target, source_ids):
    """[..., 10] ids of each side to [..., d]."""

    def embed(ids):
        table = weights[f"{name}.embedding.weight"]
        vectors = functional.embedding(ids, table, padding_idx=0, sparse=True)
        return vectors * (ids != 0)[..., None]

    maps = (
        embed(source.flatten(0, -2)),
        embed(torch.where(target > 0, target + source_ids, 0).flatten(0, -2)),
    )
    for layer in ("first", "second"):
        filters = weights[f"{name}.{layer}.weight"], weights[f"{name}.{layer}.bias"]
        maps = convolve_and_pool(maps[0] + maps[1], *filters)
    return ((maps[0] + maps[1]) / 2).reshape(*source.shape[:-1], -1)  # Eq. 6


def phi(weights, history, predicted, source_ids):
    """Eq. 8. Each is (source, target): history [n, 3, 10], and predicted [n, choices, 10]."""
    before = bicnn(weights, "history", *history, source_ids).flatten(1)
    unit = bicnn(weights, "predicted", *predicted, source_ids)
    inputs = torch.cat([before[:, None].expand(-1, unit.shape[1], -1), unit], dim=-1)
    layer = torch.cat([weights["from_history.weight"], weights["from_predicted.weight"]], dim=1)
    hidden = torch.relu(functional.linear(inputs, layer, weights["from_history.bias"]))
    return functional.linear(hidden, weights["output.weight"], weights["output.bias"])[..., 0]


def loss(weights, batch, source_ids, alpha):
    """Eq. 10 and 11 for the literal network, summed over a batch of `UnitExamples`."""
    source, target, history, gold, candidates = (
        torch.from_numpy(part).long() for part in batch[:5]
    )
    context = source[gold][:, None].expand_as(candidates)
    scores = phi(weights, (source[history], target[history]), (context, candidates), source_ids)
    repeats_gold = (candidates == candidates[:, :1]).all(dim=-1)
    repeats_gold[:, 0] = False
    log_z = scores.masked_fill(repeats_gold, -torch.inf).logsumexp(dim=1)
    return (log_z - scores[:, 0] + alpha * log_z**2).sum()
