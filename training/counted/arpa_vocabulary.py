"""The words of an imported ARPA file, and the ids that its table gives them."""

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.formats.escapes import unescape
from ...etl.runtime.hashes import hash_strings
from ...schemas.errors import DbicsError
from ...schemas.ragged import Array
from ...schemas.symbols import END, FIRST_WORD, PAD, START, UNKNOWN
from ..sequences.labels import escape_words
from .arpa_writing import ARPA_SYMBOLS
from .lookup import look_up_ids

NOT_A_UNIGRAM = PAD  # an id that no word of the file has; UNKNOWN is that of its <unk>

_SYMBOL_IDS = {symbol: symbol_id for symbol_id, symbol in ARPA_SYMBOLS.items()} | {"<UNK>": UNKNOWN}
_CASED_ONE_IN = 10  # a model is cased if more than one word in so many has a capital


def check_unigrams(path: UPath, unigrams: list[str], keep_case: bool) -> None:
    """Refuse unigrams that repeat or lack <s> or </s>, and a cased model unless `keep_case`."""
    distinct_words = set(unigrams)
    boundaries = {ARPA_SYMBOLS[START], ARPA_SYMBOLS[END]}
    if len(distinct_words) < len(unigrams) or not boundaries <= distinct_words:
        raise DbicsError(f"{path} must list <s>, </s> and each of its words once as unigrams")
    if keep_case:
        return
    words = _without_symbols(unigrams)
    capitalised_count = sum(word != word.lower() for word in words)
    if capitalised_count * _CASED_ONE_IN > len(words):
        raise DbicsError(f"{path} has many words with capitals: give --keep-case")


class ArpaVocabulary:
    """The vocabulary of a table, made from an ARPA file's unigrams.

    `hashes` and `spellings` are what the table stores, with words escaped as dbics escapes them.
    `ids` takes words as the file spells them, and `unigram_ids` has the id of each unigram in the
    file's order.
    """

    def __init__(self, unigrams: list[str]) -> None:
        words = _without_symbols(unigrams)
        spellings = _stored_spellings(words)
        hashes = hash_strings(spellings)
        by_hash = np.argsort(hashes)
        self.hashes = hashes[by_hash]
        self.spellings = spellings.take(by_hash)
        self.id_count = FIRST_WORD + len(words)

        id_of_word = dict(_SYMBOL_IDS)
        for word_id, index in enumerate(by_hash, FIRST_WORD):
            id_of_word[words[index]] = word_id
        self.unigram_ids = np.array([id_of_word[word] for word in unigrams])

        # The file's own spellings form a second vocabulary, whose ids map to the table's.
        file_hashes = hash_strings(pa.array(unigrams))
        by_file_hash = np.argsort(file_hashes)
        self._file_hashes = file_hashes[by_file_hash]
        special_ids = np.full(FIRST_WORD, NOT_A_UNIGRAM)
        self._id_of_file_id = np.append(special_ids, self.unigram_ids[by_file_hash])

    def ids(self, words: pa.Array) -> Array:
        """The table's id for each of some words of the file, or NOT_A_UNIGRAM."""
        file_ids = look_up_ids(self._file_hashes, hash_strings(words))
        return self._id_of_file_id[file_ids]


def _without_symbols(unigrams: list[str]) -> list[str]:
    """The unigrams other than <s>, </s> and <unk>."""
    return [word for word in unigrams if word not in _SYMBOL_IDS]


def _stored_spellings(words: list[str]) -> pa.Array:
    """The words escaped as dbics escapes them, whether or not the file did.

    A word stays as it is if another has its escaped spelling, as `it's` does beside `it&apos;s`.
    """
    escaped_words = escape_words([unescape(word) for word in words]).to_pylist()
    taken = set(words)
    spellings = []
    for word, escaped_word in zip(words, escaped_words, strict=True):
        spellings.append(word if escaped_word in taken else escaped_word)
        taken.add(escaped_word)
    return pa.array(spellings, pa.large_string())
