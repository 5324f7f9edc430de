"""The stages that turn a parsed and aligned corpus into a data folder."""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import ENCODED_PAIRS, KEYED_COUNTS, UNIT_SHARD
from ...schemas.protocols import Runner
from ...schemas.ragged import Ragged
from ...schemas.sentences import Text
from ...schemas.settings import AlignSettings, ExtractSettings
from ..alignment.aligner import ALIGNER, Aligner
from ..alignment.estimation import aligner_from_links, train_aligner
from ..alignment.ibm1 import train_ibm1
from ..readers.annotated_corpus import CorpusFiles, check_usable, read_corpus
from ..runtime.files.folders import OutputFolder
from ..runtime.files.parquet import shard_name, write_batch
from ..text.vocabulary import Vocabulary, count_vocabularies
from .data_folder import IBM1, SHARDS, WORD_COLUMNS, ibm1_ids, load_ibm1
from .noise import NoiseTable
from .units import find_contexts, find_units


def build_dataset(
    files: CorpusFiles, folder: OutputFolder, settings: ExtractSettings, runner: Runner
) -> dict[str, Any]:
    """Fill the folder's work, and give the counts for its manifest."""
    work, scratch = folder.work, folder.scratch
    counts = folder.run_once("reading", lambda: _ingest(files, scratch / "spelt", settings))
    spelt = [scratch / "spelt" / shard_name(index) for index in range(counts["shards"])]
    encoded = [scratch / "encoded" / shard.name for shard in spelt]

    def save_aligner() -> None:
        if files.alignment:
            aligner = aligner_from_links(runner, spelt)
        else:
            aligning = AlignSettings(max_length=settings.max_length)
            aligner = train_aligner(runner, spelt, scratch, aligning)
        aligner.save(work / ALIGNER)

    def save_vocabularies() -> None:
        for column, vocabulary in count_vocabularies(runner, spelt, WORD_COLUMNS).items():
            vocabulary.save(work, column)

    def encode() -> dict[str, int]:
        vocabularies = {column: Vocabulary.load(work, column) for column in WORD_COLUMNS}
        aligner = None if files.alignment else Aligner.load(work / ALIGNER)
        runner.map(partial(_encode, vocabularies, aligner), spelt, scratch / "encoded")
        totals = runner.sum_by_key(_count_units, encoded, KEYED_COUNTS)["count"].to_pylist()
        return dict(zip(("kept", "units", "source_tokens", "target_tokens"), totals, strict=True))

    def save_ibm1() -> None:
        ids = ibm1_ids(work, settings.ibm1_vocabulary)
        train_ibm1(runner, encoded, ids, settings.ibm1_iterations).save(work / IBM1)

    def write_shards() -> None:
        noise = NoiseTable.from_lexicon(load_ibm1(work, settings.ibm1_vocabulary))
        runner.map(partial(_add_units, noise, settings), encoded, work / SHARDS)

    folder.run_once("aligner", save_aligner)
    folder.run_once("vocabularies", save_vocabularies)
    counts |= folder.run_once("encoding", encode)
    dropped = Counter(counts["dropped"])
    if unlinked := counts["pairs"] - dropped.total() - counts["kept"]:
        counts["dropped"]["no links"] = dropped["no links"] = unlinked
        check_usable(counts["pairs"], dropped, files.target)
    folder.run_once("IBM-1", save_ibm1)
    folder.run_once("units", write_shards)
    return counts


def _ingest(files: CorpusFiles, folder: UPath, settings: ExtractSettings) -> dict[str, Any]:
    pairs = shards = 0
    dropped: Counter[str] = Counter()
    for part in read_corpus(files, settings):
        pairs, dropped = part.ids.stop, dropped + part.dropped
        if len(part.pairs):
            write_batch(folder / shard_name(shards), part.pairs)
            shards += 1
    check_usable(pairs, dropped, files.target)
    return {"pairs": pairs, "dropped": dict(dropped), "shards": shards}


def _encode(
    vocabularies: dict[str, Vocabulary], aligner: Aligner | None, pairs: pa.RecordBatch
) -> pa.RecordBatch:
    """Turn words into ids and, given an aligner, link them."""
    columns = {name: pairs[name] for name in ENCODED_PAIRS.names}
    texts = {name: Text.from_arrow(pairs[name]) for name in vocabularies}
    columns |= {name: vocabularies[name].encode(text).to_arrow() for name, text in texts.items()}
    if aligner:
        columns["links"] = aligner.align(texts["source"], texts["target"]).to_arrow()
    linked = columns["links"].value_lengths().to_numpy() > 0
    return pa.record_batch(columns, ENCODED_PAIRS).filter(linked)


def _add_units(
    noise: NoiseTable, settings: ExtractSettings, pairs: pa.RecordBatch
) -> pa.RecordBatch:
    source, heads, target = (Ragged.from_arrow(pairs[c]) for c in ("source", "heads", "target"))
    units = find_units(target.offsets, Ragged.from_arrow(pairs["links"], width=2))
    tokens = source.offsets[units.source.row_ids()] + units.source.values
    contexts = find_contexts(heads).ids(source.values)[tokens]
    linked = target.with_values(np.repeat(source.values[tokens], units.length))
    draws = noise.draw(linked, pairs["id"].to_numpy(), settings.seed, settings.noise)
    added = [
        units.source,
        *map(units.source.with_values, (units.length, contexts)),
        target.with_values(draws),
    ]
    return pa.record_batch(pairs.columns + [part.to_arrow() for part in added], UNIT_SHARD)


def _count_units(pairs: pa.RecordBatch) -> pa.RecordBatch:
    target = Ragged.from_arrow(pairs["target"])
    units = find_units(target.offsets, Ragged.from_arrow(pairs["links"], width=2))
    counts = [len(pairs), len(units.start), len(pairs["source"].flatten()), len(target.values)]
    return pa.record_batch([range(len(counts)), counts], KEYED_COUNTS)
