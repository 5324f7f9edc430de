"""Reads a Parquet table of hypotheses as an n-best list in Moses's layout.

It has a row for each hypothesis: `id`, `hypothesis`, and a float column for each feature value.
"""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ...etl.formats.lines.blocks import LineBlock
from ...etl.runtime.columns import concatenated_bytes, join_columns
from ...etl.runtime.files.parquet import open_parquet
from ...schemas.errors import DbicsError, InputError
from .layout import TOTAL

ID = "id"
HYPOTHESIS = "hypothesis"
VALUE_SEPARATOR = "__"  # a feature with several values has the columns `NAME__0`, `NAME__1`...

_VALUE_NUMBER = re.compile(rf"{VALUE_SEPARATOR}(\d+)$")


def read_table_blocks(path: UPath, block_rows: int) -> Iterator[LineBlock]:
    """A table's rows as blocks of n-best lines, each with the number of its row."""
    with open_parquet(path) as file:
        schema = file.schema_arrow
        floats = [field.name for field in schema if pa.types.is_floating(field.type)]
        features = sorted((name for name in floats if name != TOTAL), key=_value_number)
        flat = {field.name for field in schema if not pa.types.is_nested(field.type)}
        if not features or not {ID, HYPOTHESIS} <= flat:
            raise DbicsError(
                f"{path} is no n-best list: it needs the columns {ID} and {HYPOTHESIS}, "
                "and a float column for each feature"
            )
        first_row = 1
        for rows in file.iter_batches(block_rows, columns=[ID, HYPOTHESIS, *floats]):
            _check_filled(rows, path, first_row)
            yield LineBlock.of_lines(str(path), first_row, _as_lines(rows, features))
            first_row += len(rows)


def _value_number(column: str) -> int:
    """Which of its feature's values a column holds."""
    number = _VALUE_NUMBER.search(column)
    return int(number[1]) if number else 0


def _check_filled(rows: pa.RecordBatch, path: UPath, first_row: int) -> None:
    """Refuse a row that has a null."""
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        if column.null_count:
            row = first_row + pc.index(column.is_null(), True).as_py()
            raise InputError(str(path), row, "malformed hypothesis", f"its {name} is null")


def _as_lines(rows: pa.RecordBatch, features: list[str]) -> bytes:
    """Some rows as lines. Where the table has no totals, they are 0."""
    text = pc.replace_substring_regex(rows[HYPOTHESIS].cast(pa.large_string()), r"[\r\n]", " ")
    parts = [rows[ID], " ||| ", text, " |||"]
    for column in features:
        name = "_".join(_VALUE_NUMBER.sub("", column).split())
        parts += [f" {name}= ", rows[column]]
    total = rows[TOTAL] if TOTAL in rows.column_names else "0"
    return concatenated_bytes(join_columns(*parts, " ||| ", total, "\n")).tobytes()
