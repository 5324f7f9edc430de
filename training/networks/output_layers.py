"""Output layers that never compute a score for every word, and the self-normalising loss."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...schemas.ragged import Array
from .indexing import index_tensor, look_up, select_rows, sparse_embedding
from .network import Losses
from .precision import Linear, linear

_SAMPLING_POWER = 0.75  # words are sampled by this power of their counts, as in word2vec

# The root of a class tree chooses among so many common words and so many classes of the others.
_SHORTLIST = 500
_CLASSES = 250


class OutputLayer(nn.Module, ABC):
    """A network's last layer, which turns hidden vectors into words' log probabilities."""

    @abstractmethod
    def start_from(self, counts: Array) -> None:
        """Initialise it from how often each word is the gold one."""

    @abstractmethod
    def score(self, hidden: Tensor, words: Array) -> Tensor:
        """The log probability [words] of one word after each hidden vector [words, width]."""

    @abstractmethod
    def targets(self, words: Array, seed: int) -> Any:
        """All that the host works out for `losses` from a batch's gold words and its seed."""

    @abstractmethod
    def losses(self, hidden: Tensor, targets: Any) -> Losses:
        """The training losses of one gold word after each hidden vector [words, width]."""


def self_normalising_losses(gold_scores: Tensor, log_z: Tensor, alpha: float) -> Losses:
    """The losses of a softmax whose Z is pulled towards 1, so that scoring can leave Z out."""
    loss = (log_z - gold_scores + alpha * log_z**2).sum()
    return Losses(loss, log_z.detach().abs().sum())


def contrast_losses(scores: Tensor, is_left_out: Array, alpha: float) -> Losses:
    """The losses of gold units against their noise (Chen et al. 2017, Eq. 10 and 11).

    `scores` is [examples, 1 + noise], with the gold first. Some noise `is_left_out` of Z.
    """
    masked = scores.float().masked_fill(torch.as_tensor(is_left_out), -math.inf)
    log_z = masked.logsumexp(1)
    return self_normalising_losses(scores[:, 0], log_z, alpha)


class SampledTargets(NamedTuple):
    """A batch's gold words, and the sample of words that they are set against."""

    gold: Array  # [examples]
    sample: Array  # [sample]: in the order of the ids
    chances: Array  # [sample]: that each word had of being in it


class SampledOutput(OutputLayer):
    """An output layer that trains each batch's gold words against one shared sample of words.

    A word's score is a dot product plus a bias. Training makes it close to a log probability.
    """

    inclusion: Tensor  # [words]: each one's chance to be in a sample

    def __init__(self, id_count: int, width: int, samples: int) -> None:
        super().__init__()
        self.samples = samples  # the most words in a sample, on average
        self.vectors = sparse_embedding(id_count, width)
        self.biases = sparse_embedding(id_count, 1)
        self.register_buffer("inclusion", torch.ones(id_count))

    def start_from(self, counts: Array) -> None:
        """Start the biases as a unigram model, and fix each word's chance to be sampled."""
        smoothed = torch.from_numpy(counts + 1.0)
        self.biases.weight.data[:, 0] = (smoothed / smoothed.sum()).log()
        shares = smoothed**_SAMPLING_POWER
        self.inclusion[:] = (self.samples * shares / shares.sum()).clamp(max=1)

    def score(self, hidden: Tensor, words: Array) -> Tensor:
        """The unnormalised score [words] of one word after each hidden vector [words, width]."""
        products = (hidden * look_up(self.vectors, words)).sum(-1)
        return products + look_up(self.biases, words)[..., 0]

    @cached_property
    def _host_inclusion(self) -> Array:
        """`inclusion` on the host, where samples are drawn: only there is their size known."""
        return self.inclusion.cpu().numpy()

    def _sampled_targets(self, gold: Array, chances: Array, seed: int) -> SampledTargets:
        """The gold words, with a sample that holds each of the vocabulary's with its chance."""
        draws = torch.rand(len(chances), generator=torch.Generator().manual_seed(seed))
        sample = np.flatnonzero(draws.numpy() < chances)
        return SampledTargets(gold, sample, chances[sample])

    def _corrected_scores(self, hidden: Tensor, targets: SampledTargets) -> Tensor:
        """The scores [hidden vectors, sample] of sampled words, less their chances' logs."""
        biases = look_up(self.biases, targets.sample)[:, 0] - torch.as_tensor(targets.chances).log()
        return linear(hidden, look_up(self.vectors, targets.sample), biases).float()


class SelfNormalised(SampledOutput):
    """A softmax trained to have a Z near 1 (Devlin et al. 2014). `alpha` weighs that aim."""

    def __init__(self, id_count: int, width: int, samples: int, alpha: float) -> None:
        super().__init__(id_count, width, samples)
        self.alpha = alpha

    def targets(self, words: Array, seed: int) -> SampledTargets:
        """The gold words, with a sample that is sure to hold them all."""
        chances = self._host_inclusion.copy()
        chances[words] = 1
        return self._sampled_targets(words, chances, seed)

    def losses(self, hidden: Tensor, targets: SampledTargets) -> Losses:
        """The softmax's losses, with Z estimated from the sample."""
        log_probabilities = self._corrected_scores(hidden, targets).log_softmax(1)
        gold = index_tensor(hidden, targets.gold).contiguous()
        gold_columns = torch.searchsorted(index_tensor(hidden, targets.sample), gold)[:, None]
        gold_log_probabilities = log_probabilities.gather(1, gold_columns)[:, 0]
        gold_scores = self.score(hidden, targets.gold)
        log_z = gold_scores - gold_log_probabilities
        return self_normalising_losses(gold_scores, log_z, self.alpha)


class NoiseContrastive(SampledOutput):
    """An output layer trained by noise-contrastive estimation (Gutmann and Hyvärinen 2010)."""

    def targets(self, words: Array, seed: int) -> SampledTargets:
        """The gold words, with a sample that is drawn without regard to them."""
        return self._sampled_targets(words, self._host_inclusion, seed)

    def losses(self, hidden: Tensor, targets: SampledTargets) -> Losses:
        """The logistic loss of telling each gold word from the words of the sample."""
        gold = targets.gold
        noise_logits = self._corrected_scores(hidden, targets)
        gold_logits = self.score(hidden, gold) - select_rows(self.inclusion, gold).log()
        loss = functional.softplus(-gold_logits).sum() + functional.softplus(noise_logits).sum()
        if len(targets.sample) == 0:  # nothing to estimate Z from
            return Losses(loss, loss * 0)
        return Losses(loss, noise_logits.detach().logsumexp(1).abs().sum())


class TreePaths(NamedTuple):
    """The ways down a `ClassTree` to some words. A rare word lies below one of the classes."""

    root_cells: Array  # [words]: among the root's scores, when those are flattened
    rare: Array  # [rare words]: their places among the words
    hidden_rows: Array  # [rare words]: the hidden vector that each follows
    nodes: Array  # [rare words, 2 levels]: its class and its subclass
    branches: Array  # [rare words, 2 levels]: the branch that it takes at each


class ClassTree(OutputLayer):
    """An exact softmax in steps down a tree of word classes (Le et al. 2011).

    The root chooses a common word or a class. A class then chooses a subclass, and a subclass a
    word. Words are put into classes in the order of their counts.
    """

    ranks: Tensor  # [words]: each one's place by count, from 0 for the commonest

    def __init__(self, id_count: int, width: int) -> None:
        super().__init__()
        # The subclasses of a class, and also the words of a subclass.
        self.branches = math.isqrt(max(id_count - _SHORTLIST, 0) // _CLASSES) + 1
        self.root = Linear(width, _SHORTLIST + _CLASSES)
        # A row holds a vector for each of a node's branches. The classes precede the subclasses.
        self.nodes = sparse_embedding(_CLASSES * (1 + self.branches), self.branches * width)
        self.register_buffer("ranks", torch.arange(id_count))

    def start_from(self, counts: Array) -> None:
        """Rank the words by their counts, which gives each its place in the tree."""
        self.ranks[:] = torch.from_numpy(np.argsort(np.argsort(-counts, kind="stable")))

    def score(self, hidden: Tensor, words: Array) -> Tensor:
        """The log probability [words] of one word after each hidden vector [words, width]."""
        return self.path_scores(hidden, self.paths(words, np.arange(len(words))))

    def targets(self, words: Array, seed: int) -> TreePaths:
        """The paths to the gold words. Nothing is drawn."""
        return self.paths(words, np.arange(len(words)))

    def losses(self, hidden: Tensor, targets: TreePaths) -> Losses:
        """The cross-entropy of the gold words. Z is exactly 1."""
        loss = -self.path_scores(hidden, targets).sum()
        return Losses(loss, torch.zeros_like(loss))

    def paths(self, words: Array, hidden_rows: Array) -> TreePaths:
        """The paths to some words, each of which follows the hidden vector in one of these rows."""
        ranks = self._host_ranks[words]
        rare = np.flatnonzero(ranks >= _SHORTLIST)
        subclass, word_branch = np.divmod(ranks[rare] - _SHORTLIST, self.branches)
        word_class, subclass_branch = np.divmod(subclass, self.branches)
        root_branch = ranks.copy()
        root_branch[rare] = _SHORTLIST + word_class
        return TreePaths(
            root_cells=hidden_rows * self.root.out_features + root_branch,
            rare=rare,
            hidden_rows=hidden_rows[rare],
            nodes=np.column_stack([word_class, _CLASSES + subclass]),
            branches=np.column_stack([subclass_branch, word_branch]),
        )

    def path_scores(self, hidden: Tensor, paths: TreePaths) -> Tensor:
        """The log probability [words] of the word at the end of each path."""
        root = self.root(hidden).float().log_softmax(1)  # [hidden vectors, root's branches]
        scores = select_rows(root.view(-1), paths.root_cells)

        vectors = look_up(self.nodes, paths.nodes).unflatten(2, (self.branches, hidden.shape[1]))
        rare_hidden = select_rows(hidden, paths.hidden_rows)[:, None, None]
        choices = (vectors * rare_hidden).sum(3).log_softmax(2)  # [rare words, 2 levels, branches]
        taken = choices.gather(2, index_tensor(choices, paths.branches)[:, :, None])
        return scores.index_add(0, index_tensor(scores, paths.rare), taken.sum((1, 2)).float())

    @cached_property
    def _host_ranks(self) -> Array:
        """`ranks` on the host, where paths are worked out."""
        return self.ranks.cpu().numpy()
