"""`import_phrases`: Moses's text tables as a tables folder."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ...schemas.errors import DbicsError
from ...schemas.manifest import NO_PARSER, Manifest, Preprocessing
from ...schemas.ragged import Array
from ..formats.lines.blocks import LineBlock, read_blocks
from ..runtime.columns import as_matrix, as_vectors
from ..runtime.files.folders import OutputFolder
from ..runtime.files.overwriting import takes_overwrite
from ..runtime.files.paths import PathLike, as_path, fingerprint, given_paths
from ..runtime.runners.local import LocalRunner
from ..runtime.runners.shuffle import gather, part_path, read_ipc_batch, scatter, write_ipc_batches
from ..runtime.threads import ordered_map
from .layout import (
    OWN_REORDERING,
    ReorderingModel,
    TableLayout,
    reordering_name_in,
)
from .moses_lines import count_scores, hash_pairs, parse_phrase_pairs, parse_reordering
from .table import PAIRS, part_of, sort_pairs

log = logging.getLogger(__name__)

# These bound a thread's memory.
_BLOCK_LINES = 100_000  # that are parsed at once
_PART_PAIRS = 500_000  # in a part of the table, which is sorted at once


class _ParsedTable(NamedTuple):
    """Moses's phrase table as files of pairs in its lines' order, and what was seen in it."""

    block_files: list[UPath]
    pair_count: int
    unlinked_count: int  # of the pairs without links
    score_count: int
    longest_source: int  # in words
    cased: bool  # whether a source phrase has a capital


class _ParsedReordering(NamedTuple):
    """Moses's reordering table as files of what `parse_reordering` gives."""

    block_files: list[UPath]
    pair_count: int
    model_name: str


@takes_overwrite
def import_phrases(
    *,
    phrase_table: PathLike,
    out: PathLike,
    reordering: PathLike | None = None,
    reordering_type: str = "",
) -> Manifest:
    """Write a tables folder from Moses's phrase table and, if given, its reordering table.

    `reordering_type` names that table's model, if its file's name does not. Either table may have
    been pruned. Input is lower-cased for the decoder unless a source phrase has a capital.
    """
    files = given_paths(phrase_table=phrase_table, reordering=reordering)
    if reordering:
        reordering_type = reordering_type or reordering_name_in(files["reordering"].name)
        if not reordering_type:  # several models have as many probabilities on a line
            raise DbicsError(
                f"{reordering}: name its model with --reordering-type. Moses's usual one is "
                f"wbe-msd-bidirectional-fe, and `phrases` makes {OWN_REORDERING}"
            )
    elif reordering_type:
        raise DbicsError("--reordering-type describes the table of --reordering: give that too")
    if reordering_type:
        ReorderingModel.named(reordering_type)  # refuses a wrong name before the long reading
    plan = Manifest(
        kind="tables",
        settings={"reordering_type": reordering_type} if reordering_type else {},
        inputs={role: fingerprint(path) for role, path in files.items()},
        preprocessing=asdict(Preprocessing(parser=NO_PARSER)),
    )
    output = OutputFolder(as_path(out), plan, files.values())
    finished = output.finished()
    if finished:
        return finished
    with output.building():
        return output.publish(_import_tables(files, reordering_type, output))


def _import_tables(
    files: dict[str, UPath], reordering_type: str, output: OutputFolder
) -> dict[str, Any]:
    """Write the table's parts to the output's work folder. Returns the counts for its manifest."""
    scratch = output.scratch
    table = _parse_phrase_table(files["phrase_table"], scratch / "read")
    orientations = _ParsedReordering([], 0, OWN_REORDERING)
    if "reordering" in files:
        orientations = _parse_reordering_table(
            files["reordering"], reordering_type, scratch / "reordering"
        )

    part_count = 1 + max(table.pair_count, orientations.pair_count) // _PART_PAIRS
    spill = partial(scatter, LocalRunner(), partial(_split_by_source, part_count))
    pair_spills = spill(table.block_files, part_count, scratch)
    reordering_spills = []
    if "reordering" in files:
        reordering_spills = spill(orientations.block_files, part_count, scratch / "reordering")
    write_part = partial(_write_part, pair_spills, reordering_spills, output.work / PAIRS)
    unmatched = sum(ordered_map(write_part, range(part_count)))
    if unmatched == table.pair_count:
        raise DbicsError(f"{files['reordering']} has none of the pairs of {files['phrase_table']}")
    if unmatched:
        log.warning("%d pairs are not in the reordering table, and so reorder freely", unmatched)

    counts: dict[str, Any] = {
        "pairs": table.pair_count,
        "parts": part_count,
        "longest": table.longest_source,
        "cased": table.cased,
        "tagged": False,
        "reordering": "reordering" in files,
    }
    if table.unlinked_count:
        counts["unlinked"] = table.unlinked_count
    layout = TableLayout(table.score_count, orientations.model_name)
    if layout != TableLayout():
        counts["layout"] = asdict(layout)
    return counts


def _open_table(path: UPath) -> tuple[int, Iterator[LineBlock]]:
    """The number of probabilities on a table's first line, and all its blocks."""
    blocks = read_blocks(path, _BLOCK_LINES)
    first = next(blocks, None)
    if first is None:
        raise DbicsError(f"{path} holds no phrase pairs")
    return count_scores(first), chain([first], blocks)


def _parse_phrase_table(path: UPath, folder: UPath) -> _ParsedTable:
    """Parse the phrase table into a file in `folder` for each block."""
    score_count, blocks = _open_table(path)
    block_files: list[UPath] = []
    pair_count = 0
    unlinked_count = 0
    longest_source = 0
    cased = False
    for pairs, sources in ordered_map(partial(parse_phrase_pairs, score_count), blocks):
        block_files.append(part_path(folder, len(block_files)))
        write_ipc_batches(block_files[-1], [pairs])
        pair_count += len(pairs)
        unlinked_count += pc.equal(pairs["links"], "").true_count
        longest_source = max(longest_source, int(sources.codes.lengths.max()))
        cased |= any(word != word.lower() for word in sources.spellings)
    return _ParsedTable(block_files, pair_count, unlinked_count, score_count, longest_source, cased)


def _parse_reordering_table(path: UPath, model_name: str, folder: UPath) -> _ParsedReordering:
    """Parse the reordering table into a file in `folder` for each block."""
    _, blocks = _open_table(path)
    model = ReorderingModel.named(model_name)
    block_files: list[UPath] = []
    pair_count = 0
    for rows in ordered_map(partial(parse_reordering, model), blocks):
        block_files.append(part_path(folder, len(block_files)))
        write_ipc_batches(block_files[-1], [rows])
        pair_count += len(rows)
    return _ParsedReordering(block_files, pair_count, model.name)


def _split_by_source(part_count: int, block_file: UPath) -> tuple[pa.RecordBatch, Array]:
    """The rows in a block's file, and the part that each goes to by its source phrase."""
    rows = read_ipc_batch(block_file)
    return rows, part_of(rows["key"].to_numpy(), part_count)


def _write_part(
    pair_spills: Sequence[UPath], reordering_spills: Sequence[UPath], folder: UPath, part: int
) -> int:
    """Write one part of the table, and return how many of its pairs the reordering table lacks.

    Their probabilities stay 1: as in Moses, such a pair's orientations cost nothing.
    """
    pairs = gather(pair_spills, part)
    unmatched = 0
    if reordering_spills:
        listed = gather(reordering_spills, part)
        rows = pc.index_in(hash_pairs(pairs["source"], pairs["target"]), listed["pair"])
        unmatched = rows.null_count
        probabilities = np.array(as_matrix(pairs["reordering"]))
        is_listed = rows.is_valid().to_numpy(zero_copy_only=False)
        probabilities[is_listed] = as_matrix(listed["reordering"].take(rows.drop_null()))
        column = pairs.schema.get_field_index("reordering")
        pairs = pairs.set_column(column, pairs.schema.field(column), as_vectors(probabilities))
    write_ipc_batches(part_path(folder, part), [sort_pairs(pairs)])
    return unmatched
