"""Every model by its name, and what may be asked of it. Reading this loads none of them."""

from collections.abc import Iterable
from dataclasses import fields
from typing import NamedTuple

from .errors import DbicsError, check_choice
from .settings import CountSettings, Settings, TrainSettings


class ModelSpec(NamedTuple):
    settings: type[Settings]
    own: tuple[str, ...] = ()  # keywords of `train` that only the models which list them take
    in_search: bool = True
    presets: tuple[str, ...] = ("cpu", "gpu")

    @property
    def counted(self) -> bool:
        return self.settings is CountSettings

    @property
    def keywords(self) -> list[str]:
        reserved = {name for model in MODELS.values() for name in model.own}
        shared = [option.name for option in fields(self.settings) if option.name not in reserved]
        return [*shared, *self.own, *(["runner", "seed"] if self.counted else ["deepspeed"])]


_BICNN = ("predicted_width", "context", "word2vec", "noise", "fresh_noise", "alpha")

MODELS = {
    "best": ModelSpec(
        TrainSettings, ("tree_layers", "dropout", "samples", "alpha"), in_search=False
    ),
    "dbicsnnlm": ModelSpec(TrainSettings, _BICNN, presets=("cpu", "gpu", "paper")),
    "nnjm": ModelSpec(TrainSettings, ("samples", "alpha")),
    "nnlm": ModelSpec(TrainSettings, ("samples",)),
    "dbicsffnn": ModelSpec(TrainSettings, ("samples", "alpha")),
    "soul": ModelSpec(TrainSettings, in_search=False),
    "jtrffnn": ModelSpec(TrainSettings, in_search=False),
    "mturnn": ModelSpec(TrainSettings, in_search=False),
    "lm": ModelSpec(CountSettings, ("text",)),
    "bilm": ModelSpec(CountSettings),
    "dbilm": ModelSpec(CountSettings, ("labelling", "classes")),
    "osm": ModelSpec(CountSettings),
    "dbicslm": ModelSpec(CountSettings, ("literal", "unit_count")),
}


def check_model(model: str, preset: str = "auto", keywords: Iterable[str] = ()) -> None:
    """Refuse an unknown model, and a preset or a keyword of `train` that it does not have."""
    check_choice("model", model, MODELS)
    check_choice(f"preset for {model}:", preset, ["auto", *MODELS[model].presets])
    known = dict.fromkeys(name for each in MODELS.values() for name in each.keywords)
    for name in keywords:
        check_choice("setting", name, known)
        if name not in MODELS[model].keywords:
            others = ", ".join(other for other, each in MODELS.items() if name in each.keywords)
            raise DbicsError(f"{name.replace('_', '-')} is for {others}, not for {model}")
