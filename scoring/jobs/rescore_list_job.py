"""`rescore` for an n-best list: the same list, with models' features appended to each line."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.formats.lines.blocks import LineBlock
from ...etl.runtime.files.manifests import read_manifest
from ...etl.runtime.files.output_names import PARQUET_SUFFIX, check_output_name, names_parquet
from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.paths import fingerprint, given_paths
from ...etl.runtime.files.workspace import file_workspace
from ...etl.runtime.runners.local import LocalRunner
from ...etl.runtime.runners.text_blocks import text_batch
from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ..nbest.hypotheses import read_hypotheses
from ..nbest.layout import NbestLayout
from ..nbest.lists import NbestBlock, open_nbest
from ..nbest.parquet_writing import as_rows, write_table
from ..nbest.sources import SourceSentences
from ..nbest.values import append_features, number_feature_names, read_values
from ..rescoring.fit_check import FitEvidence
from ..rescoring.link_origin import has_foreign_links
from ..scorers import Scorers

log = logging.getLogger(__name__)


def rescore_list(
    *,
    nbest: UPath,
    folders: Sequence[UPath],
    out: UPath,
    realign: bool,
    skip_fit_check: bool,
    target_language: str | None,
    device: str,
    runner: Runner | None,
    trees: UPath | None = None,
    source: UPath | None = None,
) -> list[str]:
    """Append the features of the models in some folders to each line. Returns their names."""
    if not folders:
        raise DbicsError("rescoring needs at least one model")
    if names_parquet(nbest):
        raise DbicsError(f"{nbest} is a table: rescore takes the list that the decoder wrote")
    check_output_name(out, PARQUET_SUFFIX)
    files = given_paths(nbest=nbest, trees=trees, source=source)
    inputs = {role: fingerprint(path) for role, path in files.items()}
    inputs["models"] = " ".join(read_manifest(folder, "model").fingerprint for folder in folders)
    settings = {
        "realign": realign,
        "skip_fit_check": skip_fit_check,
        "target_language": target_language,
    }
    plan = Manifest(kind="list", settings=settings, inputs=inputs)

    with file_workspace(out, plan, [*files.values(), *folders]) as workspace:
        first_entries, blocks = open_nbest(nbest)
        groups = [
            _prepare_group(scorers, first_entries, trees, source, realign)
            for scorers in Scorers.load_groups(folders, target_language, device)
        ]
        stage = _build_stage(first_entries, groups, skip_fit_check)

        batches = (block.to_arrow() for block in blocks)
        results = (runner or LocalRunner()).stream(stage, batches, workspace.scratch)
        checked = _checked(results, str(nbest), str(trees or source))
        with text_output(out) as file:
            if names_parquet(out):
                write_table(map(stage.as_rows, checked), file, workspace.scratch / "rows")
            else:
                for result in checked:
                    file.write(result["text"][0].as_buffer())
    log.info("added %s to the list", ", ".join(stage.names))
    return list(stage.names)


@dataclass(frozen=True)
class _ModelGroup:
    """Models that read the same subwords, with the source and the treatment that suit them."""

    scorers: Scorers
    sources: SourceSentences
    tokenise: bool
    realign: bool


@dataclass(frozen=True, kw_only=True)
class _RescoringStage:
    """The stage that rescores one block of a list."""

    path: str  # of the list, for messages
    layout: NbestLayout
    groups: Sequence[_ModelGroup]
    names: Sequence[str]  # the models' names, numbered so that the list has none of them
    skip_fit_check: bool

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """The block's rescored lines as `text`, and its `FitEvidence` as JSON."""
        block = LineBlock.from_arrow(self.path, batch)
        entries = NbestBlock(block, self.layout)
        evidence = FitEvidence()
        values = []
        for group in self.groups:
            scorers = group.scorers
            hypotheses = read_hypotheses(entries, group.sources, ignore_links=group.realign)
            hypotheses = scorers.preparer.prepare(hypotheses, group.tokenise, self.layout.subwords)
            values.append(scorers.score(hypotheses))
            if scorers.fit_check and not self.skip_fit_check:
                evidence.add(scorers.fit_check.evidence(hypotheses, entries.ids, group.sources))
        text = append_features(entries, self.names, np.hstack(values))
        lines = text_batch(text, block.first_line)
        return lines.append_column("evidence", [json.dumps(asdict(evidence))])

    def as_rows(self, result: pa.RecordBatch) -> pa.RecordBatch:
        """One of its results as rows of a table, which has the list's links if they were used."""
        entries = NbestBlock(LineBlock.from_arrow(self.path, result), self.layout)
        group = self.groups[0]
        return as_rows(entries, group.sources, with_links=not group.realign)


def _prepare_group(
    scorers: Scorers,
    first_entries: NbestBlock,
    trees: UPath | None,
    source: UPath | None,
    realign: bool,
) -> _ModelGroup:
    """Read the source for some models. A list's first block says whether to cut and to link it."""
    sources = scorers.read_sources(trees, source)
    first_target, _ = first_entries.text()
    tokenise = scorers.preparer.needs_tokenising(first_target)
    if tokenise:
        log.info("the list is not tokenised as the training text was: it is scored as if it were")
    if not realign and has_foreign_links(first_entries, sources, scorers.preparer, tokenise):
        log.info("the list's links are not from the training text's aligner: it is linked again")
        realign = True
    return _ModelGroup(scorers, sources, tokenise, realign)


def _build_stage(
    first_entries: NbestBlock, groups: Sequence[_ModelGroup], skip_fit_check: bool
) -> _RescoringStage:
    """The stage for a list, whose first block settles its layout and the new features' names."""
    names = [name for group in groups for name in group.scorers.names]
    names_in_list = read_values(first_entries).sizes()
    return _RescoringStage(
        path=first_entries.path,
        layout=first_entries.layout,
        groups=groups,
        names=number_feature_names(names, names_in_list),
        skip_fit_check=skip_fit_check,
    )


def _checked(
    results: Iterable[pa.RecordBatch], nbest: str, source: str
) -> Iterator[pa.RecordBatch]:
    """The stage's results. After the last, a list that does not fit is refused."""
    evidence = FitEvidence()
    for result in results:
        evidence.add(FitEvidence(**json.loads(result["evidence"][0].as_py())))
        yield result
    evidence.check(nbest, source)
