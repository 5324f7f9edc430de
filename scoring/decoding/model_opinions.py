"""What the search's models say of a translation, in figures that no tuned weight affects."""

from typing import NamedTuple

import numpy as np

from .translations import Translations

_LANGUAGE_MODEL = ("LM0", 0)
_INVERSE_PROBABILITY = ("TranslationModel0", 0)  # p(f|e)
_PHRASE_PROBABILITY = ("TranslationModel0", 2)  # p(e|f)
_LEXICAL_WEIGHTING = ("TranslationModel0", 3)  # lex(e|f)
_WORD_PENALTY = ("WordPenalty0", 0)  # minus the number of target words
_USUAL_FLUENCY = -4.0  # stands in for a search without a language model


class Opinions(NamedTuple):
    """One translation's log probabilities for each word, and how its phrases were put together."""

    fluency: float  # the language model's, by target word and the sentence's end
    phrase: float  # p(e|f), by source word
    inverse: float  # p(f|e), by source word
    lexical: float  # lex(e|f), by target word
    seams: float  # between two phrases, by source word


def gather_opinions(translations: Translations) -> list[Opinions]:
    """The opinions on each translation."""
    features = dict(zip(translations.columns, translations.features.T, strict=True))
    source_lengths = translations.options.hypotheses.trees.heads.lengths
    source_words = np.maximum(source_lengths[translations.sentence], 1)
    target_words = np.maximum(-features[_WORD_PENALTY], 1)

    fluency = np.full(len(translations), _USUAL_FLUENCY)
    if _LANGUAGE_MODEL in features:
        fluency = features[_LANGUAGE_MODEL] / (target_words + 1)
    columns = [
        fluency,
        features[_PHRASE_PROBABILITY] / source_words,
        features[_INVERSE_PROBABILITY] / source_words,
        features[_LEXICAL_WEIGHTING] / target_words,
        (translations.used_options.lengths - 1) / source_words,
    ]
    return [Opinions(*row) for row in np.column_stack(columns).tolist()]
