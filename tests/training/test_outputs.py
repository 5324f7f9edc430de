import numpy as np
import pytest
import torch

from dbics.training.networks.output_layers import ClassTree, NoiseContrastive, SelfNormalised
from dbics.training.trainer.optimizers import LazyAdam


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def output_of(kind, counts, **settings):
    output = kind(len(counts), 8, **settings)
    output.start_from(counts)
    return output


def test_the_class_trees_probabilities_add_up_to_one():
    tree = output_of(ClassTree, np.random.default_rng(0).integers(100, size=3000))
    leaves = 500 + 250 * tree.branches**2
    tree.ranks = torch.arange(leaves)
    scores = tree.path_scores(
        torch.randn(1, 8), tree.paths(np.arange(leaves), np.zeros(leaves, int))
    )
    assert tree.branches == 4 and scores.exp().sum().item() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("samples", "tolerance"), [(10**6, 1e-5), (300, 0.02)])
def test_the_sampled_loss_is_the_full_softmaxs(samples, tolerance):
    output = output_of(SelfNormalised, 10**5 // np.arange(1, 2001), samples=samples, alpha=0.1)
    hidden, gold = torch.randn(50, 8), np.arange(0, 500, 10)
    scores = hidden @ output.vectors.weight.T + output.biases.weight.T
    log_z = scores.logsumexp(1)
    full = (log_z - scores[range(50), gold] + 0.1 * log_z**2).sum()
    sampled = output.losses(hidden, output.targets(gold, seed=0)).loss
    assert sampled.item() == pytest.approx(full.item(), rel=tolerance)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (SelfNormalised, {"samples": 15, "alpha": 0.1}),
        (NoiseContrastive, {"samples": 15}),
        (ClassTree, {}),
    ],
)
def test_raw_scores_become_log_probabilities(kind, settings):
    output, hidden = output_of(kind, np.ones(20), **settings), torch.ones(10, 8)
    optimizer, steps = LazyAdam([{"params": output.parameters()}]), 600
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = 0.2 * (1 - step / steps) ** 3
        optimizer.zero_grad()
        targets = output.targets(np.repeat([4, 5, 6], [6, 3, 1]), seed=step)
        output.losses(hidden, targets).loss.backward()
        optimizer.step()
    found = output.score(hidden[:3], np.arange(4, 7)).exp().tolist()
    assert found == pytest.approx([0.6, 0.3, 0.1], abs=0.04)
