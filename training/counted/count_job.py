"""Trains a counted model into a model folder."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

import numpy as np
from upath import UPath

from ...etl.extraction.data_folder import SHARDS, DataFolder, ShardReader
from ...etl.readers.blocks import LineBlock, read_blocks
from ...etl.runtime.files.folders import OutputFolder
from ...etl.runtime.files.parquet import read_batch, shard_name, write_batch
from ...etl.runtime.files.paths import fingerprint, resolved
from ...etl.text.spelling import normalised
from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...schemas.settings import CountSettings
from ..sequences.bilingual import Labelling, parse_labellings
from ..sequences.catalogue import SEQUENCERS
from ..sequences.labels import Labels
from ..sequences.sequencer import Sequencer, Sequences
from ..sequences.tagging import Tagger
from .estimation import estimate
from .smoothing import parse_thresholds
from .tokens import Source

log = logging.getLogger(__name__)

_TEXT_LINES = 20_000


def train_counted(
    model: str,
    dataset: DataFolder,
    out: UPath,
    settings: CountSettings,
    texts: Sequence[UPath],
    runner: Runner,
) -> Manifest:
    thresholds = parse_thresholds(settings.prune, settings.order)
    labellings = parse_labellings(settings.labelling) if model == "dbilm" else []
    _check_labels(labellings, dataset)
    settings = replace(settings, labelling=" + ".join(map(str, labellings)))
    keep_case = dataset.manifest.settings["keep_case"]
    tagged = any(x.target == "Pos" for x in labellings)
    origin = Tagger.origin_in(dataset) if tagged else None
    plan = Manifest(
        kind="model",
        settings={"model": model, "keep_case": keep_case, "target_tags": origin} | asdict(settings),
        inputs={"data": dataset.manifest.fingerprint, "text": " ".join(map(fingerprint, texts))},
    )
    folder = OutputFolder(out, plan, [dataset.folder, *texts])
    if finished := folder.finished():
        return finished

    with folder.building():
        work, scratch, tagger = folder.work, folder.scratch, None
        if origin:
            log.info("target tags: %s", origin)
            folder.run_once(
                "tags", lambda: Tagger.learn(dataset, settings.classes, runner).save(work)
            )
            tagger = Tagger.load(work, origin)
        blocks = folder.run_once("text", lambda: _ingest(texts, scratch / "text")) if texts else 0
        extra = [
            partial(_words, keep_case, scratch / "text" / shard_name(k)) for k in range(blocks)
        ]

        def table(sequencer: Sequencer) -> dict:
            read, name = dataset.reader(sequencer.columns), sequencer.name
            shards = map(resolved, dataset.files(SHARDS))
            sources: list[Source] = [partial(_pairs, sequencer, read, shard) for shard in shards]
            sources += extra
            min_count = settings.unit_count if sequencer.forms > 1 else 1
            job = sources, work / name, scratch / name, thresholds, min_count, runner
            return folder.run_once(name, lambda: estimate(*job))

        tables = {each.name: table(each) for each in SEQUENCERS[model](settings, tagger)}
        for side in ("source", "target"):
            dataset.vocabulary(side).save(work, side)
        dataset.copy_aligner(work)
        return folder.publish({"tables": tables} | ({"target_tags": origin} if origin else {}))


def _check_labels(labellings: Sequence[Labelling], dataset: DataFolder) -> None:
    for function, column in {"Pos": "tags", "Rel": "relations"}.items():
        blank = np.isin(dataset.vocabulary(column).entries["word"].to_pylist(), ["", "_"]).all()
        for labelling in labellings:
            if blank and function in labelling.source:
                raise DbicsError(f"{labelling} needs source {column}, and the trees had none")


def _ingest(texts: Sequence[UPath], folder: UPath) -> int:
    count = 0
    for block in (block for path in texts for block in read_blocks(path, _TEXT_LINES)):
        block.require_utf8()
        write_batch(folder / shard_name(count), block.to_arrow())
        count += 1
    return count


def _pairs(sequencer: Sequencer, read: ShardReader, shard: UPath) -> Sequences:
    return sequencer(read(shard))


def _words(keep_case: bool, shard: UPath) -> Sequences:
    """Blank lines are left out, as empty pairs are."""
    text = normalised(LineBlock.from_arrow("", read_batch(shard)).lines.tokenised(), keep_case)
    return Sequences([Labels.of(text)], np.unique(text.codes.offsets))
