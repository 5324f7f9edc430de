"""Reads a recipe's `[models.NAME]`, and the `[systems.NAME]` that are made of those models."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

from ...etl.runtime.files.manifests import verify_folder
from ...schemas.labellings import join_labellings, parse_labellings
from ...schemas.limits import MAX_BEAM_WIDTH
from ...schemas.models import MODELS, check_model
from ...schemas.settings import DecoderTuneSettings, option
from ...scoring.features.loading import load_feature
from .recipe_section import RecipeSection

# The keywords of `train` for a model, with its kind under "model". For a model that is trained
# already, the only other key is "folder".
ModelOptions = dict[str, Any]

_SEARCH_LIMITS = ("pop_limit", "distortion_limit", "table_limit", "nbest_size", "beam_width")


@dataclass(frozen=True, kw_only=True)
class _LimitSettings(DecoderTuneSettings):
    """The settings that a recipe's limits are checked as."""

    beam_width: int = option(0, "0 rescores a list, and not the graph.", (0, MAX_BEAM_WIDTH))


@dataclass(frozen=True, kw_only=True)
class SystemSpec:
    """A translation system, as `[systems.NAME]` gives it. It refers to its models by name."""

    search: list[str] | None  # the models in the decoder; None to take the sets' own n-best lists
    rescore: list[str]  # the models that rescore the lists
    tune: bool  # False keeps another decoder's own choices
    limits: dict[str, int]  # those of the decoder's limits that the recipe sets

    @property
    def searches_graph(self) -> bool:
        """Whether its one rescoring model searches the decoder's graph, and not a list."""
        return self.search is not None and bool(self.rescore and self.limits.get("beam_width"))

    @property
    def models(self) -> list[str]:
        """All its models: those of the search, then those that rescore."""
        return [*(self.search or []), *self.rescore]

    def last_model_beyond(self, baseline: Self) -> str:
        """The last of its models that a baseline lacks, which explains its changes, if any."""
        return next((name for name in reversed(self.models) if name not in baseline.models), "")


def read_models(recipe: RecipeSection, set_names: Collection[str]) -> dict[str, ModelOptions]:
    """Every model that a system may name: the recipe's own, and each kind with its defaults."""
    models: dict[str, ModelOptions] = {kind: {"model": kind} for kind in MODELS}
    for name, section in recipe.children("models").items():
        if "folder" in section.values:
            models[name] = _read_trained_model(section)
        else:
            models[name] = _read_model_to_train(section, name, set_names)
    return models


def read_systems(
    recipe: RecipeSection, models: dict[str, ModelOptions], *, has_trees: bool
) -> dict[str, SystemSpec]:
    """The recipe's systems by name, with `[search]` giving the limits that a system leaves out.

    Unless the corpus `has_trees`, a system with a model that needs them is refused.
    """
    search = recipe.child("search")
    search.allow_only(_SEARCH_LIMITS)
    default_limits = search.settings(_LimitSettings())
    systems = {}
    for name, section in recipe.children("systems").items():
        systems[name] = _read_system(section, models, default_limits)
        if not has_trees:
            _refuse_models_that_need_trees(section, models)
    recipe.require(systems, "give at least one [systems.NAME]")
    return systems


def _read_trained_model(section: RecipeSection) -> ModelOptions:
    """Read a `[models.NAME]` that points to a finished model's folder, and check that folder."""
    folder = section.path("folder", folder=True)
    assert folder is not None
    section.allow_only(["folder"])
    with section.blaming("folder"):
        manifest = verify_folder(folder, "model")
    return {"folder": folder, "model": manifest.settings["model"]}


def _read_model_to_train(
    section: RecipeSection, name: str, set_names: Collection[str]
) -> ModelOptions:
    """Read a `[models.NAME]` that holds keywords of `train`. Its kind is by default its name.

    `like` names a set, whose reference is the sample.
    """
    kind = section.get("model", name)
    with section.blaming("model"):
        check_model(kind)
    with section.blaming("preset"):
        check_model(kind, section.get("preset", "auto"))
    for key, value in section.without("model", "preset").items():
        with section.blaming(key):
            check_model(kind, keywords=[key])
            section.require(key not in ("runner", "deepspeed"), f"give it as --{key}", key)
            if key == "labelling":
                parse_labellings(join_labellings(section.names(key)))
            elif key == "like":
                section.names(key, set_names)
                section.get(key, "")  # refuses a list
            elif key != "text":
                MODELS[kind].settings.from_stored({key: value})  # refuses a wrong value
    options = section.values | {"model": kind}
    if "text" in options:
        options["text"] = section.paths("text")
    if "init" in options:
        options["init"] = section.path("init", folder=True)
    if "deepspeed_config" in options:
        options["deepspeed_config"] = section.path("deepspeed_config")
    return options


def _read_system(
    section: RecipeSection, models: dict[str, ModelOptions], default_limits: dict[str, int]
) -> SystemSpec:
    """Read one `[systems.NAME]`, and check that its models can do what it asks of them."""
    section.allow_only(["search", "rescore", "tune", *_SEARCH_LIMITS])
    limits = section.settings(_LimitSettings(), "search", "rescore", "tune")
    search = section.names("search", models)
    rescore = section.names("rescore", models)
    tune = section.get("tune", True)
    decodes = "search" in section.values  # an empty list decodes with the tables alone
    for name in search:
        kind = models[name]["model"]
        message = f"{name} scores whole translations only: list it under rescore"
        section.require(MODELS[kind].in_search, message, "search")
    if not decodes:
        section.require(not limits, "the decoder's limits need a search")
    if decodes and rescore and (default_limits | limits).get("beam_width"):
        is_best = [models[name]["model"] for name in rescore] == ["best"]
        section.require(is_best, "with a beam_width, rescore with one best model alone", "rescore")
    if decodes or rescore:
        section.require(tune, "a system with models must be tuned", "tune")
    return SystemSpec(
        search=search if decodes else None,
        rescore=rescore,
        tune=tune,
        limits=default_limits | limits,
    )


def _refuse_models_that_need_trees(section: RecipeSection, models: dict[str, ModelOptions]) -> None:
    """Refuse a `[systems.NAME]` that names a model which cannot work without source trees."""
    for key in ("search", "rescore"):
        for name in section.names(key):
            message = f'{name} needs source trees, and the corpus has parser = "none"'
            section.require(not _needs_trees(models[name]), message, key)


def _needs_trees(options: ModelOptions) -> bool:
    """Whether a model, trained already or still to train, cannot work without source trees.

    `train` would refuse it too, but only after the jobs before it had run.
    """
    if "folder" in options:
        return load_feature(options["folder"]).needs_trees
    spec = MODELS[options["model"]]
    settings = dict(options)
    labelling = settings.pop("labelling", None)
    if labelling:
        settings["labelling"] = join_labellings(labelling)
    return spec.needs_trees(spec.settings.from_stored(settings))
