"""`rescore`: the same list, with models' features appended."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from upath import UPath

from ..etl.readers.blocks import LineBlock
from ..etl.runtime.files.manifests import read_manifest
from ..etl.runtime.files.outputs import text_output
from ..etl.runtime.files.paths import PathLike, as_path, as_paths, fingerprint, given_paths
from ..etl.runtime.files.workspace import file_workspace
from ..etl.runtime.runners.local import LocalRunner
from ..etl.runtime.runners.text_blocks import text_batch
from ..etl.text.vocabulary import Vocabulary
from ..schemas.errors import DbicsError
from ..schemas.manifest import Manifest
from ..schemas.protocols import Feature, Runner
from .features.loading import load_feature
from .fit import FitCheck, warn_of_misfit
from .hypotheses import HypothesisReader, first_with_aligner
from .nbest.layout import Layout
from .nbest.lists import NbestBlock, open_nbest
from .nbest.values import append_features, number_feature_names, read_values
from .sources import SourceSentences

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Rescorer:
    """The stage from a block of a list to its rescored lines and its counts."""

    path: str
    layout: Layout
    reader: HypothesisReader
    features: Sequence[Feature]
    names: Sequence[str]
    fit: FitCheck | None

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        entries = NbestBlock(LineBlock.from_arrow(self.path, batch), self.layout)
        hypotheses = self.reader.read(entries)
        values = np.hstack([feature.score(hypotheses) for feature in self.features])
        counts = {"hypotheses": len(entries)} | (self.fit.count(hypotheses) if self.fit else {})
        lines = text_batch(append_features(entries, self.names, values))
        return lines.append_column("counts", [json.dumps(counts)])


def rescore(
    *,
    nbest: PathLike,
    trees: PathLike,
    model: PathLike | Iterable[PathLike],
    out: PathLike,
    source: PathLike | None = None,
    realign: bool = False,
    target_language: str = "en",
    runner: Runner | None = None,
) -> list[str]:
    """Append the features of one model or several to each line. Returns their names.

    `source` is the text that the decoder read. It is checked against the trees, and is needed if
    the list's links count its subwords. `realign` ignores the list's links.
    """
    folders, out = as_paths(model), as_path(out)
    files = given_paths(nbest=nbest, trees=trees, source=source)
    if not folders:
        raise DbicsError("rescoring needs at least one model")
    inputs = {role: fingerprint(path) for role, path in files.items()}
    inputs["models"] = " ".join(read_manifest(folder, "model").fingerprint for folder in folders)
    settings = {"realign": realign, "target_language": target_language}
    plan = Manifest(kind="list", settings=settings, inputs=inputs)

    counts: Counter[str] = Counter()
    with file_workspace(out, plan, [*files.values(), *folders]) as space:
        first, blocks = open_nbest(files["nbest"])
        sources = SourceSentences.read(files["trees"], files.get("source"))
        stage = _rescorer(first, sources, folders, realign, target_language)
        batches = (block.to_arrow() for block in blocks)
        with text_output(out) as file:
            for result in (runner or LocalRunner()).stream(stage, batches, space.scratch):
                file.write(result["text"][0].as_buffer())
                counts.update(json.loads(result["counts"][0].as_py()))
    warn_of_misfit(counts)
    log.info("added %s to %d hypotheses", ", ".join(stage.names), counts["hypotheses"])
    return list(stage.names)


def _rescorer(
    first: NbestBlock, sources: SourceSentences, folders: list[UPath], realign: bool, language: str
) -> _Rescorer:
    features, fit = [load_feature(folder) for folder in folders], None
    reader = HypothesisReader.for_models(first, sources, folders, realign, language)
    if folder := first_with_aligner(folders):
        source, target = (Vocabulary.load(folder, side) for side in ("source", "target"))
        fit = FitCheck(source, target, read_manifest(folder, "model").settings["keep_case"])
    wanted = [name for feature in features for name in feature.names]
    names = number_feature_names(wanted, read_values(first).sizes())
    return _Rescorer(first.path, first.layout, reader, features, names, fit)
