"""Phrases as a table spells them: words with Moses's escapes, and a space between."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from ...schemas.ragged import Array, offsets_of
from ...schemas.sentences import Text
from ..formats.escapes import escape
from ..formats.lines.spans import ByteSpans
from ..runtime.columns import concatenated_bytes, join_columns

_NO_BREAK_SPACE = "\xa0"
_BLANKS_TO_NO_BREAK_SPACES = str.maketrans({" ": _NO_BREAK_SPACE, "\t": _NO_BREAK_SPACE})


class PhraseSpeller:
    """Spells any spans of an unescaped text's tokens as phrases.

    It lays all the tokens out once, each followed by a space, so that a phrase is a slice of bytes.
    """

    def __init__(self, text: Text) -> None:
        words = spell_words(text.spellings)
        spaced_tokens = join_columns(words.take(text.codes.values), " ")
        self._bytes = concatenated_bytes(spaced_tokens).copy()
        self._token_offsets = offsets_of(pc.binary_length(spaced_tokens).to_numpy())

    def __call__(self, start: Array, end: Array) -> pa.Array:
        """A string for each phrase, given its first token's index and the index after its last."""
        byte_starts = self._token_offsets[start]
        byte_ends = self._token_offsets[end] - 1  # without the last token's space
        return ByteSpans(self._bytes, byte_starts, byte_ends).to_arrow().view(pa.large_string())


def spell_sentences(text: Text) -> pa.Array:
    """Each whole sentence spelt as a phrase. No sentence may be empty."""
    offsets = text.codes.offsets
    return PhraseSpeller(text)(offsets[:-1], offsets[1:])


def spell_words(words: Iterable[str]) -> pa.Array:
    """Each word spelt as a phrase."""
    return pa.array([_spell_word(word) for word in words], pa.large_string())


def _spell_word(word: str) -> str:
    """A word with Moses's escapes, and as exactly one token, since links count tokens.

    A blank in the word becomes a no-break space, and so does an empty word, such as a missing tag.
    """
    return escape(word).translate(_BLANKS_TO_NO_BREAK_SPACES) or _NO_BREAK_SPACE
