"""What the errors of OpenAI's chat API mean for a job, and how they are worded."""

import re
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any

_MESSAGE_CHARACTERS = 300  # of a server's, which may be a whole page
_MASKED_KEY = r"\S*\*{3}\S*"  # OpenAI's messages show a key's two ends

# The statuses by which a server refuses what is in a request.
_BAD_REQUESTS = frozenset(
    [HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY]
)
# Those that one request may cause, and that a broken server gives for all.
_BREAKDOWNS = frozenset(
    [HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.INTERNAL_SERVER_ERROR, HTTPStatus.GATEWAY_TIMEOUT]
)
_TEXT_FAULT = re.compile(r"context.(?:length|size)|content.(?:filter|policy)|invalid_prompt")
# Any other status would meet every request. These have a likely remedy.
_ADVICE: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "Check OPENAI_API_KEY",
    HTTPStatus.FORBIDDEN: "Check that OPENAI_API_KEY may use this model",
    HTTPStatus.NOT_FOUND: "Check the model's name, and the path of OPENAI_BASE_URL, such as /v1",
}


def refused_options(error: Any, options: Iterable[str]) -> set[str]:
    """Those of a request's optional parameters that an `APIStatusError` complains of."""
    if error.status_code not in _BAD_REQUESTS or blames_text(error):
        return set()
    return {name for name in options if name in str(error.body)}


def blames_text(error: Any) -> bool:
    """Whether an `APIStatusError` says that a request's text is too long, or is not allowed."""
    return error.status_code in _BAD_REQUESTS and bool(_TEXT_FAULT.search(str(error.body)))


def may_be_own_fault(error: Any) -> bool:
    """Whether other requests may fare better than the one that got an `APIStatusError`."""
    return error.status_code in _BAD_REQUESTS | _BREAKDOWNS


def describe(error: Any, key: str) -> str:
    """An `APIStatusError` on one line, without the key, which a server may repeat."""
    body = error.body
    message = body.get("message", body) if isinstance(body, dict) else body
    message = without_key(" ".join(str(message or "").split()), key)
    description = f"HTTP {error.status_code}: {message[:_MESSAGE_CHARACTERS]}"
    return description.rstrip(":. ")


def advice(error: Any) -> str:
    """What a user can do about an `APIStatusError` that stops a job."""
    if error.type == "insufficient_quota":
        return "Repeat the job when the account has credit"
    wait = error.response.headers.get("retry-after", "")
    later = f"Repeat the job in {wait} seconds" if wait.isdecimal() else "Repeat the job later"
    return _ADVICE.get(error.status_code, later)


def without_key(text: str, key: str) -> str:
    """A server's text without the key, whole or masked."""
    if key:
        text = re.sub(rf"(?<![^\W_]){re.escape(key)}(?![^\W_])", "[key]", text)
    return re.sub(_MASKED_KEY, "[key]", text)
