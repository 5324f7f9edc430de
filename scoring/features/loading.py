"""Opens a model folder as the feature that its manifest names."""

from upath import UPath

from ...etl.runtime.files.manifests import verify_folder
from ...schemas.errors import DbicsError, check_choice
from ...schemas.models import MODELS
from ...schemas.protocols import Feature, SearchFeature
from .counted import CountedFeature
from .dbicsnnlm import DBiCSNNLMFeature


def load_feature(folder: UPath) -> Feature:
    manifest = verify_folder(folder, "model")
    model = manifest.settings["model"]
    check_choice(f"model in {folder}:", model, MODELS)
    if MODELS[model].counted:
        return CountedFeature(folder, manifest)
    if model == "dbicsnnlm":
        return DBiCSNNLMFeature(folder, manifest)

    from .neural import NeuralFeature, NeuralSearchFeature  # the others do without torch

    return (NeuralSearchFeature if MODELS[model].in_search else NeuralFeature)(folder, manifest)


def load_search_feature(folder: UPath) -> SearchFeature:
    if not isinstance(feature := load_feature(folder), SearchFeature):
        raise DbicsError(f"{folder} scores whole translations only: decode a list, and rescore it")
    return feature
