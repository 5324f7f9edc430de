"""Chooses the pairs from which a scorer learns, in memory that does not grow with the corpus."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pyarrow as pa

from ...etl.runtime.hashes import hash_strings
from ...etl.writing.segmentation.sentences import split_pair
from ...schemas.arrow import TEXT_PAIRS
from ..system.memory import remembered_parts

if TYPE_CHECKING:
    import polars as pl

MAX_SAMPLE_PAIRS = 100_000  # bounds the time and the memory that learning takes


def sample_pairs(batches: Iterable[pa.RecordBatch]) -> tuple[list[str], list[str]]:
    """The sources and targets of some distinct TEXT_PAIRS, chosen by a hash of their text.

    So neither the corpus's order nor its duplicates change the sample.
    """
    import polars as pl

    sample = _with_keys(TEXT_PAIRS.empty_table())
    for batch in batches:
        candidates = pl.concat([sample, _with_keys(pa.table(batch))])
        sample = candidates.unique("key").bottom_k(MAX_SAMPLE_PAIRS, by="key")
    sample = sample.sort("key")
    return sample["source"].to_list(), sample["target"].to_list()


def without_parts(
    sources: list[str], targets: list[str], languages: tuple[str, str]
) -> tuple[list[str], list[str]]:
    """A memory's pairs, without the sentences that it also holds within a paragraph.

    They would lie in other folds than their paragraph, which would then not be unseen.
    """
    parts: set[str] = set()
    for source, target in zip(sources, targets, strict=True):
        sentences = split_pair(source, target, *languages)
        parts.update(part for part, _ in remembered_parts(source, sentences))
    rows = [row for row, source in enumerate(sources) if source not in parts]
    return [sources[row] for row in rows], [targets[row] for row in rows]


def _with_keys(pairs: pa.Table) -> pl.DataFrame:
    """Pairs with a column of their hashes."""
    import polars as pl

    frame = pl.DataFrame(pairs.select(TEXT_PAIRS.names))
    joined = frame["source"] + "\t" + frame["target"]
    return frame.with_columns(key=hash_strings(joined.to_arrow()))
