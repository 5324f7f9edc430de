"""`import_phrases`: Moses's text tables as a tables folder."""

from dataclasses import asdict
from functools import partial
from typing import NamedTuple

import pyarrow as pa
from upath import UPath

from ...schemas.errors import DbicsError
from ...schemas.manifest import NO_PARSER, Manifest, Preprocessing
from ...schemas.ragged import Array
from ..readers.blocks import each_line
from ..readers.parallel import ParallelFiles
from ..runtime.files.folders import OutputFolder
from ..runtime.files.paths import PathLike, as_path, fingerprint, given_paths
from ..runtime.runners.local import LocalRunner
from ..runtime.runners.shuffle import merge, part_path, read_ipc_batch, scatter, write_ipc_batches
from ..runtime.runners.threads import ordered_map
from .moses_lines import parse_phrase_pairs
from .table import PAIRS, part_of, sort_pairs

# These bound a thread's memory.
_BLOCK_LINES = 100_000  # that are parsed at once
_PART_PAIRS = 500_000  # in a part of the table, which is sorted at once


class _ParsedTable(NamedTuple):
    """Moses's tables as files of PHRASE_PAIRS in their lines' order, and what was seen in them."""

    block_files: list[UPath]
    pair_count: int
    longest_source: int  # in words
    cased: bool  # whether a source phrase has a capital


def import_phrases(
    *, phrase_table: PathLike, out: PathLike, reordering: PathLike | None = None
) -> Manifest:
    """Write a tables folder from Moses's phrase table and, if given, its reordering table.

    Both tables must list the same pairs in the same order, as Moses's training writes them.
    Input is lower-cased for the decoder unless a source phrase has a capital.
    """
    files = given_paths(phrase_table=phrase_table, reordering=reordering)
    plan = Manifest(
        kind="tables",
        settings={},
        inputs={role: fingerprint(path) for role, path in files.items()},
        preprocessing=asdict(Preprocessing(parser=NO_PARSER)),
    )
    output = OutputFolder(as_path(out), plan, files.values())
    finished = output.finished()
    if finished:
        return finished
    with output.building():
        parsed = _parse_tables(files, output.scratch / "read")
        if not parsed.pair_count:
            raise DbicsError(f"{phrase_table} holds no phrase pairs")

        runner = LocalRunner()
        part_count = 1 + parsed.pair_count // _PART_PAIRS
        split_block = partial(_split_by_source, part_count)
        spills = scatter(runner, split_block, parsed.block_files, part_count, output.scratch)
        merge(runner, lambda pairs: [sort_pairs(pairs)], spills, part_count, output.work / PAIRS)
        counts = {
            "pairs": parsed.pair_count,
            "parts": part_count,
            "longest": parsed.longest_source,
            "cased": parsed.cased,
            "tagged": False,
            "reordering": "reordering" in files,
        }
        return output.publish(counts)


def _parse_tables(files: dict[str, UPath], folder: UPath) -> _ParsedTable:
    """Parse the phrase table and any reordering table, into a file in `folder` for each block."""
    blocks = ParallelFiles({role: (path, each_line) for role, path in files.items()}, _BLOCK_LINES)
    block_files: list[UPath] = []
    pair_count = 0
    longest_source = 0
    cased = False
    for pairs, sources in ordered_map(parse_phrase_pairs, blocks):
        block_file = part_path(folder, len(block_files))
        write_ipc_batches(block_file, [pairs])
        block_files.append(block_file)
        pair_count += len(pairs)
        longest_source = max(longest_source, int(sources.codes.lengths.max()))
        cased |= any(word != word.lower() for word in sources.spellings)
    return _ParsedTable(block_files, pair_count, longest_source, cased)


def _split_by_source(part_count: int, block_file: UPath) -> tuple[pa.RecordBatch, Array]:
    """The PHRASE_PAIRS in a block's file, and the part that each goes to by its source phrase."""
    pairs = read_ipc_batch(block_file)
    return pairs, part_of(pairs["key"].to_numpy(), part_count)
