"""The routes that teach a system."""

from dataclasses import dataclass
from http import HTTPStatus

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import JSONResponse

from ...schemas.errors import DbicsError
from ...scoring.learning.learnt_file import clean_pairs
from ...scoring.translator import Translator
from .parameters import AUTO, count_characters
from .reception import Reception
from .refusals import bad_request


@dataclass(frozen=True)
class LearningTask:
    """Teaching pairs to one translator."""

    translator: Translator

    def run(self, pairs: list[tuple[str, str]]) -> list[None]:
        """Learn the pairs in their order. There is no result for any."""
        sources, targets = zip(*pairs, strict=True)
        self.translator.learn(sources, targets)
        return [None] * len(pairs)


class TeachingApi:
    """A method for each route."""

    def __init__(self, reception: Reception) -> None:
        self._reception = reception
        self._systems = reception.systems

    def router(self) -> APIRouter:
        """The routes, each with its path and its method."""
        router = APIRouter()
        router.add_route("/suggest", self.suggest, ["POST"])
        return router

    async def suggest(self, request: Request) -> JSONResponse:
        """Learn that `s` is the translation of `q`. The answer comes once that is stored."""
        parameters = await self._reception.admit(request)
        if not self._reception.settings.allow_suggestions:
            reason = "Suggestions are disabled on this server: start it with --allow-suggestions"
            raise HTTPException(HTTPStatus.FORBIDDEN, reason)
        texts = parameters.texts("q")
        suggestions = parameters.texts("s")
        if len(texts) != len(suggestions):
            raise bad_request(f"q has {len(texts)} texts, and s has {len(suggestions)}")
        if not all(text.strip() for text in texts + suggestions):
            raise bad_request("q and s cannot be blank")
        try:
            clean_pairs(texts, suggestions)
        except DbicsError as error:
            raise bad_request(str(error)) from None
        source = parameters.language("source")
        target = parameters.language("target")
        if source.lower() == AUTO:
            source = self._systems.detect_source(texts, target).language

        task = LearningTask(self._systems.find(source, target))
        pairs = list(zip(texts, suggestions, strict=True))
        await self._reception.in_turn(request, task, pairs, count_characters(pairs))
        return JSONResponse({"success": True})
