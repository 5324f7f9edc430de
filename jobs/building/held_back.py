"""Reads a build's corpus, drops its duplicates, and sets pairs aside for tuning and for testing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa
from upath import UPath

from ...etl.formats.corpora.omissions import describe_omissions
from ...etl.formats.corpora.reader import CorpusReader
from ...etl.formats.plain_pairs import plain_batch
from ...etl.runtime.files.outputs import atomic_write
from ...etl.runtime.files.parquet import read_batch, shard_name, write_batch
from ...schemas.errors import DbicsError
from ...schemas.limits import MIN_BUILD_PAIRS
from ...scoring.filtering.scored_corpus import FilteredCorpus
from ...scoring.system.memory import memory_keys
from ...scoring.system.novelty import FAMILIARITY, MAX_HELD_CHARACTERS, TEST_NOVEL_SHARE, most_novel

TRAIN = "train"
DEV = "dev"
TEST = "test"
EVERYTHING = "all"  # the three parts together


class _Draw(NamedTuple):
    """How a part that is held back is drawn from the corpus."""

    share: float  # of all the pairs
    most: int
    novel_share: float  # of the pairs that are considered for it, it takes this most novel share


# The test pairs score about as new documents do, and unlike runs of pairs they do so in a shuffled
# memory too. Weights that are tuned on pairs as novel as those lose half a point of BLEU.
_DRAWS = {DEV: _Draw(0.10, 1000, novel_share=0.75), TEST: _Draw(0.05, 500, TEST_NOVEL_SHARE)}
_SHARD_PAIRS = 100_000
_LINES_AT_ONCE = 50_000


@dataclass(frozen=True)
class CorpusParts:
    """The files of a build's corpus, which its jobs read and a stopped build resumes from."""

    folder: UPath

    def source(self, part: str) -> UPath:
        """A part's source side, with a line for each pair."""
        return self.folder / f"{part}.source"

    def target(self, part: str) -> UPath:
        """A part's target side."""
        return self.folder / f"{part}.target"

    @property
    def as_read(self) -> UPath:
        """A folder with every pair as it was read, duplicates and line breaks included."""
        return self.folder / "pairs"

    def read_pairs(self) -> Iterator[pa.RecordBatch]:
        """The MESSAGE_PAIRS in that folder."""
        for shard in sorted(self.as_read.glob("part-*.parquet")):
            yield read_batch(shard)


def split_corpus(
    corpus: CorpusReader | FilteredCorpus, parts: CorpusParts, needs_dev: bool
) -> dict[str, Any]:
    """Write each part's two sides. Returns the pairs' counts, and how familiar the test part is.

    A pair is held back only if no other has its source, and which ones are depends on their text
    alone. So the same memory gives the same parts, in any format.
    """
    frames = []
    for index, messages in enumerate(corpus.message_batches(_SHARD_PAIRS)):
        write_batch(parts.as_read / shard_name(index), messages)
        pairs = plain_batch(messages, corpus.settings.target_language)
        keys = memory_keys(pairs["source"].to_pylist())
        frames.append(pl.DataFrame(pairs).with_columns(key=keys))
    left_out = Counter(corpus.left_out)
    read_count = sum(map(len, frames)) + left_out.total()
    distinct = pl.concat(frames).unique(["key", "target"], maintain_order=True) if frames else None
    distinct_count = 0 if distinct is None else len(distinct)
    left_out += Counter(duplicate=read_count - left_out.total() - distinct_count)
    if distinct is None or distinct_count < MIN_BUILD_PAIRS:
        reasons = describe_omissions(dict(sorted(left_out.items())))
        raise DbicsError(
            f"a system needs at least {MIN_BUILD_PAIRS} different pairs, and {corpus.paths[0]} "
            f"gives {distinct_count}" + (f" (left out: {reasons})" if left_out else "")
        )

    chosen = _choose_parts(distinct, [DEV, TEST] if needs_dev else [TEST])
    for part, pairs in (chosen | {EVERYTHING: distinct}).items():
        _write_side(pairs["source"], parts.source(part))
        _write_side(pairs["target"], parts.target(part))
    sizes = {part: len(pairs) for part, pairs in chosen.items()}
    familiarity = chosen[TEST][FAMILIARITY].mean()
    return {"pairs": read_count, "left_out": dict(left_out), **sizes, FAMILIARITY: familiarity}


def _choose_parts(pairs: pl.DataFrame, held_parts: list[str]) -> dict[str, pl.DataFrame]:
    """The pairs of each part that is held back, and of the training part."""
    is_short = pl.col("source").str.len_chars() <= MAX_HELD_CHARACTERS
    has_own_source = pl.col("key").is_unique()
    # Suitable pairs come first. The key is a hash, so its order is as good as a random one.
    candidates = pairs.sort(~has_own_source, ~is_short, pl.col("key"))
    chosen = {}
    start = 0
    for part in held_parts:
        draw = _DRAWS[part]
        size = min(round(draw.share * len(pairs)), draw.most)
        considered = candidates.slice(start, round(size / draw.novel_share))
        chosen[part] = most_novel(considered, size, pairs["source"])
        start += len(considered)
    held = pl.concat(chosen.values())
    chosen[TRAIN] = pairs.join(held, on=["key", "target"], how="anti", maintain_order="left")
    return chosen


def _write_side(texts: pl.Series, out: UPath) -> None:
    """Write one side's texts with a line for each. A line break in a text becomes a space."""
    lines = texts.str.replace_all(r"\s*[\n\r]\s*", " ")
    with atomic_write(out) as file:
        for start in range(0, len(lines), _LINES_AT_ONCE):
            block = lines.slice(start, _LINES_AT_ONCE).to_list()
            file.write("".join(f"{line}\n" for line in block).encode())
