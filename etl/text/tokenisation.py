"""Moses-style tokenisation of the target side."""

from functools import cache
from typing import Any


@cache
def _tokenizer(language: str) -> Any:
    from sacremoses import MosesTokenizer

    return MosesTokenizer(language)


def moses_tokens(line: str, language: str) -> list[str]:
    """Unescaped, and in the line's own case."""
    return _tokenizer(language).tokenize(line, escape=False)
