"""Decodes a development set into a pool, on this machine or on a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.runtime.columns import as_matrix, as_vectors
from ...schemas.errors import DbicsError
from ...schemas.manifest import digest
from ...schemas.protocols import Runner
from ...schemas.sentences import Text, Trees
from ..decoding.decoder import Decoder
from ..decoding.moses_list import FEATURE_DECIMALS
from ..decoding.stages import run_on_batches
from ..evaluation.bleu import References
from ..nbest.weights import Weights
from .pool import Pool


@dataclass(frozen=True, kw_only=True)
class PoolDecoder:
    """A decoder with a development set, which turns any weights into a pool of n-best lists."""

    decoder: Decoder
    batches: Sequence[pa.RecordBatch]  # the source sentences, as `SourceInput.read` gives them
    references: References
    spool: UPath  # a folder that a cluster's runner passes batches through
    runner: Runner | None = None

    def __post_init__(self) -> None:
        """Refuse references that are not as many as the sentences."""
        sentence_count = sum(len(batch) for batch in self.batches)
        if not self.references.fit(sentence_count):
            raise DbicsError(
                f"there are {sentence_count} sentences and {len(self.references)} references"
            )

    def decode(self, weights: Weights) -> Pool:
        """The pool of each sentence's best translations under these weights, best first."""
        stage = partial(_decode_to_rows, self.decoder.with_weights(weights))
        spool = self.spool / digest(weights)  # a runner reuses the results that it finds there
        results = []
        statistics = []
        for rows in run_on_batches(stage, self.batches, spool, self.runner):
            target = Text.from_arrow(rows["target"])
            statistics.append(self.references.statistics(target, rows["id"].to_numpy()))
            results.append(rows.drop_columns("target"))
        all_rows = pa.concat_batches(results)
        # Sums in different orders differ in their last bits. Tuning scales each feature by how
        # much it varies, and so would blow that noise up if it were not rounded away.
        # Rounding in both widths gives the values that a written list would hold.
        rounded = as_matrix(all_rows["features"]).round(FEATURE_DECIMALS)
        features = rounded.astype(np.float64).round(FEATURE_DECIMALS)
        return Pool.from_arrays(
            columns=self.decoder.columns.used,
            features=features,
            totals=all_rows["total"].to_numpy(),
            statistics=np.concatenate(statistics),
            sentence_ids=all_rows["id"].to_numpy(),
        )


def _decode_to_rows(decoder: Decoder, batch: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from sentences to a row for each translation: id, tokens, features and total."""
    translations = decoder.decode(Trees.from_arrow(batch))
    columns = {
        "id": batch["id"].take(translations.sentence),
        "target": translations.target().to_arrow(),
        "features": as_vectors(translations.features),
        "total": translations.scores,
    }
    return pa.record_batch(columns)
