"""`import_phrases`: Moses's text tables as a tables folder."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ...schemas.arrow import PHRASE_PAIRS
from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest
from ...schemas.ragged import Array
from ...schemas.sentences import Text
from ...schemas.symbols import ORIENTATIONS
from ..readers.blocks import LineBlock, each_line
from ..readers.parallel import ParallelFiles
from ..readers.pharaoh import MALFORMED, format_pharaoh, links_out_of_range, parse_pharaoh
from ..runtime.files.folders import OutputFolder
from ..runtime.files.paths import PathLike, as_path, fingerprint, given_paths
from ..runtime.hashes import hashes_of
from ..runtime.runners.local import LocalRunner
from ..runtime.runners.shuffle import merge, part_path, read_part, scatter, write_parts
from ..runtime.runners.threads import ordered_map
from ..text.columns import as_floats, as_vectors, join_columns
from ..text.spans import ByteSpans
from ..text.spelling import normalised
from .spelling import spell_sentences
from .table import PAIRS, in_order, part_of

_BLOCK_LINES, _PART_PAIRS = 100_000, 500_000
_PHRASE_LINE = "source ||| target ||| four probabilities ||| links ||| counts"
_REORDERING_LINE = "source ||| target ||| eight probabilities, as for hier-mslr-bidirectional-fe"


def import_phrases(
    *, phrase_table: PathLike, out: PathLike, reordering: PathLike | None = None
) -> Manifest:
    """Both tables must list the same pairs in the same order, as Moses's training writes them.

    Input is lower-cased for the decoder unless a source phrase has a capital.
    """
    files = given_paths(phrase_table=phrase_table, reordering=reordering)
    inputs = {role: fingerprint(path) for role, path in files.items()}
    plan = Manifest(kind="tables", settings={}, inputs=inputs)
    folder = OutputFolder(as_path(out), plan, files.values())
    if finished := folder.finished():
        return finished
    with folder.building():
        blocks, pairs, longest, cased = list[UPath](), 0, 0, False
        lines = ParallelFiles({role: (p, each_line) for role, p in files.items()}, _BLOCK_LINES)
        for batch, sources in ordered_map(_read_pairs, lines):
            blocks.append(part_path(folder.scratch / "read", len(blocks)))
            write_parts(blocks[-1], [batch])
            pairs, longest = pairs + len(batch), max(longest, int(sources.codes.lengths.max()))
            cased |= any(word != word.lower() for word in sources.spellings)
        if not pairs:
            raise DbicsError(f"{phrase_table} holds no phrase pairs")
        runner, parts = LocalRunner(), 1 + pairs // _PART_PAIRS
        spills = scatter(runner, partial(_by_source, parts), blocks, parts, folder.scratch)
        merge(runner, lambda part: [in_order(part)], spills, parts, folder.work / PAIRS)
        counts = {"pairs": pairs, "parts": parts, "longest": longest, "cased": cased}
        return folder.publish(counts | {"tagged": False, "reordering": "reordering" in files})


def _by_source(parts: int, block: UPath) -> tuple[pa.RecordBatch, Array]:
    pairs = read_part(block)
    return pairs, part_of(pairs["key"].to_numpy(), parts)


def _read_pairs(blocks: dict[str, LineBlock]) -> tuple[pa.RecordBatch, Text]:
    """PHRASE_PAIRS, and the sources' words."""
    block = blocks["phrase_table"]
    *sides, scores, link_field, counts = _fields(block, 5)
    source, target = (normalised(side.tokenised(), keep_case=True) for side in sides)
    lengths = source.codes.lengths, target.codes.lengths
    links, faulty = parse_pharaoh(link_field)
    numbers = [_numbers(block, scores, 4, _PHRASE_LINE), np.ones((len(block), 2 * ORIENTATIONS))]
    block.refuse(faulty, *MALFORMED)
    block.refuse(links.lengths == 0, "no links", f"expected {_PHRASE_LINE}")
    stray = links.with_values(links_out_of_range(links, *lengths)).sums() > 0
    block.refuse(stray, "link out of range", "links are source-target, counting from 0")
    phrases = [spell_sentences(source), spell_sentences(target)]

    if other := blocks.get("reordering"):
        *other_sides, scores = _fields(other, 3)
        numbers[1] = _numbers(other, scores, 2 * ORIENTATIONS, _REORDERING_LINE)
        for ours, theirs in zip(sides, other_sides, strict=True):
            differs = hashes_of(ours.to_arrow()) != hashes_of(theirs.to_arrow())
            other.refuse(differs, "tables differ", f"{block.path} has another pair on this line")
    if counts.lengths.all():
        numbers.append(_numbers(block, counts, 3, _PHRASE_LINE))
    else:
        numbers.append(np.ones((len(block), 3)))
    vectors = (as_vectors(matrix.astype(np.float32)) for matrix in numbers)
    columns = [*phrases, pa.repeat("", len(block)), format_pharaoh(links), *vectors]
    return pa.record_batch([hashes_of(phrases[0]), *columns], PHRASE_PAIRS), source


def _fields(block: LineBlock, count: int) -> Iterator[ByteSpans]:
    """Absent fields are empty."""
    block.require_utf8()
    fields = pc.split_pattern(join_columns(block.lines.to_arrow(), " |||" * count), "|||")
    for at in range(count):
        yield ByteSpans.from_arrow(pc.list_element(fields, at)).stripped()


def _numbers(block: LineBlock, field: ByteSpans, size: int, expected: str) -> Array:
    tokens, offsets = field.split()
    block.refuse(np.diff(offsets) != size, "malformed table", f"expected {expected}")
    values = as_floats(tokens.to_arrow()).reshape(-1, size)
    proper: Any = ((values >= 0) & (values < np.finfo(np.float32).max)).all(axis=1)
    block.refuse(~proper, "malformed table", "expected numbers that are not negative, not logs")
    return values
