"""`rescore` for an n-best list: the same list, with models' features appended to each line."""

import json
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.formats.lines.blocks import LineBlock
from ...etl.runtime.files.manifests import read_manifest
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
from ..nbest.sources import SourceSentences
from ..nbest.values import append_features, number_feature_names, read_values
from ..rescoring.fit_check import warn_of_misfit
from ..scorers import Scorers

log = logging.getLogger(__name__)


def rescore_list(
    *,
    nbest: UPath,
    folders: Sequence[UPath],
    out: UPath,
    realign: bool,
    target_language: str | None,
    device: str,
    runner: Runner | None,
    trees: UPath | None = None,
    source: UPath | None = None,
) -> list[str]:
    """Append the features of the models in some folders to each line. Returns their names."""
    if not folders:
        raise DbicsError("rescoring needs at least one model")
    files = given_paths(nbest=nbest, trees=trees, source=source)
    inputs = {role: fingerprint(path) for role, path in files.items()}
    inputs["models"] = " ".join(read_manifest(folder, "model").fingerprint for folder in folders)
    settings = {"realign": realign, "target_language": target_language}
    plan = Manifest(kind="list", settings=settings, inputs=inputs)

    counts: Counter[str] = Counter()
    with file_workspace(out, plan, [*files.values(), *folders]) as workspace:
        first_entries, blocks = open_nbest(nbest)
        groups = [
            _prepare_group(scorers, first_entries, trees, source)
            for scorers in Scorers.load_groups(folders, target_language, device)
        ]
        stage = _build_stage(first_entries, groups, realign)

        batches = (block.to_arrow() for block in blocks)
        with text_output(out) as file:
            for result in (runner or LocalRunner()).stream(stage, batches, workspace.scratch):
                file.write(result["text"][0].as_buffer())
                counts.update(json.loads(result["counts"][0].as_py()))
    warn_of_misfit(counts, has_trees=trees is not None)
    log.info("added %s to %d hypotheses", ", ".join(stage.names), counts["hypotheses"])
    return list(stage.names)


@dataclass(frozen=True)
class _ModelGroup:
    """Models that read the same subwords, with the source and the tokenisation that suit them."""

    scorers: Scorers
    sources: SourceSentences
    tokenise: bool


@dataclass(frozen=True, kw_only=True)
class _RescoringStage:
    """The stage that rescores one block of a list."""

    path: str  # of the list, for messages
    layout: NbestLayout
    groups: Sequence[_ModelGroup]
    names: Sequence[str]  # the models' names, numbered so that the list has none of them
    realign: bool

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """The block's rescored lines as `text`, and its `counts` for the log as JSON."""
        entries = NbestBlock(LineBlock.from_arrow(self.path, batch), self.layout)
        counts = Counter(hypotheses=len(entries))
        values = []
        for group in self.groups:
            scorers = group.scorers
            hypotheses = read_hypotheses(entries, group.sources, ignore_links=self.realign)
            hypotheses = scorers.preparer.prepare(hypotheses, group.tokenise, self.layout.subwords)
            values.append(scorers.score(hypotheses))
            if scorers.fit_check:
                counts.update(scorers.fit_check.count(hypotheses))
        lines = text_batch(append_features(entries, self.names, np.hstack(values)))
        return lines.append_column("counts", [json.dumps(counts)])


def _prepare_group(
    scorers: Scorers, first_entries: NbestBlock, trees: UPath | None, source: UPath | None
) -> _ModelGroup:
    """Read the source for some models, and settle by a list's first block whether to tokenise."""
    sources = scorers.read_sources(trees, source)
    first_target, _ = first_entries.text()
    tokenise = scorers.preparer.needs_tokenising(first_target)
    if tokenise:
        log.info("the list is not tokenised as the training text was: it is scored as if it were")
    return _ModelGroup(scorers, sources, tokenise)


def _build_stage(
    first_entries: NbestBlock, groups: Sequence[_ModelGroup], realign: bool
) -> _RescoringStage:
    """The stage for a list, whose first block settles its layout and the new features' names."""
    names = [name for group in groups for name in group.scorers.names]
    names_in_list = read_values(first_entries).sizes()
    return _RescoringStage(
        path=first_entries.path,
        layout=first_entries.layout,
        groups=groups,
        names=number_feature_names(names, names_in_list),
        realign=realign,
    )
