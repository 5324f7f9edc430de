"""Matches the sentences of a passage with those of its translation."""

from ...etl.formats.corpora.omissions import Pair
from ...etl.formats.placeholders import placeholder_fault
from ...etl.writing.preprocessor import Preprocessor


def match_sentences(preprocessor: Preprocessor, pair: Pair) -> list[Pair]:
    """A pair as pairs of sentences, or whole if those do not translate each other one by one."""
    sentences = preprocessor.split_pair(*pair)
    if len(sentences) > 1 and any(placeholder_fault(*sentence) for sentence in sentences):
        return [pair]  # a placeholder has moved to another sentence
    return sentences
