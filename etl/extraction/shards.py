"""The stages that turn a parsed and aligned corpus into a data folder."""

import logging
from collections import Counter
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.errors import DbicsError
from ...schemas.protocols import Runner
from ...schemas.ragged import Ragged
from ...schemas.settings import ExtractSettings
from ...schemas.tables import ENCODED_PAIRS, KEYED_COUNTS, UNIT_SHARD
from ..alignment.estimation import aligner_from_links
from ..alignment.ibm1 import train_ibm1
from ..files.folders import OutputFolder
from ..files.parquet import shard_name, write_batch
from ..readers.corpus import CorpusFiles, read_corpus
from ..text.vocabulary import Vocabulary, count_vocabularies, encode_columns
from .dataset import ALIGNER, IBM1, SHARDS, ibm1_ids, load_ibm1
from .noise import NoiseTable
from .units import find_contexts, find_units

log = logging.getLogger(__name__)

_WORD_COLUMNS = ("source", "tags", "relations", "target")


def build_dataset(
    files: CorpusFiles, folder: OutputFolder, settings: ExtractSettings, runner: Runner
) -> dict[str, Any]:
    """Fill the folder's work, and give the counts for its manifest."""
    work, scratch = folder.work, folder.scratch
    counts = folder.once("reading", lambda: _ingest(files, scratch / "spelt", settings))
    spelt = [scratch / "spelt" / shard_name(index) for index in range(counts["shards"])]

    def save_vocabularies() -> None:
        for column, vocabulary in count_vocabularies(runner, spelt, _WORD_COLUMNS).items():
            vocabulary.save(work, column)

    def encode() -> None:
        vocabularies = {column: Vocabulary.load(work, column) for column in _WORD_COLUMNS}
        runner.map(partial(encode_columns, vocabularies, ENCODED_PAIRS), spelt, scratch / "encoded")

    def save_ibm1() -> None:
        ids = ibm1_ids(work, settings.ibm1_vocabulary)
        train_ibm1(runner, encoded, ids, settings.ibm1_iterations).save(work / IBM1)

    def write_shards() -> dict[str, int]:
        noise = NoiseTable.from_lexicon(load_ibm1(work, settings.ibm1_vocabulary))
        runner.map(partial(_add_units, noise, settings), encoded, work / SHARDS)
        totals = runner.sum_by_key(_count_units, encoded, KEYED_COUNTS)["count"].to_pylist()
        return dict(zip(("units", "source_tokens", "target_tokens"), totals, strict=True))

    encoded = [scratch / "encoded" / shard.name for shard in spelt]
    folder.once("vocabularies", save_vocabularies)
    folder.once("encoding", encode)
    folder.once("aligner", lambda: aligner_from_links(runner, spelt).save(work / ALIGNER))
    folder.once("IBM-1", save_ibm1)
    return counts | folder.once("units", write_shards)


def _ingest(files: CorpusFiles, folder: UPath, settings: ExtractSettings) -> dict[str, Any]:
    read = kept = shards = 0
    dropped: Counter[str] = Counter()
    for part in read_corpus(files, settings):
        read, kept, dropped = part.ids.stop, kept + len(part.pairs), dropped + part.dropped
        if len(part.pairs):
            write_batch(folder / shard_name(shards), part.pairs)
            shards += 1
    reasons = ", ".join(f"{reason}: {count}" for reason, count in sorted(dropped.items()))
    if not kept:
        raise DbicsError(f"no usable pair among the {read} in {files.target} ({reasons or 'empty'})")
    log.info("kept %d of %d pairs%s", kept, read, reasons and f"; left out {reasons}")
    return {"pairs": read, "kept": kept, "dropped": dict(dropped), "shards": shards}


def _add_units(noise: NoiseTable, settings: ExtractSettings, pairs: pa.RecordBatch) -> pa.RecordBatch:
    source, heads, target = (Ragged.from_arrow(pairs[c]) for c in ("source", "heads", "target"))
    units = find_units(target.offsets, Ragged.from_arrow(pairs["links"], width=2))
    tokens = source.offsets[units.source.owners()] + units.source.values
    contexts = find_contexts(heads).ids(source.values)[tokens]
    linked = target.holding(np.repeat(source.values[tokens], units.length))
    draws = noise.draw(linked, pairs["id"].to_numpy(), settings.seed, settings.noise)
    added = [units.source, *map(units.source.holding, (units.length, contexts)), target.holding(draws)]
    return pa.record_batch(pairs.columns + [part.to_arrow() for part in added], UNIT_SHARD)


def _count_units(pairs: pa.RecordBatch) -> pa.RecordBatch:
    target = Ragged.from_arrow(pairs["target"])
    units = find_units(target.offsets, Ragged.from_arrow(pairs["links"], width=2))
    counts = [len(units.start), len(pairs["source"].flatten()), len(target.values)]
    return pa.record_batch([range(len(counts)), counts], KEYED_COUNTS)
