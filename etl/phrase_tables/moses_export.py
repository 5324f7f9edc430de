"""`export_phrases`: a tables folder as Moses's text files."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ...schemas.errors import DbicsError
from ...schemas.ragged import Array, Ragged, chunk_bounds, offsets_of
from ..runtime.columns import as_matrix, as_strings, concatenated_bytes, join_columns, join_rows
from ..runtime.files.output_names import check_output_name
from ..runtime.files.outputs import text_output
from ..runtime.files.overwriting import takes_overwrite
from ..runtime.files.paths import PathLike, as_path, check_not_an_input
from ..runtime.files.replacing import check_output
from ..runtime.threads import ordered_map
from .layout import TableLayout
from .table import PhraseTable, TablePart, all_scores

_SEPARATOR = " ||| "

_LineFormat = Callable[[pa.RecordBatch], pa.Array]  # from PHRASE_PAIRS to a line for each


@takes_overwrite
def export_phrases(*, tables: PathLike, out: PathLike, reordering: PathLike | None = None) -> None:
    """Write the phrase table and, if asked, the reordering table.

    The lines are sorted as Moses's binarisers need, which takes memory for all the phrases.
    """
    folder = as_path(tables)
    out = as_path(out)
    check_output_name(out)
    check_output(out, [folder])
    if reordering:
        check_output_name(as_path(reordering))
        check_not_an_input(as_path(reordering), [out])
        check_output(as_path(reordering), [folder])
    table = PhraseTable(folder)
    if reordering and not table.manifest.counts["reordering"]:
        raise DbicsError(f"{folder} has no reordering table")

    parts = table.all_parts()
    order = _moses_order(parts)
    layout = TableLayout.of(table.manifest.counts)
    _write_table(out, parts, order, partial(_phrase_table_lines, layout))
    if reordering:
        format_lines = partial(_reordering_table_lines, layout)
        _write_table(as_path(reordering), parts, order, format_lines)


def _moses_order(parts: Sequence[TablePart]) -> Array:
    """The rows of all the parts, numbered end to end, in the byte order of their lines."""
    line_starts = [join_columns(*_phrase_fields(part.take(np.arange(len(part))))) for part in parts]
    return pc.sort_indices(pa.chunked_array(line_starts)).to_numpy()


def _write_table(
    path: UPath, parts: Sequence[TablePart], order: Array, format_lines: _LineFormat
) -> None:
    """Write a line for each of the parts' rows in `order`, formatting chunks of them in threads."""
    chunks = [order[start:end] for start, end in chunk_bounds(0, len(order))]
    with text_output(path) as file:
        for text in ordered_map(partial(_format_rows, parts, format_lines), chunks):
            file.write(text.data)


def _format_rows(parts: Sequence[TablePart], format_lines: _LineFormat, rows: Array) -> Array:
    """The bytes of the lines for some rows of the parts."""
    return concatenated_bytes(format_lines(_take_rows(parts, rows)))


def _take_rows(parts: Sequence[TablePart], rows: Array) -> pa.RecordBatch:
    """Some rows of the parts, which are numbered end to end, without joining the whole parts."""
    part_offsets = offsets_of([len(part) for part in parts]).astype(rows.dtype)
    ascending_rows = np.sort(rows)
    bounds = np.searchsorted(ascending_rows, part_offsets)  # [parts + 1]
    pieces = []
    for index, part in enumerate(parts):
        rows_in_part = ascending_rows[bounds[index] : bounds[index + 1]]
        pieces.append(part.take(rows_in_part - part_offsets[index]))
    return pa.concat_batches(pieces).take(np.searchsorted(ascending_rows, rows))


def _phrase_fields(pairs: pa.RecordBatch) -> list[pa.Array | str]:
    """The columns that start a line of either table: `source ||| target ||| `."""
    return [pairs["source"], _SEPARATOR, pairs["target"], _SEPARATOR]


def _phrase_table_lines(layout: TableLayout, pairs: pa.RecordBatch) -> pa.Array:
    """A line for each pair: `source ||| target ||| scores ||| links ||| counts`."""
    scores = _format_vectors(all_scores(pairs)[:, : layout.score_count])
    counts = _format_vectors(as_matrix(pairs["counts"]))
    return join_columns(
        *_phrase_fields(pairs), scores, _SEPARATOR, pairs["links"], _SEPARATOR, counts, "\n"
    )


def _reordering_table_lines(layout: TableLayout, pairs: pa.RecordBatch) -> pa.Array:
    """A line for each pair: `source ||| target ||| orientation probabilities`."""
    probabilities = as_matrix(pairs["reordering"])[:, layout.reordering.stored_positions]
    return join_columns(*_phrase_fields(pairs), _format_vectors(probabilities), "\n")


def _format_vectors(vectors: Array) -> pa.Array:
    """Each row as its numbers with a space between. Each distinct number is formatted once."""
    numbers, codes = np.unique(vectors.ravel(), return_inverse=True)
    offsets = np.arange(len(vectors) + 1) * vectors.shape[1]
    return join_rows(as_strings(numbers), Ragged(codes, offsets), " ")
