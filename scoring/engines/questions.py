"""What an engine may be told besides its sentences: their languages, and their context."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from ...etl.writing.terms import Term
from ..system.memory import NearMatch
from .candidates import Engine


class Question(NamedTuple):
    """A sentence, with what helps to translate it."""

    sentence: str
    before: str = ""  # the sentences beside it
    after: str = ""
    terms: Sequence[Term] = ()
    matches: Sequence[NearMatch] = ()
    rejected: str = ""  # an earlier answer to it
    flaws: Sequence[str] = ()  # of that answer


class Answer(NamedTuple):
    """An engine's one translation of a sentence, or else why it gave none."""

    text: str = ""
    flaw: str = ""  # one that leaves it no text, and that asking again may put right
    failure: str = ""  # why asking again would not help


class AnyPairEngine(ABC):
    """An engine that may know many pairs of languages, and so must be told one."""

    @abstractmethod
    def for_languages(self, source: str, target: str) -> Engine:
        """The engine for this pair. A pair that it cannot translate is refused."""

    @property
    def is_multilingual(self) -> bool:
        """Whether it does know several pairs."""
        return True


class PromptedEngine(ABC):
    """An engine for one pair that can use a sentence's context, and can be asked again: an LLM."""

    @abstractmethod
    def answer(self, questions: Sequence[Question]) -> list[Answer]:
        """The answer to each question."""

    def __call__(self, sentences: list[str]) -> list[list[str]]:
        """Each sentence's one candidate, if it gets any, when nothing else is known of it."""
        answers = self.answer([Question(sentence) for sentence in sentences])
        return [[answer.text] if answer.text else [] for answer in answers]


def told_languages(engine: Engine | AnyPairEngine, source: str, target: str) -> Engine:
    """Any engine, as a function from sentences of the source language to their candidates."""
    return engine.for_languages(source, target) if isinstance(engine, AnyPairEngine) else engine
