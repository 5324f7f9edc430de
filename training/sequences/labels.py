"""Tokens that are spelt from parts. Each distinct one is spelt once, in Arrow.

Words are escaped as Moses escapes them, and so are blanks. A spelling is then one word of an ARPA
file, and `|` can join parts without two tokens coming out alike.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...etl.runtime.distinct import distinct_rows, distinct_slices
from ...etl.text.columns import join_columns, join_rows
from ...etl.text.spelling import ESCAPES
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Text

_ESCAPES = ESCAPES | {f"&#{ord(blank)};": blank for blank in " \t\r\v\f\0"}


def escaped(words: pa.Array | Sequence[str]) -> pa.Array:
    spellings = pa.array(words, pa.large_string())
    for escape, plain in _ESCAPES.items():  # `&` comes first
        spellings = pc.replace_substring(spellings, plain, escape)
    return spellings


class Labels(NamedTuple):
    """A string for each of many items."""

    codes: Array  # int32 [items]
    spellings: pa.Array

    @classmethod
    def of(cls, text: Text) -> Labels:
        return cls(text.codes.values, escaped(text.spellings))

    @classmethod
    def constants(cls, *spellings: str) -> Labels:
        return cls(
            np.arange(len(spellings), dtype=np.int32), pa.array(spellings, pa.large_string())
        )

    def take(self, items: Array) -> Labels:
        return Labels(self.codes[items], self.spellings)

    def grouped(self, items: Ragged, joint: str = "|") -> Labels:
        """For each row, the labels of its items joined."""
        rows = items.with_values(self.codes[items.values])
        codes, first = distinct_slices(rows.values, rows.offsets[:-1], rows.offsets[1:])
        return Labels(codes, join_rows(self.spellings, rows.take(first), joint))


def joined(*parts: Labels | str) -> Labels:
    """For each item, its parts end to end."""
    codes, first = distinct_rows(np.column_stack([p.codes for p in parts if isinstance(p, Labels)]))
    pieces = [p if isinstance(p, str) else p.spellings.take(p.codes[first]) for p in parts]
    return Labels(codes, join_columns(*pieces))


def stacked(*parts: Labels) -> Labels:
    """The items of each part in turn."""
    starts = offsets_of([len(part.spellings) for part in parts]).tolist()
    codes = [part.codes + start for part, start in zip(parts, starts, strict=False)]
    return Labels(np.concatenate(codes), pa.concat_arrays([part.spellings for part in parts]))
