"""The two interfaces that keep what runs apart from where it runs and from what scores."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, runtime_checkable

import pyarrow as pa
from upath import UPath

from .ragged import Array, Ragged
from .search import SearchArrays
from .sentences import Hypotheses

# A stage must pickle: a module-level function, or a `partial` of one.
Stage = Callable[[pa.RecordBatch], pa.RecordBatch]


class Runner(Protocol):
    """Runs a stage over shards, each a Parquet file that is one batch."""

    def each(self, task: Callable[[Any], None], items: Sequence[Any]) -> None:
        """Run a task that reads and writes its own files, once or more for each item."""

    def map(
        self, stage: Stage, shards: Sequence[UPath], folder: UPath, *, processes: bool = False
    ) -> list[UPath]:
        """Write each shard's result under its name in the folder, unless it is there already.

        `processes` marks a stage that runs Python code, which threads would not speed up.
        """

    def sum_by_key(self, stage: Stage, shards: Sequence[UPath], schema: pa.Schema) -> pa.Table:
        """Add up the results' `count` column over equal values of the other columns.

        The sums come sorted by key. A stage whose key is one integer gives each key once, sorted.
        """

    def stream(
        self, stage: Stage, batches: Iterable[pa.RecordBatch], spool: UPath
    ) -> Iterator[pa.RecordBatch]:
        """`map` for batches that are not stored: results come in order.

        A runner whose workers cannot see the batches passes them through the spool folder.
        """


class Feature(Protocol):
    """A trained model, as rescoring sees it."""

    names: tuple[str, ...]
    needs_trees: bool

    def score(self, hypotheses: Hypotheses) -> Array:
        """[hypotheses, len(names)]"""

    def part_scores(self, hypotheses: Hypotheses) -> Ragged | None:
        """Its main score for each target word or for each unit; None if it has other parts."""


@runtime_checkable
class SearchFeature(Feature, Protocol):
    """A feature that the decoder can also score a phrase at a time."""

    untuned_weights: tuple[float, ...]  # for each name

    def for_search(self, options: Hypotheses) -> SearchArrays:
        """Over any path of the options, these must add up to what `score` gives."""
