"""Reads files of candidates: JSONL, Parquet, or plain text with one translation a line."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from upath import UPath

from ...etl.formats.lines.blocks import read_lines
from ...etl.runtime.files.parquet import open_parquet
from ...schemas.errors import DbicsError, InputError
from ..evaluation.references import read_parallel_lines
from ..scorers import check_encodable
from .candidates import Candidate, as_candidates

_JSONL_SUFFIXES = {".jsonl", ".ndjson", ".json"}
_FIELDS = ["source", "candidates"]


class CandidateList(NamedTuple):
    """A sentence and its candidates."""

    source: str
    candidates: list[Candidate]


def read_candidates(path: UPath, source: UPath | None) -> Iterator[CandidateList]:
    """Each sentence of a file. Only plain text needs the `source`, a file of the same length."""
    suffixes = {suffix.lower() for suffix in path.suffixes}
    is_parquet = ".parquet" in suffixes
    if source and (is_parquet or suffixes & _JSONL_SUFFIXES):
        raise DbicsError(f"{path} holds its own sources: --source is for plain text")
    if source:
        sides = read_parallel_lines([source, path], keep_escapes=True)
        for source_line, translation in zip(*sides, strict=True):
            yield CandidateList(source_line, [Candidate(translation)])
        return
    for number, record in _parquet_records(path) if is_parquet else _json_records(path):
        yield _as_candidate_list(record, path, number)


def _json_records(path: UPath) -> Iterator[tuple[int, Any]]:
    """The number and the value of each line that is not blank."""
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        try:
            yield number, json.loads(line)
        except (ValueError, RecursionError):
            detail = "expected an object on each line; a file of plain text needs --source"
            raise InputError(str(path), number, "malformed JSON", detail) from None


def _parquet_records(path: UPath) -> Iterator[tuple[int, Any]]:
    """The number and the values of each row."""
    with open_parquet(path) as file:
        rows = (row for batch in file.iter_batches(columns=_FIELDS) for row in batch.to_pylist())
        yield from enumerate(rows, 1)


def _as_candidate_list(record: Any, path: UPath, number: int) -> CandidateList:
    """One line's or row's values, checked."""
    is_object = isinstance(record, dict)
    if not is_object or not isinstance(record.get("source"), str) or "candidates" not in record:
        detail = 'expected {"source": "…", "candidates": […]}'
        raise InputError(str(path), number, "malformed candidates", detail)
    try:
        candidates = as_candidates(record["candidates"] or [])
    except DbicsError as error:
        raise InputError(str(path), number, "malformed candidates", str(error)) from None
    for text in [record["source"], *(candidate.text for candidate in candidates)]:
        check_encodable(text, str(path), number)
    return CandidateList(record["source"], candidates)
