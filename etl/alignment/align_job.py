"""`align`: word links for sentence pairs, by a model that it trains or is given."""

import logging
from collections import Counter
from dataclasses import asdict
from functools import partial
from typing import Any

import pyarrow as pa
from upath import UPath

from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...schemas.sentences import Text
from ...schemas.settings import AlignSettings
from ..readers.annotated_corpus import check_usable
from ..readers.bitext import read_bitext
from ..readers.pharaoh import format_pharaoh
from ..runtime.files.folders import OutputFolder
from ..runtime.files.manifests import verify_folder
from ..runtime.files.parquet import shard_name, write_batch
from ..runtime.files.paths import PathLike, as_path, check_not_an_input, fingerprint, given_paths
from ..runtime.files.workspace import Workspace, file_workspace
from ..runtime.runners.local import LocalRunner
from ..runtime.runners.text_blocks import join_text, text_batch
from ..text.columns import concatenated_bytes, join_columns
from .aligner import ALIGNER, Aligner
from .estimation import train_aligner

log = logging.getLogger(__name__)


def align(
    *,
    out: PathLike,
    source: PathLike | None = None,
    target: PathLike | None = None,
    bitext: PathLike | None = None,
    model: PathLike | None = None,
    save_model: PathLike | None = None,
    runner: Runner | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Write a line of Pharaoh links for each pair. Returns the counts.

    `model` is a folder that `save_model`, `extract` or `train` wrote. With it the pairs are
    force-aligned, and nothing is learnt. Other keywords are fields of `AlignSettings`.
    """
    chosen, runner = AlignSettings().with_overrides(settings), runner or LocalRunner()
    files, out = given_paths(source=source, target=target, bitext=bitext), as_path(out)
    if list(files) not in (["source", "target"], ["bitext"]):
        raise DbicsError("give either --source and --target, or --bitext")
    if model and save_model:
        raise DbicsError("--model aligns without learning, so there is no model to save")
    inputs = {role: fingerprint(path) for role, path in files.items()}
    if model:
        files_of_model = as_path(model)
        inputs["model"] = verify_folder(files_of_model, "aligner", "data", "model").fingerprint
        check_not_an_input(out, [files_of_model])
    plan = Manifest(kind="aligner", settings=asdict(chosen), inputs=inputs)
    saved = OutputFolder(as_path(save_model), plan, [*files.values(), out]) if save_model else None

    with file_workspace(out, plan, files.values()) as space:
        counts = space.run_once(
            "reading", lambda: _ingest(files, space, chosen, learning=not model)
        )
        shards = [space.scratch / "pairs" / shard_name(at) for at in range(counts["shards"])]
        folder = (as_path(model) if model else space.scratch) / ALIGNER
        if not model:
            train = partial(train_aligner, runner, shards, space.scratch, chosen)
            space.run_once("training", lambda: train().save(folder))
        aligner = Aligner.load(folder)
        stage = partial(_links_as_text, aligner, chosen.symmetrise)
        links = runner.map(stage, shards, space.scratch / "links")
        if saved:
            with saved.building():
                aligner.save(saved.work / ALIGNER)
                saved.publish(counts)
        join_text(links, out)
    return counts


def _ingest(
    files: dict[str, UPath], space: Workspace, settings: AlignSettings, learning: bool
) -> dict[str, Any]:
    pairs = shards = 0
    dropped: Counter[str] = Counter()
    long = 0
    for batch, reasons in read_bitext(files, settings):
        write_batch(space.scratch / "pairs" / shard_name(shards), batch)
        pairs, shards, dropped = pairs + len(batch), shards + 1, dropped + reasons
        source, target = (column.value_lengths().to_numpy() for column in batch.columns)
        long += int(((source > settings.max_length) | (target > settings.max_length)).sum())
    if learning:
        check_usable(pairs, dropped + Counter({"too long": long}), [*files.values()][-1])
    return {"pairs": pairs, "dropped": dict(dropped), "shards": shards}


def _links_as_text(aligner: Aligner, method: str, pairs: pa.RecordBatch) -> pa.RecordBatch:
    source, target = map(Text.from_arrow, pairs.columns)
    links = format_pharaoh(aligner.align(source, target, method))
    return text_batch(concatenated_bytes(join_columns(links, "\n")))
