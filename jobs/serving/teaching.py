"""The routes that teach a system, list what it was taught, and take that back."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from itertools import islice
from pathlib import PurePath
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import JSONResponse

from ...etl.formats.corpora.omissions import Pair
from ...schemas.errors import InputError, StoppedError
from ...scoring.learning.history import TaughtPair
from ...scoring.learning.learner import Outcome
from ...scoring.learning.texts import PairError
from ...scoring.translator import Translator
from .batching import Task
from .parameters import AUTO, Parameters, count_characters
from .reception import Reception
from .refusals import bad_request

log = logging.getLogger(__name__)

_USUAL_LIMIT = 100  # on the pairs in one list
_MAX_LIMIT = 10_000

Change = Callable[[Sequence[str], Sequence[str]], int]  # a translator's `withdraw` or `restore`


@dataclass(frozen=True)
class LearningTask:
    """Teaching pairs to one translator."""

    translator: Translator

    def run(self, pairs: list[Pair]) -> list[Outcome]:
        """Learn the pairs in their order, or none if one has a fault."""
        sources, targets = zip(*pairs, strict=True)
        return self.translator.learn(sources, targets, strict=True)


@dataclass(frozen=True, eq=False)  # so that it shares no batch, and is one step to undo
class ChangeTask:
    """Withdrawing or restoring one request's pairs."""

    change: Change

    def run(self, requests: list[list[Pair]]) -> list[int]:
        """For each list of pairs, how many of them changed."""
        return [self.change(*zip(*pairs, strict=True)) for pairs in requests]


@dataclass(frozen=True)
class ListingTask:
    """Listing what one translator was taught."""

    translator: Translator
    limit: int

    def run(self, searches: list[str]) -> list[list[TaughtPair]]:
        """For each text, the newest pairs that have it on either side, whatever its case."""
        return [self._find(search.casefold()) for search in searches]

    def _find(self, text: str) -> list[TaughtPair]:
        """The newest pairs that have a folded text."""
        taught = self.translator.taught()
        found = (pair for pair in taught if text in f"{pair.source}\n{pair.target}".casefold())
        return list(islice(found, self.limit))


class TeachingApi:
    """A method for each route."""

    def __init__(self, reception: Reception) -> None:
        self._reception = reception
        self._systems = reception.systems

    def router(self) -> APIRouter:
        """The routes, each with its path and its method."""
        router = APIRouter()
        router.add_route("/suggest", self.suggest, ["POST"])
        router.add_route("/withdraw", self.withdraw, ["POST"])
        router.add_route("/restore", self.restore, ["POST"])
        router.add_route("/taught", self.taught, ["POST"])
        return router

    async def suggest(self, request: Request) -> JSONResponse:
        """Learn that `s` is the translation of `q`. The answer comes once that is stored."""
        parameters = await self._admit(request)
        translator, pairs = self._translator_and_pairs(parameters)
        task = LearningTask(translator)
        outcomes = await self._in_turn(request, task, pairs, count_characters(pairs))
        notes = [outcome.notes for outcome in outcomes]
        if not any(notes):
            return JSONResponse({"success": True})
        shown_notes = notes if parameters.is_list("q") else notes[0]
        return JSONResponse({"success": True, "notes": shown_notes})

    async def withdraw(self, request: Request) -> JSONResponse:
        """Take the learnt pairs of `q` and `s` out of use."""
        translator, pairs = self._translator_and_pairs(await self._admit(request))
        return await self._change(request, translator.withdraw, pairs)

    async def restore(self, request: Request) -> JSONResponse:
        """Put the withdrawn pairs of `q` and `s` back."""
        translator, pairs = self._translator_and_pairs(await self._admit(request))
        return await self._change(request, translator.restore, pairs)

    async def taught(self, request: Request) -> JSONResponse:
        """The newest sentences that a system was taught, and whether there are more."""
        parameters = await self._admit(request)
        languages = parameters.language("source"), parameters.language("target")
        search = parameters.string("search", "")
        limit = _limit(parameters)
        task = ListingTask(self._systems.find(*languages), limit + 1)
        (pairs,) = await self._in_turn(request, task, [search], len(search))
        listed = [pair._asdict() for pair in pairs[:limit]]
        return JSONResponse({"pairs": listed, "more": len(pairs) > limit})

    async def _admit(self, request: Request) -> Parameters:
        """The parameters of a request, if its sender may teach."""
        parameters = await self._reception.admit(request)
        if not self._reception.settings.allow_suggestions:
            reason = "Suggestions are disabled on this server: start it with --allow-suggestions"
            raise HTTPException(HTTPStatus.FORBIDDEN, reason)
        return parameters

    def _translator_and_pairs(self, parameters: Parameters) -> tuple[Translator, list[Pair]]:
        """The pairs of a request's `q` and `s`, and the translator that they are for."""
        texts = parameters.texts("q")
        suggestions = parameters.texts("s")
        if len(texts) != len(suggestions):
            raise bad_request(f"q has {len(texts)} texts, and s has {len(suggestions)}")
        if not all(text.strip() for text in texts + suggestions):
            raise bad_request("q and s cannot be blank")
        source = parameters.language("source")
        target = parameters.language("target")
        if source.lower() == AUTO:
            source = self._systems.detect_source(texts, target).language
        return self._systems.find(source, target), list(zip(texts, suggestions, strict=True))

    async def _change(self, request: Request, change: Change, pairs: list[Pair]) -> JSONResponse:
        """Withdraw or restore some pairs, and answer with how many of them that changed."""
        task = ChangeTask(change)
        (count,) = await self._in_turn(request, task, [pairs], count_characters(pairs))
        return JSONResponse({"count": count})

    async def _in_turn(
        self, request: Request, task: Task, items: Sequence[Any], characters: int
    ) -> Sequence[Any]:
        """A task's results. A refusal tells the client its cause, but not the system's folder."""
        try:
            return await self._reception.in_turn(request, task, items, characters)
        except PairError as error:
            raise bad_request(str(error)) from None
        except InputError as error:
            log.warning("%s", error)
            reason = f"Line {error.line} of the system's {PurePath(error.path).name} is damaged"
            raise HTTPException(HTTPStatus.CONFLICT, reason) from None
        except StoppedError:
            reason = "Another job is changing the system: try again"
            raise HTTPException(HTTPStatus.CONFLICT, reason) from None


def _limit(parameters: Parameters) -> int:
    """How many pairs a request wants listed."""
    spelling = str(parameters.values.get("limit") or _USUAL_LIMIT)
    try:
        return min(max(int(spelling), 1), _MAX_LIMIT)
    except ValueError:
        raise bad_request("limit parameter is not a number") from None
