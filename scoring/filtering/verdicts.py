"""A pair's score, and the reasons that a low one can have."""

from typing import NamedTuple

MISALIGNED = "misaligned"
CUT_SHORT = "cut short"
PADDED = "padded"
UNTRANSLATED = "untranslated"
WRONG_LANGUAGE = "wrong language"
OTHER_NUMBERS = "other numbers"

LOW_SCORE = 0.5  # below this a pair is more likely bad than good
DECIMALS = 4  # of a score


class PairScore(NamedTuple):
    """How likely a pair is to be a good translation, and what is wrong with it if that is low."""

    score: float  # from 0 to 1
    reason: str  # such as "misaligned", or "" unless the score is below one half
