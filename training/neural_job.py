"""The neural half of `train`: from a data folder to the folder of a trained network."""

import logging
import threading
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from typing import Any

import torch
from upath import UPath

from ..etl.extraction.data_folder import DataFolder
from ..etl.runtime.files.folders import OutputFolder
from ..schemas.manifest import Manifest
from ..schemas.models import MODELS
from ..schemas.network_settings import DBiCSNNLMSettings, NetworkSettings
from .batch_stream import BatchStream
from .checkpoints import save_tensors
from .engines import DeepSpeedEngine, PlainEngine
from .loop import fit
from .loss_curve import LossCurve
from .networks.catalogue import NETWORKS
from .networks.network import Network
from .noise_source import estimate_ibm1
from .vocabularies import Vocabularies
from .weights import WEIGHTS

log = logging.getLogger(__name__)

# Dropout and new layers draw from PyTorch's one generator, so a process's runs take turns.
_GENERATOR_LOCK = threading.Lock()


def train_neural(
    name: str,
    dataset: DataFolder,
    out: UPath,
    *,
    preset: str,
    overrides: dict[str, Any],
    device: str,
    deepspeed: bool,
    checkpoint_steps: int,
) -> Manifest:
    """Train the network of this name into `out`, unless `out` already holds that very model.

    Its settings are the preset's, with the overrides. Under DeepSpeed every rank makes this call,
    and only the first writes files.
    """
    engine = DeepSpeedEngine(device) if deepspeed else PlainEngine(device)
    if engine.rank > 0:
        logging.getLogger("dbics").setLevel(logging.ERROR)
    if preset == "auto":
        choose_preset = partial(_automatic_preset, name, dataset, out, overrides, engine.device)
        preset = engine.on_first_rank(choose_preset)
    settings = MODELS[name].presets[preset].with_overrides(overrides)
    NETWORKS[name].check_data(dataset, settings)
    folder = OutputFolder(out, _plan_manifest(name, dataset, settings), [dataset.folder])
    finished = engine.on_first_rank(folder.finished)
    if finished:
        return finished

    with ExitStack() as stack:
        engine.on_first_rank(lambda: stack.enter_context(folder.building()))
        stack.enter_context(_GENERATOR_LOCK)
        stack.enter_context(torch.random.fork_rng(devices=[]))  # spares the caller's random state
        torch.manual_seed(settings.seed)
        vocabularies = Vocabularies.from_dataset(dataset, settings)
        model = NETWORKS[name](vocabularies, settings, dataset.preprocessing.has_trees)
        checkpoint = folder.scratch / "checkpoint.safetensors"
        if not checkpoint.is_file():  # a checkpoint holds all that `prepare` takes from the data
            model.prepare(dataset)

        ibm1 = None
        if isinstance(settings, DBiCSNNLMSettings) and not dataset.has_units:
            ibm1 = estimate_ibm1(dataset, folder, engine)
        stream = BatchStream(dataset, model.example_table, settings, ibm1)
        log.info("training on %s: %d steps, %d rank(s)", engine.device, stream.steps, engine.ranks)
        counts, curve = fit(model, stream, settings, engine, checkpoint, checkpoint_steps)
        return engine.on_first_rank(partial(_publish, model, curve, counts, dataset, folder))


def _automatic_preset(
    name: str, dataset: DataFolder, out: UPath, overrides: dict[str, Any], device: torch.device
) -> str:
    """The preset for the device, unless the same command has begun `out` on the other kind.

    A run that moves between a GPU and a CPU thus keeps its sizes, and its checkpoint or model.
    """
    own, other = ("cpu", "gpu") if device.type == "cpu" else ("gpu", "cpu")
    settings = MODELS[name].presets[other].with_overrides(overrides)
    folder = OutputFolder(out, _plan_manifest(name, dataset, settings), [dataset.folder])
    if folder.is_resumable or folder.finished():
        log.info("keeping the %s preset, with which %s was begun", other, out)
        return other
    return own


def _plan_manifest(name: str, dataset: DataFolder, settings: NetworkSettings) -> Manifest:
    """The part of a model's manifest that is known before training: what it is made from."""
    keep_case = dataset.manifest.settings["keep_case"]
    return Manifest(
        kind="model",
        settings={"model": name, "keep_case": keep_case} | asdict(settings),
        inputs={"data": dataset.manifest.fingerprint},
        preprocessing=dataset.manifest.preprocessing,
    )


def _publish(
    model: Network,
    curve: LossCurve,
    counts: dict[str, Any],
    dataset: DataFolder,
    folder: OutputFolder,
) -> Manifest:
    """Write a trained model's files, and put its finished folder in place."""
    save_tensors(folder.work / WEIGHTS, model.state_dict())
    model.vocabularies.save(folder.work)
    curve.save(folder.work)
    dataset.copy_aligner(folder.work)
    return folder.publish(counts)
