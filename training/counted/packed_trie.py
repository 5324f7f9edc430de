"""A trie in about a tenth of the bytes, as a system from `build` stores it.

A probability or a back-off weight is one byte. Of `children`, only each entry's number is stored.
An entry's suffix is a child of its context's suffix, and ends with the same word. So its rank among
those children gives both its `suffix` and its `word`. Ranks are small and rise within a context,
and the step from each to the next is stored.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from ...etl.runtime.kernels import kernel
from ...etl.runtime.packing import PROBABILITY_SCALE, pack_arrays, unpack_arrays
from ...schemas.ragged import Array
from .trie import EMPTY_CONTEXT, ENTRY

_LARGE = 255  # a byte that stands for the next number in a list of large ones


def packed_trie(trie: Array) -> pa.RecordBatch:
    """The stored form of a trie that dbics estimated, and that so has each n-gram's suffix."""
    arrays = {
        "log_p": PROBABILITY_SCALE.logs_to_bytes(trie["log_p"]),
        "log_backoff": PROBABILITY_SCALE.logs_to_bytes(trie["log_backoff"]),
    }
    # An entry's children start where those of the entries before it end.
    arrays |= _in_bytes("child_counts", np.diff(trie["children"], prepend=np.int32(0)))
    arrays |= _in_bytes("suffix_steps", _suffix_steps(trie))
    return pack_arrays(arrays)


def unpacked_trie(stored: pa.RecordBatch) -> Array:
    """The trie that was packed, with its numbers rounded."""
    arrays = {name: array.to_numpy() for name, array in unpack_arrays(stored).items()}
    children = _from_bytes("child_counts", arrays)
    trie = np.empty(len(children), ENTRY)
    _fill_entries(
        trie,
        children.cumsum(out=children),
        _from_bytes("suffix_steps", arrays),
        arrays["log_p"],
        arrays["log_backoff"],
        PROBABILITY_SCALE.logs,
    )
    return trie


def _suffix_steps(trie: Array) -> Array:
    """How far each entry's suffix lies past that of the entry before it.

    That of a context's first child is counted from the first child of its context's suffix.
    """
    children, suffixes = trie["children"], trie["suffix"]
    steps = np.diff(suffixes, prepend=np.int32(0))
    contexts = np.flatnonzero(np.diff(children))
    first_children = children[contexts]
    shorter_contexts = suffixes[contexts]
    # The children of the empty context are the unigrams, which count from entry 0.
    origins = np.where(shorter_contexts == EMPTY_CONTEXT, 0, children[shorter_contexts])
    steps[first_children] = suffixes[first_children] - origins
    steps[-1] = 0  # the sentinel
    return steps


def _in_bytes(name: str, numbers: Array) -> dict[str, Array]:
    """Whole numbers from 0 up as a byte for each, and a list of those too large for one."""
    small = np.minimum(numbers, _LARGE).astype(np.uint8)
    return {name: small, f"large_{name}": numbers[small == _LARGE]}


def _from_bytes(name: str, arrays: Mapping[str, Array]) -> Array:
    """The numbers that `_in_bytes` was given."""
    numbers = arrays[name].astype(np.int32)
    numbers[arrays[name] == _LARGE] = arrays[f"large_{name}"]
    return numbers


@kernel
def _fill_entries(
    trie: Array, children: Array, suffix_steps: Array, log_p: Array, log_backoff: Array, logs: Array
) -> None:
    """Set every field of every entry. `logs` has the number that each byte stands for."""
    for entry in range(len(trie)):
        trie[entry]["word"] = entry  # as for a unigram
        trie[entry]["children"] = children[entry]
        trie[entry]["suffix"] = EMPTY_CONTEXT
        trie[entry]["log_p"] = logs[log_p[entry]]
        trie[entry]["log_backoff"] = logs[log_backoff[entry]]

    # A context and a suffix are of the order below, and so have been set.
    for context in range(len(trie) - 1):
        if children[context] == children[context + 1]:
            continue
        shorter_context = trie[context]["suffix"]
        suffix = 0 if shorter_context == EMPTY_CONTEXT else children[shorter_context]
        for entry in range(children[context], children[context + 1]):
            suffix += suffix_steps[entry]
            trie[entry]["suffix"] = suffix
            trie[entry]["word"] = trie[suffix]["word"]
