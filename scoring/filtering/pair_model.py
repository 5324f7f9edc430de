"""What is learnt from a corpus in order to judge pairs, without any of them being labelled.

The corpus's pairs stand for good ones, and spoilt copies of them for bad ones, as in Bicleaner
(Sánchez-Cartagena et al. 2018). A pair belongs to a fold by its source, and is only ever judged
with the counts of the other folds. If the corpus proves to be noisy, all is learnt again from the
pairs that passed.
"""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...etl.runtime.hashes import hash_strings
from ...etl.text.vocabulary import Vocabulary
from ...schemas.ragged import Array, Ragged
from .classifier import GOOD, LogisticClassifier, class_posteriors, estimate_priors
from .evidence import CorpusCounts, count_folds
from .features import pair_features
from .other_languages import in_other_languages
from .spoiling import FAULTS, FOREIGN_SOURCE, FOREIGN_TARGET, Fault
from .tokens import (
    SHAPE,
    STEM,
    WORD,
    EncodedPairs,
    column,
    count_stems,
    cut_text,
    encode_pairs,
    is_copied,
    is_own_word,
)
from .verdicts import LOW_SCORE

log = logging.getLogger(__name__)

_FOLDS = 11  # a prime, so that every bit of a hash has a say
_MAX_ALIGNED_TOKENS = 300  # on a side. Of a longer pair, the first part of both sides is judged.
_MIN_PAIRS = 80  # with fewer, most words are seen once, and nothing can be told of them
_FAULT_EXAMPLES = 2000  # the most pairs that are spoilt in each way
_CORPUS_EXAMPLES = 10_000
_MAX_ROUNDS = 4
_SETTLED_SHARE = 0.02  # learning stops when a round changes its mind about fewer of the pairs
_MIN_COPIED_WORDS = 2  # in small letters. A copy with fewer may be a name or a borrowed word.
_SEED = 1


@dataclass(frozen=True)
class PairModel:
    """The counts of a corpus, and the classifier that reads them."""

    languages: tuple[str, str]
    stems: Vocabulary
    fold_counts: list[CorpusCounts]  # for each fold, those of the others
    classifier: LogisticClassifier
    priors: Array  # [classes]: their shares of the corpus

    @classmethod
    def learn(
        cls, sources: Sequence[str], targets: Sequence[str], languages: tuple[str, str]
    ) -> PairModel | None:
        """The model of some distinct pairs, or None if too few of them are translations."""
        if len(sources) < _MIN_PAIRS:
            return None
        source = cut_text(sources, languages[0])
        target = cut_text(targets, languages[1])
        stems = count_stems(source, target)
        corpus = _TrainingCorpus(
            _shortened(encode_pairs(stems, source, target)), _folds_of(sources)
        )

        model = None
        is_trusted = corpus.is_in_languages
        for _ in range(_MAX_ROUNDS):
            if is_trusted.sum() < _MIN_PAIRS:
                break
            trusted = corpus.by_fold(is_trusted)
            fold_counts = count_folds(trusted, stems.size)
            features = _features(corpus.pairs, corpus.folds, fold_counts)
            classifier = LogisticClassifier.fit(corpus.examples(features, trusted, fold_counts))
            log_likelihoods = classifier.log_likelihoods(features)
            priors = estimate_priors(log_likelihoods)
            model = cls(languages, stems, fold_counts, classifier, priors)

            is_good = class_posteriors(log_likelihoods, priors)[:, GOOD] >= LOW_SCORE
            log.info("learning from %d pairs: %d look bad", len(is_good), (~is_good).sum())
            was_trusted = is_trusted
            is_trusted = is_good & corpus.is_in_languages
            if (is_trusted != was_trusted).mean() < _SETTLED_SHARE:
                break
        return model

    def log_likelihoods(self, sources: Sequence[str], targets: Sequence[str]) -> Array:
        """Each pair's log likelihood under each class, up to a constant: [pairs, classes]."""
        source = cut_text(sources, self.languages[0])
        target = cut_text(targets, self.languages[1])
        pairs = _shortened(encode_pairs(self.stems, source, target))
        features = _features(pairs, _folds_of(sources), self.fold_counts)
        return self.classifier.log_likelihoods(features)


class _TrainingCorpus:
    """The pairs that a model learns from, and those among them that are plainly no translations."""

    def __init__(self, pairs: EncodedPairs, folds: Array) -> None:
        self.pairs = pairs
        self.folds = folds
        has_foreign_source = _is_foreign(pairs.source, pairs.target)
        has_foreign_target = _is_foreign(pairs.target, pairs.source)
        self.is_in_languages = ~(_is_copy(pairs) | has_foreign_source | has_foreign_target)
        self._found = {FOREIGN_SOURCE: has_foreign_source, FOREIGN_TARGET: has_foreign_target}
        self._random = np.random.default_rng(_SEED)

    def by_fold(self, is_chosen: Array) -> list[EncodedPairs]:
        """The pairs of each fold that a mask marks."""
        masks = [is_chosen & (self.folds == fold) for fold in range(_FOLDS)]
        return [self.pairs.take(np.flatnonzero(mask)) for mask in masks]

    def examples(
        self, features: Array, trusted: Sequence[EncodedPairs], fold_counts: Sequence[CorpusCounts]
    ) -> list[Array]:
        """The features of the corpus's examples, and then of each fault's.

        `features` are those of the corpus. Pairs are spoilt within one fold, and so stay unseen.
        """
        by_fault: dict[Fault, list[Array]] = {fault: [] for fault in FAULTS}
        for fold, counts in zip(trusted, fold_counts, strict=True):
            rows = self._random.permutation(fold.source.row_count)
            good = fold.take(rows[: _FAULT_EXAMPLES // _FOLDS])
            for fault in FAULTS:
                by_fault[fault].append(pair_features(counts, fault.spoil(good, self._random)))
        for fault, is_found in self._found.items():
            by_fault[fault].append(self._random.permutation(features[is_found])[:_FAULT_EXAMPLES])
        own = self._random.permutation(features[self.is_in_languages])[:_CORPUS_EXAMPLES]
        return [own, *map(np.concatenate, by_fault.values())]


def _folds_of(sources: Sequence[str]) -> Array:
    """Each pair's fold. Sources that differ only in case, digits or punctuation share one."""
    import polars as pl

    letters = pl.Series(sources, dtype=pl.String).str.to_lowercase().str.replace_all(r"\PL", "")
    return hash_strings(letters.to_arrow().cast(pa.large_string())) % _FOLDS


def _shortened(pairs: EncodedPairs) -> EncodedPairs:
    """The pairs, of which an over-long one keeps the same first share of each side."""
    longer = np.maximum(pairs.source.lengths, pairs.target.lengths)
    shares = _MAX_ALIGNED_TOKENS / np.maximum(longer, _MAX_ALIGNED_TOKENS)
    return EncodedPairs(_first_shares(pairs.source, shares), _first_shares(pairs.target, shares))


def _first_shares(side: Ragged, shares: Array) -> Ragged:
    """The first tokens of each sentence, up to its share of them."""
    return side.filter(side.positions() < np.repeat(shares * side.lengths, side.lengths))


def _is_copy(pairs: EncodedPairs) -> Array:
    """Whether each target has ordinary words, all of which are in its source."""
    is_word = pairs.target.values[:, SHAPE] == WORD
    words = pairs.target.with_values(is_word).sums()
    copied = pairs.target.with_values(is_word & is_copied(pairs.target, pairs.source)).sums()
    return (words >= _MIN_COPIED_WORDS) & (copied == words)


def _is_foreign(side: Ragged, other: Ragged) -> Array:
    """Whether each sentence of a side is in a third language, by the words that it did not copy."""
    return in_other_languages(column(side, STEM).filter(is_own_word(side, other)))


def _features(pairs: EncodedPairs, folds: Array, fold_counts: Sequence[CorpusCounts]) -> Array:
    """Each pair's features, by the counts that are for its fold: [pairs, features]."""
    by_fold = []
    for fold in np.unique(folds):
        by_fold.append(pair_features(fold_counts[fold], pairs.take(np.flatnonzero(folds == fold))))
    order = np.argsort(folds, kind="stable")
    return np.concatenate(by_fold)[np.argsort(order)]
