"""The counted models. Each has an n-gram table for each of its sequencers."""

from collections.abc import Callable

from ...schemas.settings import CountSettings
from .bilingual import BilingualTokens, Labelling, parse_labellings
from .operations import Operations
from .sequencer import Sequencer, TargetWords
from .tagging import Tagger
from .units import UnitTokens

SEQUENCERS: dict[str, Callable[[CountSettings, Tagger | None], list[Sequencer]]] = {
    "lm": lambda *_: [TargetWords()],
    "bilm": lambda *_: [BilingualTokens(Labelling(("Lex",), "Lex"), None, "BiLM")],
    "dbilm": lambda s, tagger: [BilingualTokens(x, tagger) for x in parse_labellings(s.labelling)],
    "osm": lambda *_: [Operations()],
    "dbicslm": lambda s, _: [UnitTokens(s.literal)],
}
