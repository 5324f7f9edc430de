"""The settings of `serve`."""

from dataclasses import dataclass

from .engine_settings import EngineSettings
from .settings import option

API_KEY_VARIABLE = "DBICS_API_KEY"  # not a flag, which every user of the machine could read


@dataclass(frozen=True, kw_only=True)
class ServeSettings(EngineSettings):
    """Where the server listens, whether it learns, and how much it takes on."""

    host: str = option("127.0.0.1", "The address to listen on.")
    port: int = option(5000, "The port to listen on; 0 takes a free one.", (0, 65_535))
    allow_anyone: bool = option(False, "Answer other machines although there is no key.")
    allow_suggestions: bool = option(False, "Let /suggest teach the systems, in place.")
    max_texts: int = option(1_000, "The most texts in a request.", (1, 100_000))
    max_characters: int = option(50_000, "The most characters in a request.", (1, 1_000_000))
    max_queue: int = option(256, "The most requests that wait for their turn.", (1, 10_000))
