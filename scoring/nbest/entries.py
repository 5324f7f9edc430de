"""A block of a list's hypotheses, whether they are the lines of a file or the rows of a table."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Container
from typing import Self

import numpy as np

from ...etl.formats.lines.spans import ByteSpans
from ...schemas.errors import InputError
from ...schemas.limits import MAX_HYPOTHESIS_TOKENS
from ...schemas.ragged import Array
from ...schemas.sentences import Text
from .layout import NbestLayout
from .values import FeatureValues

_PHRASE_MARKER = re.compile(r"\|(\d{1,9})-(\d{1,9})\|")  # a phrase's first and last source token


class Entries(ABC):
    """Consecutive hypotheses of a list, each with its sentence, its text and its features."""

    layout: NbestLayout
    positions: Array  # [entries]: each one's line in its file, or its row in the whole table

    def __len__(self) -> int:
        """The number of entries."""
        return len(self.positions)

    @property
    @abstractmethod
    def ids(self) -> Array:
        """Each entry's sentence, from 0."""

    @abstractmethod
    def take(self, rows: Array) -> Self:
        """A block of only these entries, which keep their positions."""

    @abstractmethod
    def field(self, name: str) -> ByteSpans:
        """Each entry's `text`, or another field such as `links`, without the spaces around it."""

    @abstractmethod
    def values(self, needed: Container[str] | None = None) -> FeatureValues:
        """The entries' features. Those that are `needed`, by default all, must be finite."""

    @abstractmethod
    def totals(self) -> Array:
        """The decoder's own score for each entry."""

    @abstractmethod
    def error(self, row: int, reason: str, detail: str) -> InputError:
        """The error for a fault in one entry, which names its file and its line or row."""

    def text(self) -> tuple[Text, Array | None]:
        """The entries' tokens without phrase markers, and the source spans that the markers give.

        The spans are [tokens, 2], or None if the list has no markers.
        """
        tokens = self.field("text").tokenised()
        too_long = tokens.codes.lengths > MAX_HYPOTHESIS_TOKENS
        self.refuse(too_long, "hypothesis too long", f"over {MAX_HYPOTHESIS_TOKENS} tokens")
        if self.layout.has_phrase_markers:
            return _remove_phrase_markers(tokens)
        return tokens, None

    def refuse(self, faulty: Array, reason: str, detail: str) -> None:
        """Raise the error of the first entry that the mask marks, if it marks any."""
        if faulty.any():
            raise self.error(int(faulty.argmax()), reason, detail)


# Reads one block of a list, wherever it is called. A block may prove to hold no hypothesis.
ListPiece = Callable[[], Entries | None]


def _remove_phrase_markers(tokens: Text) -> tuple[Text, Array]:
    """The words of text such as `a b |0-1| c |2-2|`, and each word's source start and end.

    A word takes the span of the next marker, or an empty span if no marker follows.
    """
    span_of_spelling = np.zeros((len(tokens.spellings), 2), np.int32)
    for code, spelling in enumerate(tokens.spellings):
        marker = _PHRASE_MARKER.fullmatch(spelling)
        if marker:
            span_of_spelling[code] = (int(marker[1]), int(marker[2]) + 1)
    spans = span_of_spelling[tokens.codes.values]  # [tokens, 2]
    is_marker = spans[:, 1] > 0
    is_word = ~is_marker

    empty_span = np.zeros((1, 2), np.int32)
    marker_spans = np.vstack([spans[is_marker], empty_span])  # [markers + 1, 2]
    next_marker = np.cumsum(is_marker)[is_word]  # [words]
    words = tokens._replace(codes=tokens.codes.filter(is_word))
    return words, marker_spans[next_marker]
