"""Trains a neural model into a model folder."""

import logging
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

import torch
from upath import UPath

from ..etl.extraction.data_folder import DataFolder
from ..etl.runtime.files.folders import OutputFolder
from ..schemas.manifest import Manifest
from ..schemas.models import MODELS
from .checkpoints import save_tensors
from .engines import DeepSpeedEngine, PlainEngine
from .loop import fit
from .networks.catalogue import NETWORKS
from .stream import BatchStream
from .vocabularies import Vocabularies
from .weights import WEIGHTS

log = logging.getLogger(__name__)


def train_neural(
    name: str,
    dataset: DataFolder,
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
    suited = "cpu" if engine.device.type == "cpu" else "gpu"
    settings = (
        MODELS[name].presets[suited if preset == "auto" else preset].with_overrides(overrides)
    )
    recorded = {"model": name, "keep_case": dataset.manifest.settings["keep_case"]}
    plan = Manifest(
        kind="model",
        settings=recorded | asdict(settings),
        inputs={"data": dataset.manifest.fingerprint},
        preprocessing=dataset.manifest.preprocessing,
    )
    folder = OutputFolder(out, plan, [dataset.folder])
    if finished := engine.on_first_rank(folder.finished):
        return finished

    with ExitStack() as stack:
        engine.on_first_rank(lambda: stack.enter_context(folder.building()))
        stack.enter_context(torch.random.fork_rng(devices=[]))
        torch.manual_seed(settings.seed)
        model = NETWORKS[name](Vocabularies.chosen(dataset, settings), settings)
        checkpoint = folder.scratch / "checkpoint.safetensors"
        if not checkpoint.is_file():
            model.prepare(dataset)
        stream = BatchStream(dataset, model.table, settings)
        log.info("training on %s: %d steps, %d rank(s)", engine.device, stream.steps, engine.ranks)
        counts, curve = fit(model, stream, settings, engine, checkpoint, checkpoint_steps)

        def publish() -> Manifest:
            save_tensors(folder.work / WEIGHTS, model.state_dict())
            model.words.save(folder.work)
            curve.save(folder.work)
            dataset.copy_aligner(folder.work)
            return folder.publish(counts)

        return engine.on_first_rank(publish)
