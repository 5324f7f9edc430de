"""The defaults that a stage's job would use, which decide its output as much as its arguments."""

from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from ...schemas.corpus_settings import CorpusFileSettings
from ...schemas.models import MODELS
from ...schemas.settings import (
    CountSettings,
    DecoderTuneSettings,
    DecodeSettings,
    ExtractSettings,
    ParseSettings,
    PhraseSettings,
    Settings,
)

# By a stage's kind, which is the first word of its label. Other kinds have no settings.
_SETTINGS_CLASSES: dict[str, list[type[Settings]]] = {
    "extract": [ExtractSettings, CorpusFileSettings],
    "cut": [ParseSettings],
    "phrases": [PhraseSettings],
    "decode": [DecodeSettings],
    "tune": [DecoderTuneSettings],
}


def stage_defaults(kind: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """The release of dbics, and the default of each setting that a stage's arguments leave out."""
    all_settings: Sequence[Settings]
    if kind == "train":
        all_settings = [*MODELS[arguments["model"]].presets.values()] or [CountSettings()]
    else:
        all_settings = [settings_class() for settings_class in _SETTINGS_CLASSES.get(kind, [])]
    defaults = [
        {name: value for name, value in asdict(settings).items() if name not in arguments}
        for settings in all_settings
    ]
    return {"version": version("dbics"), "defaults": defaults}
