"""Joins BPE (`un@@ known`) and SentencePiece (`▁un known`) pieces back into words."""

import numpy as np

from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Text
from ..runtime.distinct import distinct_slices

BPE, SENTENCEPIECE = "BPE", "SentencePiece"


def subword_scheme(text: Text) -> str | None:
    """SentencePiece if most sentences start with its mark, or else BPE if any token has its."""
    marked = text.map_tokens(np.array([word.startswith("▁") for word in text.spellings], bool))
    starts = marked.values[marked.offsets[:-1][marked.lengths > 0]]
    if starts.sum() * 2 > len(starts):
        return SENTENCEPIECE
    return BPE if any(map(_continues, text.spellings)) else None


def join_subwords(text: Text) -> tuple[Text, Array]:
    """The text in whole words, and for each token how many words start with it: 1 or 0."""
    scheme, (codes, offsets) = subword_scheme(text), text.codes
    starts = np.ones(len(codes), bool)
    if scheme is None:
        return text, starts
    if scheme == BPE:
        starts[1:] = ~np.array([_continues(word) for word in text.spellings])[codes[:-1]]
        pieces = [word[:-2] if _continues(word) else word for word in text.spellings]
    else:
        starts = np.array([word.startswith("▁") for word in text.spellings])[codes]
        pieces = [word.removeprefix("▁") for word in text.spellings]
    starts[offsets[:-1][text.codes.lengths > 0]] = True

    first = np.flatnonzero(starts)
    words = Ragged(codes, np.append(first, len(codes)))
    joined, examples = distinct_slices(codes, first, words.offsets[1:])
    spellings = ["".join(pieces[code] for code in word) for word in words.take(examples).to_lists()]
    return Text(Ragged(joined, offsets_of(starts)[offsets]), spellings), starts


def _continues(token: str) -> bool:
    return token.endswith("@@") and len(token) > 2
