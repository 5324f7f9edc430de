"""The steps that turn pairs of words into a data folder's shards, vocabularies and aligner."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
from upath import UPath

from ...schemas.arrow import SHARD_ROWS
from ...schemas.sentences import Text
from ...schemas.settings import AlignSettings, ExtractSettings
from ..alignment.aligner import ALIGNER_FOLDER, Aligner
from ..alignment.corpus_aligner import aligner_from_links, train_aligner
from ..formats.lines.pieces import CorpusPiece
from ..formats.usable_pairs import check_usable
from ..runtime.files.outputs import remove
from ..runtime.files.parquet import read_batch, shard_name, write_batch
from ..runtime.runners.loading import LoadingStage
from ..text.vocabulary import Vocabulary
from ..text.word_counts import count_words, save_vocabularies
from .annotated_corpus import TokenisedCorpus, parse_part
from .data_folder import SHARDS, WORD_COLUMNS
from .data_output import DataOutput
from .kept_pairs import KeptPairs, check_new, keep_pairs
from .units import find_pair_units

_STRINGS = "strings"  # the folder of the pairs as they were read, in the scratch
_TOTALS = ("kept", "units", "source_tokens", "target_tokens")  # among the manifest's counts


class _Encoders(NamedTuple):
    """What turns pairs of words into rows of a shard."""

    vocabularies: dict[str, Vocabulary]
    aligner: Aligner | None  # unless the pairs have their links


def write_shards(
    corpus: TokenisedCorpus, folder: DataOutput, settings: ExtractSettings
) -> dict[str, Any]:
    """Write a tokenised corpus into an unfinished data folder, and give its manifest's counts.

    The pairs are first stored as strings in the scratch folder. The aligner and the vocabularies
    are learnt from those, and then encode them. A step that a stopped job finished is skipped.
    """
    kept = keep_pairs(folder)
    store = partial(_store_strings, corpus, kept, folder, settings)
    counts, names = folder.run_once("reading", store)
    new_shards = [folder.scratch / _STRINGS / name for name in names]
    check_new(kept, new_shards, folder)
    linked = [*kept.shards, *new_shards] if corpus.has_links else kept.shards
    unlinked = [] if corpus.has_links else new_shards
    save_aligner(linked, unlinked, folder, settings)
    totals = encode_strings(linked, unlinked, folder)

    # Pairs in which the aligner found no link are left out only when they are encoded.
    dropped = Counter(counts["dropped"])
    without_links = counts["pairs"] - dropped.total() - (totals["kept"] - kept.rows)
    if without_links:
        dropped["no links"] = without_links
        check_usable(counts["pairs"], dropped, corpus.name)
    return kept.counts_with(counts["pairs"], dropped) | totals


def save_aligner(
    linked: Sequence[UPath],
    unlinked: Sequence[UPath],
    folder: DataOutput,
    settings: ExtractSettings,
) -> None:
    """Save the aligner of some STRING_PAIRS: from their links, and by EM where they lack any."""

    def save() -> None:
        """Estimate the aligner, and have a worker write it."""
        runner = folder.runner
        if unlinked:
            align_settings = AlignSettings(max_length=settings.max_length)
            aligner = train_aligner(runner, unlinked, folder, align_settings, linked)
        else:
            aligner = aligner_from_links(runner, linked, folder)
        runner.each(aligner.save_aligner, [folder.work / ALIGNER_FOLDER])

    folder.run_once("aligner", save)


def encode_strings(
    linked: Sequence[UPath], unlinked: Sequence[UPath], folder: DataOutput
) -> dict[str, int]:
    """Write the folder's vocabularies and shards from STRING_PAIRS, and count what they hold.

    Pairs that have no links yet get them from the folder's aligner.
    """
    all_shards = [*linked, *unlinked]
    folder.run_once("vocabularies", partial(_save_vocabularies, all_shards, folder))
    encode = partial(_encode_shards, linked, unlinked, folder)
    totals: dict[str, int] = folder.run_once("encoding", encode)
    return totals | {"shards": len(all_shards)}


def _store_strings(
    corpus: TokenisedCorpus, kept: KeptPairs, folder: DataOutput, settings: ExtractSettings
) -> tuple[dict[str, Any], list[str]]:
    """Store the usable pairs as shards of STRING_PAIRS. Gives the counts, and their names."""
    spool = folder.scratch / "spool"
    pieces = corpus.cut(settings.shard_pairs, folder.runner, spool)
    names = [shard_name(len(kept.shards) + index) for index in range(len(pieces))]
    store = partial(_store_piece, folder.scratch / _STRINGS, settings, kept.next_id)
    piece_counts = folder.runner.each(store, list(zip(names, pieces, strict=True)))
    remove(spool)

    dropped = sum((reasons for _, reasons in piece_counts), Counter[str]())
    pair_count = sum(usable for usable, _ in piece_counts) + dropped.total()
    check_usable(pair_count, dropped, corpus.name)
    stored = [name for name, (usable, _) in zip(names, piece_counts, strict=True) if usable]
    return {"pairs": pair_count, "dropped": dict(dropped)}, stored


def _store_piece(
    folder: UPath, settings: ExtractSettings, first_id: int, named_piece: tuple[str, CorpusPiece]
) -> tuple[int, Counter[str]]:
    """Store a piece's usable pairs, if any, as the shard of its name. Counts them and the rest."""
    name, piece = named_piece
    pairs, _, dropped = parse_part(settings, piece.read())
    if len(pairs):
        ids = pa.array(first_id + pairs["id"].to_numpy())
        write_batch(folder / name, pairs.set_column(pairs.schema.get_field_index("id"), "id", ids))
    return len(pairs), dropped


def _save_vocabularies(shards: Sequence[UPath], folder: DataOutput) -> None:
    """Count the words in shards of STRING_PAIRS, and save a vocabulary for each column of them."""
    count = partial(count_words, WORD_COLUMNS)
    save_vocabularies(folder.runner, count, shards, WORD_COLUMNS, folder.work, folder.scratch)


def _encode_shards(
    linked: Sequence[UPath], unlinked: Sequence[UPath], folder: DataOutput
) -> dict[str, int]:
    """Write the folder's shards with its vocabularies and aligner, and give their `_TOTALS`."""
    shards = []
    for string_shards, has_links in ((linked, True), (unlinked, False)):
        encode = LoadingStage(_encode_pairs, partial(_load_encoders, folder.work, has_links))
        shards += folder.runner.map(encode, string_shards, folder.work / SHARDS)
    shard_totals = folder.runner.each(_count_totals, shards)
    return {name: sum(totals[name] for totals in shard_totals) for name in _TOTALS}


def _load_encoders(folder: UPath, has_links: bool) -> _Encoders:
    """Read a folder's vocabularies, and its aligner if the pairs have no links."""
    vocabularies = {column: Vocabulary.load(folder, column) for column in WORD_COLUMNS}
    return _Encoders(vocabularies, None if has_links else Aligner.load(folder / ALIGNER_FOLDER))


def _encode_pairs(encoders: _Encoders, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from STRING_PAIRS to SHARD_ROWS, which leaves out pairs without links.

    Rows that name no `pair` are whole pairs of the corpus, which their ids number.
    """
    columns = {"pair": pairs["id"]} | dict(zip(pairs.schema.names, pairs.columns, strict=True))
    texts = {name: Text.from_arrow(pairs[name]) for name in encoders.vocabularies}
    for name, text in texts.items():
        columns[name] = encoders.vocabularies[name].encode(text).to_arrow()
    if encoders.aligner:
        columns["links"] = encoders.aligner.align(texts["source"], texts["target"]).to_arrow()
    has_links = columns["links"].value_lengths().to_numpy() > 0
    rows = pa.record_batch([columns[name] for name in SHARD_ROWS.names], SHARD_ROWS)
    return rows.filter(has_links)


def _count_totals(shard: UPath) -> dict[str, int]:
    """A shard's `_TOTALS`."""
    pairs = read_batch(shard, ["source", "target", "links"])
    return {
        "kept": len(pairs),
        "units": len(find_pair_units(pairs).start),
        "source_tokens": len(pairs["source"].flatten()),
        "target_tokens": len(pairs["target"].flatten()),
    }
