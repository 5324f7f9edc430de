"""The routes of LibreTranslate's API."""

import asyncio
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import JSONResponse

from ...schemas.serve_settings import ServeSettings
from ...scoring.system.results import TranslatedText
from .access import Access
from .batching import Batcher, QueueFullError, Task, worker_count
from .parameters import Parameters, count_characters
from .refusals import bad_request
from .systems import ServedSystems, language_name
from .tasks import LearningTask, TranslationTask, bare_translation

_AUTO = "auto"  # the source language that asks for detection
_RETRY_SECONDS = 1  # after which a client that found the queue full should ask again
_TYPING_PAUSE_MILLISECONDS = 400  # after which a page should translate what was typed


class Api:
    """A method for each route, over some systems and one queue."""

    def __init__(self, systems: ServedSystems, settings: ServeSettings, access: Access) -> None:
        self._systems = systems
        self._settings = settings
        self._access = access
        self._batcher = Batcher(worker_count(), settings.max_queue)

    def router(self) -> APIRouter:
        """The routes, each with its path and its method."""
        router = APIRouter()
        router.add_route("/translate", self.translate, ["POST"])
        router.add_route("/detect", self.detect, ["POST"])
        router.add_route("/suggest", self.suggest, ["POST"])
        router.add_route("/languages", self.languages, ["GET"])
        router.add_route("/frontend/settings", self.frontend_settings, ["GET"])
        router.add_route("/health", self.health, ["GET"])
        return router

    async def translate(self, request: Request) -> JSONResponse:
        """The translation of a text. For a list of texts, each member of the answer is a list."""
        parameters = await self._admit(request)
        texts = parameters.texts("q")
        source = parameters.language("source")
        target = parameters.language("target")
        text_format = parameters.text_format()
        alternatives = parameters.alternatives()
        glossary = parameters.glossary()
        wants_details = parameters.switch("details")

        answer: dict[str, list[Any]] = {}
        if source.lower() == _AUTO:
            detected = self._systems.detect_source(texts, target)
            source = detected.language
            answer["detectedLanguage"] = [detected._asdict()] * len(texts)

        translations: Sequence[TranslatedText]
        if self._systems.is_copy(source, target):
            translations = list(map(bare_translation, texts))
        else:
            translator = self._systems.find(source, target)
            task = TranslationTask(translator, text_format, alternatives, glossary)
            characters = sum(map(len, texts)) + count_characters(glossary)
            translations = await self._in_turn(request, task, texts, characters)

        answer["translatedText"] = [each.text for each in translations]
        if alternatives:
            answer["alternatives"] = [each.alternatives for each in translations]
        if any(each.problems for each in translations):
            answer["problems"] = [each.problems for each in translations]
        if wants_details:
            answer["details"] = [each.to_json() for each in translations]
        if parameters.is_list("q"):
            return JSONResponse(answer)
        return JSONResponse({name: values[0] for name, values in answer.items()})

    async def detect(self, request: Request) -> JSONResponse:
        """The served languages that a text may be in, the likeliest first."""
        parameters = await self._admit(request)
        likeliest, *others = self._systems.detector.detect(" ".join(parameters.texts("q")))
        possible = [likeliest, *(other for other in others if other.confidence > 0)]
        return JSONResponse([detected._asdict() for detected in possible])

    async def suggest(self, request: Request) -> JSONResponse:
        """Learn that `s` is the translation of `q`. The answer comes once that is stored."""
        parameters = await self._admit(request)
        if not self._settings.allow_suggestions:
            reason = "Suggestions are disabled on this server: start it with --allow-suggestions"
            raise HTTPException(HTTPStatus.FORBIDDEN, reason)
        texts = parameters.texts("q")
        suggestions = parameters.texts("s")
        if len(texts) != len(suggestions):
            raise bad_request(f"q has {len(texts)} texts, and s has {len(suggestions)}")
        if not all(text.strip() for text in texts + suggestions):
            raise bad_request("q and s cannot be blank")
        source = parameters.language("source")
        target = parameters.language("target")
        if source.lower() == _AUTO:
            source = self._systems.detect_source(texts, target).language

        task = LearningTask(self._systems.find(source, target))
        pairs = list(zip(texts, suggestions, strict=True))
        await self._in_turn(request, task, pairs, count_characters(pairs))
        return JSONResponse({"success": True})

    async def languages(self, request: Request) -> JSONResponse:
        """Each served language, with those that it can be translated into."""
        languages = []
        for code in self._systems.languages:
            targets = [target for source, target in self._systems.translators if source == code]
            languages.append(_describe_language(code) | {"targets": targets})
        return JSONResponse(languages)

    async def frontend_settings(self, request: Request) -> JSONResponse:
        """What a page must know of the server. Its languages are the first system's."""
        source, target = map(_describe_language, next(iter(self._systems.translators)))
        settings = {
            "apiKeys": bool(self._access.api_key),
            "keyRequired": bool(self._access.api_key),
            "charLimit": self._settings.max_characters,
            "frontendTimeout": _TYPING_PAUSE_MILLISECONDS,
            "suggestions": self._settings.allow_suggestions,
            "filesTranslation": False,
            "supportedFilesFormat": [],
            "language": {"source": source, "target": target},
        }
        return JSONResponse(settings)

    async def health(self, request: Request) -> JSONResponse:
        """The sign of life, which the server gives only once its systems are warm."""
        return JSONResponse({"status": "ok"})

    async def _admit(self, request: Request) -> Parameters:
        """The parameters of a request, if its sender may use the server."""
        parameters = await Parameters.read(request, self._settings)
        self._access.check(request.headers, parameters.string("api_key", ""))
        return parameters

    async def _in_turn(
        self, request: Request, task: Task, items: Sequence[Any], characters: int
    ) -> Sequence[Any]:
        """A task's results, by way of the queue. A client that hangs up gives up its place."""
        try:
            results = self._batcher.submit(task, items, characters)
        except QueueFullError:
            reason = "Slowdown: too many requests are waiting"
            headers = {"Retry-After": str(_RETRY_SECONDS)}
            raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, reason, headers) from None
        hang_up = asyncio.ensure_future(request.receive())  # after the body, nothing else can come
        events: list[asyncio.Future[Any]] = [results, hang_up]
        await asyncio.wait(events, return_when=asyncio.FIRST_COMPLETED)
        hang_up.cancel()
        if not results.done():
            results.cancel()
            raise bad_request("the client hung up")
        return results.result()


def _describe_language(code: str) -> dict[str, Any]:
    """A language as the API gives it."""
    return {"code": code, "name": language_name(code)}
