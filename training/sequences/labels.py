"""Strings for many items at once, and the ways to build a model's tokens from them.

A token such as `VV|NN||result` is joined from parts. Each distinct token is spelt only once, in
Arrow, however often it occurs.

Words are escaped as Moses escapes them, and so are blanks. A spelling is then one word of an ARPA
file, and `|` can join parts without two tokens coming out alike.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...etl.formats.escapes import ESCAPES
from ...etl.runtime.columns import join_columns, join_rows
from ...etl.runtime.distinct import distinct_rows, distinct_slices
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Text

_BLANKS = " \t\r\v\f\0"
# From each escape to its character. `&amp;` comes first, so no escape is escaped again.
_ESCAPES = ESCAPES | {f"&#{ord(blank)};": blank for blank in _BLANKS}


def escape_words(words: pa.Array | Sequence[str]) -> pa.Array:
    """The words with Moses's special characters and all blanks escaped."""
    spellings = pa.array(words, pa.large_string())
    for escape, character in _ESCAPES.items():
        spellings = pc.replace_substring(spellings, character, escape)
    return spellings


class Labels(NamedTuple):
    """A string for each of many items: item `i` has the label `spellings[codes[i]]`."""

    codes: Array  # int32 [items]
    spellings: pa.Array  # may repeat, or go unused

    @classmethod
    def from_text(cls, text: Text) -> Labels:
        """An item for each token of the text, labelled with its escaped word."""
        return cls(text.codes.values, escape_words(text.spellings))

    @classmethod
    def constants(cls, *spellings: str) -> Labels:
        """An item for each of these spellings, which are not escaped."""
        codes = np.arange(len(spellings), dtype=np.int32)
        return cls(codes, pa.array(spellings, pa.large_string()))

    def take(self, items: Array) -> Labels:
        """The labels of the items with these indices."""
        return Labels(self.codes[items], self.spellings)

    def join_groups(self, groups: Ragged, separator: str = "|") -> Labels:
        """A label for each row of item indices: its items' labels, with the separator between."""
        rows = groups.with_values(self.codes[groups.values])
        codes, distinct_groups = distinct_slices(rows.values, rows.offsets[:-1], rows.offsets[1:])
        spellings = join_rows(self.spellings, rows.take(distinct_groups), separator)
        return Labels(codes, spellings)


def join_labels(*parts: Labels | str) -> Labels:
    """For each item, its labels in all the parts, end to end. A string is the same for all."""
    part_codes = [part.codes for part in parts if isinstance(part, Labels)]
    codes, distinct_items = distinct_rows(np.column_stack(part_codes))
    columns = []
    for part in parts:
        if isinstance(part, str):
            columns.append(part)
        else:
            columns.append(part.spellings.take(part.codes[distinct_items]))
    return Labels(codes, join_columns(*columns))


def concat_labels(*parts: Labels) -> Labels:
    """The items of each part in turn. The spellings of the parts follow in the same order."""
    codes = []
    first_code = 0
    for part in parts:
        codes.append(part.codes + first_code)
        first_code += len(part.spellings)
    spellings = pa.concat_arrays([part.spellings for part in parts])
    return Labels(np.concatenate(codes), spellings)
