"""The routes of LibreTranslate's API that translate, and that describe the server."""

import asyncio
from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse

from ...scoring.system.results import TranslatedText
from .language_codes import language_name
from .parameters import AUTO, count_characters, count_form_characters
from .reception import Reception
from .tasks import TaskOptions, TranslationTask, bare_translation

_TYPING_PAUSE_MILLISECONDS = 400  # after which a page should translate what was typed
# Weblate adds a service only if it answers this request, whichever languages it has.
_WEBLATE_CHECK = (["test"], "en", "de")


class Api:
    """A method for each route."""

    def __init__(self, reception: Reception) -> None:
        self._reception = reception
        self._systems = reception.systems

    def router(self) -> APIRouter:
        """The routes, each with its path and its method."""
        router = APIRouter()
        router.add_route("/translate", self.translate, ["POST"])
        router.add_route("/detect", self.detect, ["POST"])
        router.add_route("/languages", self.languages, ["GET"])
        router.add_route("/frontend/settings", self.frontend_settings, ["GET"])
        router.add_route("/health", self.health, ["GET"])
        return router

    async def translate(self, request: Request) -> JSONResponse:
        """The translation of a text. For a list of texts, each member of the answer is a list."""
        parameters = await self._reception.admit(request)
        texts = parameters.texts("q")
        source = parameters.language("source")
        target = parameters.language("target")
        options = TaskOptions(
            parameters.text_format(), parameters.alternatives(), parameters.glossary()
        )
        wants_details = parameters.switch("details")

        answer: dict[str, list[Any]] = {}
        doubts: list[list[str]] = [[]] * len(texts)
        if source.lower() == AUTO:
            detected = self._systems.detect_source(texts, target)
            source = detected.language
            answer["detectedLanguage"] = [detected._asdict()] * len(texts)
            doubts = [self._doubts(text, source, target) for text in texts]

        translations = await self._translations(request, texts, source, target, options)
        translations = [
            each._replace(problems=[*own_doubts, *each.problems])
            for each, own_doubts in zip(translations, doubts, strict=True)
        ]

        answer["translatedText"] = [each.text for each in translations]
        if options.alternatives:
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
        parameters = await self._reception.admit(request)
        likeliest, *others = self._systems.detector.detect(" ".join(parameters.texts("q")))
        possible = [likeliest, *(other for other in others if other.confidence > 0)]
        return JSONResponse([detected._asdict() for detected in possible])

    async def languages(self, request: Request) -> JSONResponse:
        """Each served language, with those that it can be translated into."""
        await self._systems.refresh()
        listed = self._systems.targets_by_code().items()
        return JSONResponse([_describe_language(code) | {"targets": into} for code, into in listed])

    async def frontend_settings(self, request: Request) -> JSONResponse:
        """What a page must know of the server. Its `language` is the first system's."""
        await self._systems.refresh()
        systems = [
            {"source": _describe_language(source), "target": _describe_language(target)}
            for source, target in self._systems.translators
        ]
        settings = {
            "apiKeys": bool(self._reception.access.api_key),
            "keyRequired": bool(self._reception.access.api_key),
            "charLimit": self._reception.settings.max_characters,
            "frontendTimeout": _TYPING_PAUSE_MILLISECONDS,
            "suggestions": self._reception.settings.allow_suggestions,
            "filesTranslation": False,
            "supportedFilesFormat": [],
            "language": systems[0],
            "systems": systems,
        }
        return JSONResponse(settings)

    async def health(self, request: Request) -> JSONResponse:
        """The sign of life, with any way in which the server lags behind its folders."""
        await self._systems.refresh()
        problems = await asyncio.to_thread(self._systems.problems)
        if problems:
            return JSONResponse({"status": "degraded", "problems": problems})
        return JSONResponse({"status": "ok"})

    async def _translations(
        self, request: Request, texts: list[str], source: str, target: str, options: TaskOptions
    ) -> Sequence[TranslatedText]:
        """The translations of a request's texts, by the system for its languages."""
        is_check = (texts, source, target) == _WEBLATE_CHECK
        if is_check and not self._systems.pairs_serving(source, target):
            return [bare_translation(texts[0], "no system translates en into de")]
        if self._systems.is_copy(source, target):
            return list(map(bare_translation, texts))
        task = TranslationTask(self._systems.find(source, target), options)
        characters = sum(map(len, texts)) + count_characters(options.glossary)
        if options.glossary:
            characters += await asyncio.to_thread(count_form_characters, options.glossary, texts)
        return await self._reception.in_turn(request, task, texts, characters)

    def _doubts(self, text: str, detected: str, target: str) -> list[str]:
        """Why a text may not be translated, if its language was detected and not named."""
        taken_for = f"it was taken for {language_name(detected)}"
        if self._systems.detector.is_foreign(text, detected):
            return [f"{taken_for}, but most of its words are unknown in that language"]
        if text.strip() and self._systems.is_copy(detected, target):
            return [f"{taken_for}, which is the target language"]
        return []


def _describe_language(code: str) -> dict[str, Any]:
    """A language as the API gives it."""
    return {"code": code, "name": language_name(code)}
