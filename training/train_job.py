"""`train`: from a data folder to a model folder."""

from collections.abc import Iterable
from typing import Any

from ..etl.extraction.data_folder import DataFolder
from ..etl.runtime.files.overwriting import takes_overwrite
from ..etl.runtime.files.paths import PathLike, as_path, as_paths
from ..etl.runtime.runners.local import LocalRunner
from ..schemas.errors import DbicsError, check_choice
from ..schemas.labellings import join_labellings
from ..schemas.manifest import Manifest
from ..schemas.models import MODELS, check_model
from ..schemas.protocols import Runner
from ..schemas.settings import DEVICES, CountSettings
from .counted.count_job import train_counted


@takes_overwrite
def train(
    *,
    data: PathLike,
    out: PathLike,
    model: str = "dbicsnnlm",
    preset: str = "auto",
    init: PathLike | None = None,
    max_steps: int | None = None,
    device: str = "auto",
    deepspeed: bool = False,
    deepspeed_config: PathLike | None = None,
    checkpoint_steps: int = 1000,
    tensorboard: PathLike | None = None,
    text: PathLike | Iterable[PathLike] = (),
    like: PathLike | None = None,
    labelling: str | Iterable[str] = (),
    runner: Runner | None = None,
    **settings: Any,
) -> Manifest:
    """Train a counted or a neural model. A stopped run resumes when it is called again.

    Other keywords are fields of `CountSettings` for a counted model. For a neural one they are
    fields of its class in `schemas.network_settings`, and override the preset. `text` is
    monolingual text for `lm`. With `like`, a sample of target text, a counted model learns only
    from the pairs that are like it, and a network does so after its first epoch. A network goes on
    from the weights of the model `init`, and ends after `max_steps` if its epochs have more. With
    `deepspeed`, or a file as `deepspeed_config`, every rank that DeepSpeed's launcher started must
    make the same call. `tensorboard` is a folder for event files.
    """
    texts = as_paths(text)
    like = as_path(like) if like else None
    if labelling:
        settings["labelling"] = join_labellings(labelling)
    # Like the settings, these suit only some models, and are refused for the others.
    options = {
        "text": texts,
        "runner": runner,
        "init": init,
        "max_steps": max_steps is not None,
        "deepspeed": deepspeed,
        "deepspeed_config": deepspeed_config,
        "tensorboard": tensorboard,
    }
    given_options = [name for name, value in options.items() if value]
    check_model(model, preset, [*settings, *given_options])
    check_choice("device", device, DEVICES)

    if MODELS[model].counted:
        settings.pop("seed", None)  # counting draws nothing at random
        count_settings = CountSettings().with_overrides(settings)
        dataset = DataFolder(as_path(data))
        runner = runner or LocalRunner()
        return train_counted(model, dataset, as_path(out), count_settings, texts, like, runner)

    for flag, steps in {"checkpoint-steps": checkpoint_steps, "max-steps": max_steps}.items():
        if steps is not None and (not isinstance(steps, int) or steps < 1):
            raise DbicsError(f"{flag} must be at least 1, not {steps!r}")
    MODELS[model].settings.from_stored(settings)  # refuses a wrong value before the slow import
    dataset = DataFolder(as_path(data))

    from .trainer.neural_job import train_neural

    return train_neural(
        model,
        dataset,
        as_path(out),
        preset=preset,
        overrides=settings,
        like=like,
        init=as_path(init) if init else None,
        max_steps=max_steps,
        device=device,
        deepspeed=deepspeed or bool(deepspeed_config),
        deepspeed_config=as_path(deepspeed_config) if deepspeed_config else None,
        checkpoint_steps=checkpoint_steps,
        tensorboard=as_path(tensorboard) if tensorboard else None,
    )
