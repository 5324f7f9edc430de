"""Trains DBiCSNNLM into a model folder."""

import logging
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

import torch
from upath import UPath

from ..etl.extraction.dataset import Dataset
from ..etl.files.folders import OutputFolder
from ..schemas.errors import check_choice
from ..schemas.manifest import Manifest
from ..schemas.settings import PRESETS, TrainSettings
from .checkpoints import save_tensors
from .engines import DeepSpeedEngine, PlainEngine
from .loop import fit
from .networks.dbicsnnlm import DBiCSNNLM
from .stream import UnitStream
from .word2vec import word_vectors

log = logging.getLogger(__name__)

_SIDES = ("source", "target")


def train_dbicsnnlm(
    dataset: Dataset,
    out: UPath,
    preset: str,
    overrides: dict[str, Any],
    device: str,
    deepspeed: bool,
    checkpoint_steps: int,
) -> Manifest:
    engine = DeepSpeedEngine(device) if deepspeed else PlainEngine(device)
    if engine.rank:
        logging.getLogger("dbics").setLevel(logging.ERROR)
    check_choice("preset", preset, ["auto", *PRESETS])
    suited = "cpu" if engine.device.type == "cpu" else "gpu"
    settings = PRESETS[suited if preset == "auto" else preset].changed(overrides)
    recorded = {"model": "dbicsnnlm", "keep_case": dataset.manifest.settings["keep_case"]}
    plan = Manifest(
        kind="model",
        settings=recorded | asdict(settings),
        inputs={"data": dataset.manifest.fingerprint},
    )
    folder = OutputFolder(out, plan, [dataset.folder])
    if finished := engine.on_first_rank(folder.finished):
        return finished

    with ExitStack() as stack:
        engine.on_first_rank(lambda: stack.enter_context(folder.building()))
        source, target = (
            dataset.vocabulary(side).commonest(settings.vocabulary, settings.min_count)
            for side in _SIDES
        )
        ids, checkpoint = (source.size, target.size), folder.scratch / "checkpoint.safetensors"
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(settings.seed)
            model = DBiCSNNLM(ids, settings)
        if settings.word2vec and not checkpoint.is_file():
            _start_from_word2vec(model, dataset, ids, settings)
        stream = UnitStream(dataset, ids, settings)
        log.info("training on %s: %d steps, %d rank(s)", engine.device, stream.steps, engine.ranks)
        counts = fit(model, stream, settings, engine, checkpoint, checkpoint_steps)

        def publish() -> Manifest:
            save_tensors(folder.work / "weights.safetensors", model.state_dict())
            source.save(folder.work, "source")
            target.save(folder.work, "target")
            dataset.copy_aligner(folder.work)
            return folder.publish(counts)

        return engine.on_first_rank(publish)


@torch.no_grad()
def _start_from_word2vec(
    model: DBiCSNNLM, dataset: Dataset, ids: tuple[int, int], settings: TrainSettings
) -> None:
    for encoder in (model.history, model.predicted):
        table = encoder.embedding.weight
        for side, size, first_row in zip(_SIDES, ids, (0, ids[0]), strict=True):
            log.info("word2vec: %s words, %d wide", side, table.shape[1])
            words, vectors = word_vectors(dataset, side, size, table.shape[1], settings.seed)
            table[first_row + words] = torch.from_numpy(vectors)
