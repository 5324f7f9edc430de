"""The ids by which a search names the target words of its steps."""

from collections.abc import Sequence

import numpy as np

from ....etl.text.vocabulary import Vocabulary
from ....schemas.ragged import Array
from ....schemas.sentences import Text
from ....schemas.symbols import UNKNOWN
from .pairs import COPY
from .sources import with_end_tokens

_NO_WORD = -1  # what the end token would be as a target word: nothing copies it


class StepWords:
    """The target vocabulary, with further ids for the words that copy some source sentences.

    A word outside the vocabulary that is spelt as a source word gets an id beyond the vocabulary,
    so that it can be scored as a copy. Such ids hold for this object only.
    """

    def __init__(self, vocabulary: Vocabulary, source: Text) -> None:
        self._vocabulary = vocabulary
        spellings = dict.fromkeys(source.spellings)
        self._extra_ids = {
            spelling: vocabulary.size + index for index, spelling in enumerate(spellings)
        }
        copies = source.map_tokens(self.ids(source.spellings))
        self._copy_ids = with_end_tokens(copies, _NO_WORD).values  # the word that copies a token

    def ids(self, words: Sequence[str]) -> Array:
        """The id of each of these target words."""
        ids = self._vocabulary.ids(words)
        for index in np.flatnonzero(ids == UNKNOWN).tolist():
            ids[index] = self._extra_ids.get(words[index], UNKNOWN)
        return ids

    def inputs(self, ids: Array) -> Array:
        """The vocabulary's ids, which the decoder reads. Those beyond it are unknown."""
        return np.where(ids < self._vocabulary.size, ids, UNKNOWN)

    def outputs(self, ids: Array, tokens: Array) -> Array:
        """What the output layer predicts for words that translate these source tokens.

        The tokens are numbered through all the sentences, with their end tokens.
        """
        return np.where(ids == self._copy_ids[tokens], COPY, self.inputs(ids))
