"""`rescore`: the same list, with models' features appended."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..etl.alignment.aligner import ALIGNER, Aligner
from ..etl.files.outputs import hidden_beside, text_output
from ..etl.files.paths import PathLike, as_path, as_paths, check_apart
from ..etl.readers.blocks import Block
from ..etl.runners.local import LocalRunner
from ..etl.runners.text import text_batch
from ..etl.text.vocabulary import Vocabulary
from ..schemas.errors import DbicsError
from ..schemas.manifest import Manifest
from ..schemas.protocols import Feature, Runner
from .features.models import load_feature
from .fit import FitCheck, warn_of_misfit
from .hypotheses import HypothesisReader, needs_tokenising
from .nbest.layout import Layout
from .nbest.lists import Entries, open_list
from .nbest.values import read_values, unused_names, with_values
from .sources import Sources

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Rescorer:
    """The stage from a block of a list to its rescored lines and its counts."""

    path: str
    layout: Layout
    reader: HypothesisReader
    features: Sequence[Feature]
    names: Sequence[str]
    fit: FitCheck

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        entries = Entries(Block.from_arrow(self.path, batch), self.layout)
        hypotheses = self.reader.read(entries)
        values = np.hstack([feature.score(hypotheses) for feature in self.features])
        counts = json.dumps(self.fit.count(hypotheses) | {"hypotheses": len(entries)})
        return text_batch(with_values(entries, self.names, values)).append_column("counts", [counts])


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
    nbest, trees, text = as_path(nbest), as_path(trees), as_path(source) if source else None
    check_apart(out, [nbest, trees, text, *folders])
    if not folders:
        raise DbicsError("rescoring needs at least one model")
    features = [load_feature(folder) for folder in folders]
    vocabularies = (Vocabulary.load(folders[0], side) for side in ("source", "target"))
    fit = FitCheck(*vocabularies, Manifest.read(folders[0], "model").settings["keep_case"])

    first, blocks = open_list(nbest)
    tokenise = needs_tokenising(first.text()[0], fit.target, target_language)
    if tokenise:
        log.info("the list is not tokenised as the training text was: it is scored as if it were")
    aligner, language = Aligner.load(folders[0] / ALIGNER), target_language if tokenise else None
    reader = HypothesisReader(Sources.read(trees, text), aligner, language, realign)
    wanted = [name for feature in features for name in feature.names]
    names = unused_names(wanted, read_values(first).sizes())
    stage = _Rescorer(str(nbest), first.layout, reader, features, names, fit)

    counts: Counter[str] = Counter()
    with text_output(out) as file:
        batches = (block.to_arrow() for block in blocks)
        for result in (runner or LocalRunner()).stream(stage, batches, hidden_beside(out)):
            file.write(result["text"][0].as_buffer())
            counts.update(json.loads(result["counts"][0].as_py()))
    warn_of_misfit(counts)
    log.info("added %s to %d hypotheses", " and ".join(names), counts["hypotheses"])
    return names
