"""A pool: the hypotheses of a development set as numbers alone, which is all that tuning needs."""

from __future__ import annotations

import io
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from upath import UPath

from ...etl.runtime.distinct import distinct_rows
from ...etl.runtime.files.outputs import atomic_write
from ...schemas.errors import DbicsError
from ...schemas.ragged import Array, Ragged, offsets_of
from ..evaluation.bleu import LENGTH, bleu
from ..nbest.values import Column

_DUPLICATE_DECIMALS = 2  # hypotheses whose features agree this far are one, whatever their text


class Pool(NamedTuple):
    """Hypotheses grouped by sentence, each sentence's in the order given and never none."""

    columns: list[Column]
    features: Array  # float64 [columns, hypotheses]
    totals: Array  # [hypotheses]: the scores that their decoder gave them
    statistics: Array  # int32 [hypotheses, 10]: as `References.statistics` gives them
    offsets: Array  # [sentences + 1]

    @classmethod
    def from_arrays(
        cls,
        columns: Sequence[Column],
        features: Array,
        totals: Array,
        statistics: Array,
        sentence_ids: Array,
    ) -> Pool:
        """A pool from arrays that have a row for each hypothesis, in any order of sentences.

        `features` is [hypotheses, columns]. Sentences count from 0, and none may be skipped. As in
        reranking, an empty hypothesis counts only where its sentence has no other.
        """
        skipped = np.flatnonzero(np.bincount(sentence_ids, minlength=1) == 0)
        if len(skipped):
            raise DbicsError(f"sentence {skipped[0]} has no hypothesis to tune on")
        has_words = statistics[:, LENGTH] > 0
        all_are_empty = np.bincount(sentence_ids, has_words) == 0  # [sentences]
        kept = np.flatnonzero(has_words | all_are_empty[sentence_ids])
        kept = kept[np.argsort(sentence_ids[kept], kind="stable")]
        return cls(
            columns=list(columns),
            features=np.ascontiguousarray(features.T[:, kept], np.float64),
            totals=totals[kept],
            statistics=statistics[kept],
            offsets=offsets_of(np.bincount(sentence_ids[kept])),
        )

    @classmethod
    def load(cls, path: UPath) -> Pool:
        """The pool that `save` wrote."""
        with np.load(io.BytesIO(path.read_bytes())) as arrays:
            columns = zip(arrays["names"].tolist(), arrays["indices"].tolist(), strict=True)
            return cls(
                columns=list(columns),
                features=arrays["features"],
                totals=arrays["totals"],
                statistics=arrays["statistics"],
                offsets=arrays["offsets"],
            )

    def save(self, path: UPath) -> None:
        """Write the pool as one file of NumPy arrays."""
        archive = io.BytesIO()
        np.savez(
            archive,
            names=[name for name, _ in self.columns],
            indices=[index for _, index in self.columns],
            features=self.features,
            totals=self.totals,
            statistics=self.statistics,
            offsets=self.offsets,
        )
        with atomic_write(path) as file:
            file.write(archive.getbuffer())

    def sentence_ids(self) -> Array:
        """The sentence of each hypothesis."""
        return Ragged(self.totals, self.offsets).row_ids()

    def first_of_sentence(self) -> Array:
        """For each hypothesis, the index of its sentence's first."""
        return np.repeat(self.offsets[:-1], np.diff(self.offsets))

    def bleu_of_firsts(self) -> float:
        """The corpus BLEU of each sentence's first hypothesis."""
        return float(bleu(self.statistics[self.offsets[:-1]].sum(axis=0)))

    def without_features(self, names: Collection[str]) -> Pool:
        """The same hypotheses without the columns of these features."""
        kept = [row for row, (name, _) in enumerate(self.columns) if name not in names]
        columns = [self.columns[row] for row in kept]
        return self._replace(columns=columns, features=self.features[kept])

    def merged_with(self, other: Pool) -> Pool:
        """The hypotheses of two pools that have the same sentences and columns, each only once."""
        sentence_ids = np.concatenate([self.sentence_ids(), other.sentence_ids()])
        features = np.hstack([self.features, other.features]).T  # [hypotheses, columns]
        totals = np.concatenate([self.totals, other.totals])
        statistics = np.vstack([self.statistics, other.statistics])
        feature_bits = features.round(_DUPLICATE_DECIMALS).astype(np.float32).view(np.int32)
        identities = np.column_stack([sentence_ids.astype(np.int32), statistics, feature_bits])
        kept = distinct_rows(identities).first
        return Pool.from_arrays(
            self.columns, features[kept], totals[kept], statistics[kept], sentence_ids[kept]
        )
