"""The choice between the third-party parsers, and what each needs before it can be loaded."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Protocol

from ...schemas.errors import DbicsError
from ...schemas.sentences import TokenAnalysis
from ...schemas.settings import ParseSettings
from ..text.languages import primary_language
from .spacy_pipeline import SpacyPipeline
from .stanza_pipeline import StanzaPipeline, download_stanza_model

_EXTRAS = {"stanza": "parse", "spacy": "spacy"}  # the extra of dbics that installs each parser
# Stanza has a model for each written form of Chinese.
_STANZA_VARIANTS = {
    "zh-hans": "zh-hans",
    "zh-cn": "zh-hans",
    "zh-hant": "zh-hant",
    "zh-tw": "zh-hant",
    "zh-hk": "zh-hant",
}


class ParserPipeline(Protocol):
    """A third-party parser, loaded. No line or sentence that it is given may be empty."""

    def tokenise(self, lines: Sequence[str]) -> list[list[str]]:
        """The tokens of each line of raw text."""

    def analyse(self, sentences: Sequence[list[str]]) -> list[list[TokenAnalysis]]:
        """The tags, head and relation of every token of each sentence."""


def parser_language(parser: str, code: str) -> str:
    """A parser's name for a corpus's language, such as `pt` for `pt-BR`."""
    variants = _STANZA_VARIANTS if parser == "stanza" else {}
    return variants.get(code.lower().replace("_", "-"), primary_language(code))


def prepare_parser(settings: ParseSettings, trees: bool) -> bool:
    """Check that the parser can run, download its model if need be, and say if it uses a GPU.

    Without `trees`, only what tagging needs is downloaded. A job calls this once, before its
    workers load the model.
    """
    if settings.parser == "none":
        result = "trees" if trees else "tags"
        raise DbicsError(f"--parser none gives no {result}: choose stanza or spacy")
    if not settings.language:
        raise DbicsError("parsing needs the text's language, such as --language zh")
    if not find_spec(settings.parser):
        extra = _EXTRAS[settings.parser]
        raise DbicsError(f"{settings.parser} is not installed: add dbics's `{extra}` extra")
    if settings.parser != "stanza":
        return False

    import torch

    download_stanza_model(settings, trees)
    return torch.cuda.is_available()


def load_pipeline(settings: ParseSettings, trees: bool) -> ParserPipeline:
    """Load the parser that the settings name, from disk. Without `trees` it only tags."""
    if settings.parser == "stanza":
        return StanzaPipeline(settings, trees)
    return SpacyPipeline(settings, trees)
