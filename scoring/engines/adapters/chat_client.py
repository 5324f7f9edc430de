"""A client of OpenAI's chat API that keeps to a limit, caches its replies and counts its tokens.

The `openai` package retries what may pass, and waits as long as `Retry-After` says.
"""

import os
from collections import Counter
from threading import BoundedSemaphore, Lock
from typing import Any

from ....schemas.engine_settings import EngineSettings
from ....schemas.errors import DbicsError, StoppedError
from ....schemas.manifest import digest
from .chat_errors import (
    advice,
    blames_text,
    describe,
    may_be_own_fault,
    refused_options,
    without_key,
)
from .completions import OUT_OF_TOKENS, Completion, Reply, read_completion
from .prompts import REPLY_FORMAT, Messages
from .reply_cache import ReplyCache

_URL_VARIABLE = "OPENAI_BASE_URL"
_KEY_VARIABLE = "OPENAI_API_KEY"
_NO_KEY = "no-key"  # the package needs one, and a local server does not
_SECRET_CHARACTERS = 16  # a shorter key, such as "ollama", may be a word of a translation
_MOST_FAILURES = 8  # in a row, after which it is the server that is at fault
_TOKEN_LIMIT = "max_completion_tokens"


class NoReplyError(Exception):
    """A request that got no usable reply, although others may."""


class ChatClient:
    """One model on the server that the environment names. Several threads may share one."""

    def __init__(self, model: str, settings: EngineSettings) -> None:
        import openai

        self._model = model
        self._key = _read_key()
        self._api = openai.OpenAI(
            api_key=self._key or _NO_KEY,
            timeout=settings.engine_timeout,
            max_retries=settings.engine_retries,
        )
        url = self._api.base_url
        if url.scheme not in ("http", "https"):
            raise DbicsError(f"{_URL_VARIABLE} must start with http:// or https://")
        self.server = f"{url.scheme}://{url.netloc.decode()}"  # without any password
        self._cache = ReplyCache(settings.engine_cache)
        self._slots = BoundedSemaphore(settings.engine_requests)
        self._lock = Lock()
        self._left_out: set[str] = set()  # the optional parameters that do not suit this model
        self._failures = 0  # since the last reply
        self.usage = Counter[str]()  # requests, cached, prompt_tokens and completion_tokens

    def reply(self, messages: Messages, most_tokens: int) -> Reply:
        """The model's reply. A `StoppedError` means that no other request would get one either."""
        request = digest({"url": str(self._api.base_url), "model": self._model, "chat": messages})
        reply = self._cache.get(request)
        if reply is None:
            with self._slots:
                reply = self._request(messages, most_tokens)
            if len(self._key) >= _SECRET_CHARACTERS:
                reply = reply._replace(content=reply.content.replace(self._key, "[key]"))
            self._cache.put(request, reply)
        else:
            self._count(cached=1)
        return reply

    def _request(self, messages: Messages, most_tokens: int) -> Reply:
        """Ask the server, and again without any optional parameter that proves not to suit."""
        import openai

        options = {"temperature": 0, _TOKEN_LIMIT: most_tokens, "response_format": REPLY_FORMAT}
        options = {name: value for name, value in options.items() if name not in self._left_out}
        try:
            completion = self._complete(messages, options)
        except openai.APIStatusError as error:
            unsuitable = refused_options(error, options)
            if not unsuitable:
                raise self._meaning_of(error) from None  # the original may hold the key
        else:
            ran_out = completion.reply.finish_reason == OUT_OF_TOKENS
            if not (ran_out and completion.has_thoughts and _TOKEN_LIMIT in options):
                return completion.reply
            unsuitable = {_TOKEN_LIMIT}  # a reasoning model's thoughts count towards it
        self._left_out.update(unsuitable)
        return self._request(messages, most_tokens)

    def _complete(self, messages: Messages, options: dict[str, Any]) -> Completion:
        """Send one request, and count what it cost."""
        import openai

        chat: Any = self._api.chat.completions.with_raw_response
        try:
            response = chat.create(model=self._model, messages=messages, **options)
            completion = read_completion(response.text)
        except openai.APITimeoutError:
            raise self._failure("it timed out; --engine-timeout allows longer") from None
        except openai.APIConnectionError as error:
            cause = without_key(str(error.__cause__ or error), self._key)
            raise StoppedError(f"cannot reach the engine at {self.server}: {cause}") from None
        except ValueError:
            raise self._failure("its reply is not a chat completion") from None
        self._count(
            requests=1,
            prompt_tokens=completion.prompt_tokens,
            completion_tokens=completion.completion_tokens,
        )
        return completion

    def _meaning_of(self, error: Any) -> Exception:
        """What an `APIStatusError` means: that one request failed, or that the job must stop."""
        cause = describe(error, self._key)
        if blames_text(error):
            return NoReplyError(cause)
        if may_be_own_fault(error):
            return self._failure(cause)
        return StoppedError(f"the engine at {self.server} says {cause}. {advice(error)}")

    def _failure(self, cause: str) -> Exception:
        """The failure of one request, or of the job if many have failed in a row."""
        with self._lock:
            self._failures += 1
            if self._failures < _MOST_FAILURES:
                return NoReplyError(cause)
        return StoppedError(f"the engine at {self.server} keeps failing: {cause}")

    def _count(self, **amounts: int) -> None:
        """Add a reply to the usage."""
        with self._lock:
            self._failures = 0
            self.usage.update(amounts)


def _read_key() -> str:
    """The key in the environment. Without one, only a server that the user named is asked."""
    key = os.environ.get(_KEY_VARIABLE, "").strip()
    if not key and _URL_VARIABLE not in os.environ:
        raise DbicsError(f"set {_URL_VARIABLE} to a server of your own, or set {_KEY_VARIABLE}")
    if not key.isascii() or not key.isprintable():
        raise DbicsError(f"{_KEY_VARIABLE} has a character that no key has")
    return key
