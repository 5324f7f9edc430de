"""Operations on whole Arrow columns: joining strings, and converting numbers to and from them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...schemas.ragged import Array, Ragged


def join_columns(*parts: pa.Array | str) -> pa.Array:
    """A string for each row, made of the row's parts end to end.

    A part is a column of strings, or one Python string that is the same in every row.
    """
    columns = [_constant(part) if isinstance(part, str) else _as_utf8(part) for part in parts]
    no_separator = _constant("")
    return pc.binary_join_element_wise(*columns, no_separator)


def join_rows(strings: pa.Array, rows: Ragged, separator: str) -> pa.Array:
    """A string for each row of indices into `strings`: those strings, with a separator between."""
    items = strings.cast(pa.large_string()).take(rows.values)
    lists = pa.LargeListArray.from_arrays(rows.offsets, items)
    return pc.binary_join(lists, _constant(separator))


def concatenated_bytes(joined: pa.Array) -> Array:
    """The bytes of all of a column's strings end to end, without a copy.

    The column must start at the start of its buffer, as a result of `join_columns` does.
    """
    size = pc.sum(pc.binary_length(joined)).as_py() or 0
    _validity, _offsets, data = joined.buffers()
    return np.frombuffer(data or b"", np.uint8)[:size]


def as_strings(numbers: Array) -> pa.Array:
    """Numbers as a column of decimal strings.

    A float gets the fewest digits that give it back in single precision.
    """
    if np.issubdtype(numbers.dtype, np.floating):
        numbers = numbers.astype(np.float32)
    return pa.array(numbers).cast(pa.large_string())


def as_floats(strings: pa.Array) -> Array:
    """A column of decimal strings as doubles, with NaN where a string is not a number."""
    strings = strings.cast(pa.large_string())
    try:
        return strings.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:  # Arrow refuses the whole column for one string
        return np.array([_float_or_nan(text) for text in strings.to_pylist()])


def as_vectors(matrix: Array) -> pa.Array:
    """A matrix [rows, width] as a column that holds a vector in each row."""
    width = matrix.shape[1]
    return pa.FixedSizeListArray.from_arrays(matrix.reshape(-1), width)


def as_matrix(vectors: pa.FixedSizeListArray) -> Array:
    """A column that holds a vector in each row as a matrix [rows, width]."""
    width = vectors.type.list_size
    return vectors.flatten().to_numpy().reshape(-1, width)


def _float_or_nan(text: str) -> float:
    """The number that a string spells, or NaN if it spells none."""
    try:
        return float(text)
    except ValueError:
        return np.nan


def _as_utf8(column: pa.Array) -> pa.Array:
    """A column of strings or bytes as strings. Bytes go unchecked, as their reader checked them."""
    return column.cast(pa.large_string(), safe=False)


def _constant(text: str) -> pa.Scalar:
    """A string as an Arrow scalar of the type that the columns have."""
    return pa.scalar(text, pa.large_string())
