"""`build`'s choice of models, search limits and starting weights.

They were chosen on both benchmarks' dev sets.
"""

from typing import Any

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
TUNING = {"runs": 1, "method": "expected-bleu", "rounds": 6, "pop_limit": 80, "table_limit": 15}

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

_SMALL_CORPUS_PAIRS = 5_000  # with fewer, a network in the search learns too little to pay
_LEAST_PRUNED_PAIRS = 25_000  # a smaller corpus has little but what is rare, and little to save
# `osm` has most of the n-grams, and the phrase pairs already hold what its rare ones know. Pruning
# a language model so would cost up to 1 BLEU.
_PRUNED_OPERATIONS = "0 0 1"
_LARGE_CORPUS_PAIRS = 150_000  # with more, fewer passes over the pairs are enough
_MORE_EPOCHS = 2  # where a pass is short
_LIKE_DEV = {"like": "dev"}
_PAIRS_PER_KNOWN_WORD = 4  # a network's vocabulary grows with the corpus, between these limits
_LEAST_VOCABULARY = 12_000
_MOST_VOCABULARY = 50_000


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
        } | _passes(traits, fewest=2)
        models["swaps"] = _passes(traits, fewest=1)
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
    return {"best": best | _passes(traits, fewest=3)}


def starting_weights(models: dict[str, Table]) -> Weights:
    """The weights from which a search with these models is tuned."""
    count = sum(table.get("model", name) == "lm" for name, table in models.items())
    shares = {f"LM{number}": [_LANGUAGE_MODEL_WEIGHT / count] for number in range(count)}
    return _STARTING_WEIGHTS | shares


def _passes(traits: CorpusTraits, fewest: int) -> Table:
    """A network's epochs: the fewest for a large corpus, unless most of them take only a domain."""
    if traits.has_domain:
        return {"epochs": fewest + _MORE_EPOCHS} | _LIKE_DEV
    is_large = traits.pair_count > _LARGE_CORPUS_PAIRS
    return {"epochs": fewest if is_large else fewest + _MORE_EPOCHS}


def _vocabulary_size(pair_count: int) -> int:
    """How many words of each side a network tells apart."""
    return min(max(pair_count // _PAIRS_PER_KNOWN_WORD, _LEAST_VOCABULARY), _MOST_VOCABULARY)
