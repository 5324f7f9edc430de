"""What the other packages agree on: errors, settings, stored layouts and protocols."""

from .errors import DbicsError, InputError
from .settings import AlignSettings, ExtractSettings, ParseSettings, TrainSettings, TuneSettings

__all__ = [
    "AlignSettings",
    "DbicsError",
    "ExtractSettings",
    "InputError",
    "ParseSettings",
    "TrainSettings",
    "TuneSettings",
]
