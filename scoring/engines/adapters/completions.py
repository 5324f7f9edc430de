"""Reads a chat completion, as any of the servers that speak OpenAI's API writes it."""

import json
from typing import Any, NamedTuple

# Why a model stopped, if it had not finished.
OUT_OF_TOKENS = "length"
REFUSED = "content_filter"


class Reply(NamedTuple):
    """What a model wrote, and why it stopped."""

    content: str
    finish_reason: str


class Completion(NamedTuple):
    """A reply, and what it cost."""

    reply: Reply
    has_thoughts: bool  # whether the model spent tokens on reasoning
    prompt_tokens: int
    completion_tokens: int


def read_completion(body: str) -> Completion:
    """The first choice in a response's body. Any other body raises a `ValueError`."""
    try:
        response = json.loads(body)
        choice = response["choices"][0]
        message = choice["message"]
        content = _text(message.get("content"))
        finish_reason = REFUSED if message.get("refusal") else str(choice.get("finish_reason"))
        usage = response.get("usage") or {}
        details = usage.get("completion_tokens_details") or {}
        thoughts = [
            details.get("reasoning_tokens"),  # OpenAI's
            message.get("reasoning_content"),  # llama.cpp's
            message.get("reasoning"),  # Ollama's and vLLM's
            "<think>" in content,
        ]
        return Completion(
            Reply(content, finish_reason),
            has_thoughts=any(thoughts),
            prompt_tokens=int(usage.get("prompt_tokens") or 0),
            completion_tokens=int(usage.get("completion_tokens") or 0),
        )
    except (AttributeError, LookupError, TypeError) as error:
        raise ValueError("not a chat completion") from error


def _text(content: Any) -> str:
    """A message's text, which some servers give as a list of parts."""
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content or [])
