"""Joins BPE (`un@@ known`) and SentencePiece (`▁un known`) pieces back into words."""

import numpy as np

from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Text
from ..runtime.distinct import distinct_slices

BPE = "BPE"
SENTENCEPIECE = "SentencePiece"

_BPE_MARK = "@@"  # ends every piece of a word but the last
_SENTENCEPIECE_MARK = "▁"  # opens the first piece of a word


def subword_scheme(text: Text) -> str | None:
    """The scheme by which a text was cut into subwords, or None if it is in whole words.

    It is SentencePiece if most sentences open with that mark, or else BPE if any token has BPE's.
    """
    opens_with_mark = _has_sentencepiece_mark(text)[_first_tokens(text)]  # [sentences with tokens]
    if 2 * opens_with_mark.sum() > len(opens_with_mark):
        return SENTENCEPIECE
    if any(map(_has_bpe_mark, text.spellings)):
        return BPE
    return None


def join_subwords(text: Text) -> tuple[Text, Array]:
    """The text in whole words, and whether each of the given tokens starts a word.

    The mask also serves as the number of words that each token became: 1 or 0.
    """
    scheme = subword_scheme(text)
    codes = text.codes.values
    starts_word = np.ones(len(codes), bool)  # [tokens]
    if scheme is None:
        return text, starts_word
    if scheme == BPE:
        is_continued = np.array([_has_bpe_mark(piece) for piece in text.spellings])  # [spellings]
        starts_word[1:] = ~is_continued[codes[:-1]]
        bare_pieces = [_without_bpe_mark(piece) for piece in text.spellings]
    else:
        starts_word = _has_sentencepiece_mark(text)
        bare_pieces = [piece.removeprefix(_SENTENCEPIECE_MARK) for piece in text.spellings]
    starts_word[_first_tokens(text)] = True  # no word runs on from the sentence before
    return _join_pieces(Text(text.codes, bare_pieces), starts_word), starts_word


def _join_pieces(pieces: Text, starts_word: Array) -> Text:
    """The text in which each piece that starts no word is glued to the piece before it."""
    piece_codes = pieces.codes.values
    word_offsets = np.append(np.flatnonzero(starts_word), len(piece_codes))  # [words + 1]
    word_codes, first_occurrences = distinct_slices(
        piece_codes, word_offsets[:-1], word_offsets[1:]
    )
    pieces_by_word = Text(Ragged(piece_codes, word_offsets), pieces.spellings)
    spellings = ["".join(word) for word in pieces_by_word.take(first_occurrences).to_lists()]
    sentence_offsets = offsets_of(starts_word)[pieces.codes.offsets]
    return Text(Ragged(word_codes, sentence_offsets), spellings)


def _first_tokens(text: Text) -> Array:
    """The index, among all of a text's tokens, of the first of each sentence that has any."""
    return text.codes.offsets[:-1][text.codes.lengths > 0]


def _has_sentencepiece_mark(text: Text) -> Array:
    """Whether each token of a text opens with SentencePiece's mark."""
    is_marked = np.array([piece.startswith(_SENTENCEPIECE_MARK) for piece in text.spellings], bool)
    return is_marked[text.codes.values]


def _has_bpe_mark(token: str) -> bool:
    """Whether a token is a BPE piece that the next one continues. The mark alone is a word."""
    return token.endswith(_BPE_MARK) and token != _BPE_MARK


def _without_bpe_mark(token: str) -> str:
    """A token without BPE's mark of continuation, if it has one."""
    return token.removesuffix(_BPE_MARK) if _has_bpe_mark(token) else token
