"""Output layers that never compute a score for every word, and the self-normalising loss."""

import math
from abc import ABC, abstractmethod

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
    def losses(self, hidden: Tensor, words: Array) -> Losses:
        """The training losses of one gold word after each hidden vector [words, width]."""


def self_normalising_losses(gold_scores: Tensor, log_z: Tensor, alpha: float) -> Losses:
    """The losses of a softmax whose Z is pulled towards 1, so that scoring can leave Z out."""
    loss = (log_z - gold_scores + alpha * log_z**2).sum()
    return Losses(loss, log_z.detach().abs().sum())


def contrast_losses(scores: Tensor, is_left_out: Tensor, alpha: float) -> Losses:
    """The losses of gold units against their noise (Chen et al. 2017, Eq. 10 and 11).

    `scores` is [examples, 1 + noise], with the gold first. Some noise `is_left_out` of Z.
    """
    masked = scores.float().masked_fill(is_left_out, -math.inf)
    log_z = masked.logsumexp(1)
    return self_normalising_losses(scores[:, 0], log_z, alpha)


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

    def _draw_sample(self) -> Tensor:
        """A random mask [words] that holds each word with its chance of inclusion."""
        return torch.rand_like(self.inclusion) < self.inclusion

    def _corrected_scores(self, hidden: Tensor, sample: Tensor, chances: Tensor) -> Tensor:
        """The scores [hidden vectors, sample] of sampled words, less their chances' logs."""
        biases = self.biases(sample)[:, 0] - chances.log()
        return linear(hidden, self.vectors(sample), biases).float()


class SelfNormalised(SampledOutput):
    """A softmax trained to have a Z near 1 (Devlin et al. 2014). `alpha` weighs that aim."""

    def __init__(self, id_count: int, width: int, samples: int, alpha: float) -> None:
        super().__init__(id_count, width, samples)
        self.alpha = alpha

    def losses(self, hidden: Tensor, words: Array) -> Losses:
        """The softmax's losses, with Z estimated from a sample and the batch's gold words."""
        gold = index_tensor(hidden, words)
        sample = self._draw_sample().index_fill(0, gold, True).nonzero()[:, 0]  # sorted ids
        chances = self.inclusion.index_fill(0, gold, 1)[sample]
        log_probabilities = self._corrected_scores(hidden, sample, chances).log_softmax(1)
        gold_columns = torch.searchsorted(sample, gold)[:, None]
        gold_log_probabilities = log_probabilities.gather(1, gold_columns)[:, 0]
        gold_scores = self.score(hidden, words)
        log_z = gold_scores - gold_log_probabilities
        return self_normalising_losses(gold_scores, log_z, self.alpha)


class NoiseContrastive(SampledOutput):
    """An output layer trained by noise-contrastive estimation (Gutmann and Hyvärinen 2010)."""

    def losses(self, hidden: Tensor, words: Array) -> Losses:
        """The logistic loss of telling each gold word from the words of a sample."""
        sample = self._draw_sample().nonzero()[:, 0]
        noise_logits = self._corrected_scores(hidden, sample, self.inclusion[sample])
        gold_logits = self.score(hidden, words) - select_rows(self.inclusion, words).log()
        loss = functional.softplus(-gold_logits).sum() + functional.softplus(noise_logits).sum()
        if len(sample) == 0:  # nothing to estimate Z from
            return Losses(loss, loss * 0)
        return Losses(loss, noise_logits.detach().logsumexp(1).abs().sum())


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

    def score(self, hidden: Tensor, words: Array, hidden_rows: Array | None = None) -> Tensor:
        """The log probability [words] of each word after its hidden vector.

        Where several words follow one vector, `hidden_rows` gives each word's row of `hidden`.
        """
        if hidden_rows is None:
            hidden_rows = np.arange(len(words))
        ranks = select_rows(self.ranks, words).cpu().numpy()
        rare = np.flatnonzero(ranks >= _SHORTLIST)
        subclass, word_branch = np.divmod(ranks[rare] - _SHORTLIST, self.branches)
        word_class, subclass_branch = np.divmod(subclass, self.branches)

        root_branch = ranks.copy()
        root_branch[rare] = _SHORTLIST + word_class
        root = self.root(hidden).float().log_softmax(1)  # [hidden vectors, root's branches]
        scores = select_rows(root.view(-1), hidden_rows * root.shape[1] + root_branch)

        nodes = np.column_stack([word_class, _CLASSES + subclass])  # [rare words, 2 levels]
        branches_taken = np.column_stack([subclass_branch, word_branch])
        vectors = look_up(self.nodes, nodes).view(*nodes.shape, self.branches, hidden.shape[1])
        rare_hidden = select_rows(hidden, hidden_rows[rare])[:, None, None]
        choices = (vectors * rare_hidden).sum(3).log_softmax(2)  # [rare words, 2 levels, branches]
        taken = choices.gather(2, index_tensor(choices, branches_taken)[:, :, None])
        return scores.index_add(0, index_tensor(scores, rare), taken.sum((1, 2)).float())

    def losses(self, hidden: Tensor, words: Array, hidden_rows: Array | None = None) -> Losses:
        """The cross-entropy of the gold words, given as to `score`. Z is exactly 1."""
        loss = -self.score(hidden, words, hidden_rows).sum()
        return Losses(loss, torch.zeros_like(loss))
