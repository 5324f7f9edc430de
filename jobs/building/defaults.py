"""`build`'s choice of models, search limits and starting weights.

They were chosen on both benchmarks' dev sets.
"""

import math
from typing import Any, NamedTuple

from ...scoring.nbest.weights import Weights
from ...training.networks.swaps.word_pairs import REACH
from .traits import CorpusTraits

Table = dict[str, Any]  # one table of a recipe

_SEARCH_LIMITS = {
    "quick": {"pop_limit": 60, "table_limit": 15},
    "full": {"pop_limit": 200, "table_limit": 30, "nbest_size": 300, "beam_width": 12},
}
_SHORT_DISTORTION = 6
_LONG_DISTORTION = REACH  # as far as `swaps` sees
_WIDENED_LIMITS = ("pop_limit", "beam_width")
_WIDENING = 2  # of those limits, for the many orders that long jumps allow
# Weights that suit a narrow search suit a wide one too, and are found sooner.
TUNING = {"runs": 1, "method": "expected-bleu", "pop_limit": 80, "table_limit": 15}
TUNING_ROUNDS = {"quick": 4, "full": 6}

# Tuning takes short steps, and so ends better the nearer it starts. These are typical tuned
# weights, rounded.
_STARTING_WEIGHTS: Weights = {
    "LexicalReordering0": [0.06, 0.05, 0.07, 0.07, 0.03, 0.02, 0.03, 0.0],
    "Distortion0": [0.01],
    "WordPenalty0": [-0.12],
    "PhrasePenalty0": [0.045],
    "TranslationModel0": [0.02, 0.022, 0.022, 0.014],
    "OSM0": [0.02],
    "OSMGapWidth0": [-0.025],
    "OSMGaps0": [0.1],
    "NNJM0": [0.035],
    "Swaps0": [0.02],
}
_LANGUAGE_MODEL_WEIGHT = 0.03  # which the language models share
# Weights that are tuned on fewer sentences fit their noise: on 50, those of a phrase pair's
# probabilities may turn negative. The noise falls as the square root of their number.
_ENOUGH_DEV_SENTENCES = 1_000

_SMALL_CORPUS_PAIRS = 5_000  # with fewer, a network in the search learns too little to pay
_LEAST_PRUNED_PAIRS = 25_000  # a smaller corpus has little but what is rare, and little to save
# `osm` has most of the n-grams, and the phrase pairs already hold what its rare ones know. Pruning
# a language model so would cost up to 1 BLEU.
_PRUNED_OPERATIONS = "0 0 1"
_MEDIUM_CORPUS_PAIRS = 40_000
_LARGE_CORPUS_PAIRS = 150_000
_LIKE_DEV = {"like": "dev"}
_PAIRS_PER_KNOWN_WORD = 4  # a network's vocabulary grows with the corpus, between these limits
_LEAST_VOCABULARY = 12_000
_MOST_VOCABULARY = 50_000


class _Epochs(NamedTuple):
    """A network's passes over the pairs, by the size of the corpus. A larger one needs fewer."""

    small: int
    medium: int
    large: int


def search_limits(effort: str, traits: CorpusTraits) -> Table:
    """The limits of the search, whose jumps are as long as the pair of languages needs."""
    limits = _SEARCH_LIMITS[effort]
    if traits.long_jump <= _SHORT_DISTORTION:
        return limits | {"distortion_limit": _SHORT_DISTORTION}
    widened = {name: _WIDENING * limits[name] for name in _WIDENED_LIMITS if name in limits}
    return limits | widened | {"distortion_limit": _LONG_DISTORTION}


def search_models(traits: CorpusTraits) -> dict[str, Table]:
    """The models in the search, each with its settings."""
    pair_count = traits.pair_count
    models: dict[str, Table] = {"lm": {}, "osm": {}}
    if traits.has_domain:
        models["lm-of-domain"] = {"model": "lm"} | _LIKE_DEV
    if pair_count >= _LEAST_PRUNED_PAIRS:
        models["osm"] = {"prune": _PRUNED_OPERATIONS}
    if pair_count >= _SMALL_CORPUS_PAIRS:
        models["nnjm"] = {
            "embedding_width": 64,
            "hidden_width": 128,
            "vocabulary": _vocabulary_size(pair_count),
            "samples": 300,
            "learning_rate": 0.003,
            "embedding_rate": 0.01,
        } | _passes(traits, _Epochs(small=4, medium=3, large=2))
        models["swaps"] = _passes(traits, _Epochs(small=3, medium=3, large=1))
    return models


def rescoring_models(traits: CorpusTraits) -> dict[str, Table]:
    """The models that a full system rescores with, each with its settings."""
    best = {
        "vocabulary": _vocabulary_size(traits.pair_count),
        "samples": 400,
        "dropout": 0.1,
        "near_words": 2,
        "coverage": True,
    }
    return {"best": best | _passes(traits, _Epochs(small=5, medium=5, large=3))}


def starting_weights(models: dict[str, Table]) -> Weights:
    """The weights from which a search with these models is tuned."""
    count = sum(table.get("model", name) == "lm" for name, table in models.items())
    shares = {f"LM{number}": [_LANGUAGE_MODEL_WEIGHT / count] for number in range(count)}
    return _STARTING_WEIGHTS | shares


def shrinkage(dev_sentences: int) -> float:
    """How far weights that are tuned on so many sentences go back to the starting ones."""
    return max(0.0, 1 - math.sqrt(dev_sentences / _ENOUGH_DEV_SENTENCES))


def _passes(traits: CorpusTraits, epochs: _Epochs) -> Table:
    """A network's epochs. Where most of them take only a domain, they are a small corpus's."""
    if traits.has_domain:
        return {"epochs": epochs.small} | _LIKE_DEV
    if traits.pair_count > _LARGE_CORPUS_PAIRS:
        return {"epochs": epochs.large}
    return {"epochs": epochs.medium if traits.pair_count > _MEDIUM_CORPUS_PAIRS else epochs.small}


def _vocabulary_size(pair_count: int) -> int:
    """How many words of each side a network tells apart."""
    return min(max(pair_count // _PAIRS_PER_KNOWN_WORD, _LEAST_VOCABULARY), _MOST_VOCABULARY)
