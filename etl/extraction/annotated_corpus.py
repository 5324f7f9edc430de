"""Reads a corpus with its annotations (trees, links and tags), and checks and numbers its pairs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import STRING_PAIRS
from ...schemas.errors import InputError
from ...schemas.protocols import Runner
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Text, Trees
from ...schemas.settings import UnitSettings
from ..formats.annotations.giza import is_giza, parse_giza
from ..formats.annotations.pharaoh import MALFORMED, links_out_of_range, parse_pharaoh
from ..formats.annotations.tags import each_tagged_sentence, parse_tags
from ..formats.annotations.trees import check_words, parse_trees
from ..formats.lines.blocks import LineBlock, each_line, each_paragraph
from ..formats.lines.parallel import ParallelFiles
from ..formats.lines.pieces import CorpusPiece, Files, cut_files
from ..formats.lines.spans import ByteSpans
from ..formats.usable_pairs import reasons_to_drop
from ..runtime.threads import ordered_map
from ..text.spelling import normalised

_GIZA_LINES = 3  # for each pair: a comment, one side's words, and the other side's with the links


class TokenisedCorpus(Protocol):
    """A corpus in tokens, with any trees, links and tags, that workers can read in pieces."""

    @property
    def name(self) -> str:
        """What messages call it."""

    @property
    def has_links(self) -> bool:
        """Whether it comes with its links."""

    def cut(self, size: int, runner: Runner, spool: UPath) -> Sequence[CorpusPiece]:
        """Its pieces, of at most `size` pairs. They may read files that it puts in the spool."""


class CorpusFiles(NamedTuple):
    """A `TokenisedCorpus` in text files, by role. Either the trees or the source must be given."""

    trees: UPath | None
    target: UPath
    alignment: UPath | None = None
    source: UPath | None = None  # if there are trees too, their words are checked against it
    target_tags: UPath | None = None

    @property
    def name(self) -> str:
        """The target's path."""
        return str(self.target)

    @property
    def has_links(self) -> bool:
        """Whether there is a file of links."""
        return self.alignment is not None

    def cut(self, size: int, runner: Runner, spool: UPath) -> Sequence[CorpusPiece]:
        """The files in pieces of `size` pairs."""
        return cut_files(self.by_role(), size, runner, spool)

    def by_role(self) -> Files:
        """The files that are given, each with the rule for where its records end."""
        record_ends = {
            "trees": each_paragraph,
            "target": each_line,
            "alignment": _each_alignment,
            "source": each_line,
            "target_tags": each_tagged_sentence,
        }
        return {role: (path, record_ends[role]) for role, path in self._asdict().items() if path}


class CorpusPart(NamedTuple):
    """Consecutive pairs of a corpus, with a count of those that are left out."""

    pairs: pa.RecordBatch  # the usable ones, as STRING_PAIRS
    ids: range  # of all that were read
    dropped: Counter[str]  # by reason


def read_corpus(files: CorpusFiles, settings: UnitSettings) -> Iterator[CorpusPart]:
    """Read the corpus from its start, in parts of `settings.shard_pairs` pairs."""
    parallel_files = ParallelFiles(files.by_role(), settings.shard_pairs)
    try:
        yield from ordered_map(partial(parse_part, settings), parallel_files)
    except InputError as error:
        # A lost line often shows first as some other fault, so the files' lengths are compared.
        # The records of a file with an overlong one, or in another encoding, cannot be counted.
        if not error.reason.endswith(("too long", "UTF-8")):
            parallel_files.check_lengths()
        raise


def _each_alignment(lines: ByteSpans) -> Array:
    """The number of lines after which each pair's links end, in GIZA++'s format or Pharaoh's."""
    line_ends = each_line(lines)
    if is_giza(lines):
        return line_ends[_GIZA_LINES - 1 :: _GIZA_LINES]
    return line_ends


def parse_part(settings: UnitSettings, blocks: dict[str, LineBlock]) -> CorpusPart:
    """Parse the same pairs' lines of each file, given by role, and keep the usable pairs.

    A source without trees gets flat ones, as `Trees.from_words` makes them.
    """
    for block in blocks.values():
        block.check_encoding()
    trees = _parse_source(blocks)
    target = blocks["target"].lines.tokenised()
    target_tags = parse_tags(blocks.get("target_tags"), target, blocks["target"].path)
    if "alignment" in blocks:
        links = _parse_links(blocks["alignment"], trees.words, target, settings.one_based)
    else:
        links = Ragged.empty(target.codes.row_count, width=2)

    sides = [trees.words, target]
    reasons = reasons_to_drop(blocks.values(), sides, settings.max_length, settings.skip_bad)
    if "alignment" in blocks:
        reasons[(reasons == "") & (links.lengths == 0)] = "no links"

    first_id = blocks["target"].first_line - 1
    ids = range(first_id, first_id + len(reasons))
    columns = {
        "id": np.array(ids),
        "source": normalised(trees.words, settings.keep_case).to_arrow(),
        "heads": trees.heads.to_arrow(),
        "tags": trees.tags.to_arrow(),
        "relations": trees.relations.to_arrow(),
        "target": normalised(target, settings.keep_case).to_arrow(),
        "target_tags": target_tags.to_arrow(),
        "links": links.to_arrow(),
    }
    is_kept = reasons == ""
    pairs = pa.record_batch(columns, STRING_PAIRS).filter(is_kept)
    return CorpusPart(pairs, ids, Counter(reasons[~is_kept]))


def _parse_source(blocks: dict[str, LineBlock]) -> Trees:
    """The source side as trees, from the block of `trees`, the block of `source`, or both."""
    if "source" not in blocks:
        return parse_trees(blocks["trees"])
    words = blocks["source"].lines.tokenised()
    if "trees" not in blocks:
        return Trees.from_words(words)
    trees = parse_trees(blocks["trees"], words)
    check_words(blocks["trees"], trees.words, words, blocks["source"].path)
    return trees


def _parse_links(block: LineBlock, source: Text, target: Text, one_based: bool) -> Ragged:
    """Each pair's links [links, 2], counted from 0. Faults are noted in the block."""
    if is_giza(block.lines):
        links = parse_giza(block, source, target)
        base = 0
    else:
        links, is_malformed = parse_pharaoh(block.lines)
        reason, detail = MALFORMED
        block.note_faults(is_malformed, block.records, reason, lambda _: detail)
        base = 1 if one_based else 0
        links.values[:] -= base

    pair_of_link = links.row_ids()
    source_lengths = source.codes.lengths
    target_lengths = target.codes.lengths

    def describe(link: int) -> str:
        """The message for a link that is out of range, which shows it as the file has it."""
        source_position, target_position = links.values[link] + base
        pair = pair_of_link[link]
        return (
            f"{source_position}-{target_position} in a pair of {source_lengths[pair]} source and "
            f"{target_lengths[pair]} target words; links are read as source-target, "
            f"counting from {base} (see --one-based)"
        )

    is_out_of_range = links_out_of_range(links, source_lengths, target_lengths)
    block.note_faults(is_out_of_range, block.records[pair_of_link], "link out of range", describe)
    return links
