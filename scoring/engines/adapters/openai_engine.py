"""`--engine openai:MODEL`: any chat model on a server that speaks OpenAI's API."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Self

from ....schemas.engine_settings import EngineSettings
from ....schemas.errors import DbicsError, StoppedError
from ..flaws import CUT_OFF
from ..questions import Answer, AnyPairEngine, PromptedEngine, Question
from .chat_client import ChatClient, NoReplyError
from .completions import OUT_OF_TOKENS, REFUSED
from .prompts import read_reply, write_messages

_BROKEN_JSON = "not the JSON that was asked for"
# A model that loops is stopped after so many tokens. Some scripts take several for a letter.
_SPARE_TOKENS = 100
_TOKENS_PER_BYTE = 3  # of the sentence


class OpenAIEngine(AnyPairEngine):
    """A model on the server that `OPENAI_BASE_URL` names. Several threads may share one.

    It has up to so many `requests` open at once. Each waits `timeout` seconds for the server, and
    is sent again up to `retries` times. Replies are kept in the folder `cache`.
    """

    def __init__(
        self,
        model: str,
        *,
        requests: int = EngineSettings.engine_requests,
        timeout: float = EngineSettings.engine_timeout,
        retries: int = EngineSettings.engine_retries,
        cache: str = "",
    ) -> None:
        if not find_spec("openai"):
            raise DbicsError("this engine is not installed: add dbics's `llm` extra")
        self._model = model
        self._settings = EngineSettings(
            engine_requests=requests,
            engine_timeout=timeout,
            engine_retries=retries,
            engine_cache=str(cache),
        )
        self._client = ChatClient(model, self._settings)

    @classmethod
    def from_settings(cls, model: str, settings: EngineSettings) -> Self:
        """The engine that a command's flags describe."""
        return cls(
            model,
            requests=settings.engine_requests,
            timeout=settings.engine_timeout,
            retries=settings.engine_retries,
            cache=settings.engine_cache,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the settings alone: the process that receives them reads its own key."""
        return self.from_settings, (self._model, self._settings)

    @property
    def usage(self) -> Counter[str]:
        """The `requests` answered so far, their `prompt_tokens` and `completion_tokens`.

        A reply from the cache counts only as `cached`.
        """
        return self._client.usage.copy()

    def for_languages(self, source: str, target: str) -> PromptedEngine:
        """The engine for this pair."""
        return _PairEngine(self, source, target)

    def answer(self, questions: Sequence[Question], source: str, target: str) -> list[Answer]:
        """The answer to each question about a sentence of the source language."""
        keys = list(map(repr, questions))
        distinct = dict(zip(keys, questions, strict=True))
        with ThreadPoolExecutor(self._settings.engine_requests) as pool:
            results = pool.map(lambda each: self._answer(each, source, target), distinct.values())
            answers = dict(zip(distinct, results, strict=True))
        if answers and not self.usage["requests"] and not self.usage["cached"]:
            failure = answers[keys[0]].failure
            raise StoppedError(f"the engine at {self._client.server} answers nothing: {failure}")
        return [answers[key] for key in keys]

    def _answer(self, question: Question, source: str, target: str) -> Answer:
        """The answer to one question."""
        most_tokens = _SPARE_TOKENS + _TOKENS_PER_BYTE * len(question.sentence.encode())
        try:
            reply = self._client.reply(write_messages(question, source, target), most_tokens)
        except NoReplyError as error:
            return Answer(failure=str(error))
        if reply.finish_reason == REFUSED:
            return Answer(failure="the model refused")
        if reply.finish_reason == OUT_OF_TOKENS:
            return Answer(flaw=CUT_OFF)
        text = read_reply(reply.content, question.sentence)
        return Answer(flaw=_BROKEN_JSON) if text is None else Answer(text)


@dataclass(frozen=True)
class _PairEngine(PromptedEngine):
    """An `OpenAIEngine` that has been told its languages."""

    engine: OpenAIEngine
    source: str
    target: str

    def answer(self, questions: Sequence[Question]) -> list[Answer]:
        """The answer to each question."""
        return self.engine.answer(questions, self.source, self.target)
