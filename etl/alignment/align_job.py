"""`align`: word links for sentence pairs, by a model that it trains or is given."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.corpus_settings import CorpusFileSettings
from ...schemas.errors import DbicsError
from ...schemas.manifest import NO_PARSER, Manifest, Preprocessing
from ...schemas.protocols import Runner
from ...schemas.sentences import Text
from ...schemas.settings import AlignSettings
from ..formats.annotations.pharaoh import format_pharaoh
from ..formats.corpora.bitext import parse_bitext, tokenised_at_blanks
from ..formats.corpora.files import CorpusFile
from ..formats.corpora.reader import CorpusReader
from ..formats.corpora.sides import check_side
from ..formats.lines.blocks import each_line
from ..formats.lines.pieces import CorpusPiece, cut_files
from ..formats.usable_pairs import check_usable
from ..runtime.columns import concatenated_bytes, join_columns
from ..runtime.files.folders import OutputFolder
from ..runtime.files.manifests import verify_folder
from ..runtime.files.output_names import check_output_name
from ..runtime.files.outputs import remove
from ..runtime.files.overwriting import takes_overwrite
from ..runtime.files.parquet import shard_name, write_batch
from ..runtime.files.paths import (
    PathLike,
    as_path,
    as_paths,
    check_not_an_input,
    fingerprint,
    fingerprints,
    given_paths,
    resolved,
)
from ..runtime.files.workspace import file_workspace
from ..runtime.runners.loading import LoadingStage
from ..runtime.runners.local import LocalRunner
from ..runtime.runners.text_blocks import join_text, text_batch
from .aligner import ALIGNER_FOLDER, Aligner
from .corpus_aligner import train_aligner

log = logging.getLogger(__name__)

_PAIRS = "pairs"  # the folder of the corpus's shards, in the scratch


class _ShardCounts(NamedTuple):
    """How many pairs a shard has."""

    pairs: int
    dropped: Counter[str]  # by reason
    too_long: int  # to learn from, though they are aligned


@dataclass(frozen=True, kw_only=True)
class _AlignCorpusSettings(AlignSettings, CorpusFileSettings):
    """The settings of `align` on a CORPUS: how it is read, and how it is aligned."""


@takes_overwrite
def align(
    *,
    out: PathLike,
    corpus: PathLike | Iterable[PathLike] = (),
    source: PathLike | None = None,
    target: PathLike | None = None,
    bitext: PathLike | None = None,
    model: PathLike | None = None,
    save_model: PathLike | None = None,
    runner: Runner | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Write a line of Pharaoh links for each pair. Returns the counts.

    The pairs are in `source` and `target`, in `bitext`, or in the files and folders of `corpus`.
    `model` is a folder that `save_model`, `extract` or `train` wrote. With it the pairs are
    force-aligned, and nothing is learnt. Other keywords are fields of `AlignSettings`, and with
    `corpus` of `CorpusFileSettings`.
    """
    all_settings = _AlignCorpusSettings().with_overrides(settings)
    runner = runner or LocalRunner()
    files = given_paths(source=source, target=target, bitext=bitext)
    out = as_path(out)
    check_output_name(out)
    reader = _corpus_reader(as_paths(corpus), files, all_settings.subset(CorpusFileSettings))
    align_settings = all_settings if reader else all_settings.subset(AlignSettings)
    if reader:
        files = reader.paths_by_role
    if model and save_model:
        raise DbicsError("--model aligns without learning, so there is no model to save")

    model_folder = as_path(model) if model else None
    if reader:
        inputs = {role: fingerprint(path) for role, path in files.items()}
    else:
        inputs = fingerprints(files, runner)
    plan = _plan(inputs, model_folder, align_settings)
    if model_folder:
        check_not_an_input(out, [model_folder])
    model_output = None
    if save_model:
        model_output = OutputFolder(as_path(save_model), plan, [*files.values(), out])
        if model_output.finished():  # only the links remain to be written
            model_folder = model_output.out
            model_output = None
        else:
            model_output.check_replaceable()

    with file_workspace(out, plan, files.values(), runner=runner) as workspace:
        scratch = workspace.scratch
        read = partial(_write_shards, files, reader, scratch, align_settings, runner, not model)
        counts = workspace.run_once("reading", read)
        shards = [scratch / _PAIRS / shard_name(index) for index in range(counts["shards"])]

        load_aligner: Callable[[], Aligner]
        if model_folder:
            load_aligner = partial(Aligner.load, resolved(model_folder) / ALIGNER_FOLDER)
        else:
            load_aligner = train_aligner(runner, shards, workspace, align_settings).load

        align_shard = LoadingStage(partial(_pharaoh_lines, align_settings.symmetrise), load_aligner)
        link_shards = runner.map(align_shard, shards, scratch / "links")
        if model_output:
            with model_output.building():
                load_aligner().save(model_output.work / ALIGNER_FOLDER)
                model_output.publish(counts)
        join_text(link_shards, out)
    return counts


def _corpus_reader(
    corpus: list[UPath], files: dict[str, UPath], settings: CorpusFileSettings
) -> CorpusReader | None:
    """The reader of a CORPUS, or None if the pairs are in text files. Any other mix is refused."""
    if corpus and not files:
        return CorpusReader(corpus, settings)
    if corpus or list(files) not in (["source", "target"], ["bitext"]):
        raise DbicsError("give either --source and --target, or --bitext, or a CORPUS")
    if settings.source_column or settings.target_column or settings.encoding:
        raise DbicsError("--source-column, --target-column and --encoding are only for a CORPUS")
    for path in files.values():
        check_side(CorpusFile(path))
    return None


def _plan(inputs: dict[str, str], model_folder: UPath | None, settings: AlignSettings) -> Manifest:
    """The manifest of an alignment of files with these fingerprints, which come tokenised."""
    if model_folder:
        model = verify_folder(model_folder, "aligner", "data", "model")
        inputs = inputs | {"model": model.fingerprint}
    return Manifest(
        kind="aligner",
        settings=asdict(settings),
        inputs=inputs,
        preprocessing=asdict(Preprocessing(parser=NO_PARSER)),
    )


def _write_shards(
    files: dict[str, UPath],
    reader: CorpusReader | None,
    scratch: UPath,
    settings: AlignSettings,
    runner: Runner,
    training: bool,
) -> dict[str, Any]:
    """Store the corpus as shards of BITEXT. Returns the counts of pairs, drops and shards.

    A dropped pair stays as an empty one, so that it keeps its line in the output. What a `reader`
    leaves out is no pair, and has no line. For `training`, a corpus without a pair to learn from
    is refused.
    """
    folder = scratch / _PAIRS
    if reader:
        batches = enumerate(map(tokenised_at_blanks, reader.batches(settings.shard_pairs)))
        shards = [
            _store_pairs(folder / shard_name(index), settings, *batch) for index, batch in batches
        ]
    else:
        line_files = {role: (path, each_line) for role, path in files.items()}
        pieces = cut_files(line_files, settings.shard_pairs, runner, scratch / "spool")
        shards = runner.each(partial(_store_piece, folder, settings), list(enumerate(pieces)))
        remove(scratch / "spool")
    pair_count = sum(shard.pairs for shard in shards)
    dropped = sum((shard.dropped for shard in shards), Counter[str]())
    if reader and reader.left_out:
        by_reason = ", ".join(f"{count} {reason}" for reason, count in reader.left_out.items())
        log.info("left out of the corpus: %s", by_reason)
    if training:
        left_out = dropped + Counter({"too long": sum(shard.too_long for shard in shards)})
        check_usable(pair_count, left_out, list(files.values())[-1])
    counts = {"pairs": pair_count, "dropped": dict(dropped), "shards": len(shards)}
    if reader:
        counts["left_out"] = dict(reader.left_out)
    return counts


def _store_piece(
    folder: UPath, settings: AlignSettings, numbered_piece: tuple[int, CorpusPiece]
) -> _ShardCounts:
    """Read a piece of the corpus, and store it as the shard of its number."""
    index, piece = numbered_piece
    pairs, dropped = parse_bitext(piece.read(), settings.skip_bad)
    return _store_pairs(folder / shard_name(index), settings, pairs, dropped)


def _store_pairs(
    shard: UPath, settings: AlignSettings, pairs: pa.RecordBatch, dropped: Counter[str]
) -> _ShardCounts:
    """Write pairs of BITEXT as a shard, and count them."""
    write_batch(shard, pairs)
    source_lengths = pairs["source"].value_lengths().to_numpy()
    target_lengths = pairs["target"].value_lengths().to_numpy()
    is_too_long = np.maximum(source_lengths, target_lengths) > settings.max_length
    return _ShardCounts(len(pairs), dropped, int(is_too_long.sum()))


def _pharaoh_lines(method: str, aligner: Aligner, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """Align a shard of BITEXT, and give a TEXT_BLOCK with a line of Pharaoh links for each pair."""
    source = Text.from_arrow(pairs["source"])
    target = Text.from_arrow(pairs["target"])
    links = format_pharaoh(aligner.align(source, target, method))
    return text_batch(concatenated_bytes(join_columns(links, "\n")))
