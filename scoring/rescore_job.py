"""`rescore`: the same n-best list, with models' features appended to each line."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from ..etl.readers.blocks import LineBlock
from ..etl.runtime.files.manifests import read_manifest
from ..etl.runtime.files.outputs import text_output
from ..etl.runtime.files.paths import PathLike, as_path, as_paths, fingerprint, given_paths
from ..etl.runtime.files.workspace import file_workspace
from ..etl.runtime.runners.local import LocalRunner
from ..etl.runtime.runners.text_blocks import text_batch
from ..schemas.errors import DbicsError
from ..schemas.manifest import Manifest
from ..schemas.protocols import Runner
from .fit import warn_of_misfit
from .nbest.hypotheses import read_hypotheses
from .nbest.layout import Layout
from .nbest.lists import NbestBlock, open_nbest
from .nbest.values import append_features, number_feature_names, read_values
from .scorers import Scorers
from .sources import SourceSentences

log = logging.getLogger(__name__)


def rescore(
    *,
    nbest: PathLike,
    trees: PathLike | None = None,
    model: PathLike | Iterable[PathLike],
    out: PathLike,
    source: PathLike | None = None,
    realign: bool = False,
    target_language: str | None = None,
    runner: Runner | None = None,
) -> list[str]:
    """Append the features of one model or several to each line. Returns their names.

    `source` is the text that the decoder read. It is enough by itself if no model needs trees.
    Beside `trees` it is checked against them, and is needed if the list's links count its
    subwords. `realign` ignores the list's links. `target_language` is for a list that is not
    tokenised: by default the model's own, or else English.
    """
    folders = as_paths(model)
    out = as_path(out)
    files = given_paths(nbest=nbest, trees=trees, source=source)
    if not folders:
        raise DbicsError("rescoring needs at least one model")
    inputs = {role: fingerprint(path) for role, path in files.items()}
    inputs["models"] = " ".join(read_manifest(folder, "model").fingerprint for folder in folders)
    settings = {"realign": realign, "target_language": target_language}
    plan = Manifest(kind="list", settings=settings, inputs=inputs)

    counts: Counter[str] = Counter()
    with file_workspace(out, plan, [*files.values(), *folders]) as workspace:
        first_entries, blocks = open_nbest(files["nbest"])
        sources = SourceSentences.read(files.get("trees"), files.get("source"))
        scorers = Scorers.load(folders, target_language)
        if not sources.has_trees:
            scorers.check_needs_no_trees()
        stage = _build_stage(first_entries, sources, scorers, realign)

        batches = (block.to_arrow() for block in blocks)
        with text_output(out) as file:
            for result in (runner or LocalRunner()).stream(stage, batches, workspace.scratch):
                file.write(result["text"][0].as_buffer())
                counts.update(json.loads(result["counts"][0].as_py()))
    warn_of_misfit(counts, sources.has_trees)
    log.info("added %s to %d hypotheses", ", ".join(stage.names), counts["hypotheses"])
    return list(stage.names)


@dataclass(frozen=True, kw_only=True)
class _RescoringStage:
    """The stage that rescores one block of a list."""

    path: str  # of the list, for messages
    layout: Layout
    sources: SourceSentences
    scorers: Scorers
    names: Sequence[str]  # the scorers' names, numbered so that the list has none of them
    realign: bool
    tokenise: bool

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """The block's rescored lines as `text`, and its `counts` for the log as JSON."""
        entries = NbestBlock(LineBlock.from_arrow(self.path, batch), self.layout)
        hypotheses = read_hypotheses(entries, self.sources, ignore_links=self.realign)
        hypotheses = self.scorers.preparer.prepare(hypotheses, self.tokenise)
        values = self.scorers.score(hypotheses)

        counts = {"hypotheses": len(entries)}
        if self.scorers.fit_check:
            counts |= self.scorers.fit_check.count(hypotheses)
        lines = text_batch(append_features(entries, self.names, values))
        return lines.append_column("counts", [json.dumps(counts)])


def _build_stage(
    first_entries: NbestBlock, sources: SourceSentences, scorers: Scorers, realign: bool
) -> _RescoringStage:
    """The stage for a list, whose first block settles its layout, tokenisation and new names."""
    first_target, _ = first_entries.text()
    tokenise = scorers.preparer.needs_tokenising(first_target)
    if tokenise:
        log.info("the list is not tokenised as the training text was: it is scored as if it were")
    names_in_list = read_values(first_entries).sizes()
    return _RescoringStage(
        path=first_entries.path,
        layout=first_entries.layout,
        sources=sources,
        scorers=scorers,
        names=number_feature_names(scorers.names, names_in_list),
        realign=realign,
        tokenise=tokenise,
    )
