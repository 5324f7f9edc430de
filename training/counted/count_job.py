"""Trains a counted model: from a data folder to a model folder of n-gram tables."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
from upath import UPath

from ...etl.extraction.data_folder import SHARDS, DataFolder, ShardReader
from ...etl.formats.lines.blocks import LineBlock, read_blocks
from ...etl.runtime.files.folders import OutputFolder
from ...etl.runtime.files.parquet import read_batch, shard_name, write_batch
from ...etl.runtime.files.paths import fingerprint, resolved
from ...etl.text.spelling import normalised
from ...schemas.errors import DbicsError
from ...schemas.labellings import Labelling, parse_labellings
from ...schemas.manifest import Manifest, Preprocessing
from ...schemas.models import MODELS
from ...schemas.protocols import Runner
from ...schemas.settings import CountSettings
from ..data.domain import Domain, find_domain
from ..sequences.labels import Labels
from ..sequences.sequencer import Sequencer, Sequences, model_sequencers
from ..sequences.tagging import Tagger
from .estimation import estimate_table
from .pruning import parse_thresholds
from .token_shards import SequenceLoader

log = logging.getLogger(__name__)

_TEXT_SHARD_LINES = 20_000  # as many as a data folder's shard has pairs by default


def train_counted(
    model: str,
    dataset: DataFolder,
    out: UPath,
    settings: CountSettings,
    texts: Sequence[UPath],
    like: UPath | None,
    runner: Runner,
) -> Manifest:
    """Estimate a table for each of a model's sequencers, and publish them as the folder `out`.

    `texts` are files of tokenised monolingual text, which `lm` counts beside the corpus's target
    side. With `like`, only the pairs that are like that text are counted. A stopped run resumes
    after its last finished table.
    """
    prune_thresholds = parse_thresholds(settings.prune, settings.order)
    spec = MODELS[model]
    labellings = parse_labellings(settings.labelling) if "labelling" in spec.keywords else []
    settings = replace(settings, labelling=" + ".join(map(str, labellings)))  # in one notation
    if spec.needs_trees(settings):
        dataset.require_trees(model, spec.without_trees)
    _check_source_annotations(labellings, dataset)

    needs_target_tags = any(labelling.target == "Pos" for labelling in labellings)
    tag_origin = Tagger.origin_in(dataset) if needs_target_tags else None
    plan = _planned_manifest(model, dataset, settings, texts, tag_origin)
    inputs = [dataset.folder, *texts]
    if like:
        plan.inputs["like"] = fingerprint(like)
        inputs.append(like)
    folder = OutputFolder(out, plan, inputs)
    finished = folder.finished()
    if finished:
        return finished
    domain = find_domain(dataset, like) if like else None

    with folder.building():
        tagger = None
        if tag_origin:
            log.info("target tags: %s", tag_origin)
            folder.run_once("tags", partial(_save_tagger, dataset, settings, folder.work, runner))
            tagger = Tagger.load(folder.work, tag_origin)
        text_loaders = _monolingual_loaders(texts, plan.settings["keep_case"], folder)

        tables = {}
        for sequencer in model_sequencers(model, settings, tagger):
            can_back_off = sequencer.form_count > 1  # only then may a rare token be left out
            estimate = partial(
                estimate_table,
                loaders=_corpus_loaders(dataset, sequencer, domain) + text_loaders,
                out=folder.work / sequencer.name,
                scratch=folder.scratch / sequencer.name,
                prune_thresholds=prune_thresholds,
                min_count=settings.unit_count if can_back_off else 1,
                runner=runner,
            )
            tables[sequencer.name] = folder.run_once(sequencer.name, estimate)

        for side in ("source", "target"):
            dataset.vocabulary(side).save(folder.work, side)
        dataset.copy_aligner(folder.work)
        counts: dict[str, Any] = {"tables": tables}
        if tag_origin:
            counts["target_tags"] = tag_origin
        return folder.publish(counts)


def _check_source_annotations(labellings: Sequence[Labelling], dataset: DataFolder) -> None:
    """Refuse a labelling that reads source tags or relations, if the trees left them all blank."""
    for annotation, column in (("Pos", "tags"), ("Rel", "relations")):
        for labelling in labellings:
            if annotation in labelling.source and _is_blank(dataset, column):
                raise DbicsError(f"{labelling} needs source {column}, and the trees had none")


def _is_blank(dataset: DataFolder, column: str) -> bool:
    """Whether every value in a column of the corpus is empty, or CoNLL-U's `_`."""
    values = dataset.vocabulary(column).entries["word"].to_pylist()
    return set(values) <= {"", "_"}


def _planned_manifest(
    model: str,
    dataset: DataFolder,
    settings: CountSettings,
    texts: Sequence[UPath],
    tag_origin: str | None,
) -> Manifest:
    """The model's manifest before training: what it is made from, with no counts or files yet."""
    stored_settings = {
        "model": model,
        "keep_case": dataset.manifest.settings["keep_case"],
        "target_tags": tag_origin,
        **asdict(settings),
    }
    return Manifest(
        kind="model",
        settings=stored_settings,
        inputs={"data": dataset.manifest.fingerprint, "text": " ".join(map(fingerprint, texts))},
        preprocessing=asdict(Preprocessing.of(dataset.manifest)),
    )


def _save_tagger(dataset: DataFolder, settings: CountSettings, out: UPath, runner: Runner) -> None:
    """Learn the target tagger of a corpus, and write it into the model folder `out`."""
    Tagger.learn(dataset, settings.classes, runner).save(out)


def _corpus_loaders(
    dataset: DataFolder, sequencer: Sequencer, domain: Domain | None
) -> list[SequenceLoader]:
    """A loader of the sequencer's sequences for each shard of the parallel corpus."""
    reader = dataset.reader(sequencer.columns)
    shards = [resolved(shard) for shard in dataset.files(SHARDS)]
    return [partial(_load_corpus_shard, sequencer, reader, domain, shard) for shard in shards]


def _load_corpus_shard(
    sequencer: Sequencer, reader: ShardReader, domain: Domain | None, shard: UPath
) -> Sequences:
    """The sequences of the pairs in one shard of a data folder, or of the domain's among them."""
    if domain is None:
        return sequencer(reader(shard))
    return sequencer(reader.decoded(domain.select(read_batch(shard))))


def _monolingual_loaders(
    texts: Sequence[UPath], keep_case: bool, folder: OutputFolder
) -> list[SequenceLoader]:
    """Copy text files into shards in the output's scratch folder, and give a loader for each."""
    if not texts:
        return []
    shard_folder = folder.scratch / "text"
    shard_count = folder.run_once("text", partial(_write_text_shards, texts, shard_folder))
    shards = [shard_folder / shard_name(index) for index in range(shard_count)]
    return [partial(_load_text_shard, keep_case, shard) for shard in shards]


def _write_text_shards(texts: Sequence[UPath], shard_folder: UPath) -> int:
    """Write the lines of text files as numbered shards. Returns the number of shards."""
    shard_count = 0
    for path in texts:
        for block in read_blocks(path, _TEXT_SHARD_LINES):
            block.require_utf8()
            write_batch(shard_folder / shard_name(shard_count), block.to_arrow())
            shard_count += 1
    return shard_count


def _load_text_shard(keep_case: bool, shard: UPath) -> Sequences:
    """The words of a shard of monolingual text. Blank lines are left out, as empty pairs are."""
    lines = LineBlock.from_arrow("", read_batch(shard)).lines
    text = normalised(lines.tokenised(), keep_case)
    offsets = np.unique(text.codes.offsets)  # a blank line repeats an offset
    return Sequences([Labels.from_text(text)], offsets)
