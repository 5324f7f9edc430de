"""The aligner's first round of EM, in which all of a pair's links are equally likely.

In a pair of I source words and J target words, a word is then emitted by any one word of the other
side, or by NULL, with the posterior 1 / (I + 1) or 1 / (J + 1). A link's expected count is the
product of the two, so the round only counts which words occur together.

Most words that do so meet by chance, and a table of them all would be by far the largest thing that
the aligner holds. So each source word's row is summed over the whole corpus, and pruned at once.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import KEYED_COUNTS, LEXICON
from ...schemas.protocols import Runner
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.symbols import EMPTY
from ..runtime.files.parquet import read_batch
from ..runtime.files.paths import resolved
from ..runtime.kernels import kernel
from ..runtime.runners.shuffle import range_partition
from ..runtime.runners.sums import sum_batches
from ..text.vocabulary import cap_ids
from .free_memory import release_free_memory
from .lexicon import COUNT_SCALE, SOURCE_SHIFT, Lexicon, word_pair_keys
from .lexicon_parts import save_part
from .packed_pairs import unpack_pairs
from .row_counts import RowCounts, add_count, flush_counts

# Two words are kept together if their count, squared, is at least this share of the product of
# their masses. A word that occurs once then keeps those that occur up to about 8,000 times.
MIN_ASSOCIATION = 1.2e-4

_TOKENS_IN_A_PART = 1 << 20  # of both sides; the part then holds some ten megabytes of sentences
_MAX_PARTS = 16  # each part reads the whole corpus
_ENTRIES_IN_A_CHUNK = 1 << 17  # at most about so many are held before they are pruned


class _WordTotals(NamedTuple):
    """Two sums over each word's tokens. Every field is int64 [ids], multiplied by COUNT_SCALE.

    A word's *mass* is the count that it would have with a word that was always beside it.
    """

    source_null: Array  # its count with NULL
    target_null: Array
    source_mass: Array
    target_mass: Array


class _Occurrences(NamedTuple):
    """Where a range of source words occur: the pairs that have one of them, indexed by word."""

    first_word: int
    pairs: Ragged  # for each word of the range, the pair of each of its tokens
    targets: Ragged  # uint32: each pair's target sentence
    link_counts: Array  # int64 [pairs]: the count of any one of its links, times COUNT_SCALE


def count_cooccurrences(
    runner: Runner, shards: Sequence[UPath], id_count: int, token_count: int, folder: UPath
) -> int:
    """Write the first round's pruned counts, for shards of PACKED_PAIRS, as `LexiconParts`.

    The source words are divided into ranges, or parts, and a worker takes one at a time. Returns
    the number of parts.
    """
    totals = _count_totals(runner, shards, id_count)
    part_count = min(token_count // _TOKENS_IN_A_PART + 1, _MAX_PARTS)
    word_ranges = _ranges(totals.source_null, totals.source_null.sum() // part_count + 1)
    count_part = partial(_count_part, [resolved(shard) for shard in shards], totals, folder)
    runner.each(count_part, [(part, range(*ends)) for part, ends in enumerate(word_ranges)])
    return len(word_ranges)


def _ranges(sizes: Array, range_size: int) -> list[tuple[int, int]]:
    """Cut the indices of `sizes` into ranges of about this total size: each one's start and end."""
    range_lengths = np.bincount(range_partition(sizes, range_size))
    return list(pairwise(offsets_of(range_lengths).tolist()))


def _capped_sides(pairs: pa.RecordBatch, id_count: int) -> Iterator[Ragged]:
    """A shard's source and target sentences, in which a higher id becomes the unknown word's."""
    for sentences in unpack_pairs(pairs):
        yield sentences.with_values(cap_ids(sentences.values, id_count))


def _count_totals(runner: Runner, shards: Sequence[UPath], id_count: int) -> _WordTotals:
    """Each word's totals over all the shards."""
    sums = runner.sum_by_key(partial(_totals_in_shard, id_count), shards, KEYED_COUNTS)
    counts = np.zeros(len(_WordTotals._fields) * id_count, np.int64)
    counts[sums["key"].to_numpy()] = sums["count"].to_numpy()
    return _WordTotals(*counts.reshape(-1, id_count))


def _totals_in_shard(id_count: int, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """A shard's `_WordTotals` as KEYED_COUNTS, whose keys index the fields laid end to end."""
    source, target = _capped_sides(pairs, id_count)

    def sum_by_word(side: Ragged, by_pair: Array) -> Array:
        """Give each token its pair's number, and sum those by word. Whole floats sum exactly."""
        return np.bincount(side.values, np.repeat(by_pair, side.lengths), id_count).astype(np.int64)

    link_counts = _link_counts(source.lengths, target.lengths)
    totals = _WordTotals(
        source_null=sum_by_word(source, COUNT_SCALE // (target.lengths + 1)),
        target_null=sum_by_word(target, COUNT_SCALE // (source.lengths + 1)),
        source_mass=sum_by_word(source, link_counts),
        target_mass=sum_by_word(target, link_counts),
    )
    counts = np.concatenate(totals)
    keys = np.flatnonzero(counts)
    return pa.record_batch([keys, counts[keys]], KEYED_COUNTS)


def _link_counts(source_lengths: Array, target_lengths: Array) -> Array:
    """The count of any one link in each pair of these lengths, multiplied by COUNT_SCALE."""
    return COUNT_SCALE // ((source_lengths + 1) * (target_lengths + 1))


def _count_part(
    shards: Sequence[UPath], totals: _WordTotals, folder: UPath, numbered_words: tuple[int, range]
) -> None:
    """Write the pruned rows of a range of source words, as the part of its number."""
    release_free_memory()
    part, words = numbered_words
    id_count = len(totals.target_null)
    chunks = _pruned_rows(shards, totals, words)
    save_part(folder, part, Lexicon.from_entries(chunks, id_count, id_count))


def _pruned_rows(
    shards: Sequence[UPath], totals: _WordTotals, words: range
) -> Iterator[pa.RecordBatch]:
    """Yield the pruned rows of these source words as LEXICON, a few words at a time."""
    id_count = len(totals.target_null)
    occurrences = _find_occurrences(shards, words, id_count)
    pairs = occurrences.pairs
    cell_counts = pairs.with_values(occurrences.targets.lengths[pairs.values]).sums()  # [words]
    most_entries = np.minimum(cell_counts, id_count).astype(np.int64)
    row = RowCounts.allocate(id_count)
    for first, end in _ranges(most_entries, _ENTRIES_IN_A_CHUNK):
        keys, counts = np.empty((2, most_entries[first:end].sum()), np.int64)
        size = _sum_rows(occurrences, first, end, row, keys, counts)
        word_links = _associated(keys[:size], counts[:size], totals)
        null_links = _null_links(totals, words[first:end])
        yield _as_entries(sum_batches([word_links, null_links], KEYED_COUNTS))


def _find_occurrences(shards: Sequence[UPath], words: range, id_count: int) -> _Occurrences:
    """Read the whole corpus, and keep the pairs that have one of these source words.

    The kept pairs are numbered afresh, from 0.
    """
    token_keys = []  # for each token of the words: its word and its pair's number, in one key
    targets = []
    link_counts = []
    pair_count = 0
    for shard in shards:
        source, target = _capped_sides(read_batch(shard), id_count)
        tokens = _only_words(source, words)
        kept_pairs = np.flatnonzero(tokens.lengths)
        pair_numbers = pair_count + np.arange(len(kept_pairs))
        pair_count += len(kept_pairs)

        pair_of_token = np.repeat(pair_numbers, tokens.lengths[kept_pairs])
        token_keys.append(word_pair_keys(tokens.values, pair_of_token))
        targets.append(target.take(kept_pairs))
        link_counts.append(_link_counts(source.lengths[kept_pairs], target.lengths[kept_pairs]))

    return _Occurrences(
        first_word=words.start,
        pairs=_pairs_by_word(np.concatenate(token_keys), words),
        targets=_end_to_end(targets),
        link_counts=np.concatenate(link_counts),
    )


def _only_words(sentences: Ragged, words: range) -> Ragged:
    """The sentences with only the tokens of these words. It is `Ragged.filter`, quicker for few."""
    is_kept = (sentences.values >= words.start) & (sentences.values < words.stop)
    kept_tokens = np.flatnonzero(is_kept)
    kept_before = np.searchsorted(kept_tokens, sentences.offsets)  # each sentence's start
    return Ragged(sentences.values[kept_tokens], kept_before)


def _pairs_by_word(token_keys: Array, words: range) -> Ragged:
    """An inverted index: for each word, the pair of each of its tokens. The keys get sorted."""
    token_keys.sort()  # by word, which is a key's upper half
    least_key_of_word = np.arange(words.start, words.stop + 1) << SOURCE_SHIFT
    word_starts = np.searchsorted(token_keys, least_key_of_word)
    pair_of_token = token_keys.astype(np.uint32)  # a key's lower half
    return Ragged(pair_of_token, word_starts)


def _end_to_end(parts: Sequence[Ragged]) -> Ragged:
    """The sentences of several parts as one array, with their words as uint32."""
    words = np.concatenate([part.values for part in parts]).view(np.uint32)
    lengths = np.concatenate([part.lengths for part in parts])
    return Ragged(words, offsets_of(lengths))


@kernel
def _sum_rows(
    occurrences: _Occurrences, first: int, end: int, row: RowCounts, keys: Array, counts: Array
) -> int:
    """Write the keys and counts of the range's words from `first` to `end`. Returns how many."""
    pairs = occurrences.pairs
    targets = occurrences.targets
    size = 0
    for index in range(first, end):
        for pair in pairs.values[pairs.offsets[index] : pairs.offsets[index + 1]]:
            link_count = occurrences.link_counts[pair]
            for target_word in targets.values[targets.offsets[pair] : targets.offsets[pair + 1]]:
                add_count(row, target_word, link_count)
        size += flush_counts(row, occurrences.first_word + index, keys[size:], counts[size:])
    return size


def _associated(keys: Array, counts: Array, totals: _WordTotals) -> pa.RecordBatch:
    """The word pairs that reach MIN_ASSOCIATION, as KEYED_COUNTS."""
    share_of_source = counts / totals.source_mass[keys >> SOURCE_SHIFT]
    share_of_target = counts / totals.target_mass[keys.astype(np.int32)]
    kept = np.flatnonzero(share_of_source * share_of_target >= MIN_ASSOCIATION)
    return pa.record_batch([keys[kept], counts[kept]], KEYED_COUNTS)


def _null_links(totals: _WordTotals, words: range) -> pa.RecordBatch:
    """The links with NULL in the rows of these source words, as KEYED_COUNTS."""
    null = np.array([EMPTY])
    keys = word_pair_keys(np.arange(words.start, words.stop), null)
    counts = totals.source_null[words.start : words.stop]
    if EMPTY in words:  # its row has every target word
        keys = np.append(keys, word_pair_keys(null, np.arange(len(totals.target_null))))
        counts = np.append(counts, totals.target_null)
    occurring = np.flatnonzero(counts)
    in_order = occurring[np.argsort(keys[occurring])]
    return pa.record_batch([keys[in_order], counts[in_order]], KEYED_COUNTS)


def _as_entries(counts: pa.Table) -> pa.RecordBatch:
    """KEYED_COUNTS of word pairs as LEXICON."""
    keys = counts["key"].to_numpy()
    sources = (keys >> SOURCE_SHIFT).astype(np.int32)
    weights = counts["count"].to_numpy().astype(np.float32) / COUNT_SCALE
    return pa.record_batch([sources, keys.astype(np.int32), weights], LEXICON)
