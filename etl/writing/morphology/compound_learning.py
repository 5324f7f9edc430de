"""Learns whether a corpus's target language makes compounds, and of which parts."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

import pyarrow as pa

from ....schemas.arrow import WORD_COUNTS
from ..segmentation.letter_case import fold
from .compounds import LINKING_LETTERS, MAX_WORD_LETTERS, MIN_PART_LETTERS, Compounds, Modifier

_WORD = re.compile(rf"\b[^\W\d_]{{{MIN_PART_LETTERS},{MAX_WORD_LETTERS}}}\b")
_MOST_LOST_LETTERS = 2  # of a word that becomes a modifier, as in Farb(e)schema
_COMMONEST_WORDS = 100_000
# German catalogues have a third, and Russian ones and French manuals under a twentieth.
_LEAST_COMPOUND_SHARE = 0.15
_LEAST_COMPOUNDS = 200


def count_target_words(language: str, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from pairs of texts to WORD_COUNTS of the target's words that their source lacks.

    A word that is copied, such as a name in a program, is not of the target language.
    """
    counts = Counter[str]()
    sources, targets = pairs["source"].to_pylist(), pairs["target"].to_pylist()
    for source, target in zip(sources, targets, strict=True):
        counts.update(word for word in _WORD.findall(target) if word not in source)
    words = [fold(word, language) for word in counts]
    return pa.record_batch([["target"] * len(words), words, list(counts.values())], WORD_COUNTS)


def learn_compounds(counts: pa.Table) -> Compounds:
    """The compounds among a corpus's summed WORD_COUNTS, or none if it has only a few."""
    commonest = counts.sort_by([("count", "descending"), ("word", "ascending")])[:_COMMONEST_WORDS]
    uses = dict(zip(commonest["word"].to_pylist(), commonest["count"].to_pylist(), strict=True))
    compounds = Compounds(uses, _possible_modifiers(uses))
    all_parts = [parts for parts in map(compounds.parts, uses) if len(parts) > 1]
    if len(all_parts) < max(_LEAST_COMPOUNDS, _LEAST_COMPOUND_SHARE * len(uses)):
        return Compounds()
    return replace(compounds, heads=frozenset(parts[-1] for parts in all_parts))


def _possible_modifiers(uses: dict[str, int]) -> dict[str, Modifier]:
    """Each start of a word that is nearly a word itself, and that a whole word follows."""
    compound_counts = Counter[str]()
    longer_words = defaultdict[str, list[str]](list)
    for word in uses:
        cuts = range(MIN_PART_LETTERS, len(word) - MIN_PART_LETTERS + 1)
        compound_counts.update(word[:cut] for cut in cuts if word[cut:] in uses)
        for letters in range(1, _MOST_LOST_LETTERS + 1):
            longer_words[word[:-letters]].append(word)

    modifiers = {}
    for start, count in compound_counts.items():
        shorter = [start.removesuffix(letters) for letters in LINKING_LETTERS]
        words = [word for word in shorter if word in uses]
        if count > 1:  # one word that happens to start so proves nothing
            words += longer_words.get(start, [])
        if words:
            word = max(words, key=uses.__getitem__)
            modifiers[start] = Modifier(uses[word] + count, word)
    return modifiers
