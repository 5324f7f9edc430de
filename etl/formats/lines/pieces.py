"""Text files cut into pieces, each of which a worker reads for itself.

A plain file stays where it is, and the workers index it. A compressed file or a pipe can be read
only from its start, so the caller copies it into a spool folder, a file for each piece.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from typing import Protocol

import numpy as np
from upath import UPath

from ....schemas.errors import DbicsError
from ....schemas.protocols import Runner
from ....schemas.ragged import Array
from ...runtime.files.outputs import atomic_write
from ...runtime.files.paths import is_splittable, open_input_at, resolved
from .blocks import LineBlock, RecordEnds, cut_into_blocks, each_line, each_paragraph, read_blocks
from .marks import byte_ranges, join_marks, mark_range
from .parallel import ParallelFiles

Files = Mapping[str, tuple[UPath, RecordEnds]]  # by role, each with the rule for its records

_OPENING_RECORDS = 16  # which show by what rule a file's records end
_TAIL_RECORDS = 1_000  # in a block, when those after a file's last mark are counted


class CorpusPiece(Protocol):
    """Consecutive sentences of a corpus. It is small, and pickles."""

    def read(self) -> dict[str, LineBlock]:
        """A block about these sentences for each role, such as `source` or `trees`."""


@dataclass(frozen=True, kw_only=True)
class FilePiece:
    """Consecutive records of a text file."""

    name: str  # the user's name for the file, for error messages
    path: UPath  # of the file itself, or of a copy of these records
    record_ends: RecordEnds
    first_byte: int  # where reading starts, at the start of a record
    first_line: int  # the number of the line there, from 1
    skipped: int  # the records from there to the piece's first
    count: int

    def read(self) -> LineBlock:
        """The records as a block."""
        end = self.skipped + self.count
        with open_input_at(self.path, self.first_byte) as file:
            blocks = cut_into_blocks(self.name, file, end, self.record_ends, None, self.first_line)
            block = next(blocks, None)
        if block is None or len(block) < end:
            raise DbicsError(f"{self.name} has changed while it was read")
        return block.part(self.skipped, end)


@dataclass(frozen=True)
class ParallelPiece:
    """The `CorpusPiece` of some files that have a record for each sentence."""

    by_role: dict[str, FilePiece]

    def read(self) -> dict[str, LineBlock]:
        """A block of each file, by its role."""
        return {role: piece.read() for role, piece in self.by_role.items()}


def split_lines(
    path: UPath, size: int, runner: Runner, spool: UPath, record_ends: RecordEnds = each_line
) -> list[FilePiece]:
    """A file in pieces of `size` records, and then a piece of the rest."""
    return _cut_each({"text": (path, record_ends)}, size, runner, spool)["text"]


def cut_files(files: Files, size: int, runner: Runner, spool: UPath) -> list[ParallelPiece]:
    """Files in pieces of `size` sentences. Their lengths must agree, as for `ParallelFiles`."""
    pieces_by_role = _cut_each(files, size, runner, spool)
    shared_count = min(sum(piece.count for piece in pieces) for pieces in pieces_by_role.values())
    if any(_has_text_after(pieces, shared_count) for pieces in pieces_by_role.values()):
        _refuse_lengths(files, pieces_by_role, size)

    parallel_pieces = []
    for index, first in enumerate(range(0, shared_count, size)):
        count = min(size, shared_count - first)
        by_role = {role: replace(pieces_by_role[role][index], count=count) for role in files}
        parallel_pieces.append(ParallelPiece(by_role))
    return parallel_pieces


def _cut_each(files: Files, size: int, runner: Runner, spool: UPath) -> dict[str, list[FilePiece]]:
    """The pieces of each file, by its role."""
    indexed = {}
    copied = {}
    for role, (path, record_ends) in files.items():
        rule = _rule_for_ranges(path, record_ends)
        if rule:
            indexed[role] = (path, rule)
        else:
            copied[role] = (path, record_ends)
    return _index(indexed, size, runner) | _copy(copied, size, resolved(spool))


def _rule_for_ranges(path: UPath, record_ends: RecordEnds) -> RecordEnds | None:
    """A rule that finds a file's records from any of its lines on, or None if there is no such.

    It is the one that agrees with `record_ends` on the file's opening, which is checked too.
    """
    if not is_splittable(path):
        return None
    opening = next(read_blocks(path, _OPENING_RECORDS, record_ends), None)
    if opening is None:
        return None
    for rule in (each_line, each_paragraph):
        if np.array_equal(rule(opening.lines), opening.records[1:]):
            return rule
    return None


def _index(files: Files, size: int, runner: Runner) -> dict[str, list[FilePiece]]:
    """Have the workers mark plain files, and cut each at its marks."""
    ranges = {role: byte_ranges(resolved(path), rule) for role, (path, rule) in files.items()}
    all_ranges = [byte_range for role in files for byte_range in ranges[role]]
    found = iter(runner.each(mark_range, all_ranges))
    pieces_by_role = {}
    for role, (path, rule) in files.items():
        marks = join_marks(list(islice(found, len(ranges[role]))))
        pieces_by_role[role] = list(_cut_at_marks(path, rule, marks, size))
    return pieces_by_role


def _cut_at_marks(
    path: UPath, record_ends: RecordEnds, marks: Array, size: int
) -> Iterator[FilePiece]:
    """A plain file's pieces, each of which is read from the last mark that is not past it."""
    last_byte, last_line, last_record = marks[-1].tolist()
    with open_input_at(path, last_byte) as file:
        tail = cut_into_blocks(str(path), file, _TAIL_RECORDS, record_ends, None, last_line + 1)
        record_count = last_record + sum(map(len, tail))

    real_path = resolved(path)
    first_records = np.arange(0, record_count, size)
    nearest = np.searchsorted(marks["record"], first_records, side="right") - 1
    for first, mark in zip(first_records.tolist(), marks[nearest].tolist(), strict=True):
        byte, line, record = mark
        yield FilePiece(
            name=str(path),
            path=real_path,
            record_ends=record_ends,
            first_byte=byte,
            first_line=line + 1,
            skipped=first - record,
            count=min(size, record_count - first),
        )


def _copy(files: Files, size: int, spool: UPath) -> dict[str, list[FilePiece]]:
    """Copy each block of some files into the spool. They are read in step, as pipes may need."""
    pieces_by_role: dict[str, list[FilePiece]] = {role: [] for role in files}
    readers = [read_blocks(path, size, record_ends) for path, record_ends in files.values()]
    for index, blocks in enumerate(zip_longest(*readers)):
        for role, block in zip(files, blocks, strict=True):
            if block is not None:
                copy = spool / f"{role}-{index:06d}.txt"
                pieces_by_role[role].append(_copy_block(block, files[role][1], copy))
    return pieces_by_role


def _copy_block(block: LineBlock, record_ends: RecordEnds, copy: UPath) -> FilePiece:
    """Write a block's text as a file, and give the piece that reads it."""
    with atomic_write(copy) as file:
        file.write(block.to_arrow()["text"][0].as_buffer())
    return FilePiece(
        name=block.path,
        path=copy,
        record_ends=record_ends,
        first_byte=0,
        first_line=block.first_line,
        skipped=0,
        count=len(block),
    )


def _has_text_after(pieces: Sequence[FilePiece], record_count: int) -> bool:
    """Whether a file has anything but blank lines after so many records."""
    records_before = 0
    for piece in pieces:
        first_surplus = max(record_count - records_before, 0)
        if first_surplus < piece.count:
            surplus = piece.read().part(first_surplus, piece.count)
            if surplus.lines.stripped().lengths.any():
                return True
        records_before += piece.count
    return False


def _refuse_lengths(files: Files, pieces_by_role: dict[str, list[FilePiece]], size: int) -> None:
    """Raise the error for files of different lengths, which `ParallelFiles` may trace further."""
    readers = iter([map(FilePiece.read, pieces_by_role[role]) for role in files])
    for _ in ParallelFiles(files, size, read=lambda *_: next(readers)):
        pass
