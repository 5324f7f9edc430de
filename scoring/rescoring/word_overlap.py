"""How many of a text's words are translations of a sentence's, by an aligner's counts."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ...etl.alignment.aligner import Aligner
from ...etl.alignment.stems import encode_stems
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Text

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MIN_PROBABILITY = 0.05  # of a translation that counts, which keeps the table small


@dataclass(frozen=True)
class WordOverlap:
    """Compares sentences of two languages as bags of stems, in which a rare stem weighs more."""

    aligner: Aligner

    def cosines(self, source: Text, target: Text) -> Array:
        """For each pair, the cosine of the target with its source's likely translations: [pairs].

        A word may also be copied, even if the aligner has never seen it.
        """
        stems = self.aligner.stems
        source_ids, target_ids = encode_stems(stems, self.aligner.stem_length, source, target)
        id_count = stems.size + len(source.spellings) + len(target.spellings)
        translations = self._translations.copy()
        translations.resize(id_count, id_count)
        totals = np.zeros(id_count)
        totals[: stems.size] = self._target_totals
        rarities = np.log((totals.sum() + 1) / (totals + 1))

        source_bags = _bags(source_ids, id_count)
        expected = (source_bags @ translations + source_bags).minimum(1) * rarities
        found = _bags(target_ids, id_count) * rarities
        norms = np.sqrt((expected * expected).sum(axis=1) * (found * found).sum(axis=1))
        return (expected * found).sum(axis=1) / np.maximum(norms, 1)

    @cached_property
    def _translations(self) -> csr_array:
        """Each source stem's likely translations, with their probabilities: [ids, ids]."""
        counts = self.aligner.model.counts
        probabilities = counts.weights / counts.repeat_by_source(counts.source_totals())
        likely = counts._replace(weights=probabilities).filter(probabilities >= _MIN_PROBABILITY)
        return _matrix(Ragged(likely.targets, likely.offsets), likely.weights, counts.target_ids)

    @cached_property
    def _target_totals(self) -> Array:
        """How often the corpus's target side has each stem: [ids]."""
        return self.aligner.model.counts.target_totals()


def _bags(sentences: Ragged, id_count: int) -> csr_array:
    """Whether each sentence has each id: [sentences, ids]."""
    counts = _matrix(sentences, np.ones(len(sentences.values)), id_count)
    counts.sum_duplicates()
    return counts.minimum(1)


def _matrix(columns: Ragged, values: Array, width: int) -> csr_array:
    """The sparse matrix whose rows have these values in these columns."""
    from scipy.sparse import csr_array  # which is slow to load, and which translating does without

    shape = (columns.row_count, width)
    return csr_array((values, columns.values, columns.offsets), shape, copy=True)
