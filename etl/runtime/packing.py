"""Arrays in few bytes: in narrow types or on a scale of logarithms, and together in one batch."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from ...schemas.ragged import Array

_LARGEST_BYTE = 255


class LogScale:
    """Holds a number in a byte, which counts the steps of its natural log from 0.

    A scale of probabilities has a negative number of steps in a nat. A number past either end of
    the scale is held as that end.
    """

    def __init__(self, steps_per_nat: int, whole_numbers: bool = False) -> None:
        self._steps_per_nat = steps_per_nat
        logs = np.arange(_LARGEST_BYTE + 1) / steps_per_nat
        self.logs = logs.astype(np.float32)  # for each byte
        self._numbers = np.exp(logs).astype(np.float32)
        if whole_numbers:
            self._numbers = self._numbers.round()

    def to_bytes(self, numbers: Array) -> Array:
        """The nearest byte to each number."""
        with np.errstate(divide="ignore"):
            return self.logs_to_bytes(np.log(numbers))

    def logs_to_bytes(self, logs: Array) -> Array:
        """The nearest byte to each number, given its natural log."""
        return (self._steps_per_nat * logs).round().clip(0, _LARGEST_BYTE).astype(np.uint8)

    def from_bytes(self, stored: Array) -> Array:
        """The number that each byte stands for."""
        return self._numbers[stored]


COUNT_SCALE = LogScale(12, whole_numbers=True)  # exact up to 12, and within 7% up to a billion
PROBABILITY_SCALE = LogScale(-12)  # within 5% down to a billionth


def narrowed(numbers: Array) -> Array:
    """Whole numbers from 0 up, in the smallest type that holds them."""
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def pack_arrays(arrays: Mapping[str, Array | pa.Array]) -> pa.RecordBatch:
    """Flat arrays of any lengths as a batch of one row, which has a list for each."""
    lists = {name: pa.LargeListArray.from_arrays([0, len(x)], x) for name, x in arrays.items()}
    return pa.record_batch(lists)


def unpack_arrays(batch: pa.RecordBatch) -> dict[str, pa.Array]:
    """The arrays that `pack_arrays` was given, without a copy."""
    return {name: batch[name].values for name in batch.schema.names}
