"""One loaded parser for each worker."""

from functools import cache
from importlib.util import find_spec

from ...schemas.errors import DbicsError
from ...schemas.settings import ParseSettings
from .spacy_parser import SpacyParser
from .stanza_parser import StanzaParser

_PARSERS: dict[str, type[StanzaParser | SpacyParser]] = {
    "stanza": StanzaParser,
    "spacy": SpacyParser,
}
_EXTRAS = {"stanza": "parse", "spacy": "spacy"}


def prepare_parser(settings: ParseSettings, trees: bool) -> bool:
    """Fetch the model once, before the workers load it. Says whether it will run on a GPU."""
    if not settings.language:
        raise DbicsError("parsing needs the text's language, such as --language zh")
    if not find_spec(settings.parser):
        extra = _EXTRAS[settings.parser]
        raise DbicsError(f"{settings.parser} is not installed: add dbics's `{extra}` extra")
    return settings.parser == "stanza" and StanzaParser.prepare(settings, trees)


@cache
def load_parser(settings: ParseSettings, trees: bool) -> StanzaParser | SpacyParser:
    """Without `trees` it only tags. No line or sentence that it is given may be empty."""
    return _PARSERS[settings.parser](settings, trees)
