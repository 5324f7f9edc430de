"""The settings in a manifest of any format version, as the present version would store them.

A job compares them with its own to tell whether its output is up to date.
"""

from dataclasses import asdict
from typing import Any

from .manifest import MOSES, Manifest
from .models import MODELS
from .settings import ExtractSettings, PhraseSettings


def stored_settings(manifest: Manifest) -> dict[str, Any]:
    """The settings with which the present version would make the folder of this manifest."""
    if manifest.format_version > 1:
        return manifest.settings
    if manifest.kind == "data":
        return _version_1_data_settings(manifest.settings)
    if manifest.kind == "tables" and "phrase_length" in manifest.settings:  # and not imported
        return asdict(PhraseSettings.from_stored(manifest.settings))
    if manifest.kind == "model" and not MODELS[manifest.settings["model"]].counted:
        return _version_1_network_settings(manifest.settings)
    return manifest.settings


def _version_1_data_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings of a version 1 data folder: it has units, and Moses cut any raw text."""
    segmenter = MOSES if settings["raw"] else ExtractSettings.segmenter
    return settings | {"no_units": False, "segmenter": segmenter}


def _version_1_network_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings of a version 1 network, less those that only other networks read."""
    network_settings = MODELS[settings["model"]].settings.from_stored(settings)
    return {"model": settings["model"], "keep_case": settings["keep_case"]} | asdict(
        network_settings
    )
