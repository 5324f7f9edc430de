"""Many strings at once, in Arrow: joining them, and numbers to and from them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...schemas.ragged import Array, Ragged


def join_columns(*parts: pa.Array | str) -> pa.Array:
    """Each row's parts end to end. A plain string is the same in every row."""
    columns = [_constant(p) if isinstance(p, str) else _text(p) for p in parts]
    return pc.binary_join_element_wise(*columns, _constant(""))


def join_rows(strings: pa.Array, rows: Ragged, joint: str) -> pa.Array:
    """For each row of indices, those strings joined."""
    items = strings.cast(pa.large_string()).take(rows.values)
    return pc.binary_join(pa.LargeListArray.from_arrays(rows.offsets, items), _constant(joint))


def concatenated_bytes(joined: pa.Array) -> Array:
    """The bytes of a result of `join_columns`."""
    size = pc.sum(pc.binary_length(joined)).as_py() or 0
    return np.frombuffer(joined.buffers()[2] or b"", np.uint8)[:size]


def as_strings(numbers: Array) -> pa.Array:
    """A float gets the fewest digits that give it back in single precision."""
    numbers = numbers.astype(np.float32) if numbers.dtype.kind == "f" else numbers
    return pa.array(numbers).cast(pa.large_string())


def as_vectors(matrix: Array) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(matrix.reshape(-1), matrix.shape[1])


def as_matrix(vectors: pa.FixedSizeListArray) -> Array:
    return vectors.flatten().to_numpy().reshape(-1, vectors.type.list_size)


def as_floats(strings: pa.Array) -> Array:
    """NaN where a string is not a number."""
    strings = strings.cast(pa.large_string())
    try:
        return strings.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return np.array([_float_or_nan(text) for text in strings.to_pylist()])


def _float_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def _text(column: pa.Array) -> pa.Array:
    """Bytes have been checked by their reader."""
    return column.cast(pa.large_string(), safe=False)


def _constant(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())
