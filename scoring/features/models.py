"""Opens a model folder as the feature that its manifest names."""

from collections.abc import Callable

from upath import UPath

from ...schemas.errors import check_choice
from ...schemas.manifest import Manifest
from ...schemas.protocols import SearchFeature
from ...training.sequences.models import SEQUENCERS
from .counted import CountedFeature
from .dbicsnnlm import DBiCSNNLMFeature

_FEATURES: dict[str, Callable[[UPath, Manifest], SearchFeature]] = {
    "dbicsnnlm": DBiCSNNLMFeature,
    **dict.fromkeys(SEQUENCERS, CountedFeature),
}


def load_feature(folder: UPath) -> SearchFeature:
    manifest = Manifest.open(folder, "model")
    check_choice(f"model in {folder}:", manifest.settings["model"], _FEATURES)
    return _FEATURES[manifest.settings["model"]](folder, manifest)
