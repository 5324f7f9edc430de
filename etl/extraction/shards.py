"""The steps that turn a tokenised corpus into a data folder's shards, vocabularies and aligner."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import pyarrow as pa
from upath import UPath

from ...schemas.arrow import ENCODED_PAIRS, KEYED_COUNTS
from ...schemas.protocols import Runner
from ...schemas.sentences import Text
from ...schemas.settings import AlignSettings, ExtractSettings
from ..alignment.aligner import ALIGNER_FOLDER, Aligner
from ..alignment.estimation import aligner_from_links, train_aligner
from ..formats.usable_pairs import check_usable
from ..runtime.files.folders import OutputFolder
from ..runtime.files.parquet import shard_name, write_batch
from ..text.vocabulary import Vocabulary, count_vocabularies
from .annotated_corpus import CorpusFiles, read_corpus
from .data_folder import SHARDS, WORD_COLUMNS
from .units import find_pair_units

_TOTALS = ("kept", "units", "source_tokens", "target_tokens")  # among the manifest's counts


def write_shards(
    files: CorpusFiles, folder: OutputFolder, settings: ExtractSettings, runner: Runner
) -> tuple[list[UPath], dict[str, Any]]:
    """Write the corpus into an unfinished data folder. Gives its shards and its manifest's counts.

    The pairs are first stored as strings in the scratch folder. The aligner and the vocabularies
    are learnt from those, and then encode them. A step that a stopped job finished is skipped.
    """
    string_folder = folder.scratch / "strings"
    counts = folder.run_once("reading", partial(_store_strings, files, string_folder, settings))
    string_shards = [string_folder / shard_name(index) for index in range(counts["shards"])]

    has_links = files.alignment is not None
    save_aligner = partial(_save_aligner, string_shards, has_links, folder, settings, runner)
    folder.run_once("aligner", save_aligner)
    shards, totals = encode_strings(string_shards, folder, runner, has_links)
    counts |= totals

    # Pairs in which the aligner found no link are left out only when they are encoded.
    unlinked = counts["pairs"] - sum(counts["dropped"].values()) - counts["kept"]
    if unlinked:
        counts["dropped"]["no links"] = unlinked
        check_usable(counts["pairs"], Counter(counts["dropped"]), files.target)
    return shards, counts


def encode_strings(
    string_shards: Sequence[UPath], folder: OutputFolder, runner: Runner, has_links: bool
) -> tuple[list[UPath], dict[str, int]]:
    """Write the folder's vocabularies and shards from STRING_PAIRS. Gives the shards and totals.

    Pairs that have no links yet get them from the folder's aligner.
    """
    folder.run_once("vocabularies", partial(_save_vocabularies, string_shards, folder.work, runner))
    encode = partial(_encode_shards, string_shards, has_links, folder.work, runner)
    totals = folder.run_once("encoding", encode)
    return [folder.work / SHARDS / shard.name for shard in string_shards], totals


def _store_strings(files: CorpusFiles, folder: UPath, settings: ExtractSettings) -> dict[str, Any]:
    """Store the usable pairs as shards of STRING_PAIRS, and count the pairs, drops and shards."""
    pair_count = 0
    shard_count = 0
    dropped: Counter[str] = Counter()
    for part in read_corpus(files, settings):
        pair_count = part.ids.stop
        dropped += part.dropped
        if len(part.pairs):
            write_batch(folder / shard_name(shard_count), part.pairs)
            shard_count += 1
    check_usable(pair_count, dropped, files.target)
    return {"pairs": pair_count, "dropped": dict(dropped), "shards": shard_count}


def _save_aligner(
    string_shards: Sequence[UPath],
    has_links: bool,
    folder: OutputFolder,
    settings: ExtractSettings,
    runner: Runner,
) -> None:
    """Save an aligner: counted from the corpus's links if it has them, or else trained by EM."""
    if has_links:
        aligner = aligner_from_links(runner, string_shards)
    else:
        align_settings = AlignSettings(max_length=settings.max_length)
        aligner = train_aligner(runner, string_shards, folder.scratch, align_settings)
    aligner.save(folder.work / ALIGNER_FOLDER)


def _save_vocabularies(string_shards: Sequence[UPath], folder: UPath, runner: Runner) -> None:
    """Count and save a vocabulary for each column of words."""
    for column, vocabulary in count_vocabularies(runner, string_shards, WORD_COLUMNS).items():
        vocabulary.save(folder, column)


def _encode_shards(
    string_shards: Sequence[UPath], has_links: bool, folder: UPath, runner: Runner
) -> dict[str, int]:
    """Write the folder's shards with its vocabularies and aligner, and give their `_TOTALS`."""
    vocabularies = {column: Vocabulary.load(folder, column) for column in WORD_COLUMNS}
    aligner = None if has_links else Aligner.load(folder / ALIGNER_FOLDER)
    encode = partial(_encode_pairs, vocabularies, aligner)
    shards = runner.map(encode, string_shards, folder / SHARDS)
    totals = runner.sum_by_key(_count_totals, shards, KEYED_COUNTS)
    return dict(zip(_TOTALS, totals["count"].to_pylist(), strict=True))


def _encode_pairs(
    vocabularies: dict[str, Vocabulary], aligner: Aligner | None, pairs: pa.RecordBatch
) -> pa.RecordBatch:
    """The stage from STRING_PAIRS to ENCODED_PAIRS, which leaves out pairs without links.

    If an aligner is given, the links are its own.
    """
    columns = {name: pairs[name] for name in ENCODED_PAIRS.names}
    texts = {name: Text.from_arrow(pairs[name]) for name in vocabularies}
    for name, text in texts.items():
        columns[name] = vocabularies[name].encode(text).to_arrow()
    if aligner:
        columns["links"] = aligner.align(texts["source"], texts["target"]).to_arrow()
    has_links = columns["links"].value_lengths().to_numpy() > 0
    return pa.record_batch(columns, ENCODED_PAIRS).filter(has_links)


def _count_totals(pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The stage that counts a shard's `_TOTALS`, each keyed by its index among them."""
    totals = {
        "kept": len(pairs),
        "units": len(find_pair_units(pairs).start),
        "source_tokens": len(pairs["source"].flatten()),
        "target_tokens": len(pairs["target"].flatten()),
    }
    keys = range(len(_TOTALS))
    return pa.record_batch([keys, [totals[name] for name in _TOTALS]], KEYED_COUNTS)
