"""A corpus as the tokens of one sequencer, stored in shards until their n-grams are counted."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.runtime.files.parquet import (
    as_batch,
    read_batch,
    read_spooled,
    write_batch,
    write_spooled,
)
from ...etl.runtime.files.paths import resolved
from ...etl.runtime.hashes import hash_strings
from ...etl.runtime.runners.shuffle import part_path
from ...schemas.arrow import KEYED_COUNTS, TOKEN_COUNTS
from ...schemas.protocols import Runner
from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import FIRST_WORD
from ..sequences.labels import concat_labels
from ..sequences.sequencer import Sequences
from .lookup import first_known_form, look_up_ids
from .table import save_vocabulary

SequenceLoader = Callable[[], Sequences]  # gives the sequences of one shard; it must pickle


class TokenShards:
    """The tokens of a corpus in a scratch folder.

    A shard is two files. One lists its distinct tokens as TOKEN_COUNTS. The other, whose path names
    the shard, has its sentences as row numbers of that list, with a column for each form.
    """

    def __init__(self, folder: UPath, shard_count: int) -> None:
        sentences = resolved(folder) / "sentences"
        self.shards = [part_path(sentences, index) for index in range(shard_count)]

    def write(self, loaders: Sequence[SequenceLoader], runner: Runner) -> None:
        """Write a shard from each loader, except those that a stopped run already wrote."""
        tasks = []
        for loader, shard in zip(loaders, self.shards, strict=True):
            if not shard.is_file():
                tasks.append((loader, shard))
        runner.each(_write_shard, tasks)

    def build_vocabulary(self, table_folder: UPath, min_count: int, runner: Runner) -> Array:
        """Save the tokens that occur at least `min_count` times as a table's vocabulary.

        Every form of a token counts as a token here. Returns the counts in the order of the ids.
        """
        token_lists = [_token_list_path(shard) for shard in self.shards]
        sums = runner.sum_by_key(_without_spellings, token_lists, KEYED_COUNTS)
        counts = sums["count"].to_numpy()
        is_frequent = counts >= min_count
        hashes = sums["key"].to_numpy()[is_frequent]
        save_vocabulary(table_folder, hashes, _find_spellings(hashes, token_lists))
        return counts[is_frequent]


def read_token_ids(vocabulary_hashes: Array, shard: UPath) -> Ragged:
    """A shard's sentences as ids, with each token in its first form that the vocabulary has."""
    token_hashes = read_batch(_token_list_path(shard), ["key"])["key"].to_numpy()
    id_of_row = look_up_ids(vocabulary_hashes, token_hashes)
    forms = [Ragged.from_arrow(column) for column in as_batch(read_spooled(shard)).columns]
    ids, _ = first_known_form([id_of_row[form.values] for form in forms])
    return forms[0].with_values(ids)


def _token_list_path(shard: UPath) -> UPath:
    """The file that lists a shard's distinct tokens."""
    return shard.parent.parent / "tokens" / f"{shard.stem}.parquet"


def _write_shard(task: tuple[SequenceLoader, UPath]) -> None:
    """Write the two files of a shard. The sentences come last, and so mark it as finished."""
    loader, shard = task
    sequences = loader()
    codes, spellings = concat_labels(*sequences.forms)

    # Spellings may repeat or go unused. The list has a row for each distinct one that is used.
    hashes = hash_strings(spellings)
    used_codes = np.flatnonzero(np.bincount(codes, minlength=len(hashes)))
    distinct_hashes, first_uses, row_of_used_code = np.unique(
        hashes[used_codes], return_index=True, return_inverse=True
    )
    row_of_code = np.empty(len(hashes), np.int32)
    row_of_code[used_codes] = row_of_used_code
    rows = row_of_code[codes]  # [forms * tokens]
    counts = np.bincount(rows, minlength=len(distinct_hashes))
    token_list = [distinct_hashes, counts, spellings.take(used_codes[first_uses])]
    write_batch(_token_list_path(shard), pa.record_batch(token_list, TOKEN_COUNTS))

    columns = {}
    for form, form_rows in enumerate(np.split(rows, len(sequences.forms))):
        columns[f"form{form}"] = Ragged(form_rows, sequences.offsets).to_arrow()
    write_spooled(shard, pa.record_batch(columns))


def _without_spellings(token_list: pa.RecordBatch) -> pa.RecordBatch:
    """The hashes and counts of a shard's token list."""
    return token_list.select(KEYED_COUNTS.names)


def _find_spellings(vocabulary_hashes: Array, token_lists: Sequence[UPath]) -> pa.Array:
    """The spelling of each of a vocabulary's hashes, from the first token list that has it."""
    has_spelling = np.zeros(FIRST_WORD + len(vocabulary_hashes), bool)  # by id
    has_spelling[:FIRST_WORD] = True  # so that tokens outside the vocabulary are passed over
    new_ids = []
    new_spellings = []
    for path in token_lists:
        tokens = read_batch(path)
        ids = look_up_ids(vocabulary_hashes, tokens["key"].to_numpy())
        is_new = ~has_spelling[ids]
        new_ids.append(ids[is_new])
        new_spellings.append(tokens["spelling"].filter(is_new))
        has_spelling[ids] = True
    by_id = np.argsort(np.concatenate(new_ids))
    return pa.concat_arrays(new_spellings).take(by_id)
