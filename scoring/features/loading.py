"""Opens a model folder as the feature that its manifest names."""

from upath import UPath

from ...etl.runtime.files.manifests import verify_folder
from ...schemas.errors import DbicsError, check_choice
from ...schemas.models import MODELS
from ...schemas.protocols import Feature, SearchFeature
from ...schemas.settings import DEVICES
from .best.feature import BestFeature
from .counted import CountedFeature
from .dbicsnnlm import DBiCSNNLMFeature
from .nnjm import NNJMFeature
from .swaps import SwapsFeature


def load_feature(folder: UPath, device: str = "cpu") -> Feature:
    """Load a trained model for scoring, once its files have been checked against its manifest.

    The `device` is for `best`. The other models are too light to gain from a GPU.
    """
    check_choice("device", device, DEVICES)
    manifest = verify_folder(folder, "model")
    model = manifest.settings["model"]
    check_choice(f"model in {folder}:", model, MODELS)
    if MODELS[model].counted:
        return CountedFeature(folder, manifest)
    if model == "dbicsnnlm":
        return DBiCSNNLMFeature(folder, manifest)
    if model == "swaps":
        return SwapsFeature(folder, manifest)
    # A model of format version 1 is scored as it was trained, and so keeps every digit of its sums.
    has_fast_path = manifest.format_version > 1
    if model == "nnjm" and has_fast_path:
        return NNJMFeature(folder, manifest)
    if model == "best" and has_fast_path:
        return BestFeature(folder, manifest, device)

    # Imported here because it loads torch, which is slow and which the models above do without.
    from .neural import NeuralFeature, NeuralSearchFeature

    if MODELS[model].in_search:
        return NeuralSearchFeature(folder, manifest)
    return NeuralFeature(folder, manifest)


def load_search_feature(folder: UPath) -> SearchFeature:
    """Load a trained model for the decoder, or refuse one that cannot score a phrase at a time."""
    feature = load_feature(folder)
    if not isinstance(feature, SearchFeature):
        raise DbicsError(
            f"{folder} scores whole translations only: give best as --rescore, or rescore a list"
        )
    return feature
