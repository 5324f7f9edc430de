"""A parsed and aligned corpus, checked and numbered once."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import STRING_PAIRS
from ...schemas.errors import DbicsError, InputError
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Text
from ...schemas.settings import UnitSettings
from ..runtime.runners.threads import ordered_map
from ..text.spans import ByteSpans
from ..text.spelling import normalised
from .blocks import LineBlock, each_line, each_paragraph
from .giza import is_giza, parse_giza
from .parallel import ParallelFiles
from .pharaoh import MALFORMED, links_out_of_range, parse_pharaoh
from .tags import each_tagged_sentence, parse_tags
from .trees import check_words, parse_trees

log = logging.getLogger(__name__)


class CorpusFiles(NamedTuple):
    trees: UPath
    target: UPath
    alignment: UPath | None = None
    source: UPath | None = None
    target_tags: UPath | None = None


class CorpusPart(NamedTuple):
    pairs: pa.RecordBatch  # the usable ones, as STRING_PAIRS
    ids: range  # of all that were read
    dropped: Counter[str]  # by reason


def read_corpus(files: CorpusFiles, settings: UnitSettings) -> Iterator[CorpusPart]:
    """The corpus in parts of `settings.shard_pairs` pairs."""
    ends = {
        "trees": each_paragraph,
        "alignment": _each_alignment,
        "target_tags": each_tagged_sentence,
    }
    roles = {role: (p, ends.get(role, each_line)) for role, p in files._asdict().items() if p}
    parallel = ParallelFiles(roles, settings.shard_pairs)
    try:
        yield from ordered_map(partial(_parse_part, settings), parallel)
    except InputError as error:
        if not error.reason.endswith(("too long", "UTF-8")):
            parallel.check_lengths()
        raise


def reasons_to_drop(
    blocks: Iterable[LineBlock], sides: Sequence[Text], max_length: int, skip_bad: bool
) -> Array:
    """Why each pair is left out, or "". The first fault is raised unless faults are skipped."""
    faults = {record: e for block in reversed([*blocks]) for record, e in block.faults.items()}
    if faults and not skip_bad:
        raise faults[min(faults)]
    lengths = np.stack([side.codes.lengths for side in sides])
    unusable = [lengths.min(0) == 0, lengths.max(0) > max_length]
    reasons = np.select(unusable, ["empty", "too long"], "").astype(object)
    reasons[list(faults)] = [error.reason for error in faults.values()]
    return reasons


def check_usable(pairs: int, dropped: Counter[str], path: UPath) -> None:
    """Report what is left out of training, and refuse a corpus of which nothing remains."""
    reasons = ", ".join(f"{reason}: {count}" for reason, count in sorted(dropped.items()))
    if pairs == dropped.total():
        raise DbicsError(f"no usable pair among the {pairs} in {path} ({reasons or 'empty'})")
    log.info(f"kept {pairs - dropped.total()} of {pairs} pairs{reasons and '; left out '}{reasons}")


def _each_alignment(lines: ByteSpans) -> Array:
    return each_line(lines)[2::3] if is_giza(lines) else each_line(lines)


def _parse_part(settings: UnitSettings, blocks: dict[str, LineBlock]) -> CorpusPart:
    for block in blocks.values():
        block.check_encoding()
    source = blocks["source"].lines.tokenised() if "source" in blocks else None
    trees = parse_trees(blocks["trees"], source)
    if source:
        check_words(blocks["trees"], trees.words, source, blocks["source"].path)
    target = blocks["target"].lines.tokenised()
    tags = parse_tags(blocks.get("target_tags"), target, blocks["target"].path)
    links = Ragged.empty(target.codes.row_count, width=2)
    if "alignment" in blocks:
        links = _parse_links(blocks["alignment"], trees.words, target, settings.one_based)

    sides = trees.words, target
    reasons = reasons_to_drop(blocks.values(), sides, settings.max_length, settings.skip_bad)
    if "alignment" in blocks:
        reasons[(reasons == "") & (links.lengths == 0)] = "no links"
    first = blocks["target"].first_line - 1
    ids = range(first, first + len(reasons))
    trees = trees._replace(words=normalised(trees.words, settings.keep_case))
    parts = (*trees, normalised(target, settings.keep_case), tags, links)
    pairs = pa.record_batch([np.array(ids), *(part.to_arrow() for part in parts)], STRING_PAIRS)
    return CorpusPart(pairs.filter(reasons == ""), ids, Counter(reasons[reasons != ""]))


def _parse_links(block: LineBlock, source: Text, target: Text, one_based: bool) -> Ragged:
    if is_giza(block.lines):
        links, base = parse_giza(block, source, target), 0
    else:
        (links, faulty), base = parse_pharaoh(block.lines), int(one_based)
        block.reject_where(faulty, block.records, MALFORMED[0], lambda _: MALFORMED[1])
        links.values[:] -= base
    owners, sizes = links.row_ids(), (source.codes.lengths, target.codes.lengths)

    def describe(link: int) -> str:
        (i, j), record = links.values[link] + base, owners[link]
        return (
            f"{i}-{j} in a pair of {sizes[0][record]} source and {sizes[1][record]} target words; "
            f"links are read as source-target, counting from {base} (see --one-based)"
        )

    block.reject_where(
        links_out_of_range(links, *sizes), block.records[owners], "link out of range", describe
    )
    return links
