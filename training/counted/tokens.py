"""A corpus as one sequencer's tokens: their shards, and their vocabulary."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.runtime.files.parquet import read_batch, shard_name, write_batch
from ...etl.runtime.files.paths import resolved
from ...etl.runtime.hashes import hashes_of
from ...schemas.arrow import KEYED_COUNTS, TOKEN_COUNTS
from ...schemas.protocols import Runner
from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import FIRST_WORD
from ..sequences.labels import stacked
from ..sequences.sequencer import Sequences
from .lookup import first_known, look_up
from .table import save_vocabulary

Source = Callable[[], Sequences]  # reads one shard; it must pickle


class TokenShards:
    """Each shard is two files: its distinct tokens, and its sentences as rows of those."""

    def __init__(self, folder: UPath, count: int) -> None:
        self.shards = [resolved(folder) / "sentences" / shard_name(index) for index in range(count)]

    def write(self, sources: Sequence[Source], runner: Runner) -> None:
        jobs = [job for job in zip(sources, self.shards, strict=True) if not job[1].is_file()]
        runner.each(_write_shard, jobs)

    def save_vocabulary(self, folder: UPath, min_count: int, runner: Runner) -> Array:
        """Returns how often each of its tokens occurs, in any form."""
        files = [_tokens_of(shard) for shard in self.shards]
        sums = runner.sum_by_key(_keyed_counts, files, KEYED_COUNTS)
        hashes, counts = sums["key"].to_numpy(), sums["count"].to_numpy()
        hashes, counts = hashes[counts >= min_count], counts[counts >= min_count]
        spelt, ids, spellings = np.zeros(FIRST_WORD + len(hashes), bool), [], []
        spelt[:FIRST_WORD] = True
        for tokens in map(read_batch, files):
            found = look_up(hashes, tokens["key"].to_numpy())
            new = ~spelt[found]
            ids.append(found[new])
            spellings.append(tokens["spelling"].filter(new))
            spelt[found] = True
        ordered = pa.concat_arrays(spellings).take(np.argsort(np.concatenate(ids)))
        save_vocabulary(folder, hashes, ordered)
        return counts

    def ids(self, known: Array, shard: UPath) -> Ragged:
        ids = look_up(known, read_batch(_tokens_of(shard), ["key"])["key"].to_numpy())
        forms = [Ragged.from_arrow(column) for column in read_batch(shard).columns]
        return forms[0].with_values(first_known([ids[form.values] for form in forms])[0])


def _tokens_of(shard: UPath) -> UPath:
    return shard.parent.parent / "tokens" / shard.name


def _write_shard(job: tuple[Source, UPath]) -> None:
    forms, offsets, _ = job[0]()
    codes, spellings = stacked(*forms)
    hashes = hashes_of(spellings)
    used = np.flatnonzero(np.bincount(codes, minlength=len(hashes)))
    keys, first, rows = np.unique(hashes[used], return_index=True, return_inverse=True)
    renumbered = np.empty(len(hashes), np.int32)
    renumbered[used] = rows
    codes = renumbered[codes]
    tokens = [keys, np.bincount(codes, minlength=len(keys)), spellings.take(used[first])]
    write_batch(_tokens_of(job[1]), pa.record_batch(tokens, TOKEN_COUNTS))
    columns = [Ragged(form, offsets).to_arrow() for form in np.split(codes, len(forms))]
    write_batch(job[1], pa.record_batch(columns, names=[f"form{k}" for k in range(len(forms))]))


def _keyed_counts(tokens: pa.RecordBatch) -> pa.RecordBatch:
    return tokens.select(KEYED_COUNTS.names)
