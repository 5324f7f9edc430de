"""The interfaces between the packages: runners that run stages, and features that score.

A stage is a function from one Arrow batch to another, and a shard is a Parquet file that holds one
batch. A runner decides where stages run, so the same job works on one machine and on Spark.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar, runtime_checkable

import pyarrow as pa
from upath import UPath

from .ragged import Array, Ragged
from .search import Beam, Paths, SearchArrays, SearchGraph
from .sentences import Hypotheses

# A stage must pickle: a module-level function, or a `partial` of one.
Stage = Callable[[pa.RecordBatch], pa.RecordBatch]
Result = TypeVar("Result")


class Runner(Protocol):
    """Runs a stage over many shards in parallel. Every runner gives the same results."""

    def each(self, task: Callable[[Any], Result], items: Sequence[Any]) -> list[Result]:
        """Call a task that reads and writes its own files, once or more for each item.

        Its results, which should be small, come back in the items' order.
        """

    def map(
        self, stage: Stage, shards: Sequence[UPath], folder: UPath, *, processes: bool = False
    ) -> list[UPath]:
        """Write each shard's result under the shard's name in the folder, and give those paths.

        A result that is there already is kept, so a stopped job resumes. `processes` marks a stage
        that runs Python code, which threads would not speed up.
        """

    def sum_by_key(self, stage: Stage, shards: Sequence[UPath], schema: pa.Schema) -> pa.Table:
        """Add up the `count` column of the stage's results, whose other columns are the key.

        The sums come sorted by key. A stage whose key is one integer must itself give each key
        once, in sorted order.
        """

    def sum_in_parts(
        self,
        stage: Stage,
        shards: Sequence[UPath],
        schema: pa.Schema,
        finish: Callable[[int, pa.Table], Result],
        row_bits: int = 0,
    ) -> list[Result]:
        """Add up counts as `sum_by_key` does, but leave the sums with the workers, in parts.

        `finish` is given each part's number and sorted sums, and its small results come back. The
        runner chooses the parts. Integer keys that differ only in their last `row_bits` share one.
        """

    def stream(
        self, stage: Stage, batches: Iterable[pa.RecordBatch], spool: UPath
    ) -> Iterator[pa.RecordBatch]:
        """Yield the stage's result for each of some batches in memory, in their order.

        A runner whose workers cannot see that memory passes them through the `spool` folder.
        """


class Feature(Protocol):
    """A trained model as rescoring sees it: one or more feature values for each hypothesis."""

    names: tuple[str, ...]  # of its values, as n-best lists and weights files name them
    needs_trees: bool  # whether it reads the source's heads, tags or relations

    def score(self, hypotheses: Hypotheses) -> Array:
        """The feature values of each hypothesis [hypotheses, len(names)]."""

    def part_scores(self, hypotheses: Hypotheses) -> Ragged | None:
        """Each hypothesis's main score, split over its target words or over its units.

        A model whose score has parts of some other kind gives None.
        """


@runtime_checkable
class SearchFeature(Feature, Protocol):
    """A feature that the decoder can also score during its search, a phrase at a time."""

    untuned_weights: tuple[float, ...]  # for each name, its weight until a tuned one is given

    def for_search(self, options: Hypotheses) -> SearchArrays:
        """The arrays from which the compiled search scores these translation options.

        Over any path through the options, the search's scores must add up to what `score` gives.
        """


@runtime_checkable
class GraphFeature(Feature, Protocol):
    """A feature that reads a translation from the left, and so can search the decoder's graph."""

    def best_paths(self, graph: SearchGraph, options: Hypotheses, beam: Beam) -> Paths:
        """Some good paths for each sentence, with its values for each, as `score` would give them.

        `options` are the translation options that the graph's edges name.
        """
