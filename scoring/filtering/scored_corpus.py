"""A corpus with a score for each of its entries, kept as shards in a job's scratch folder."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ...etl.formats.corpora.reader import CorpusReader
from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.parquet import read_batch, shard_name, write_batch
from ...etl.runtime.runners.local import LocalRunner
from ...schemas.arrow import CORPUS_ENTRIES, MESSAGE_PAIRS, TEXT_PAIRS
from ...schemas.errors import DbicsError
from ...schemas.protocols import Runner
from ..system.system import System
from .scorer import PairScorer, score_batch
from .verdicts import DECIMALS

log = logging.getLogger(__name__)

_SHARD_ENTRIES = 10_000  # a few seconds of work


@dataclass(frozen=True)
class ScoredCorpus:
    """The shards of a corpus's CORPUS_ENTRIES, and those of their PAIR_SCORES."""

    entry_shards: list[UPath]
    score_shards: list[UPath]

    @classmethod
    def make(
        cls,
        corpus: CorpusReader,
        folder: UPath,
        runner: Runner | None,
        system: System | None = None,
    ) -> ScoredCorpus:
        """Read and score a corpus. The scorer learns from the `system`, or else from the corpus.

        Scores that a stopped job left in the folder are kept.
        """
        shards = _store_entries(corpus, folder / "entries")
        if not shards:
            raise DbicsError(f"{corpus.paths[0]} holds no pairs")
        if system:
            scorer = PairScorer.for_system(system)
        else:
            languages = (corpus.settings.source_language, corpus.settings.target_language)
            pairs = (_pairs_among(read_batch(shard)) for shard in shards)
            scorer = PairScorer.for_corpus(pairs, languages)
        log.info("scoring the pairs")
        stage = partial(score_batch, scorer)
        scores = (runner or LocalRunner()).map(stage, shards, folder / "scores", processes=True)
        return cls(shards, scores)

    def batches(self) -> Iterator[pa.RecordBatch]:
        """The entries with their `score` and `reason`. An omission scores 0, and is the reason."""
        for entry_shard, score_shard in zip(self.entry_shards, self.score_shards, strict=True):
            entries = read_batch(entry_shard)
            scores = read_batch(score_shard)
            omissions = entries["omission"]
            reasons = pc.if_else(pc.equal(omissions, ""), scores["reason"], omissions)
            yield entries.append_column("score", scores["score"]).append_column("reason", reasons)

    def count_reasons(self) -> Counter[str]:
        """How many entries have each reason. Those whose score is not low count under ""."""
        counts: Counter[str] = Counter()
        for batch in self.batches():
            counts.update(batch["reason"].to_pylist())
        return counts

    def write_scores(self, out: UPath) -> None:
        """Write a line for each entry: its score, a tab, and any reason."""
        with text_output(out) as file:
            for batch in self.batches():
                rows = zip(batch["score"].to_pylist(), batch["reason"].to_pylist(), strict=True)
                lines = [f"{score:.{DECIMALS}f}\t{reason}\n" for score, reason in rows]
                file.write("".join(lines).encode())


class FilteredCorpus:
    """Reads a corpus as its `CorpusReader` does, but also leaves out the low-scoring pairs."""

    def __init__(self, corpus: CorpusReader, scratch: UPath, runner: Runner | None) -> None:
        self.paths = corpus.paths
        self.settings = corpus.settings
        self.left_out: Counter[str] = Counter()
        self._corpus = corpus
        self._scratch = scratch
        self._runner = runner

    def message_batches(self, size: int) -> Iterator[pa.RecordBatch]:
        """The good pairs in file order, as MESSAGE_PAIRS of at most `size` rows."""
        scored = ScoredCorpus.make(self._corpus, self._scratch, self._runner)
        self.left_out = Counter(self._corpus.left_out)
        for entries in scored.batches():
            is_low = (pc.field("reason") != "") & (pc.field("omission") == "")
            self.left_out.update(entries.filter(is_low)["reason"].to_pylist())
            good = entries.filter(pc.field("reason") == "").select(MESSAGE_PAIRS.names)
            yield from pa.table(good).to_batches(size)


def _store_entries(corpus: CorpusReader, folder: UPath) -> list[UPath]:
    """Write a corpus's entries as shards, and give their paths."""
    file_numbers = {file: number for number, file in enumerate(corpus.files)}
    entries = ((file_numbers[file], *entry) for file, entry in corpus.entries())
    shards: list[UPath] = []
    while rows := list(islice(entries, _SHARD_ENTRIES)):
        shards.append(folder / shard_name(len(shards)))
        write_batch(shards[-1], pa.record_batch(list(zip(*rows, strict=True)), CORPUS_ENTRIES))
    return shards


def _pairs_among(entries: pa.RecordBatch) -> pa.RecordBatch:
    """The TEXT_PAIRS among some CORPUS_ENTRIES."""
    return entries.filter(pc.field("omission") == "").select(TEXT_PAIRS.names)
