"""The settings that name a live engine, for `translate` and `serve`."""

from dataclasses import dataclass

from .errors import DbicsError
from .settings import Settings, option

LLM_KIND = "openai"

_NEURAL_SETTINGS = ("engine_tokenizer", "engine_prefix", "engine_beam", "engine_languages")
_LLM_SETTINGS = ("engine_requests", "engine_timeout", "engine_retries", "engine_cache")


@dataclass(frozen=True, kw_only=True)
class EngineSettings(Settings):
    """The engine whose translations a system improves, if there is one."""

    engine: str = option("", "An engine: openai:MODEL, ctranslate2:DIR or transformers:MODEL.")
    engine_tokenizer: str = option("", "Neural: its tokenizer's folder or name, if not its own.")
    engine_prefix: str = option("", "Neural: what it needs before each sentence.")
    engine_beam: int = option(4, "Neural: its beam, and so its candidates for a sentence.", (2, 64))
    engine_languages: str = option("", "Neural: its own two codes, as in 'eng_Latn ary_Arab'.")
    engine_requests: int = option(4, "LLM: the most requests at once.", (1, 256))
    engine_timeout: float = option(120.0, "LLM: seconds to wait for a reply.", (0.1, 3600))
    engine_retries: int = option(4, "LLM: how often a failed request is sent again.", (0, 100))
    engine_cache: str = option("", "LLM: the folder that keeps its replies.")
    weights: str = option("", "A file from tune --candidates --combine.")

    @property
    def names_llm(self) -> bool:
        """Whether the engine is a chat model on a server."""
        return self.engine.startswith(f"{LLM_KIND}:")

    def check_flags_suit_engine(self) -> None:
        """Refuse a flag that is for another kind of engine."""
        defaults = EngineSettings()
        for name in _NEURAL_SETTINGS if self.names_llm else _LLM_SETTINGS:
            if getattr(self, name) != getattr(defaults, name):
                raise DbicsError(f"--{name.replace('_', '-')} is not for the engine {self.engine}")
