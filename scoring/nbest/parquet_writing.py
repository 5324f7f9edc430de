"""Writes an n-best list as a Parquet table, with a row for each hypothesis."""

from collections.abc import Iterable
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from upath import UPath

from ...etl.formats.annotations.pharaoh import format_pharaoh
from ...etl.runtime.files.parquet import read_batch, shard_name, write_batch
from ...schemas.sentences import Text, Trees
from .hypotheses import read_hypotheses
from .layout import TOTAL
from .lists import NbestBlock
from .parquet_reading import HYPOTHESIS, ID, VALUE_SEPARATOR
from .sources import SourceSentences
from .values import read_totals, read_values


def as_rows(entries: NbestBlock, sources: SourceSentences, with_links: bool) -> pa.RecordBatch:
    """A block's hypotheses with their sources, their features and, if asked, the list's links."""
    hypotheses = read_hypotheses(entries, sources, ignore_links=not with_links)
    columns = {ID: pa.array(entries.ids, pa.int64()), HYPOTHESIS: _as_lines(hypotheses.target)}
    columns |= _source_columns(sources.trees(entries.ids), sources.has_trees)
    if with_links and entries.layout.has_links:
        columns["links"] = format_pharaoh(hypotheses.links).cast(pa.string())
    return pa.record_batch(columns | _feature_columns(entries))


def write_table(blocks: Iterable[pa.RecordBatch], file: IO[bytes], scratch: UPath) -> None:
    """Write blocks from `as_rows` as one Parquet file.

    A sparse feature may first show in the last block, so the blocks wait in the `scratch` folder
    until all the columns are known. Where a block lacks a feature, that is zero.
    """
    shards: list[UPath] = []
    schema = pa.schema([])
    for rows in blocks:
        shards.append(scratch / shard_name(len(shards)))
        write_batch(shards[-1], rows)
        schema = pa.unify_schemas([schema, rows.schema])
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for rows in map(read_batch, shards):
            columns = dict.fromkeys(schema.names, np.zeros(len(rows)))
            columns.update(zip(rows.column_names, rows.columns, strict=True))
            writer.write_batch(pa.record_batch(columns, schema))


def _source_columns(trees: Trees, has_trees: bool) -> dict[str, pa.Array]:
    """The columns that hold some sentences: their trees, or else their text."""
    if not has_trees:
        return {"source": _as_lines(trees.words)}
    return {
        "words": trees.words.to_arrow(),
        "heads": trees.heads.to_arrow(),
        "relations": trees.relations.to_arrow(),
        "tags": trees.tags.to_arrow(),
    }


def _feature_columns(entries: NbestBlock) -> dict[str, pa.Array]:
    """A column for the decoder's totals, and one for each value of each feature."""
    features = read_values(entries)
    matrix = np.zeros((len(features.columns), len(entries)))
    matrix[features.column_indices, features.rows] = features.values
    sizes = features.sizes()
    columns = {TOTAL: pa.array(read_totals(entries))}
    for (name, index), values in zip(features.columns, matrix, strict=True):
        columns[f"{name}{VALUE_SEPARATOR}{index}" if sizes[name] > 1 else name] = pa.array(values)
    return columns


def _as_lines(text: Text) -> pa.Array:
    """Each sentence as one string, with a space between its tokens."""
    return pc.binary_join(text.to_arrow(), " ")
