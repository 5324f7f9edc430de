"""The pairs of a data folder to which others are added, with their trees and links, as words again.

Words are numbered from the commonest, so new pairs change the ids of the old ones' words.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ...schemas.errors import DbicsError
from ...schemas.protocols import Stage
from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import FIRST_WORD
from ..runtime.columns import join_columns
from ..runtime.files.parquet import read_batch, shard_name, write_batch
from ..runtime.hashes import hash_strings
from ..runtime.runners.loading import LoadingStage
from ..text.vocabulary import Vocabulary
from .data_folder import SHARDS, WORD_COLUMNS
from .data_output import DataOutput

_KEPT = "kept"  # the folder of the pairs, in the scratch
_SAMPLE_PAIRS = 100  # from the start of each shard, which new pairs must not all repeat
_LEAST_SAMPLE = 20  # fewer distinct pairs might all recur by chance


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
    spell_out = LoadingStage(_spell_out, partial(_load_spellings, base.folder))
    copy_shards = partial(folder.runner.each, partial(_copy_shard, spell_out), copies)
    last_ids = folder.run_once("keeping pairs", copy_shards)
    counts = base.manifest.counts
    return KeptPairs(shards, max(max(last_ids) + 1, counts["pairs"]), counts)


def check_new(kept: KeptPairs, new_shards: Sequence[UPath], folder: DataOutput) -> None:
    """Refuse shards of STRING_PAIRS that repeat a run of the kept pairs, as a grown file would."""
    if not kept.shards:
        return
    samples = folder.runner.each(_sample_hashes, kept.shards)
    find = partial(_hashes_among, np.concatenate(samples))
    repeated = np.concatenate(folder.runner.each(find, new_shards))
    for sample in samples:
        if len(sample) >= _LEAST_SAMPLE and np.isin(sample, repeated).all():
            raise DbicsError(
                f"the input repeats pairs that {folder.out} holds, {len(sample)} or more in a row: "
                "give --append only the new pairs"
            )


def _pair_hashes(pairs: pa.RecordBatch) -> Array:
    """A hash of each pair's words."""
    source = pc.binary_join(pairs["source"], " ")
    target = pc.binary_join(pairs["target"], " ")
    return hash_strings(join_columns(source, "\n", target))


def _sample_hashes(shard: UPath) -> Array:
    """The distinct hashes of a shard's first pairs."""
    return np.unique(_pair_hashes(read_batch(shard, ["source", "target"])[:_SAMPLE_PAIRS]))


def _hashes_among(wanted: Array, shard: UPath) -> Array:
    """Those of some hashes that belong to a pair of the shard."""
    return np.intersect1d(wanted, _pair_hashes(read_batch(shard, ["source", "target"])))


def _copy_shard(stage: Stage, shard_and_copy: tuple[UPath, UPath]) -> int:
    """Copy a shard through a stage. Returns the highest id among its rows."""
    shard, copy = shard_and_copy
    pairs = stage(read_batch(shard))
    write_batch(copy, pairs)
    return int(pairs["id"].to_numpy().max(initial=-1))


def _load_spellings(folder: UPath) -> dict[str, pa.Array]:
    """The words of each of a data folder's vocabularies."""
    return {column: Vocabulary.load(folder, column).entries["word"] for column in WORD_COLUMNS}


def _spell_out(spellings: dict[str, pa.Array], pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The stage that gives a shard's rows words in place of their ids."""
    for column, known in spellings.items():
        ids = Ragged.from_arrow(pairs[column])
        words = pa.ListArray.from_arrays(ids.offsets, known.take(ids.values - FIRST_WORD))
        pairs = pairs.set_column(pairs.schema.get_field_index(column), column, words)
    return pairs
