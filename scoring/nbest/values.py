"""The feature values on an n-best list's lines: reading them, and writing more."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...etl.formats.lines.spans import ByteSpans
from ...etl.runtime.columns import as_floats, as_strings
from ...etl.runtime.distinct import distinct_rows, distinct_slices
from ...etl.runtime.kernels import kernel
from ...schemas.errors import InputError
from ...schemas.ragged import Array
from .layout import WORD_SCORES

Column = tuple[str, int]  # a feature's name, and which of its values, from 0
RowError = Callable[[int, str, str], InputError]  # given a hypothesis's row, a reason and a detail

_UNNAMED = "Features0"  # the name that bare numbers go by
_EQUALS = ord("=")
_COLON = ord(":")
_NOT_SEEN = -1
_DECIMALS = 4  # of an appended value


class FeatureValues(NamedTuple):
    """A block's feature values as a sparse matrix [hypotheses, columns], in coordinate form.

    A feature that a line does not name is zero there.
    """

    columns: list[Column]
    rows: Array  # [values]: each one's hypothesis
    column_indices: Array  # [values]: each one's index into `columns`
    values: Array  # float64 [values]

    def sizes(self) -> dict[str, int]:
        """How many values each feature has, by its name."""
        sizes: dict[str, int] = {}
        for name, index in self.columns:
            sizes[name] = max(sizes.get(name, 0), index + 1)
        return sizes


def parse_values(fields: ByteSpans, error: RowError) -> FeatureValues:
    """The values in some lines' `features` fields, in any style. Each must be a finite number."""
    names, numbers, rows = _split_features(fields)

    name_codes, first_uses = distinct_slices(names.data, names.start, names.end)
    is_feature = np.array([name != WORD_SCORES for name in names.take(first_uses).strings()], bool)
    if not is_feature.all():
        kept = is_feature[name_codes]
        names = names.take(kept)
        numbers = numbers.take(kept)
        rows = rows[kept]
        name_codes, first_uses = distinct_slices(names.data, names.start, names.end)
    distinct_names = [name or _UNNAMED for name in names.take(first_uses).strings()]
    indices = np.empty(len(rows), np.int32)  # [values]: which of its feature's values each is
    _index_within_feature(name_codes, rows, np.full(len(distinct_names), _NOT_SEEN), indices)

    column_indices, first_values = distinct_rows(np.column_stack([name_codes, indices]))
    columns = [(distinct_names[name_codes[value]], int(indices[value])) for value in first_values]
    features = FeatureValues(columns, rows, column_indices, parse_finite(numbers, rows, error))
    _check_sizes(features, error)
    return features


def parse_finite(numbers: ByteSpans, rows: Array, error: RowError) -> Array:
    """The numbers as floats. The first that is not finite is refused, at its entry in `rows`."""
    values = as_floats(numbers.to_arrow())
    is_finite = np.isfinite(values)
    if not is_finite.all():
        faulty = int(is_finite.argmin())
        detail = f"{numbers.string(faulty)!r} is not a finite number"
        raise error(rows[faulty], "malformed features", detail)
    return values


def number_feature_names(names: Sequence[str], taken: Collection[str]) -> list[str]:
    """Number each name as Moses would: `LM0`, or `LM1` if that is taken or has come before."""
    numbered: list[str] = []
    for name in names:
        number = 0
        while f"{name}{number}" in taken or f"{name}{number}" in numbered:
            number += 1
        numbered.append(f"{name}{number}")
    return numbered


def format_values(values: Array) -> pa.Array:
    """A model's values as the strings that a rescored list holds."""
    return as_strings(values.round(_DECIMALS))


def _split_features(fields: ByteSpans) -> tuple[ByteSpans, ByteSpans, Array]:
    """For each value in some fields of features: its name, its number, and which field it is in.

    A bare number's name is empty.
    """
    tokens, offsets = fields.split()
    capacity = len(tokens.start)  # a token holds at most one value
    names = ByteSpans(tokens.data, np.empty(capacity, np.int64), np.empty(capacity, np.int64))
    numbers = ByteSpans(tokens.data, np.empty(capacity, np.int64), np.empty(capacity, np.int64))
    rows = np.empty(capacity, np.int64)
    filled = slice(_pair_names_with_numbers(tokens, offsets, names, numbers, rows))
    return names.take(filled), numbers.take(filled), rows[filled]


def _check_sizes(features: FeatureValues, error: RowError) -> None:
    """Refuse a line that names a feature of several values, and does not give them all."""
    uses = np.bincount(features.column_indices, minlength=len(features.columns))  # [columns]
    index_of_column = {column: index for index, column in enumerate(features.columns)}
    for name, size in features.sizes().items():
        first_index = index_of_column[name, 0]
        last_index = index_of_column[name, size - 1]
        if uses[first_index] != uses[last_index]:
            rows_with_first = features.rows[features.column_indices == first_index]
            rows_with_last = features.rows[features.column_indices == last_index]
            short_rows = np.setdiff1d(rows_with_first, rows_with_last)
            detail = f"{name} has fewer values here than the {size} it has on other lines"
            raise error(short_rows[0], "malformed features", detail)


@kernel
def _pair_names_with_numbers(
    tokens: ByteSpans, offsets: Array, names: ByteSpans, numbers: ByteSpans, rows: Array
) -> int:
    """Fill in the name, the number and the row of each value, and return how many there are.

    `offsets` bounds each row's tokens. A token such as `name=1` carries its own name. A bare
    number takes the latest label on its row, which is a token such as `Name=` or `name:`.
    """
    data = tokens.data
    count = 0
    for row in range(len(offsets) - 1):
        label_start = 0
        label_end = 0
        for token in range(offsets[row], offsets[row + 1]):
            start = tokens.start[token]
            end = tokens.end[token]
            if data[end - 1] == _EQUALS or data[end - 1] == _COLON:
                label_start = start
                label_end = end - 1
                continue
            last_equals = end - 1
            while last_equals > start and data[last_equals] != _EQUALS:
                last_equals -= 1
            if last_equals > start:
                names.start[count] = start
                names.end[count] = last_equals
                numbers.start[count] = last_equals + 1
            else:
                names.start[count] = label_start
                names.end[count] = label_end
                numbers.start[count] = start
            numbers.end[count] = end
            rows[count] = row
            count += 1
    return count


@kernel
def _index_within_feature(name_codes: Array, rows: Array, latest: Array, indices: Array) -> None:
    """Fill `indices` with how often each value's name has come before on its row.

    `latest` is scratch space, all `_NOT_SEEN` at first, for the latest value under each name.
    """
    for value in range(len(name_codes)):
        previous = latest[name_codes[value]]
        if previous != _NOT_SEEN and rows[previous] == rows[value]:
            indices[value] = indices[previous] + 1
        else:
            indices[value] = 0
        latest[name_codes[value]] = value
