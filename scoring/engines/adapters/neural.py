"""What the adapters of neural translators share: a tokenizer, their languages, and a beam."""

from abc import abstractmethod
from functools import partial
from importlib.util import find_spec
from typing import Any, Self

from ....schemas.engine_settings import EngineSettings
from ....schemas.errors import DbicsError
from ..candidates import Candidate, Engine
from ..questions import AnyPairEngine
from .language_tokens import LanguageMarks, LanguageTokens, has_target_token
from .subwords import Subwords

_MOST_PIECES = 512  # on each side of a sentence, which is what most such models are trained for
_LENGTH_GROWTH = 3  # a translation stops at this many times its batch's longest source,
_SPARE_PIECES = 10  # and so many more


class NeuralEngine(AnyPairEngine):
    """A model and its tokenizer, each named by a folder or by its name on the Hugging Face Hub.

    The `prefix` goes before each sentence, and a sentence gets as many candidates as the `beam` is
    wide. A multilingual model takes its translator's languages, or else the two codes in
    `languages`. Several threads may share one.
    """

    extra: str  # dbics's extra for it, which is also the name of its package
    _subwords: Subwords

    def __init__(
        self, model: str, tokenizer: str = "", prefix: str = "", beam: int = 4, languages: str = ""
    ) -> None:
        if not find_spec(self.extra) or not find_spec("transformers"):
            raise DbicsError(f"this engine is not installed: add dbics's `{self.extra}` extra")
        self._arguments = (str(model), str(tokenizer), prefix, beam, languages)
        self._prefix = prefix.rstrip()
        self._beam = beam
        try:
            self._load(str(model), str(tokenizer))
        except (OSError, RuntimeError, ValueError) as error:
            raise DbicsError(f"cannot load the engine {model}: {_first_line(error)}") from error
        self._tokens = LanguageTokens(self._subwords.vocabulary)
        self._own_marks = self._marks_from_arguments(languages.replace(",", " ").split())

    @classmethod
    def from_settings(cls, model: str, settings: EngineSettings) -> Self:
        """The engine that a command's flags describe."""
        return cls(
            model,
            settings.engine_tokenizer,
            settings.engine_prefix,
            settings.engine_beam,
            settings.engine_languages,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the names alone: the process that receives them loads the model itself."""
        return type(self), self._arguments

    def __call__(self, sentences: list[str]) -> list[list[Candidate]]:
        """Each sentence's candidates, with their mean log probabilities."""
        if self._own_marks is None:
            raise DbicsError("this engine is multilingual: give it `languages`, or a Translator")
        return self.translate(sentences, self._own_marks)

    @property
    def is_multilingual(self) -> bool:
        """Whether it can be told any pair."""
        return self._own_marks is None and self._tokens.names_source

    def for_languages(self, source: str, target: str) -> Engine:
        """The engine for this pair, unless it has one of its own."""
        if self._own_marks is not None:
            return self
        return partial(self.translate, marks=self._tokens.marks(source, target))

    def translate(self, sentences: list[str], marks: LanguageMarks) -> list[list[Candidate]]:
        """Each sentence's candidates. One that is too long for the model gets none."""
        start = "".join(f"{word} " for word in (marks.prefix, self._prefix) if word)
        sources = [self._cut(start + sentence, marks) for sentence in sentences]
        fitting = [source for source in sources if len(source) <= _MOST_PIECES]
        lists = iter(self._search(fitting, marks.target_start) if fitting else [])
        return [next(lists) if len(source) <= _MOST_PIECES else [] for source in sources]

    def _marks_from_arguments(self, codes: list[str]) -> LanguageMarks | None:
        """The marks of the one pair that it translates, or None if it must yet be told a pair."""
        if not codes:
            must_be_told = self._tokens and not has_target_token(self._prefix)
            return None if must_be_told else LanguageMarks()
        if not self._tokens:
            raise DbicsError("--engine-languages is for a model that has tokens for languages")
        if len(codes) != 2:
            raise DbicsError("--engine-languages takes two codes, as in 'eng_Latn fra_Latn'")
        return self._tokens.marks(*codes)

    @abstractmethod
    def _load(self, model: str, tokenizer: str) -> None:
        """Load the model and `_subwords`. An empty name of a tokenizer means the model's own."""

    @abstractmethod
    def _cut(self, text: str, marks: LanguageMarks) -> list[Any]:
        """A source's pieces, as the model takes them."""

    @abstractmethod
    def _search(self, sources: list[list[Any]], target_start: str) -> list[list[Candidate]]:
        """The candidates for each source's pieces. Any `target_start` is forced, and left out."""


def longest_translation(sources: list[list[Any]]) -> int:
    """The most pieces that a translation of these sources may have."""
    return min(_LENGTH_GROWTH * max(map(len, sources)) + _SPARE_PIECES, _MOST_PIECES)


def _first_line(error: Exception) -> str:
    """The first line of an error's message."""
    return str(error).partition("\n")[0]
