"""Moses's tokeniser and detokeniser, as sacremoses implements them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import Any

from ..text.languages import defeats_moses_rules
from .orthography.spacing import usual_spaces
from .segmentation.segmenter import Segmenter, without_blanks

_LOADING = Lock()  # `cache` alone lets threads that arrive together each load their own copy


@dataclass(frozen=True)
class MosesSegmenter:
    """Splits written text into tokens by Moses's rules, and joins tokens back into text.

    The rules are loaded on first use, once for each process and language, and are only read
    after that. So a segmenter is cheap to make and to pickle, and threads can share one.
    Unicode's rules stand in for a language that Moses's cannot cut, such as Thai.
    """

    language: str  # a code such as `en`; a suffix, as in `zh-hans`, is ignored

    def split(self, line: str) -> list[str]:
        """The tokens of a line, in the line's own case and without Moses's escapes."""
        if defeats_moses_rules(self.language):
            return self._split_by_unicode(line)
        with _LOADING:
            tokenizer = _load_tokenizer(self._base_language)
        return tokenizer.tokenize(line, escape=False)

    def join(self, tokens: Sequence[str]) -> str:
        """The line that these unescaped tokens make, spaced as it would be written."""
        if defeats_moses_rules(self.language):
            return "".join(map(str.__add__, usual_spaces(tokens), tokens))
        with _LOADING:
            detokenizer = _load_detokenizer(self._base_language)
        return detokenizer.detokenize(list(tokens), unescape=False)

    def _split_by_unicode(self, line: str) -> list[str]:
        """The tokens that the Unicode segmenter finds."""
        return [without_blanks(token.text) for token in Segmenter(self.language).split(line).tokens]

    @property
    def _base_language(self) -> str:
        """The language's code without its script or region."""
        return self.language.split("-")[0]


@cache
def _load_tokenizer(language: str) -> Any:
    """The tokeniser for a language. sacremoses is imported here because that is slow."""
    from sacremoses import MosesTokenizer

    return MosesTokenizer(language)


@cache
def _load_detokenizer(language: str) -> Any:
    """The detokeniser for a language."""
    from sacremoses import MosesDetokenizer

    return MosesDetokenizer(language)
