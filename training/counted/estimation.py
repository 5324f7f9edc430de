"""From sequences to a stored n-gram table, in memory that follows the vocabulary alone."""

import tempfile
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from upath import UPath

from ...etl.runtime.files.arrays import map_array, save_array
from ...etl.runtime.files.outputs import remove
from ...etl.runtime.files.paths import is_local
from ...etl.runtime.runners.shuffle import range_partition
from ...schemas.protocols import Runner
from ...schemas.symbols import FIRST_WORD
from . import counting
from .counting import assemble, count_ngrams
from .smoothing import pruned, smooth
from .table import TRIE, load_hashes
from .tokens import Source, TokenShards
from .trie import ENTRY, order_starts


def estimate(
    sources: Sequence[Source],
    out: UPath,
    scratch: UPath,
    thresholds: Sequence[int],
    min_count: int,
    runner: Runner,
) -> dict[str, Any]:
    """There is a pruning threshold for each order. Returns the table's figures."""
    order, tokens = len(thresholds), TokenShards(scratch, len(sources))
    tokens.write(sources, runner)
    uses = tokens.save_vocabulary(out, min_count, runner)
    # Sentence boundaries are frequent, so the special ids get a part of their own.
    part_of_id = np.append(np.zeros(FIRST_WORD, int), 1 + range_partition(uses, counting.PART_ROWS))
    read = partial(tokens.ids, load_hashes(out))
    parts = count_ngrams(runner, read, tokens.shards, part_of_id, order, scratch)

    with tempfile.TemporaryDirectory(dir=scratch.path if is_local(scratch) else None) as local:
        paths = UPath(local, "trie.npy"), UPath(local, "counts.npy")
        assemble(parts, len(part_of_id), order, *paths)
        trie, counts = (map_array(path, shared=True) for path in paths)
        discounts = smooth(trie, counts, thresholds)
        save_array(out / TRIE, ENTRY, *pruned(trie, counts, thresholds))
    remove(scratch)
    starts = order_starts(map_array(out / TRIE), order)
    return {"ngrams": np.diff(starts).tolist(), "discounts": discounts}
