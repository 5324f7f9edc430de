"""Joins BPE (`un@@ known`) and SentencePiece (`▁un known`) pieces back into words."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Text
from ..formats.escapes import unescape
from ..runtime.distinct import distinct_slices

BPE = "BPE"
SENTENCEPIECE = "SentencePiece"

JOINER = "\N{HALFWIDTH BLACK SQUARE}"  # ends each part of a compound that dbics cut, but the last
_BPE_MARK = "@@"  # ends every piece of a word but the last
_SENTENCEPIECE_MARK = "▁"  # opens the first piece of a word
# SentencePiece spells a character that its model lacks as a piece for each byte of its UTF-8.
_BYTE_PIECE = re.compile(r"<0x([0-9A-Fa-f]{2})>")
# Of a training text's tokens. Fewer marks than this belong to stray words, and not to pieces.
_MIN_MARKED_SHARE = 0.002


def is_modifier(word: str) -> bool:
    """Whether a token is a part of a compound, which the next one continues."""
    return len(word) > 1 and word.endswith(JOINER)


def compounds_as_bpe(text: Text) -> Text:
    """The text with BPE's mark for each joiner, so that `join_subwords` joins its compounds too."""
    spellings = [word[:-1] + _BPE_MARK if is_modifier(word) else word for word in text.spellings]
    return Text(text.codes, spellings)


def subword_scheme(text: Text) -> str:
    """The scheme by which to join a text: SentencePiece if most sentences open with its mark.

    Otherwise it is BPE, which leaves text in whole words as it is.
    """
    opens_with_mark = _has_sentencepiece_mark(text)[_first_tokens(text)]  # [sentences with tokens]
    return SENTENCEPIECE if 2 * opens_with_mark.sum() > len(opens_with_mark) else BPE


def vocabulary_scheme(words: pa.Array, counts: Array) -> str | None:
    """The scheme of a text that has these words so many times each, or None for whole words."""
    marked_words = {
        SENTENCEPIECE: pc.starts_with(words, _SENTENCEPIECE_MARK),
        BPE: pc.match_like(words, f"_%{_BPE_MARK}"),  # at least one character, and then the mark
    }
    for scheme, is_marked in marked_words.items():
        marked_count = counts[is_marked.to_numpy(zero_copy_only=False)].sum()
        if marked_count > _MIN_MARKED_SHARE * counts.sum():
            return scheme
    return None


def join_subwords(text: Text, scheme: str | None = None) -> tuple[Text, Array]:
    """The text in whole words, and whether each of the given tokens starts a word.

    The mask also serves as the number of words that each token became: 1 or 0. Give the `scheme`
    if the text is only a part of a file, so that all the parts are joined alike.
    """
    codes = text.codes.values
    starts_word = np.ones(len(codes), bool)  # [tokens]
    if (scheme or subword_scheme(text)) == SENTENCEPIECE:
        bare_pieces = [_sentencepiece_bytes(piece) for piece in text.spellings]
        starts_word = _sentencepiece_word_starts(text, bare_pieces)
    elif any(map(_has_bpe_mark, text.spellings)):
        bare_pieces = [_without_bpe_mark(piece).encode() for piece in text.spellings]
        is_continued = np.array([_has_bpe_mark(piece) for piece in text.spellings])  # [spellings]
        starts_word[1:] = ~is_continued[codes[:-1]]
    else:
        return text, starts_word
    starts_word[_first_tokens(text)] = True  # no word runs on from the sentence before
    return _join_pieces(text.codes, bare_pieces, starts_word), starts_word


def _join_pieces(pieces: Ragged, bare_pieces: list[bytes], starts_word: Array) -> Text:
    """The text in which each piece that starts no word is glued to the piece before it.

    `pieces` holds indices into `bare_pieces`. Bytes that make no character become U+FFFD.
    """
    word_offsets = np.append(np.flatnonzero(starts_word), len(pieces.values))  # [words + 1]
    word_codes, first_occurrences = distinct_slices(
        pieces.values, word_offsets[:-1], word_offsets[1:]
    )
    spellings = []
    for word in Ragged(pieces.values, word_offsets).take(first_occurrences).to_lists():
        word_bytes = b"".join(bare_pieces[code] for code in word)
        spellings.append(word_bytes.decode(errors="replace"))
    sentence_offsets = offsets_of(starts_word)[pieces.offsets]
    return Text(Ragged(word_codes, sentence_offsets), spellings)


def _sentencepiece_bytes(piece: str) -> bytes:
    """What a piece adds to its word, in UTF-8. A lone mark or a blank byte adds nothing."""
    byte_piece = _BYTE_PIECE.fullmatch(unescape(piece))
    if byte_piece:
        return bytes.fromhex(byte_piece[1]).strip()
    return piece.removeprefix(_SENTENCEPIECE_MARK).encode()


def _sentencepiece_word_starts(text: Text, bare_pieces: list[bytes]) -> Array:
    """Whether each piece starts a word: it has the mark, or it is a blank, which adds nothing.

    A run of blanks starts one word with the piece after it, and none at a sentence's end.
    """
    is_blank = np.array([not piece for piece in bare_pieces], bool)[text.codes.values]  # [tokens]
    starts_word = _has_sentencepiece_mark(text) | is_blank
    starts_word[1:] &= ~is_blank[:-1]

    filled_before = offsets_of(~is_blank)  # [tokens + 1]
    sentence_ends = np.repeat(text.codes.offsets[1:], text.codes.lengths)  # [tokens]
    has_text_ahead = filled_before[sentence_ends] > filled_before[:-1]
    return starts_word & has_text_ahead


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
