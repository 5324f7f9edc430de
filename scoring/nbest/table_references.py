"""References that are a table, with the columns `id` and `reference`. Any kind of id serves."""

import pyarrow as pa
from upath import UPath

from ...etl.formats.escapes import unescape
from ...etl.formats.tables.cells import TableRows, require_columns
from ...etl.formats.tables.pieces import Table
from ...etl.runtime.runners.local import LocalRunner
from ...schemas.errors import DbicsError
from .table_entries import ID

_REFERENCE = "reference"
_PIECE_ROWS = 100_000


def read_references(table: Table, spool: UPath) -> tuple[list[list[str]], pa.Array]:
    """Each sentence's different references, and the sentences' ids as bytes.

    An id may have many rows, as in a list that holds its own references. A blank is a missing one.
    """
    columns = [ID, _REFERENCE]
    require_columns(table, columns, f"a table of references needs {ID} and {_REFERENCE}")
    by_id: dict[bytes, list[str]] = {}
    for piece in table.cut(columns, _PIECE_ROWS, LocalRunner(), spool):
        rows = TableRows.read(piece)
        ids = rows.keys(ID).to_pylist()
        texts = rows.lines(_REFERENCE)
        if None in ids:
            raise rows.error(ids.index(None), "malformed reference", f"its {ID} is null")
        texts.require_utf8()
        for sentence, text in zip(ids, texts.lines.strings(), strict=True):
            known = by_id.setdefault(sentence, [])
            if text.strip() and text not in known:
                known.append(text)
    if not by_id:
        raise DbicsError(f"{table.name} holds no references")
    references = [list(map(unescape, known)) or [""] for known in by_id.values()]
    return references, pa.array(list(by_id), pa.large_binary())
