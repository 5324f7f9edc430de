"""How far a system may be trusted with a sentence, which may lie outside its corpus's domain.

A word's rarity is the log of how many times rarer it is than a common word. A sentence of the
domain has few rare words, and on any other the engine is by far the better translator.
"""

import numpy as np

from ...etl.text.spelling import normalised
from ...etl.text.vocabulary import Vocabulary
from ...schemas.ragged import Array
from ...schemas.sentences import Text
from ...schemas.symbols import FIRST_WORD

# A common word makes up this share of the corpus, with a count between these limits.
_COMMON_SHARE = 1e-4
_COMMON_COUNTS = (3, 100)
_PSEUDO_COUNT = 0.5
_SPARE_WORDS = 2  # common ones that each sentence gains, so that one rare word decides no label
# Trust falls from 1 to 0 between these mean rarities. They were chosen on the English-French dev
# set, and on every other sentence of the PUD treebank.
_TRUSTED_RARITY = 0.4
_DISTRUSTED_RARITY = 0.6


class Trust:
    """Rates sentences by the words of a corpus's source side."""

    def __init__(self, vocabulary: Vocabulary, keep_case: bool) -> None:
        self._vocabulary = vocabulary
        self._keep_case = keep_case
        counts = np.append(np.zeros(FIRST_WORD), vocabulary.entries["count"].to_numpy())  # [ids]
        common_count = np.clip(_COMMON_SHARE * counts.sum(), *_COMMON_COUNTS)
        self._rarities = np.log(common_count / (counts + _PSEUDO_COUNT)).clip(min=0)

    def rate(self, sentences: Text) -> Array:
        """The trust in each sentence, from 0 to 1. Only its words of letters count."""
        text = normalised(sentences, self._keep_case)
        is_word = np.array([spelling.isalpha() for spelling in text.spellings], bool)
        rarities = self._rarities[self._vocabulary.ids(text.spellings)] * is_word
        word_counts = text.map_tokens(is_word).sums()
        mean_rarities = text.map_tokens(rarities).sums() / (word_counts + _SPARE_WORDS)
        return np.interp(mean_rarities, [_TRUSTED_RARITY, _DISTRUSTED_RARITY], [1.0, 0.0])
