"""The pairs of a data folder to which others are added, with their trees and links, as words again.

Words are numbered from the commonest, so new pairs change the ids of the old ones' words.
"""

from collections import Counter
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
from upath import UPath

from ...schemas.ragged import Ragged
from ...schemas.symbols import FIRST_WORD
from ..runtime.files.parquet import read_batch, shard_name, write_batch
from ..text.vocabulary import Vocabulary
from .data_folder import SHARDS, WORD_COLUMNS
from .earlier_data import DataOutput

_KEPT = "kept"  # the folder of the pairs, in the scratch


class KeptPairs(NamedTuple):
    """The pairs that come before a job's own."""

    shards: list[UPath]  # of STRING_PAIRS
    next_id: int  # which is past every `id` and `pair` of theirs
    counts: dict[str, Any]  # of their folder's manifest

    @property
    def rows(self) -> int:
        """The number of rows in the shards."""
        return int(self.counts["kept"])

    def counts_with(self, pairs: int, dropped: Counter[str]) -> dict[str, Any]:
        """The counts of all the pairs that were read and dropped, given those of the new ones."""
        all_dropped = Counter(self.counts["dropped"]) + dropped
        return {"pairs": self.counts["pairs"] + pairs, "dropped": dict(all_dropped)}


def keep_pairs(folder: DataOutput) -> KeptPairs:
    """Write the pairs of the folder's `base` into its scratch. Without a base there are none."""
    base = folder.base
    if base is None:
        return KeptPairs([], 0, {"pairs": 0, "kept": 0, "dropped": {}})
    originals = base.files(SHARDS)
    shards = [folder.scratch / _KEPT / shard_name(index) for index in range(len(originals))]
    copies = list(zip(originals, shards, strict=True))
    spell_out = partial(folder.runner.each, partial(_spell_out_shard, base.folder), copies)
    last_ids = folder.run_once("keeping pairs", spell_out)
    counts = base.manifest.counts
    return KeptPairs(shards, max(max(last_ids) + 1, counts["pairs"]), counts)


def _spell_out_shard(data_folder: UPath, shard_and_copy: tuple[UPath, UPath]) -> int:
    """Copy a shard with words in place of their ids. Returns the highest id among its rows."""
    shard, copy = shard_and_copy
    pairs = read_batch(shard)
    for column in WORD_COLUMNS:
        spellings = Vocabulary.load(data_folder, column).entries["word"]
        ids = Ragged.from_arrow(pairs[column])
        words = pa.ListArray.from_arrays(ids.offsets, spellings.take(ids.values - FIRST_WORD))
        pairs = pairs.set_column(pairs.schema.get_field_index(column), column, words)
    write_batch(copy, pairs)
    return int(pairs["id"].to_numpy().max(initial=-1))
