"""How much of a sentence the rest of its corpus holds too.

A memory is full of near repeats, which new text is not. Weights that are tuned on near repeats
trust long phrase pairs too far, so `build` tunes on the more novel sentences.
"""

from collections import Counter
from collections.abc import Sequence

import polars as pl

_WINDOW_BYTES = 20  # about four English words, or seven Chinese characters
_TEXTS_AT_ONCE = 100_000


def familiar_shares(sentences: Sequence[str], corpus: pl.Series) -> list[float]:
    """For each of some sentences of a corpus, the share of its stretches that occur again there.

    A sentence that is shorter than one stretch counts as wholly familiar.
    """
    windows_by_sentence = [_windows(sentence) for sentence in sentences]
    patterns = list({window for windows in windows_by_sentence for window in windows})
    if not patterns:
        return [1.0] * len(sentences)
    uses = Counter[str]()
    for start in range(0, len(corpus), _TEXTS_AT_ONCE):
        texts = corpus.slice(start, _TEXTS_AT_ONCE)
        uses.update(texts.str.extract_many(patterns, overlapping=True).explode().drop_nulls())
    shares = []
    for windows in windows_by_sentence:
        repeated = sum(uses[window] > 1 for window in windows)
        shares.append(repeated / len(windows) if windows else 1.0)
    return shares


def _windows(sentence: str) -> list[str]:
    """A sentence in stretches that overlap by half. A character that is cut in two is dropped."""
    data = sentence.encode()
    starts = range(0, len(data) - _WINDOW_BYTES + 1, _WINDOW_BYTES // 2)
    return [data[start : start + _WINDOW_BYTES].decode(errors="ignore") for start in starts]
