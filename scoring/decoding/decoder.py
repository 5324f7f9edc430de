"""The stage from a batch of trees to their translations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.phrase_tables.table import PhraseTable
from ...etl.runtime.runners.text_blocks import text_batch
from ...etl.text.columns import concatenated_bytes, join_columns
from ...schemas.ragged import Array, offsets_of
from ...schemas.sentences import Text, Trees
from ...schemas.settings import SearchSettings
from ...training.sequences.tagging import TAGGED
from ..features.counted import CountedFeature
from ..features.loading import load_search_feature
from ..nbest.weights import Weights
from .columns import MODELS, Columns
from .options import OptionFinder, Options
from .paths import Paths, best_paths
from .problem import pose
from .writing import list_lines, translations


class System:
    """Tables and models, without weights."""

    def __init__(self, tables: UPath, models: Sequence[UPath]) -> None:
        self.table = PhraseTable(tables)
        self.features = [load_search_feature(folder) for folder in models]
        self.reorders = self.table.manifest.counts["reordering"]
        self.columns = Columns(self.features, self.reorders)
        self.needs_trees = any(feature.needs_trees for feature in self.features)


@dataclass(frozen=True)
class Decoder:
    system: System
    weights: Weights
    settings: SearchSettings
    as_list: bool

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """From `Trees.to_arrow` with a column of consecutive ids, to a block of lines."""
        options, paths = self.search(Trees.from_arrow(batch))
        if self.as_list:
            lines = list_lines(options, paths, self.system.columns, batch["id"][0].as_py())
        else:
            lines = translations(options, paths)
        return text_batch(concatenated_bytes(join_columns(lines, "\n")))

    def search(self, trees: Trees) -> tuple[Options, Paths]:
        system, weights = self.system, self.system.columns.vector(self.weights)
        firsts = offsets_of([len(feature.names) for feature in system.features]) + MODELS
        counted = {
            feature: weights[first]
            for feature, first in zip(system.features, firsts, strict=False)
            if isinstance(feature, CountedFeature)
        }

        def estimate(phrases: Text) -> Array:
            guesses = (
                w * lm.estimate(phrases) for lm, w in counted.items() if lm.reads_target_only
            )
            return sum(guesses, np.zeros(phrases.codes.row_count))

        taggers = (f.tagger for f in counted if f.tagger and f.tagger.origin == TAGGED)
        tagger = next(taggers, None) if system.table.manifest.counts["tagged"] else None
        find = OptionFinder(system.table, self.settings.table_limit, weights, estimate, tagger)
        options = find(trees)
        models = [feature.for_search(options.hypotheses) for feature in system.features]
        problem = pose(options, models, weights, find.longest, system.reorders)
        return options, best_paths(problem, self.settings, self.settings.nbest_size)
