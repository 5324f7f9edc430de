"""The confidence in a translation that the search made: an estimate of its chrF, from 0 to 1."""

import numpy as np

from ...schemas.ragged import Array
from ..decoding.translations import Translations


def estimate_confidence(translations: Translations, rows: Array) -> Array:
    """The confidence in each of these translations."""
    phrases = translations.used_options.lengths[rows]
    words = translations.options.hypotheses.trees.heads.lengths[translations.sentence[rows]]
    return 1 - phrases / np.maximum(words + 1, 1)
