"""`train`: from a data folder to a model folder."""

from typing import Any

from ..etl.extraction.dataset import Dataset
from ..etl.files.paths import PathLike, as_path
from ..schemas.errors import DbicsError, check_choice
from ..schemas.manifest import Manifest
from ..schemas.settings import TrainSettings

MODELS = ("dbicsnnlm",)


def train(
    *,
    data: PathLike,
    out: PathLike,
    model: str = "dbicsnnlm",
    preset: str = "auto",
    device: str = "auto",
    deepspeed: bool = False,
    checkpoint_steps: int = 1000,
    **settings: Any,
) -> Manifest:
    """Train a model. Other keywords are fields of `TrainSettings`, and override the preset.

    A stopped run resumes when it is called again. With `deepspeed`, every rank that the DeepSpeed
    launcher started must make the same call.
    """
    check_choice("model", model, MODELS)
    TrainSettings().changed(settings)
    if checkpoint_steps < 1:
        raise DbicsError(f"checkpoint-steps must be at least 1, not {checkpoint_steps}")
    dataset = Dataset(as_path(data))

    from .neural import train_dbicsnnlm  # imports torch, which scoring does without

    return train_dbicsnnlm(
        dataset, as_path(out), preset, settings, device, deepspeed, checkpoint_steps
    )
