"""The confidence in a translation that the search made: an estimate of its chrF, from 0 to 1.

It is a logistic regression on signs of trouble, which `build` fits to the pairs that it held back.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from ...etl.writing.morphology.known_words import KnownWords
from ...etl.writing.source_sentence import SourceSentence
from ...schemas.ragged import Array
from ..decoding.rescored_search import SearchResult
from .problems import guessed_words, unknown_words

Signs = Mapping[str, float]

# Those of a system that has none of its own, and those that a fit on few pairs stays near.
_USUAL_WEIGHTS = {"bias": 2.57, "fluency": 0.29, "phrase": 0.33, "lexical": 0.38, "unknown": -2.73}
_PRIOR_STRENGTH = 1.0
_DECIMALS = 4  # that are stored
_NEWTON_STEPS = 12
_UNSURE_SHARE = (
    0.05  # of the held-back sentences of known words, whose confidence is a problem in itself
)
_LEAST_SENTENCES = 200  # from which that limit is found


def signs_of(sentence: SourceSentence, result: SearchResult, known_words: KnownWords) -> Signs:
    """All that the confidence in a sentence's best translation rests on."""
    lost, gained, support = result.doubts
    source_words = max(len(sentence.tokens), 1)
    uses = [known_words[word].uses for word in sentence.words if word in known_words]
    return result.opinions._asdict() | {
        "bias": 1.0,
        "length": math.log(source_words),
        "unknown": len(unknown_words(sentence, result)) / source_words,
        "guessed": bool(guessed_words(sentence)),
        "rarity": math.log1p(sum(1 / math.sqrt(max(count, 1)) for count in uses)),
        "doubted": bool(lost or gained),
        "doubted_share": min((len(lost) + len(gained)) / source_words, 1),
        "mean_support": fmean(support or [1]),
        "least_support": min(support, default=1),
    }


@dataclass(frozen=True)
class Confidence:
    """A weight for each of the `signs_of` a translation. One that it lacks counts for nothing."""

    weights: Mapping[str, float] = field(default_factory=_USUAL_WEIGHTS.copy)
    unsure_under: float = 0.0

    @classmethod
    def fit(cls, all_signs: Sequence[Signs], scores: Sequence[float]) -> Confidence:
        """The confidence that best foretells some translations' scores, which are from 0 to 1."""
        if not all_signs:
            return cls()
        names = list(all_signs[0])
        signs = np.array([[each[name] for name in names] for each in all_signs])
        prior = np.array([_USUAL_WEIGHTS.get(name, 0) for name in names])
        weights = np.zeros(len(names))
        for _ in range(_NEWTON_STEPS):
            estimates = _logistic(signs @ weights)
            gradient = signs.T @ (estimates - scores) + _PRIOR_STRENGTH * (weights - prior)
            hessian = (signs.T * estimates * (1 - estimates)) @ signs
            weights -= np.linalg.solve(hessian + _PRIOR_STRENGTH * np.eye(len(names)), gradient)
        of_known = estimates[[not each.get("unknown") for each in all_signs]]
        is_enough = len(of_known) >= _LEAST_SENTENCES
        unsure_under = np.quantile(of_known, _UNSURE_SHARE) if is_enough else 0
        named = dict(zip(names, weights.round(_DECIMALS).tolist(), strict=True))
        return cls(named, round(float(unsure_under), _DECIMALS))

    def __call__(self, signs: Signs) -> float:
        """The confidence in a translation that has these signs."""
        logit = sum(weight * signs[name] for name, weight in self.weights.items())
        return float(_logistic(np.array(logit)))


def _logistic(logits: Array) -> Array:
    """The logistic function, in a form that cannot overflow."""
    return (1 + np.tanh(logits / 2)) / 2
