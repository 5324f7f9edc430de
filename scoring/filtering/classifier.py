"""Multinomial logistic regression for a first class that is known only from a noisy corpus.

Each fault has examples of its own. Good pairs have none: the corpus is a mixture of all classes.
So the model says which set of examples a row is from,

    P(fault k's | x) ∝ exp(z_k(x))        P(the corpus's | x) ∝ Σ_k share_k exp(z_k(x))

and learns the linear scores z together with the classes' shares of the corpus. Each z_k is then a
log likelihood, up to a constant, to which any prior can be put.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy  # it loads its slow subpackages when they are first used

from ...schemas.ragged import Array

GOOD = 0  # the first class

_WEIGHT_DECAY = 1.0  # the precision of a Gaussian prior on each weight
_MIN_EXAMPLES = 20  # a fault with fewer is never found. A list of single words cannot be cut short.
_MAX_ITERATIONS = 100
_TYPICAL_VARIANCE = 0.005  # of an example's class, p(1 - p). It sets only the scale of the search.
_MIN_DEVIATION = 0.05  # so that a feature that hardly varies in the examples is not blown up
_LEAST_SCORE = -30.0  # below the best class's. Less would underflow, which is slow.
_STARTING_BAD_SHARE = 0.3  # a start near 0 would stay there: the corpus explains itself
_PSEUDO_COUNT = 0.2  # of each class in the corpus
# Where a fault cannot be told from a good pair, as in a list of terms, any share of it would
# explain the corpus. So many more rows, which are all good, settle that in the pairs' favour.
_GOOD_PSEUDO_COUNT = 3.0
_SHARE_ROUNDS = 30


@dataclass(frozen=True)
class LogisticClassifier:
    """A linear score for each class."""

    weights: Array  # [features, classes]
    biases: Array  # [classes]

    @classmethod
    def fit(cls, examples: Sequence[Array]) -> LogisticClassifier:
        """The classifier of these [examples, features]: the corpus's, and then each fault's."""
        classes = [k for k, rows in enumerate(examples) if k == GOOD or len(rows) >= _MIN_EXAMPLES]
        sizes = np.array([len(examples[k]) for k in classes])
        features = np.concatenate([examples[k] for k in classes])
        means = features.mean(axis=0)
        deviations = np.maximum(features.std(axis=0), _MIN_DEVIATION)
        inputs = np.column_stack([(features - means) / deviations, np.ones(len(features))])
        loss = _MixtureLoss(np.ascontiguousarray(inputs.T, np.float32), sizes)
        scaled_weights = _minimise(loss)  # [features + 1, classes]

        weights = np.zeros((len(means), len(examples)))
        weights[:, classes] = scaled_weights[:-1] / deviations[:, None]
        biases = np.full(len(examples), -np.inf)
        biases[classes] = scaled_weights[-1] - means @ weights[:, classes]
        return cls(weights, biases)

    def log_likelihoods(self, features: Array) -> Array:
        """Each row's log likelihood under each class, up to a constant: [rows, classes]."""
        return features @ self.weights + self.biases


class _MixtureLoss(NamedTuple):
    """The negative log posterior of the model, given its examples."""

    inputs: Array  # float32 [inputs, examples]: the corpus's examples, and then each fault's
    sizes: Array  # [classes]: how many examples each set has

    def at(self, weights: Array, shares: Array) -> tuple[float, Array, Array]:
        """The loss, and its gradients by the weights and by the logits of the shares."""
        scores = weights.T.astype(np.float32) @ self.inputs  # [classes, examples]
        likelihoods = np.exp(np.maximum(scores - scores.max(axis=0), _LEAST_SCORE))
        sets = np.repeat(np.arange(len(self.sizes)), self.sizes)
        # mixtures[s, k] is how many of the examples in set s are of class k.
        mixtures = np.diag(self.sizes).astype(np.float32)
        mixtures[GOOD] = self.sizes[GOOD] * shares
        in_own_set = likelihoods * mixtures.T[:, sets]  # [classes, examples]
        in_any_set = likelihoods * mixtures.sum(axis=0)[:, None]
        own_totals = in_own_set.sum(axis=0)
        any_totals = in_any_set.sum(axis=0)
        pseudo_counts = _pseudo_counts(len(shares))
        loss = np.log(any_totals / own_totals).sum(dtype=np.float64)
        loss += _WEIGHT_DECAY * (weights**2).sum() / 2 - pseudo_counts @ np.log(shares)

        own_posteriors = in_own_set / own_totals
        any_posteriors = in_any_set / any_totals
        weight_gradient = (
            self.inputs @ (any_posteriors - own_posteriors).T + _WEIGHT_DECAY * weights
        )
        expected = any_posteriors.sum(axis=1) * mixtures[GOOD] / mixtures.sum(axis=0)
        observed = own_posteriors[:, : self.sizes[GOOD]].sum(axis=1) + pseudo_counts
        log_share_gradient = expected - observed
        return loss, weight_gradient, log_share_gradient - shares * log_share_gradient.sum()


def _minimise(loss: _MixtureLoss) -> Array:
    """The weights with the least loss, by L-BFGS: [inputs, classes].

    The inputs are correlated, so the search runs in their principal axes, in far fewer steps.
    """
    input_count = len(loss.inputs)
    curvature = _TYPICAL_VARIANCE * (loss.inputs @ loss.inputs.T)
    curvature = curvature + _WEIGHT_DECAY * np.eye(input_count)
    variances, axes = np.linalg.eigh(curvature)
    basis = axes / np.sqrt(variances)  # [inputs, inputs]
    share_scale = 1 / np.sqrt(_TYPICAL_VARIANCE * loss.sizes[GOOD])
    start = np.zeros((input_count + 1, len(loss.sizes)))  # the last row is the shares' logits
    start[-1] = np.log(even_priors(_STARTING_BAD_SHARE, len(loss.sizes) - 1)) / share_scale

    def loss_and_gradient(parameters: Array) -> tuple[float, Array]:
        """The loss at a point of the search, and its gradient there."""
        rows = parameters.reshape(start.shape)
        shares = scipy.special.softmax(share_scale * rows[-1])
        value, weight_gradient, share_gradient = loss.at(basis @ rows[:-1], shares)
        return value, np.vstack([basis.T @ weight_gradient, share_scale * share_gradient]).ravel()

    options = {"maxiter": _MAX_ITERATIONS}
    best = scipy.optimize.minimize(
        loss_and_gradient, start.ravel(), jac=True, method="L-BFGS-B", options=options
    )
    return basis @ best.x.reshape(start.shape)[:-1]


def _pseudo_counts(class_count: int) -> Array:
    """The Dirichlet prior on the classes' shares of a corpus: [classes]."""
    return np.array([_GOOD_PSEUDO_COUNT] + [_PSEUDO_COUNT] * (class_count - 1))


def even_priors(bad_share: float, fault_count: int) -> Array:
    """The priors by which a share of pairs is bad, with each fault as likely: [classes]."""
    return np.array([1 - bad_share] + [bad_share / fault_count] * fault_count)


def class_posteriors(log_likelihoods: Array, priors: Array) -> Array:
    """The probability of each class for each row, under these priors: [rows, classes]."""
    return scipy.special.softmax(log_likelihoods + np.log(priors), axis=1)


def estimate_priors(log_likelihoods: Array) -> Array:
    """Each class's share of some unlabelled rows, by EM (Saerens et al. 2002): [classes]."""
    priors = even_priors(_STARTING_BAD_SHARE, log_likelihoods.shape[1] - 1)
    likelihoods = scipy.special.softmax(log_likelihoods, axis=1)
    for _ in range(_SHARE_ROUNDS):
        counts = priors * (likelihoods.T @ (1 / (likelihoods @ priors)))
        counts += _pseudo_counts(len(priors))
        priors = counts / counts.sum()
    return priors
