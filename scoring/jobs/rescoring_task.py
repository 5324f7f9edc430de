"""The task that rescores one block of a list, and writes it as a part of the output."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.runtime.columns import as_floats
from ...etl.runtime.files.parted_outputs import JoinedText, Part
from ...etl.runtime.files.parted_tables import NO_PARTITION
from ...etl.runtime.files.receipts import Receipt
from ...schemas.ragged import Array
from ..nbest.entries import Entries
from ..nbest.hypotheses import read_hypotheses
from ..nbest.lists import NbestBlock
from ..nbest.sources import SourceSentences
from ..nbest.table_entries import TableEntries
from ..nbest.table_outputs import TableOutput, write_rows
from ..nbest.table_rows import as_rows
from ..nbest.table_sources import TableSources
from ..nbest.values import format_values
from ..rescoring.fit_check import FitEvidence
from ..rescoring.link_origin import has_foreign_links
from ..scorers import Scorers

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelGroup:
    """Models that read the same subwords, with the source and the treatment that suit them."""

    scorers: Scorers
    sources: SourceSentences | TableSources
    tokenise: bool
    realign: bool

    @classmethod
    def prepare(
        cls,
        scorers: Scorers,
        sources: SourceSentences | TableSources,
        first: Entries,
        realign: bool,
    ) -> ModelGroup:
        """The group for a list, whose first block says whether to cut it and to link it."""
        first_target, _ = first.text()
        tokenise = scorers.preparer.needs_tokenising(first_target)
        if tokenise:
            log.info(
                "the list is not tokenised as the training text was: it is scored as if it were"
            )
        group = cls(scorers, sources, tokenise, realign)
        if not realign and has_foreign_links(
            *group.with_sources(first), scorers.preparer, tokenise
        ):
            log.info(
                "the list's links are not from the training text's aligner: it is linked again"
            )
            return replace(group, realign=True)
        return group

    def with_sources(self, entries: Entries) -> tuple[Entries, SourceSentences]:
        """A block, and the sentences among which its ids count."""
        if isinstance(self.sources, SourceSentences):
            return entries, self.sources
        assert isinstance(entries, TableEntries)
        return self.sources.read(entries)

    def score(self, entries: Entries, check_fit: bool) -> tuple[Array, FitEvidence]:
        """A block's values [entries, features], and its signs of a wrong input.

        The evidence knows a sentence that a table holds by the first row that has it.
        """
        entries, sources = self.with_sources(entries)
        hypotheses = read_hypotheses(entries, sources, ignore_links=self.realign)
        hypotheses = self.scorers.preparer.prepare(
            hypotheses, self.tokenise, entries.layout.subwords
        )
        values = self.scorers.score(hypotheses)
        if not (check_fit and self.scorers.fit_check):
            return values, FitEvidence()
        evidence = self.scorers.fit_check.evidence(hypotheses, entries.ids, sources)
        if isinstance(self.sources, TableSources):
            _, first_rows = np.unique(entries.ids, return_index=True)
            evidence = evidence.renumbered(entries.positions[first_rows])
        return values, evidence


class RescoredBlock(NamedTuple):
    """All that the job learns of a block that a worker has rescored."""

    parts: list[Part]
    evidence: FitEvidence


@dataclass(frozen=True, kw_only=True)
class RescoringTask:
    """Rescores a block, unless the receipt of a stopped job shows that its parts are whole."""

    groups: Sequence[ModelGroup]
    names: Sequence[str]  # the models' names, numbered so that the list has none of them
    check_fit: bool
    output: JoinedText | TableOutput
    receipts: UPath  # their folder

    def __call__(self, entries: Entries) -> RescoredBlock:
        """The parts that hold the block with its new features, and its evidence."""
        receipt_file = self.receipts / f"{entries.positions[0]}.json"
        receipt = Receipt.load(receipt_file)
        if receipt is None or receipt.damaged_files(self.output.folder):
            parts, evidence = self._rescore(entries)
            sizes = {part.name: (self.output.folder / part.name).stat().st_size for part in parts}
            receipt = Receipt.of([parts, asdict(evidence)], self.output.folder, sizes)
            receipt.save(receipt_file)
        stored_parts, stored_evidence = receipt.result
        return RescoredBlock([Part(*part) for part in stored_parts], FitEvidence(**stored_evidence))

    def _rescore(self, entries: Entries) -> RescoredBlock:
        """Score a block with every group, and write it."""
        evidence = FitEvidence()
        values = []
        for group in self.groups:
            group_values, group_evidence = group.score(entries, self.check_fit)
            values.append(group_values)
            evidence.add(group_evidence)
        return RescoredBlock(self._write(entries, np.hstack(values)), evidence)

    def _write(self, entries: Entries, values: Array) -> list[Part]:
        """Write a block with its new values: as lines, as a table's own rows, or as new rows."""
        position = int(entries.positions[0])
        if isinstance(self.output, JoinedText):
            assert isinstance(entries, NbestBlock)
            return [self.output.write(position, entries.with_features(self.names, values))]
        if isinstance(entries, TableEntries):
            batch = self._with_columns(entries.rows.batch, values)
            return write_rows(self.output, entries.rows, batch)
        group = self.groups[0]
        rows = as_rows(*group.with_sources(entries), with_links=not group.realign)
        return [self.output.write(position, self._with_columns(rows, values), NO_PARTITION)]

    def _with_columns(self, rows: pa.RecordBatch, values: Array) -> pa.RecordBatch:
        """Some rows with a column for each new feature, which has the values that a line would."""
        for name, column in zip(self.names, values.T, strict=True):
            rows = rows.append_column(name, pa.array(as_floats(format_values(column))))
        return rows
