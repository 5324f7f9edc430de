"""Moses-style tokenisation of the target side."""

from functools import cache
from typing import Any


@cache
def _tokenizer(language: str) -> Any:
    from sacremoses import MosesTokenizer

    return MosesTokenizer(language.split("-")[0])


@cache
def _detokenizer(language: str) -> Any:
    from sacremoses import MosesDetokenizer

    return MosesDetokenizer(language.split("-")[0])


def moses_text(line: str, language: str) -> str:
    """A line of unescaped tokens as it would be written."""
    return _detokenizer(language).detokenize(line.split(" "), unescape=False)


def moses_tokens(line: str, language: str) -> list[str]:
    """Unescaped, and in the line's own case."""
    return _tokenizer(language).tokenize(line, escape=False)
