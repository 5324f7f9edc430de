"""How much of a sentence the rest of its corpus holds too.

A memory is full of near repeats, and its sentences share their page's words. New text has neither
advantage. So `build` tunes and scores on the more novel sentences: the others flatter its score,
and teach the weights to trust long phrase pairs too far.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

FAMILIARITY = "familiarity"  # the share of a sentence's n-grams that the other pairs have too
MOST_FAMILIARITY = 0.8  # beyond it, even a corpus's most novel pairs are near repeats
TEST_NOVEL_SHARE = 0.25  # of some pairs, the most novel ones that score about as new documents do
MAX_HELD_CHARACTERS = 400  # of a source. A longer one is a paragraph, which is slow to tune on.

_LONGEST_NGRAM = 4  # as in BLEU
_TEXTS_AT_ONCE = 20_000
_ACCELERATOR_MARKS = "[~_&]"
_UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED_SCRIPTS}]|[\p{{L}}\p{{M}}--[{_UNSPACED_SCRIPTS}]]+"


def most_novel(pairs: pl.DataFrame, count: int, corpus: pl.Series) -> pl.DataFrame:
    """Those of some pairs that have the least FAMILIARITY, in their order and with that column."""
    shares = familiar_shares(pairs["source"].to_list(), corpus)
    rows = np.argsort(shares, kind="stable")[:count]
    return pairs.with_columns(pl.Series(FAMILIARITY, shares))[np.sort(rows)]


def familiar_shares(sentences: Sequence[str], corpus: pl.Series) -> list[float]:
    """For each of some sentences of a corpus, the share of its n-grams that others have too.

    Case, numbers and punctuation do not count. A sentence without words is wholly familiar.
    """
    own_uses = [_ngrams(words) for words in _words(pl.Series(sentences, dtype=pl.String)).to_list()]
    patterns = list({ngram for uses in own_uses for ngram in uses})
    if not patterns:
        return [1.0] * len(sentences)
    corpus_uses = Counter[str]()
    for start in range(0, len(corpus), _TEXTS_AT_ONCE):
        texts = " " + _words(corpus.slice(start, _TEXTS_AT_ONCE)).list.join(" ") + " "
        found = texts.str.extract_many(patterns, overlapping=True).explode().drop_nulls()
        corpus_uses.update(dict(found.value_counts().iter_rows()))

    shares = []
    for uses in own_uses:
        familiar = sum(count for ngram, count in uses.items() if corpus_uses[ngram] > count)
        shares.append(familiar / uses.total() if uses else 1.0)
    return shares


def _words(texts: pl.Series) -> pl.Series:
    """Each text's words in lower case. In a script without spaces, each character is one."""
    unmarked = texts.str.replace_all(_ACCELERATOR_MARKS, "")
    return unmarked.str.to_lowercase().str.extract_all(_WORD)


def _ngrams(words: Sequence[str]) -> Counter[str]:
    """How often a sentence has each n-gram, which is written with a space at both ends."""
    ngrams = Counter[str]()
    for order in range(1, _LONGEST_NGRAM + 1):
        for start in range(len(words) - order + 1):
            ngrams[f" {' '.join(words[start : start + order])} "] += 1
    return ngrams
