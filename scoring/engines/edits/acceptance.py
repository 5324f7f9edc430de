"""When to accept an edit: a logistic regression on the evidence for it.

`python -m benchmarks.engines WORK fit` learns the weights from the first 40% of each set of
engines' outputs, and validates them by leaving out one whole set at a time.
"""

from typing import NamedTuple

import numpy as np

from .evidence import Testimony, attested_share

_SHARPNESS = 8  # a pair's weight in the close vote falls by e for each eighth of closeness


class Features(NamedTuple):
    """The evidence for an edit, or the weight of each part of it."""

    # Of the witnesses, whose sources have the edit's source words.
    vote: float
    close_vote: float
    supporters: float  # a logarithm, as all counts are
    closest_supporter: float
    closest_opponent: float
    # Of the pairs that are closest to the sentence, whatever words they have.
    neighbours_vote: float
    gained_ngrams_attested: float
    lost_ngrams_attested: float
    # Of the edit and its sentence.
    is_in_rebuilt: float
    is_in_own: float
    is_in_match: float
    corrects_address: float
    lost_words: float
    sentence_words: float
    likeness_to_own: float  # an engine that writes much like the system knows the memory already
    constant: float = 1.0


WEIGHTS = Features(
    vote=0.86,
    close_vote=1.51,
    supporters=0.27,
    closest_supporter=0.41,
    closest_opponent=-0.73,
    neighbours_vote=0.7,
    gained_ngrams_attested=0.89,
    lost_ngrams_attested=-0.5,
    is_in_rebuilt=0.74,
    is_in_own=0.09,
    is_in_match=-0.11,
    corrects_address=0.78,
    lost_words=0.45,
    sentence_words=0.51,
    likeness_to_own=-1.49,
    constant=-2.71,
)


def memory_features(witnesses: Testimony, neighbours: Testimony) -> dict[str, float]:
    """Those of an edit's features that come from the memory. It has at least one witness."""
    closeness = witnesses.closeness
    shares = np.exp(_SHARPNESS * closeness)
    return {
        "vote": witnesses.votes.sum() / (len(witnesses.pairs) + 1),
        "close_vote": np.average(witnesses.votes, weights=shares),
        "supporters": np.log1p(witnesses.supports.sum()),
        "closest_supporter": closeness[witnesses.supports].max(initial=0),
        "closest_opponent": closeness[witnesses.opposes].max(initial=0),
        "neighbours_vote": neighbours.votes.sum() / (len(neighbours.pairs) + 1),
        "gained_ngrams_attested": attested_share(neighbours.gained),
        "lost_ngrams_attested": attested_share(neighbours.lost),
    }
