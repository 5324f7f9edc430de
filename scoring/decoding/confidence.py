"""The confidence in a translation that the search made: an estimate of its chrF, from 0 to 1.

It is a logistic regression on probabilities that mean the same under any tuned weights. It was
fitted to sentence chrF on the English-French dev set, as a small and a large system translated it.
Phrase lengths and the margin over the second-best translation added nothing there.
"""

import math
from typing import NamedTuple

import numpy as np

from ...schemas.ragged import Array
from .translations import Translations

_BIAS = 2.57
_FLUENCY_WEIGHT = 0.29
_PHRASE_WEIGHT = 0.33
_LEXICAL_WEIGHT = 0.38
_UNKNOWN_WEIGHT = -2.73

_LANGUAGE_MODEL = ("LM0", 0)
_PHRASE_PROBABILITY = ("TranslationModel0", 2)  # p(e|f)
_LEXICAL_WEIGHTING = ("TranslationModel0", 3)  # lex(e|f)
_WORD_PENALTY = ("WordPenalty0", 0)  # minus the number of target words
_USUAL_FLUENCY = -4.0  # stands in for a search without a language model


class Evidence(NamedTuple):
    """What the models say of one translation, as log probabilities for each word."""

    fluency: float  # the language model's, by target word and the sentence's end
    phrase: float  # p(e|f), by source word
    lexical: float  # lex(e|f), by target word

    def confidence(self, unknown_share: float) -> float:
        """The confidence, given the share of the source's tokens that are unknown words."""
        logit = _BIAS + _FLUENCY_WEIGHT * self.fluency
        logit += _PHRASE_WEIGHT * self.phrase
        logit += _LEXICAL_WEIGHT * self.lexical
        logit += _UNKNOWN_WEIGHT * unknown_share
        return 1 / (1 + math.exp(-logit))


def gather_evidence(translations: Translations, rows: Array) -> list[Evidence]:
    """The evidence on each of these translations."""
    features = dict(zip(translations.columns, translations.features[rows].T, strict=True))
    source_lengths = translations.options.hypotheses.trees.heads.lengths
    source_words = np.maximum(source_lengths[translations.sentence[rows]], 1)
    target_words = np.maximum(-features[_WORD_PENALTY], 1)

    fluency = np.full(len(rows), _USUAL_FLUENCY)
    if _LANGUAGE_MODEL in features:
        fluency = features[_LANGUAGE_MODEL] / (target_words + 1)
    phrase = features[_PHRASE_PROBABILITY] / source_words
    lexical = features[_LEXICAL_WEIGHTING] / target_words
    return list(map(Evidence, fluency.tolist(), phrase.tolist(), lexical.tolist()))
