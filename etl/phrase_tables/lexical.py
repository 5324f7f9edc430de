"""Lexical weights (Koehn et al. 2003), from the relative frequencies of the corpus's links.

A phrase pair holds all the links of its words. So its lexical weight is a product with a factor for
each word, and that factor is the same in every phrase pair that the token is part of.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import KEYED_COUNTS
from ...schemas.protocols import Runner
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.symbols import EMPTY
from ..alignment.lexicon import SOURCE_SHIFT, word_pair_keys

_NULL_TOKEN = -1  # the index of the token that an unaligned one is linked to
_TOKEN_BITS = 32  # enough for the index of any token in a shard
# Logs are multiplied by this and summed as integers, so that a phrase's weight does not depend on
# the rest of its shard.
_LOG_SCALE = 2**32


class _TokenLinks(NamedTuple):
    """A shard's distinct links, and a link to NULL for each unaligned token."""

    source_tokens: Array  # [links]: an index among the shard's source tokens, or _NULL_TOKEN
    target_tokens: Array  # [links]
    keys: Array  # [links]: the key of the two words


class WordTranslations(NamedTuple):
    """The word translation probabilities in both directions: Moses's lex.e2f and lex.f2e."""

    keys: Array  # [word pairs], sorted; either word may be NULL
    source_given_target: Array  # [word pairs]: w(f|e)
    target_given_source: Array  # [word pairs]: w(e|f)

    @classmethod
    def estimate(cls, runner: Runner, shards: Sequence[UPath]) -> WordTranslations:
        """The relative frequencies of the links in a data folder's shards."""
        sums = runner.sum_by_key(_count_links, shards, KEYED_COUNTS)
        keys = sums["key"].to_numpy()
        counts = sums["count"].to_numpy()
        source_words, target_words = np.divmod(keys, 1 << SOURCE_SHIFT)
        return cls(
            keys=keys,
            source_given_target=counts / np.bincount(target_words, counts)[target_words],
            target_given_source=counts / np.bincount(source_words, counts)[source_words],
        )

    def log_factors(self, pairs: pa.RecordBatch) -> tuple[Array, Array]:
        """The log of each source token's factor in lex(f|e), and each target token's in lex(e|f).

        A token's factor is the mean of its probabilities given each word that it is linked to.
        `pairs` must be a shard that the probabilities were estimated from.
        """
        links = _token_links(pairs)
        distinct_keys, key_of_link = np.unique(links.keys, return_inverse=True)
        entries = np.searchsorted(self.keys, distinct_keys)[key_of_link]  # [links]
        source_factors = _mean_by_token(links.source_tokens, self.source_given_target[entries])
        target_factors = _mean_by_token(links.target_tokens, self.target_given_source[entries])
        return np.log(source_factors), np.log(target_factors)


def lexical_weights(log_factors: Array, starts: Array, ends: Array) -> Array:
    """The lexical weight of each phrase: the product of its tokens' factors, from start to end."""
    prefix_sums = offsets_of(np.round(log_factors * _LOG_SCALE).astype(np.int64))
    log_weights = (prefix_sums[ends] - prefix_sums[starts]) / _LOG_SCALE
    return np.exp(log_weights).astype(np.float32)


def _count_links(pairs: pa.RecordBatch) -> pa.RecordBatch:
    """How often each two words are linked in a shard, NULL included, as KEYED_COUNTS."""
    keys, counts = np.unique(_token_links(pairs).keys, return_counts=True)
    return pa.record_batch([keys, counts], KEYED_COUNTS)


def _token_links(pairs: pa.RecordBatch) -> _TokenLinks:
    """The links of a shard of word ids, with each unaligned token linked to NULL."""
    source = Ragged.from_arrow(pairs["source"])
    target = Ragged.from_arrow(pairs["target"])
    links = Ragged.from_arrow(pairs["links"], width=2)
    aligned_source, aligned_target = _distinct_links(links, source.offsets, target.offsets)

    unaligned_source = _unaligned_tokens(aligned_source, len(source.values))
    unaligned_target = _unaligned_tokens(aligned_target, len(target.values))
    nulls_for_source = np.full_like(unaligned_source, _NULL_TOKEN)
    nulls_for_target = np.full_like(unaligned_target, _NULL_TOKEN)
    source_tokens = np.concatenate([aligned_source, unaligned_source, nulls_for_target])
    target_tokens = np.concatenate([aligned_target, nulls_for_source, unaligned_target])

    # The NULL word goes last, where _NULL_TOKEN finds it.
    source_words = np.append(source.values, EMPTY)[source_tokens]
    target_words = np.append(target.values, EMPTY)[target_tokens]
    return _TokenLinks(source_tokens, target_tokens, word_pair_keys(source_words, target_words))


def _distinct_links(
    links: Ragged, source_offsets: Array, target_offsets: Array
) -> tuple[Array, Array]:
    """Each link's source token and target token among all the sentences', sorted and only once."""
    pair_of_link = links.row_ids()
    source_tokens = source_offsets[pair_of_link] + links.values[:, 0]
    target_tokens = target_offsets[pair_of_link] + links.values[:, 1]
    packed = np.sort((source_tokens << _TOKEN_BITS) | target_tokens)
    is_first = np.diff(packed, prepend=-1) > 0
    return np.divmod(packed[is_first], 1 << _TOKEN_BITS)


def _unaligned_tokens(aligned_tokens: Array, token_count: int) -> Array:
    """The indices below `token_count` that are not among the aligned ones."""
    return np.flatnonzero(np.bincount(aligned_tokens, minlength=token_count) == 0)


def _mean_by_token(token_of_link: Array, probabilities: Array) -> Array:
    """The mean of the probabilities of each token's links: [links] to [tokens], without NULL."""
    bins = token_of_link - _NULL_TOKEN  # NULL has bin 0
    return np.bincount(bins, probabilities)[1:] / np.bincount(bins)[1:]
