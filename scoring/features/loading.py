"""Opens a model folder as the feature that its manifest names."""

from pkgutil import resolve_name

from upath import UPath

from ...etl.runtime.files.manifests import verify_folder
from ...schemas.errors import DbicsError, check_choice
from ...schemas.models import MODELS
from ...schemas.protocols import Feature, SearchFeature
from ...schemas.settings import DEVICES
from .counted import CountedFeature

# The networks that have a feature of their own, which scores on a CPU without torch. Each class is
# imported when it is needed, and takes a folder, its manifest and a device. Any other network
# scores with the code that trained it.
_OWN_FEATURES = {
    "best": "best.feature:BestFeature",
    "dbicsnnlm": "dbicsnnlm.feature:DBiCSNNLMFeature",
    "nnjm": "nnjm:NNJMFeature",
    "swaps": "swaps:SwapsFeature",
}
# Models, with their format versions, that are older than their own features. They too score with
# the code that trained them, and so keep every digit of their sums.
_OLDER_THAN_OWN_FEATURE = {("best", 1), ("nnjm", 1)}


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
    if model in _OWN_FEATURES and (model, manifest.format_version) not in _OLDER_THAN_OWN_FEATURE:
        feature_class = resolve_name(f"{__package__}.{_OWN_FEATURES[model]}")
        return feature_class(folder, manifest, device)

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
