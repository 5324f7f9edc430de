"""The settings that name a neural engine, for `translate` and `serve`."""

from dataclasses import dataclass

from .settings import Settings, option


@dataclass(frozen=True, kw_only=True)
class EngineSettings(Settings):
    """The engine whose candidates a system combines with its own translations, if there is one."""

    engine: str = option("", "A neural engine to improve: ctranslate2:DIR or transformers:MODEL.")
    engine_tokenizer: str = option("", "Its tokenizer's folder or name, if not the model's.")
    engine_prefix: str = option("", "What it needs before each sentence.")
    engine_beam: int = option(4, "Its beam, and so its candidates for a sentence.", (2, 64))
    weights: str = option("", "A file from tune --candidates --combine.")
