"""Output layers that never compute a score for every word."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...schemas.network_settings import EmbeddingSettings
from ...schemas.ragged import Array
from .indexing import embedded, embedding, indices_for, rows_of
from .network import Losses
from .precision import Linear, linear

_FLATTENING = 0.75  # words are sampled by this power of their counts
_SHORTLIST, _CLASSES = 500, 250


class Output(nn.Module, ABC):
    def __init__(self, ids: int, width: int, settings: EmbeddingSettings) -> None:
        super().__init__()
        self.settings: Any = settings

    @abstractmethod
    def start_from(self, counts: Array) -> None:
        """Given how often each word is the gold one."""

    @abstractmethod
    def score(self, hidden: Tensor, words: Array) -> Tensor:
        """The log probability of a word after each hidden vector."""

    @abstractmethod
    def losses(self, hidden: Tensor, words: Array) -> Losses: ...


def normalising_losses(gold: Tensor, log_z: Tensor, alpha: float) -> Losses:
    """A softmax whose Z is pulled towards 1, so that scoring can leave it out."""
    return Losses((log_z - gold + alpha * log_z**2).sum(), log_z.detach().abs().sum())


def contrast_losses(scores: Tensor, candidates: Array, alpha: float) -> Losses:
    """Eq. 10 and 11 of Chen et al. The first candidate is the gold; noise equal to it is masked."""
    repeats = (candidates == candidates[:, :1]) & (np.arange(candidates.shape[1]) > 0)
    log_z = scores.float().masked_fill(indices_for(scores, repeats).bool(), -math.inf).logsumexp(1)
    return normalising_losses(scores[:, 0], log_z, alpha)


class Sampled(Output):
    """A score is a dot product and a bias. A batch sets its gold words against one sample."""

    inclusion: Tensor  # each word's chance to be in the sample

    def __init__(self, ids: int, width: int, settings: EmbeddingSettings) -> None:
        super().__init__(ids, width, settings)
        self.vectors, self.biases = embedding(ids, width), embedding(ids, 1)
        self.register_buffer("inclusion", torch.ones(ids))

    def start_from(self, counts: Array) -> None:
        smoothed = torch.from_numpy(counts + 1.0)
        self.biases.weight.data[:, 0] = (smoothed / smoothed.sum()).log()
        shares = smoothed**_FLATTENING
        self.inclusion[:] = (self.settings.samples * shares / shares.sum()).clamp(max=1)

    def score(self, hidden: Tensor, words: Array) -> Tensor:
        products = (hidden * embedded(self.vectors, words)).sum(-1)
        return products + embedded(self.biases, words)[..., 0]

    def _sample(self) -> Tensor:
        return torch.rand_like(self.inclusion) < self.inclusion

    def _weighed(self, hidden: Tensor, words: Tensor, chances: Tensor) -> Tensor:
        """[hidden vectors, words]: each score, less the log of its word's chance."""
        biases = self.biases(words)[:, 0] - chances.log()
        return linear(hidden, self.vectors(words), biases).float()


class SelfNormalised(Sampled):
    """Devlin et al.'s objective, with Z estimated from the sample and the batch's gold words."""

    def losses(self, hidden: Tensor, words: Array) -> Losses:
        gold = indices_for(hidden, words)
        sample = self._sample().index_fill(0, gold, True).nonzero()[:, 0]
        scores = self._weighed(hidden, sample, self.inclusion.index_fill(0, gold, 1)[sample])
        log_p = scores.log_softmax(1).gather(1, torch.searchsorted(sample, gold)[:, None])[:, 0]
        own = self.score(hidden, words)
        return normalising_losses(own, own - log_p, self.settings.alpha)


class NoiseContrastive(Sampled):
    """NCE (Gutmann and Hyvärinen 2010): tell the gold word from the sample's."""

    def losses(self, hidden: Tensor, words: Array) -> Losses:
        sample = self._sample().nonzero()[:, 0]
        noise = self._weighed(hidden, sample, self.inclusion[sample])
        gold = self.score(hidden, words) - rows_of(self.inclusion, words).log()
        loss = functional.softplus(-gold).sum() + functional.softplus(noise).sum()
        return Losses(loss, noise.detach().logsumexp(1).abs().sum() if len(sample) else loss * 0)


class ClassTree(Output):
    """An exact softmax in steps (Le et al. 2011). The first is over common words and classes.

    A rarer word takes two more, within its class and its subclass. Classes follow the counts.
    """

    ranks: Tensor

    def __init__(self, ids: int, width: int, settings: EmbeddingSettings) -> None:
        super().__init__(ids, width, settings)
        self.branches = math.isqrt(max(ids - _SHORTLIST, 0) // _CLASSES) + 1
        self.root = Linear(width, _SHORTLIST + _CLASSES)
        # A row holds the vectors of a node's branches: the classes', and then the subclasses'.
        self.nodes = embedding(_CLASSES * (1 + self.branches), self.branches * width)
        self.register_buffer("ranks", torch.arange(ids))

    def start_from(self, counts: Array) -> None:
        self.ranks[:] = torch.from_numpy(np.argsort(np.argsort(-counts, kind="stable")))

    def score(self, hidden: Tensor, words: Array, owners: Array | None = None) -> Tensor:
        """`owners` gives each word's hidden vector, where several words follow one."""
        owners = np.arange(len(words)) if owners is None else owners
        ranks = rows_of(self.ranks, words).cpu().numpy()
        rare = np.flatnonzero(ranks >= _SHORTLIST)
        subclass, leaf = np.divmod(ranks[rare] - _SHORTLIST, self.branches)
        group, branch = np.divmod(subclass, self.branches)
        ranks[rare] = _SHORTLIST + group
        root = self.root(hidden).float().log_softmax(1)
        scores = rows_of(root.view(-1), owners * root.shape[1] + ranks)

        vectors = embedded(self.nodes, np.column_stack([group, _CLASSES + subclass]))
        vectors = vectors.view(len(rare), 2, self.branches, hidden.shape[1])
        steps = (vectors * rows_of(hidden, owners[rare])[:, None, None]).sum(3).log_softmax(2)
        taken = steps.gather(2, indices_for(steps, np.column_stack([branch, leaf]))[:, :, None])
        return scores.index_add(0, indices_for(scores, rare), taken.sum((1, 2)).float())

    def losses(self, hidden: Tensor, words: Array, owners: Array | None = None) -> Losses:
        loss = -self.score(hidden, words, owners).sum()
        return Losses(loss, torch.zeros_like(loss))
