"""What the adapters of neural translators share: a tokenizer of Hugging Face, and a beam."""

from abc import ABC, abstractmethod
from importlib.util import find_spec
from threading import Lock
from typing import Any, Self

from ....schemas.engine_settings import EngineSettings
from ....schemas.errors import DbicsError
from ..candidates import Candidate

_MOST_PIECES = 512  # on each side of a sentence, which is what most such models are trained for
_LENGTH_GROWTH = 3  # a translation stops at this many times its batch's longest source


class NeuralEngine(ABC):
    """A model and its tokenizer, each named by a folder or by its name on the Hugging Face Hub.

    The `prefix` goes before each sentence, and a sentence gets as many candidates as the `beam` is
    wide. Several threads may share one.
    """

    extra: str  # dbics's extra for it, which is also the name of its package

    def __init__(self, model: str, tokenizer: str = "", prefix: str = "", beam: int = 4) -> None:
        if not find_spec(self.extra) or not find_spec("transformers"):
            raise DbicsError(f"this engine is not installed: add dbics's `{self.extra}` extra")
        from transformers import AutoTokenizer

        self._arguments = (str(model), str(tokenizer), prefix, beam)
        self._prefix = f"{prefix.rstrip()} " if prefix else ""
        self._beam = beam
        self._lock = Lock()  # a tokenizer of transformers changes its own state as it works
        try:
            self._model = self._load(str(model))
        except (OSError, RuntimeError, ValueError) as error:
            raise DbicsError(f"cannot load the engine {model}: {_first_line(error)}") from error
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(str(tokenizer or model))
        except (OSError, TypeError, ValueError) as error:
            raise DbicsError(
                f"{tokenizer or model} has no tokenizer: name one with --engine-tokenizer"
            ) from error

    @classmethod
    def from_settings(cls, model: str, settings: EngineSettings) -> Self:
        """The engine that a command's flags describe."""
        return cls(model, settings.engine_tokenizer, settings.engine_prefix, settings.engine_beam)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the names alone: the process that receives them loads the model itself."""
        return type(self), self._arguments

    def __call__(self, sentences: list[str]) -> list[list[Candidate]]:
        """Each sentence's candidates, with their mean log probabilities."""
        if not sentences:
            return []
        prompts = [self._prefix + sentence for sentence in sentences]
        with self._lock:
            encoded = self._tokenizer(prompts, truncation=True, max_length=_MOST_PIECES)
        lists = self._search(encoded["input_ids"])
        with self._lock:
            return [[Candidate(self._text(ids), score) for ids, score in each] for each in lists]

    def _text(self, ids: list[int]) -> str:
        """The text of some pieces, with the spaces that the model gave it."""
        return self._tokenizer.decode(
            ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )

    @abstractmethod
    def _load(self, model: str) -> Any:
        """The model with this name."""

    @abstractmethod
    def _search(self, sources: list[list[int]]) -> list[list[tuple[list[int], float]]]:
        """For the piece ids of each source, those of its translations and their scores."""


def longest_translation(sources: list[list[int]]) -> int:
    """The most pieces that a translation of these sources may have."""
    return min(_LENGTH_GROWTH * max(map(len, sources)), _MOST_PIECES)


def _first_line(error: Exception) -> str:
    """The first line of an error's message."""
    return str(error).partition("\n")[0]
