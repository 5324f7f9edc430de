"""The feature values of a list's hypotheses: reading them, and adding more."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ...etl.runtime.distinct import distinct_rows, distinct_slices
from ...etl.runtime.kernels import kernel
from ...etl.text.columns import as_floats, as_strings, concatenated_bytes, join_columns
from ...etl.text.spans import ByteSpans
from ...schemas.ragged import Array
from .lists import NbestBlock

UNNAMED = "Features0"  # the name of bare numbers

_EQUALS, _COLON = b"=:"

Column = tuple[str, int]  # a feature's name, and which of its values


class Values(NamedTuple):
    """A sparse matrix [hypotheses, columns]: what a line does not name is zero."""

    columns: list[Column]
    rows: Array  # [values]
    cells: Array  # [values]: each one's column
    values: Array  # float64

    def sizes(self) -> dict[str, int]:
        """How many values each feature has."""
        return {name: index + 1 for name, index in sorted(self.columns, key=lambda c: c[1])}


def read_values(entries: NbestBlock) -> Values:
    tokens, offsets = entries.field("features").split()
    numbers, names = (
        ByteSpans(tokens.data, *np.empty((2, offsets[-1]), np.int64)) for _ in range(2)
    )
    rows = np.empty(len(tokens.start), np.int64)
    count = _pair_names(tokens, offsets, names, numbers, rows)
    names, numbers, rows = names.take(slice(count)), numbers.take(slice(count)), rows[:count]

    codes, first = distinct_slices(*names)
    spellings = [name or UNNAMED for name in names.take(first).strings()]
    indices = np.empty(count, np.int32)
    _count_repeats(codes, rows, np.full(len(first), -1), indices)
    cells, first = distinct_rows(np.column_stack([codes, indices]))
    columns = [(spellings[codes[at]], int(indices[at])) for at in first]

    found = Values(columns, rows, cells, _as_floats(entries, numbers, rows))
    _check_sizes(entries, found)
    return found


def read_totals(entries: NbestBlock) -> Array:
    return _as_floats(entries, entries.field("total"), np.arange(len(entries)))


def number_feature_names(names: Sequence[str], taken: Collection[str]) -> list[str]:
    """Number each name as Moses would: `LM0`, or `LM1` if the list has that."""
    numbered: list[str] = []
    for name in names:
        options = (f"{name}{number}" for number in range(len(taken) + len(names) + 1))
        numbered.append(next(n for n in options if n not in taken and n not in numbered))
    return numbered


def append_features(entries: NbestBlock, names: Sequence[str], values: Array) -> Array:
    """The lines' bytes, with these columns written after each line's features in their style."""
    joint = {"dense": " {}= ", "old": " {}: ", "sparse": " {}=", "bare": " "}[entries.layout.style]
    lines, cut = entries.lines, entries.field("features").end
    parts = [lines._replace(end=cut).to_arrow()]
    for name, column in zip(names, values.T, strict=True):
        parts += [joint.format(name), as_strings(column.round(4))]
    return concatenated_bytes(join_columns(*parts, lines._replace(start=cut).to_arrow(), "\n"))


def _as_floats(entries: NbestBlock, numbers: ByteSpans, rows: Array) -> Array:
    values = as_floats(numbers.to_arrow())
    for at in np.flatnonzero(~np.isfinite(values))[:1].tolist():
        detail = f"{numbers.string(at)!r} is not a finite number"
        raise entries.error(rows[at], "malformed features", detail)
    return values


def _check_sizes(entries: NbestBlock, found: Values) -> None:
    """A line that names a dense feature must give all its values."""
    uses = np.bincount(found.cells, minlength=len(found.columns))
    place = {column: at for at, column in enumerate(found.columns)}
    for name, size in found.sizes().items():
        first, last = place[name, 0], place[name, size - 1]
        if uses[first] != uses[last]:
            row = np.setdiff1d(found.rows[found.cells == first], found.rows[found.cells == last])[0]
            detail = f"{name} has fewer values here than the {size} it has on other lines"
            raise entries.error(row, "malformed features", detail)


@kernel
def _pair_names(
    tokens: ByteSpans, offsets: Array, names: ByteSpans, numbers: ByteSpans, rows: Array
) -> int:
    """Give each number its name: its own in `name=1`, or else the last `Name=` or `name:`."""
    data, count = tokens.data, 0
    for row in range(len(offsets) - 1):
        label_start = label_end = 0
        for token in range(offsets[row], offsets[row + 1]):
            start, end = tokens.start[token], tokens.end[token]
            if data[end - 1] == _EQUALS or data[end - 1] == _COLON:
                label_start, label_end = start, end - 1
                continue
            at = end - 1
            while at > start and data[at] != _EQUALS:
                at -= 1
            names.start[count] = start if at > start else label_start
            names.end[count] = at if at > start else label_end
            numbers.start[count], numbers.end[count] = at + (at > start), end
            rows[count] = row
            count += 1
    return count


@kernel
def _count_repeats(codes: Array, rows: Array, latest: Array, indices: Array) -> None:
    """How often each value's name has come before on its line."""
    for at in range(len(codes)):
        before = latest[codes[at]]
        indices[at] = indices[before] + 1 if before >= 0 and rows[before] == rows[at] else 0
        latest[codes[at]] = at
