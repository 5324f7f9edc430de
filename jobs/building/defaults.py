"""`build`'s choice of models, search limits and starting weights.

They were chosen on the dev set of the English-French benchmark, within the times that
docs/translating.md gives.
"""

from typing import Any

from ...scoring.nbest.weights import Weights

Table = dict[str, Any]  # one table of a recipe

SEARCH_LIMITS = {
    "quick": {"pop_limit": 60, "table_limit": 20, "distortion_limit": 6},
    "full": {"pop_limit": 200, "table_limit": 30, "distortion_limit": 6, "nbest_size": 300},
}
TUNING = {"runs": 1, "method": "expected-bleu", "rounds": 4}

# Tuning takes short steps, and so ends better the nearer it starts. These are typical tuned
# weights, rounded.
STARTING_WEIGHTS: Weights = {
    "LexicalReordering0": [0.06, 0.05, 0.07, 0.07, 0.03, 0.02, 0.03, 0.0],
    "Distortion0": [0.01],
    "WordPenalty0": [-0.12],
    "PhrasePenalty0": [0.045],
    "TranslationModel0": [0.02, 0.022, 0.022, 0.014],
    "LM0": [0.03],
    "OSM0": [0.02],
    "OSMGapWidth0": [-0.025],
    "OSMGaps0": [0.1],
    "EndLM0": [0.02],
    "NNJM0": [0.035],
}

_SMALL_CORPUS_PAIRS = 5_000  # with fewer, a network in the search learns too little to pay
_LARGE_CORPUS_PAIRS = 150_000  # with more, fewer passes over the pairs are enough
_PAIRS_PER_KNOWN_WORD = 4  # a network's vocabulary grows with the corpus, between these limits
_LEAST_VOCABULARY = 12_000
_MOST_VOCABULARY = 50_000


def search_models(pair_count: int) -> dict[str, Table]:
    """The models in the search, each with its settings, for a corpus of so many pairs."""
    models: dict[str, Table] = {"lm": {}, "osm": {}, "endlm": {"order": 6}}
    if pair_count >= _SMALL_CORPUS_PAIRS:
        models["nnjm"] = {
            "embedding_width": 64,
            "hidden_width": 128,
            "vocabulary": _vocabulary_size(pair_count),
            "samples": 300,
            "epochs": 2 if pair_count > _LARGE_CORPUS_PAIRS else 4,
            "learning_rate": 0.003,
            "embedding_rate": 0.01,
        }
    return models


def rescoring_models(pair_count: int) -> dict[str, Table]:
    """The models that a full system rescores with, each with its settings."""
    best = {
        "vocabulary": _vocabulary_size(pair_count),
        "samples": 400,
        "epochs": 3 if pair_count > _LARGE_CORPUS_PAIRS else 5,
        "dropout": 0.1,
    }
    return {"best": best}


def _vocabulary_size(pair_count: int) -> int:
    """How many words of each side a network tells apart."""
    return min(max(pair_count // _PAIRS_PER_KNOWN_WORD, _LEAST_VOCABULARY), _MOST_VOCABULARY)
