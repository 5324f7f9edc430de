"""A domain: the pairs of a mixed corpus that are like a sample of the user's target text.

A naive Bayes classifier over target words tells them from the rest. It starts from the sample's
words, and then learns from the pairs that it has taken, since a sample has few of a domain's words.
"""

from __future__ import annotations

import logging
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.extraction.data_folder import DataFolder
from ...etl.formats.lines.blocks import read_blocks
from ...etl.text.spelling import normalised
from ...etl.text.vocabulary import Vocabulary
from ...schemas.errors import DbicsError
from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import FIRST_WORD
from .row_ranges import read_ranges, sample_ranges

log = logging.getLogger(__name__)

_SAMPLE_LINES = 20_000  # that are read of the user's text
_ROUNDS = 2  # of learning from the pairs that were taken
_CORPUS_SHARE = 0.5  # of each class's word probabilities, which smooths them
# A class that is learnt from half of the sample must take more than this share of the other half.
# If not, it is only a part of what the sample is about.
_LEAST_SAMPLE_SHARE = 0.9
_LEAST_PAIRS = 100  # fewer are too few to learn from alone


class Domain(NamedTuple):
    """A classifier of a data folder's pairs. It pickles, so that a runner's workers can use it."""

    log_odds: Array  # [target ids]: how much each word speaks for the domain

    def holds(self, targets: Ragged) -> Array:
        """Whether each row of target ids is of the domain."""
        return targets.with_values(self.log_odds[targets.values]).sums() > 0

    def select(self, pairs: pa.RecordBatch) -> pa.RecordBatch:
        """Those rows of a shard that are of the domain."""
        return pairs.filter(self.holds(Ragged.from_arrow(pairs["target"])))


def find_domain(dataset: DataFolder, like: UPath) -> Domain | None:
    """The part of a corpus that is like a file of target text, or None if no part stands out."""
    vocabulary = dataset.vocabulary("target")
    sample = _read_sample(like, vocabulary, dataset.manifest.settings["keep_case"])
    targets = Ragged.from_arrow(read_ranges(sample_ranges(dataset), ["target"])["target"])

    domain = _learn(sample, targets, vocabulary.size)
    is_taken = domain.holds(targets)
    even, odd = (sample.take(np.arange(first, sample.row_count, 2)) for first in (0, 1))
    unseen_taken = _learn(even, targets, vocabulary.size).holds(odd)
    if is_taken.sum() < _LEAST_PAIRS or unseen_taken.sum() <= _LEAST_SAMPLE_SHARE * odd.row_count:
        log.info("no part of the corpus is more like the given text than the rest")
        return None
    log.info("%.0f%% of the pairs are like the given text", 100 * is_taken.mean())
    return domain


def _learn(sample: Ragged, targets: Ragged, id_count: int) -> Domain:
    """The classifier that a sample's lines start, and that the corpus's lines then teach."""
    corpus_counts = np.bincount(targets.values, minlength=id_count)
    sample_counts = np.bincount(sample.values, minlength=id_count)
    domain = _classifier(sample_counts, corpus_counts, corpus_counts)
    for _ in range(_ROUNDS):
        taken_words = targets.values[domain.holds(targets)[targets.row_ids()]]
        taken_counts = np.bincount(taken_words, minlength=id_count)
        domain = _classifier(taken_counts, corpus_counts - taken_counts, corpus_counts)
    return domain


def _read_sample(path: UPath, vocabulary: Vocabulary, keep_case: bool) -> Ragged:
    """The ids of the known words in a text's first lines. A line without any is left out."""
    for block in read_blocks(path, _SAMPLE_LINES):
        block.require_utf8()
        ids = vocabulary.encode(normalised(block.lines.tokenised(), keep_case))
        known = ids.filter(ids.values >= FIRST_WORD)
        if len(known.values):
            return known.take(np.flatnonzero(known.lengths))
    raise DbicsError(f"{path} has no word of the corpus's target side")


def _classifier(inside_counts: Array, outside_counts: Array, corpus_counts: Array) -> Domain:
    """The classifier for these counts of each word in the domain, outside it, and in all."""
    background = _CORPUS_SHARE * (corpus_counts + 1) / (corpus_counts + 1).sum()
    inside = (1 - _CORPUS_SHARE) * inside_counts / max(inside_counts.sum(), 1)
    outside = (1 - _CORPUS_SHARE) * outside_counts / max(outside_counts.sum(), 1)
    return Domain(np.log((inside + background) / (outside + background)))
