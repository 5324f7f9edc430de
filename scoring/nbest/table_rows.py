"""An n-best list's lines as the rows of a table."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...etl.formats.annotations.pharaoh import format_pharaoh
from ...etl.formats.tables.cells import LINKS, SOURCE
from ...schemas.sentences import Text, Trees
from .entries import Entries
from .hypotheses import read_hypotheses
from .layout import TOTAL
from .sources import SourceSentences
from .table_entries import HYPOTHESIS, ID, VALUE_SEPARATOR


def as_rows(entries: Entries, sources: SourceSentences, with_links: bool) -> pa.RecordBatch:
    """A block's hypotheses with their sources, their features and, if asked, the list's links."""
    hypotheses = read_hypotheses(entries, sources, ignore_links=not with_links)
    columns = {ID: pa.array(entries.ids, pa.int64()), HYPOTHESIS: _as_lines(hypotheses.target)}
    columns |= _source_columns(sources.trees(entries.ids), sources.has_trees)
    if with_links and entries.layout.has_links:
        columns[LINKS] = format_pharaoh(hypotheses.links).cast(pa.string())
    return pa.record_batch(columns | _feature_columns(entries))


def _source_columns(trees: Trees, has_trees: bool) -> dict[str, pa.Array]:
    """The columns that hold some sentences: their trees, or else their text."""
    if not has_trees:
        return {SOURCE: _as_lines(trees.words)}
    return {
        "words": trees.words.to_arrow(),
        "heads": trees.heads.to_arrow(),
        "relations": trees.relations.to_arrow(),
        "tags": trees.tags.to_arrow(),
    }


def _feature_columns(entries: Entries) -> dict[str, pa.Array]:
    """A column for the decoder's totals, and one for each value of each feature."""
    features = entries.values()
    matrix = np.zeros((len(features.columns), len(entries)))
    matrix[features.column_indices, features.rows] = features.values
    sizes = features.sizes()
    columns = {TOTAL: pa.array(entries.totals())}
    for (name, index), values in zip(features.columns, matrix, strict=True):
        columns[f"{name}{VALUE_SEPARATOR}{index}" if sizes[name] > 1 else name] = pa.array(values)
    return columns


def _as_lines(text: Text) -> pa.Array:
    """Each sentence as one string, with a space between its tokens."""
    return pc.binary_join(text.to_arrow(), " ")
