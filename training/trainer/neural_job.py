"""The neural half of `train`: from a data folder to the folder of a trained network."""

import logging
import os
import threading
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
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
from .initial_model import InitialModel, copy_weights
from .loop import Records, Trainer
from .loss_curve import LossCurve

log = logging.getLogger(__name__)

# Dropout and new layers draw from PyTorch's one generator, so a process's runs take turns.
_GENERATOR_LOCK = threading.Lock()


@dataclass(frozen=True)
class _Run:
    """What decides the model that a run gives, apart from its settings, and where that goes."""

    name: str
    dataset: DataFolder
    out: UPath
    like: UPath | None
    initial: InitialModel | None
    max_steps: int | None

    def output_folder(self, settings: NetworkSettings) -> OutputFolder:
        """The model's folder, with the part of its manifest that is known before training."""
        data_manifest = self.dataset.manifest
        stored_settings = {"model": self.name, "keep_case": data_manifest.settings["keep_case"]}
        stored_settings |= asdict(settings)
        if self.max_steps:
            stored_settings["max_steps"] = self.max_steps
        inputs = {"data": data_manifest.fingerprint}
        if self.like:
            inputs["like"] = fingerprint(self.like)
        if self.initial:
            inputs["init"] = self.initial.manifest.fingerprint
        plan = Manifest(
            kind="model",
            settings=stored_settings,
            inputs=inputs,
            preprocessing=data_manifest.preprocessing,
        )
        paths = [self.dataset.folder, self.like, self.initial.folder if self.initial else None]
        return OutputFolder(self.out, plan, paths)


def train_neural(
    name: str,
    dataset: DataFolder,
    out: UPath,
    *,
    preset: str,
    overrides: dict[str, Any],
    like: UPath | None,
    init: UPath | None,
    max_steps: int | None,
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
    initial = InitialModel(init, name) if init else None
    run = _Run(name, dataset, out, like, initial, max_steps)
    settings = back_end.on_first_rank(
        partial(_choose_settings, run, preset, overrides, back_end.device)
    )
    spec = MODELS[name]
    config.check_fits(settings, back_end.device, back_end.ranks)
    if spec.needs_trees(settings):
        dataset.require_trees(name, spec.without_trees)
    folder = run.output_folder(settings)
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
        checkpoint = folder.scratch / "checkpoint.safetensors"
        model = _starting_model(run, settings, resumes=checkpoint.is_file())

        ibm1 = None
        if isinstance(settings, DBiCSNNLMSettings) and not dataset.has_units:
            ibm1 = _estimate_ibm1(dataset, folder, back_end)
        stream = BatchStream(dataset, model.example_table, settings, ibm1, domain, max_steps)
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


def _choose_settings(
    run: _Run, preset: str, overrides: dict[str, Any], device: torch.device
) -> NetworkSettings:
    """The preset's settings with the overrides. With an initial model, "auto" means its own."""
    presets = MODELS[run.name].presets
    if not run.initial:
        if preset == "auto":
            preset = _automatic_preset(run, overrides, device)
        return presets[preset].with_overrides(overrides)
    if overrides.get("word2vec"):
        raise DbicsError("give --word2vec or --init: each sets the first embeddings")
    settings = run.initial.settings if preset == "auto" else presets[preset]
    if isinstance(settings, DBiCSNNLMSettings):
        settings = replace(settings, word2vec=False)
    return settings.with_overrides(overrides)


def _automatic_preset(run: _Run, overrides: dict[str, Any], device: torch.device) -> str:
    """The preset for the device, unless the same command has begun its output on the other kind.

    A run that moves between a GPU and a CPU thus keeps its sizes, and its checkpoint or model.
    """
    own, other = ("cpu", "gpu") if device.type == "cpu" else ("gpu", "cpu")
    folder = run.output_folder(MODELS[run.name].presets[other].with_overrides(overrides))
    if folder.is_resumable or folder.finished():
        log.info("keeping the %s preset, with which %s was begun", other, folder.out)
        return other
    return own


def _starting_model(run: _Run, settings: NetworkSettings, resumes: bool) -> Network:
    """The network with its first weights, unless it `resumes`: a checkpoint then replaces them."""
    dataset = run.dataset
    has_trees = dataset.preprocessing.has_trees
    vocabularies = Vocabularies.from_dataset(dataset, settings)
    earlier = run.initial.network(settings, has_trees) if run.initial else None
    if earlier:
        vocabularies = earlier.grown_vocabularies(vocabularies)
    model = untrained_network(run.name, vocabularies, settings, has_trees)
    if not resumes:
        model.prepare(dataset)
        if earlier:
            copy_weights(earlier, model)
    return model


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
