"""`export_phrases`: the tables as Moses's text files."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ...schemas.errors import DbicsError
from ...schemas.ragged import Array, Ragged, chunk_bounds
from ..runtime.files.outputs import text_output
from ..runtime.files.paths import PathLike, as_path, check_not_an_input
from ..runtime.runners.threads import ordered_map
from ..text.columns import as_strings, concatenated_bytes, join_columns, join_rows
from .table import PhraseTable

BARS = " ||| "


def export_phrases(*, tables: PathLike, out: PathLike, reordering: PathLike | None = None) -> None:
    """Write the phrase table and, if asked, the reordering table.

    The lines are sorted as Moses's binarisers need, which takes memory for all the phrases.
    """
    folder, paths = as_path(tables), [as_path(path) for path in (out, reordering) if path]
    for at, path in enumerate(paths):
        check_not_an_input(path, [folder, *paths[:at]])
    table = PhraseTable(folder)
    if reordering and not table.manifest.counts["reordering"]:
        raise DbicsError(f"{folder} has no reordering table")
    openings = [join_columns(part["source"], BARS, part["target"], BARS) for part in table.parts]
    order = pc.sort_indices(pa.chunked_array(openings)).to_numpy()
    del openings
    starts = np.cumsum([0, *map(len, table.parts)], dtype=order.dtype)

    def write(path: UPath, fields: Callable[[pa.RecordBatch], list[pa.Array | str]]) -> None:
        def lines(bounds: tuple[int, int]) -> Array:
            rows = order[slice(*bounds)]
            rising = np.sort(rows)
            pieces = np.split(rising, np.searchsorted(rising, starts[1:-1]))
            found = map(lambda p, at, start: p.take(at - start), table.parts, pieces, starts)
            chunk = pa.concat_batches(list(found)).take(np.searchsorted(rising, rows))
            return concatenated_bytes(
                join_columns(chunk["source"], BARS, chunk["target"], BARS, *fields(chunk), "\n")
            )

        with text_output(path) as file:
            for text in ordered_map(lines, chunk_bounds(0, len(order))):
                file.write(text.data)

    write(paths[0], lambda c: [_spelt(c["scores"]), BARS, c["links"], BARS, _spelt(c["counts"])])
    if reordering:
        write(paths[1], lambda chunk: [_spelt(chunk["reordering"])])


def _spelt(vectors: pa.FixedSizeListArray) -> pa.Array:
    values, codes = np.unique(vectors.flatten().to_numpy(), return_inverse=True)
    rows = Ragged(codes, np.arange(len(vectors) + 1) * vectors.type.list_size)
    return join_rows(as_strings(values), rows, " ")
