"""The neural half of `train`: from a data folder to the folder of a trained network."""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from importlib.util import find_spec
from typing import Any

import torch
from upath import UPath

from ...etl.alignment.ibm1 import save_ibm1
from ...etl.alignment.lexicon import Lexicon
from ...etl.extraction.data_folder import IBM1, SHARDS, DataFolder, ibm1_id_counts
from ...etl.runtime.files.folders import OutputFolder
from ...etl.runtime.files.paths import fingerprint
from ...etl.runtime.runners.local import LocalRunner
from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest
from ...schemas.models import MODELS
from ...schemas.network_settings import DBiCSNNLMSettings, NetworkSettings
from ..data.batch_stream import BatchStream
from ..data.domain import find_domain
from ..data.vocabularies import Vocabularies
from ..networks.network import Network, untrained_network
from ..networks.weights import WEIGHTS
from .back_ends import PlainBackEnd
from .checkpoints import save_tensors
from .deepspeed_back_ends import DeepSpeedBackEnd, ZeroBackEnd
from .deepspeed_config import DeepSpeedConfig
from .event_files import check_event_folder
from .loop import Records, Trainer
from .loss_curve import LossCurve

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
    like: UPath | None,
    device: str,
    deepspeed: bool,
    deepspeed_config: UPath | None,
    checkpoint_steps: int,
    tensorboard: UPath | None,
) -> Manifest:
    """Train the network of this name into `out`, unless `out` already holds that very model.

    Its settings are the preset's, with the overrides. Under DeepSpeed every rank makes this call,
    and only the first writes files.
    """
    config = _read_config(deepspeed_config, overrides) if deepspeed else DeepSpeedConfig()
    overrides = config.overrides(overrides)
    tensorboard = config.tensorboard_folder(tensorboard)
    if tensorboard:
        check_event_folder(tensorboard, out)
    back_end = _start_rank(device, config) if deepspeed else PlainBackEnd(device)
    output_folder = partial(_output_folder, name, dataset, like, out)
    if preset == "auto":
        choose_preset = partial(_automatic_preset, name, output_folder, overrides, back_end.device)
        preset = back_end.on_first_rank(choose_preset)
    spec = MODELS[name]
    settings = spec.presets[preset].with_overrides(overrides)
    config.check_fits(settings, back_end.device, back_end.ranks)
    if spec.needs_trees(settings):
        dataset.require_trees(name, spec.without_trees)
    folder = output_folder(settings)
    finished = back_end.on_first_rank(folder.finished)
    if finished:
        return finished
    domain = find_domain(dataset, like) if like else None

    with ExitStack() as stack:
        back_end.on_first_rank(lambda: stack.enter_context(folder.building()))
        if not folder.is_resumable:  # the first rank has just made it so
            raise DbicsError(f"rank {back_end.rank} cannot see {folder.work}: share that folder")
        stack.enter_context(_GENERATOR_LOCK)
        stack.enter_context(torch.random.fork_rng(devices=[]))  # spares the caller's random state
        torch.manual_seed(settings.seed)
        vocabularies = Vocabularies.from_dataset(dataset, settings)
        model = untrained_network(name, vocabularies, settings, dataset.preprocessing.has_trees)
        checkpoint = folder.scratch / "checkpoint.safetensors"
        if not checkpoint.is_file():  # a checkpoint holds all that `prepare` takes from the data
            model.prepare(dataset)

        ibm1 = None
        if isinstance(settings, DBiCSNNLMSettings) and not dataset.has_units:
            ibm1 = _estimate_ibm1(dataset, folder, back_end)
        stream = BatchStream(dataset, model.example_table, settings, ibm1, domain)
        ranks = f", on {back_end.ranks} ranks" if back_end.ranks > 1 else ""
        log.info("training on %s: %d steps%s", back_end.device, stream.steps, ranks)
        records = Records(checkpoint, checkpoint_steps, tensorboard, config.steps_per_print)
        trainer = Trainer(model, stream, settings, back_end, records)
        counts = trainer.fit()
        publish = partial(_publish, model, trainer.curve, counts, dataset, folder)
        return back_end.on_first_rank(publish)


def _read_config(path: UPath | None, overrides: dict[str, Any]) -> DeepSpeedConfig:
    """The configuration of a run under DeepSpeed, which a launcher must have started."""
    if not find_spec("deepspeed") or "LOCAL_RANK" not in os.environ:
        raise DbicsError("add dbics's `deepspeed` extra, and start the script with `deepspeed`")
    config = DeepSpeedConfig.read(path) if path else DeepSpeedConfig()
    return config.with_batch_sizes(int(os.environ["WORLD_SIZE"]), overrides.get("batch_units"))


def _start_rank(device: str, config: DeepSpeedConfig) -> DeepSpeedBackEnd:
    """Join the other ranks, and give this one's back end. Only the first rank logs its progress."""
    kind = ZeroBackEnd if config.zero_optimization else DeepSpeedBackEnd
    back_end = kind(device, config)
    if back_end.rank > 0:
        logging.getLogger("dbics").setLevel(logging.ERROR)
    return back_end


def _automatic_preset(
    name: str,
    output_folder: Callable[[NetworkSettings], OutputFolder],
    overrides: dict[str, Any],
    device: torch.device,
) -> str:
    """The preset for the device, unless the same command has begun its output on the other kind.

    A run that moves between a GPU and a CPU thus keeps its sizes, and its checkpoint or model.
    """
    own, other = ("cpu", "gpu") if device.type == "cpu" else ("gpu", "cpu")
    settings = MODELS[name].presets[other].with_overrides(overrides)
    folder = output_folder(settings)
    if folder.is_resumable or folder.finished():
        log.info("keeping the %s preset, with which %s was begun", other, folder.out)
        return other
    return own


def _output_folder(
    name: str, dataset: DataFolder, like: UPath | None, out: UPath, settings: NetworkSettings
) -> OutputFolder:
    """A model's folder, with the part of its manifest that is known before training."""
    keep_case = dataset.manifest.settings["keep_case"]
    texts = {"like": like} if like else {}
    fingerprints = {role: fingerprint(path) for role, path in texts.items()}
    plan = Manifest(
        kind="model",
        settings={"model": name, "keep_case": keep_case} | asdict(settings),
        inputs={"data": dataset.manifest.fingerprint} | fingerprints,
        preprocessing=dataset.manifest.preprocessing,
    )
    return OutputFolder(out, plan, [dataset.folder, *texts.values()])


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


def _estimate_ibm1(dataset: DataFolder, folder: OutputFolder, back_end: PlainBackEnd) -> Lexicon:
    """The IBM-1 table that `extract` would have stored in a data folder that has none.

    The first rank estimates it into the scratch of the unfinished model `folder`. Every rank reads
    it from there, and so does a run that resumes.
    """
    extract_settings = dataset.manifest.settings
    id_counts = ibm1_id_counts(dataset.folder, extract_settings["ibm1_vocabulary"])
    path = folder.scratch / IBM1

    def save_table() -> None:
        """Estimate the table from the data folder's shards, and save it."""
        iterations = extract_settings["ibm1_iterations"]
        save_ibm1(LocalRunner(), dataset.files(SHARDS), id_counts, iterations, folder, path)

    back_end.on_first_rank(lambda: folder.run_once("IBM-1", save_table))
    return Lexicon.load(path, *id_counts)
