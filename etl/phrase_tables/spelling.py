"""Phrases as a table spells them: words with Moses's escapes, and a space between."""

import pyarrow as pa
import pyarrow.compute as pc

from ...schemas.ragged import Array, offsets_of
from ...schemas.sentences import Text
from ..text.columns import concatenated_bytes, join_columns
from ..text.spans import ByteSpans
from ..text.spelling import escape

_UNBROKEN = str.maketrans(" \t", "\xa0\xa0")


class PhraseSpeller:
    """Spells any runs of an unescaped text's tokens.

    Links count tokens, so each stays one: a blank in it, or an empty tag, is a no-break space.
    """

    def __init__(self, text: Text) -> None:
        words = [escape(word).translate(_UNBROKEN) or "\xa0" for word in text.spellings]
        tokens = join_columns(pa.array(words, pa.large_string()).take(text.codes.values), " ")
        self._data = concatenated_bytes(tokens).copy()
        self._starts = offsets_of(pc.binary_length(tokens).to_numpy())

    def __call__(self, start: Array, end: Array) -> pa.Array:
        """From the indices of each phrase's first token and of the one after its last."""
        spans = ByteSpans(self._data, self._starts[start], self._starts[end] - 1)
        return spans.to_arrow().view(pa.large_string())


def spell_sentences(text: Text) -> pa.Array:
    """No sentence may be empty."""
    return PhraseSpeller(text)(text.codes.offsets[:-1], text.codes.offsets[1:])
