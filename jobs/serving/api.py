"""The routes of LibreTranslate's API that translate, and that describe the server."""

from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse

from ...scoring.system.results import TranslatedText
from .parameters import AUTO, count_characters
from .reception import Reception
from .systems import language_name
from .tasks import TranslationTask, bare_translation

_TYPING_PAUSE_MILLISECONDS = 400  # after which a page should translate what was typed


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
        text_format = parameters.text_format()
        alternatives = parameters.alternatives()
        glossary = parameters.glossary()
        wants_details = parameters.switch("details")

        answer: dict[str, list[Any]] = {}
        if source.lower() == AUTO:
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
            translations = await self._reception.in_turn(request, task, texts, characters)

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
        parameters = await self._reception.admit(request)
        likeliest, *others = self._systems.detector.detect(" ".join(parameters.texts("q")))
        possible = [likeliest, *(other for other in others if other.confidence > 0)]
        return JSONResponse([detected._asdict() for detected in possible])

    async def languages(self, request: Request) -> JSONResponse:
        """Each served language, with those that it can be translated into."""
        languages = []
        for code in self._systems.languages:
            targets = [target for source, target in self._systems.translators if source == code]
            languages.append(_describe_language(code) | {"targets": targets})
        return JSONResponse(languages)

    async def frontend_settings(self, request: Request) -> JSONResponse:
        """What a page must know of the server. Its `language` is the first system's."""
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
        """The sign of life, which the server gives only once its systems are warm."""
        return JSONResponse({"status": "ok"})


def _describe_language(code: str) -> dict[str, Any]:
    """A language as the API gives it."""
    return {"code": code, "name": language_name(code)}
