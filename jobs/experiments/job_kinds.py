"""The kinds of planned job, and the defaults that decide each one's output beside its arguments."""

from collections.abc import Sequence
from dataclasses import asdict
from enum import StrEnum, auto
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


class JobKind(StrEnum):
    """What a planned job does. The name of its folder starts with this word."""

    EXTRACT = auto()
    READ = auto()  # a marked-up set into lines
    CUT = auto()  # a text into tokens or trees
    CHECK = auto()  # a set against the corpus
    PHRASES = auto()
    TRAIN = auto()
    TUNE = auto()
    DECODE = auto()
    RESCORE = auto()
    CHOOSE = auto()  # each sentence's best translation
    SCORE = auto()
    COMPARE = auto()  # a system's translations with the baseline's
    REMEMBER = auto()  # the corpus, as a translation memory


# TRAIN's settings depend on its model. Other kinds have none.
_SETTINGS_CLASSES: dict[JobKind, list[type[Settings]]] = {
    JobKind.EXTRACT: [ExtractSettings, CorpusFileSettings],
    JobKind.CUT: [ParseSettings],
    JobKind.PHRASES: [PhraseSettings],
    JobKind.DECODE: [DecodeSettings],
    JobKind.TUNE: [DecoderTuneSettings],
}


def job_defaults(kind: JobKind, arguments: dict[str, Any]) -> dict[str, Any]:
    """The release of dbics, and the default of each setting that a job's arguments leave out."""
    all_settings: Sequence[Settings]
    if kind is JobKind.TRAIN:
        all_settings = [*MODELS[arguments["model"]].presets.values()] or [CountSettings()]
    else:
        all_settings = [settings_class() for settings_class in _SETTINGS_CLASSES.get(kind, [])]
    defaults = [
        {name: value for name, value in asdict(settings).items() if name not in arguments}
        for settings in all_settings
    ]
    return {"version": version("dbics"), "defaults": defaults}
