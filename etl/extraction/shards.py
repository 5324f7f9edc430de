"""The steps that turn a tokenised corpus into a data folder's shards, vocabularies and aligner."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import pyarrow as pa
from upath import UPath

from ...schemas.arrow import ENCODED_PAIRS
from ...schemas.protocols import Runner
from ...schemas.sentences import Text
from ...schemas.settings import AlignSettings, ExtractSettings
from ..alignment.aligner import ALIGNER_FOLDER, Aligner
from ..alignment.corpus_aligner import aligner_from_links, train_aligner
from ..formats.lines.pieces import Piece, cut_files
from ..formats.usable_pairs import check_usable
from ..runtime.files.folders import OutputFolder
from ..runtime.files.outputs import remove
from ..runtime.files.parquet import read_batch, shard_name, write_batch
from ..runtime.runners.loading import LoadingStage
from ..text.vocabulary import Vocabulary
from ..text.word_counts import count_words, save_vocabularies
from .annotated_corpus import CorpusFiles, parse_part
from .data_folder import SHARDS, WORD_COLUMNS
from .units import find_pair_units

_Encoders = tuple[dict[str, Vocabulary], Aligner | None]

_STRINGS = "strings"  # the folder of the pairs as they were read, in the scratch
_TOTALS = ("kept", "units", "source_tokens", "target_tokens")  # among the manifest's counts


def write_shards(
    files: CorpusFiles, folder: OutputFolder, settings: ExtractSettings, runner: Runner
) -> tuple[list[UPath], dict[str, Any]]:
    """Write the corpus into an unfinished data folder. Gives its shards and its manifest's counts.

    The pairs are first stored as strings in the scratch folder. The aligner and the vocabularies
    are learnt from those, and then encode them. A step that a stopped job finished is skipped.
    """
    store = partial(_store_strings, files, folder.scratch, settings, runner)
    counts, shard_names = folder.run_once("reading", store)
    string_shards = [folder.scratch / _STRINGS / name for name in shard_names]

    has_links = files.alignment is not None
    save = partial(save_aligner, string_shards, has_links, folder, settings, runner)
    folder.run_once("aligner", save)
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
    count = partial(count_words, WORD_COLUMNS)
    save = partial(save_vocabularies, runner, count, string_shards, WORD_COLUMNS, folder.work)
    folder.run_once("vocabularies", save)
    encode = partial(_encode_shards, string_shards, has_links, folder.work, runner)
    totals = folder.run_once("encoding", encode)
    return [folder.work / SHARDS / shard.name for shard in string_shards], totals


def save_aligner(
    string_shards: Sequence[UPath],
    has_links: bool,
    folder: OutputFolder,
    settings: ExtractSettings,
    runner: Runner,
) -> None:
    """Save an aligner: counted from the corpus's links if it has them, or else trained by EM."""
    if has_links:
        aligner = aligner_from_links(runner, string_shards, folder)
    else:
        align_settings = AlignSettings(max_length=settings.max_length)
        aligner = train_aligner(runner, string_shards, folder, align_settings)
    runner.each(aligner.save_aligner, [folder.work / ALIGNER_FOLDER])


def _store_strings(
    files: CorpusFiles, scratch: UPath, settings: ExtractSettings, runner: Runner
) -> tuple[dict[str, Any], list[str]]:
    """Store the usable pairs as shards of STRING_PAIRS. Gives the counts, and their names."""
    pieces = cut_files(files.by_role(), settings.shard_pairs, runner, scratch / "spool")
    store = partial(_store_piece, scratch / _STRINGS, settings)
    piece_counts = runner.each(store, list(enumerate(pieces)))
    remove(scratch / "spool")

    names = [shard_name(index) for index, (kept, _) in enumerate(piece_counts) if kept]
    dropped = sum((reasons for _, reasons in piece_counts), Counter[str]())
    pair_count = sum(kept for kept, _ in piece_counts) + dropped.total()
    check_usable(pair_count, dropped, files.target)
    return {"pairs": pair_count, "dropped": dict(dropped), "shards": len(names)}, names


def _store_piece(
    folder: UPath, settings: ExtractSettings, numbered_piece: tuple[int, Piece]
) -> tuple[int, Counter[str]]:
    """Store a piece's usable pairs, if any, as the shard of its number. Counts all its pairs."""
    index, piece = numbered_piece
    part = parse_part(settings, piece.read())
    if len(part.pairs):
        write_batch(folder / shard_name(index), part.pairs)
    return len(part.pairs), part.dropped


def _encode_shards(
    string_shards: Sequence[UPath], has_links: bool, folder: UPath, runner: Runner
) -> dict[str, int]:
    """Write the folder's shards with its vocabularies and aligner, and give their `_TOTALS`."""
    encode = LoadingStage(_encode_pairs, partial(_load_encoders, folder, has_links))
    shards = runner.map(encode, string_shards, folder / SHARDS)
    shard_totals = runner.each(_count_totals, shards)
    return {name: sum(totals[name] for totals in shard_totals) for name in _TOTALS}


def _load_encoders(folder: UPath, has_links: bool) -> _Encoders:
    """Read a folder's vocabularies, and its aligner if the pairs have no links."""
    vocabularies = {column: Vocabulary.load(folder, column) for column in WORD_COLUMNS}
    return vocabularies, None if has_links else Aligner.load(folder / ALIGNER_FOLDER)


def _encode_pairs(encoders: _Encoders, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from STRING_PAIRS to ENCODED_PAIRS, which leaves out pairs without links.

    If an aligner is given, the links are its own.
    """
    vocabularies, aligner = encoders
    columns = {name: pairs[name] for name in ENCODED_PAIRS.names}
    texts = {name: Text.from_arrow(pairs[name]) for name in vocabularies}
    for name, text in texts.items():
        columns[name] = vocabularies[name].encode(text).to_arrow()
    if aligner:
        columns["links"] = aligner.align(texts["source"], texts["target"]).to_arrow()
    has_links = columns["links"].value_lengths().to_numpy() > 0
    return pa.record_batch(columns, ENCODED_PAIRS).filter(has_links)


def _count_totals(shard: UPath) -> dict[str, int]:
    """A shard's `_TOTALS`."""
    pairs = read_batch(shard, ["source", "target", "links"])
    return {
        "kept": len(pairs),
        "units": len(find_pair_units(pairs).start),
        "source_tokens": len(pairs["source"].flatten()),
        "target_tokens": len(pairs["target"].flatten()),
    }
