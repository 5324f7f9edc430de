"""Finds those of a memory's sources that have the same outline as some text."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from ...etl.runtime.hashes import hash_strings
from ...etl.writing.variants import outline
from ...schemas.ragged import Array

_MOST_VARIANTS = 20  # that are tried for one text


def outline_keys(texts: Sequence[str], patterns: Sequence[str]) -> pa.Array:
    """The hash of each text's outline, or null where that is the text itself, as it mostly is."""
    outlines = [outline(text, patterns) for text in texts]
    is_plain = np.array([each == text for each, text in zip(outlines, texts, strict=True)], bool)
    composed = [unicodedata.normalize("NFC", each.strip()) for each in outlines]
    return pa.array(hash_strings(pa.array(composed, pa.large_string())), mask=is_plain)


class VariantIndex:
    """The rows of some sources by their outlines, given their sorted `keys` and `outline_keys`."""

    def __init__(self, keys: Array, outlines: pa.Array | None) -> None:
        self._keys = keys
        self._outlines = pa.nulls(0, pa.int64()) if outlines is None else outlines

    @cached_property
    def _sorted_outlines(self) -> tuple[Array, Array]:
        """The keys of the outlines that are not their sources, in order, and the row of each."""
        rows = np.flatnonzero(self._outlines.is_valid())
        keys = self._outlines.drop_null().to_numpy()
        order = np.argsort(keys, kind="stable")
        return keys[order], rows[order]

    def find(self, outlines: Array) -> Iterator[tuple[int, int]]:
        """The index of each of some outlines' keys with each row that has it, a plain one first."""
        yield from _equal_places(self._keys, outlines)
        keys, rows = self._sorted_outlines
        for number, place in _equal_places(keys, outlines):
            yield number, rows[place]


def _equal_places(sorted_keys: Array, wanted: Array) -> Iterator[tuple[int, int]]:
    """The index of each wanted key with each of its first few places among some sorted ones."""
    firsts = np.searchsorted(sorted_keys, wanted, "left")
    ends = np.searchsorted(sorted_keys, wanted, "right")
    for number in np.flatnonzero(firsts < ends).tolist():
        for place in range(firsts[number], ends[number])[:_MOST_VARIANTS]:
            yield number, place
