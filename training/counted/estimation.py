"""Estimates one n-gram table from sequences: its vocabulary, counts, smoothing and pruning.

The n-grams stay in files throughout, so memory grows only with the vocabulary.
"""

import tempfile
from collections.abc import Sequence
from functools import partial
from typing import Any

from upath import UPath

from ...etl.runtime.files.arrays import map_array
from ...etl.runtime.files.outputs import remove
from ...etl.runtime.files.paths import is_local
from ...schemas.protocols import Runner
from .counting import assemble_trie, count_ngrams, partition_ids
from .kneser_ney import smooth
from .pruning import save_pruned_trie
from .table import TRIE_FILE, load_vocabulary_hashes
from .token_shards import SequenceLoader, TokenShards, read_token_ids
from .trie import ngrams_by_order


def estimate_table(
    loaders: Sequence[SequenceLoader],
    out: UPath,
    scratch: UPath,
    prune_thresholds: Sequence[int],
    min_count: int,
    runner: Runner,
) -> dict[str, Any]:
    """Write the Kneser-Ney table of the loaders' sequences to the folder `out`.

    There is a pruning threshold for each order, so their number is the model's order. Tokens seen
    fewer than `min_count` times stay out of the vocabulary. Returns the figures for the manifest:
    each order's number of n-grams and its discounts.
    """
    order = len(prune_thresholds)
    tokens = TokenShards(scratch, len(loaders))
    tokens.write(loaders, runner)
    token_counts = tokens.build_vocabulary(out, min_count, runner)

    part_of_id = partition_ids(token_counts)
    read_ids = partial(read_token_ids, load_vocabulary_hashes(out))
    parts = count_ngrams(runner, read_ids, tokens.shards, part_of_id, order, scratch)

    # Smoothing changes memory-mapped files in place, so they must be on a local disk.
    local_parent = scratch.path if is_local(scratch) else None
    with tempfile.TemporaryDirectory(dir=local_parent) as local_folder:
        trie_path = UPath(local_folder, "trie.npy")
        counts_path = UPath(local_folder, "counts.npy")
        assemble_trie(parts, len(part_of_id), order, trie_path, counts_path)
        trie = map_array(trie_path, shared=True)
        counts = map_array(counts_path, shared=True)
        discounts = smooth(trie, counts, prune_thresholds)
        save_pruned_trie(out / TRIE_FILE, trie, counts, prune_thresholds)
    remove(scratch)
    return {"ngrams": ngrams_by_order(map_array(out / TRIE_FILE), order), "discounts": discounts}
