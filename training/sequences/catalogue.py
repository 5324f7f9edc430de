"""The counted models by name. A model has one n-gram table for each of its sequencers."""

from collections.abc import Callable

from ...schemas.labellings import Labelling, parse_labellings
from ...schemas.settings import CountSettings
from .bilingual import BilingualTokens
from .endings import WordEndings
from .operations import Operations
from .sequencer import Sequencer, TargetWords
from .tagging import Tagger
from .units import UnitTokens


def _lm(settings: CountSettings, tagger: Tagger | None) -> list[Sequencer]:
    """The language model over target words."""
    return [TargetWords()]


def _endlm(settings: CountSettings, tagger: Tagger | None) -> list[Sequencer]:
    """The language model over the endings of target words."""
    return [WordEndings()]


def _bilm(settings: CountSettings, tagger: Tagger | None) -> list[Sequencer]:
    """The bilingual language model, which has words on both sides."""
    return [BilingualTokens(Labelling(source=("Lex",), target="Lex"), tagger=None, name="BiLM")]


def _dbilm(settings: CountSettings, tagger: Tagger | None) -> list[Sequencer]:
    """The dependency-based bilingual language model, with a table for each labelling."""
    labellings = parse_labellings(settings.labelling)
    return [BilingualTokens(labelling, tagger) for labelling in labellings]


def _osm(settings: CountSettings, tagger: Tagger | None) -> list[Sequencer]:
    """The operation sequence model."""
    return [Operations()]


def _dbicslm(settings: CountSettings, tagger: Tagger | None) -> list[Sequencer]:
    """The language model over DBiCS units."""
    return [UnitTokens(settings.literal)]


# Each makes a model's sequencers from its settings and, if it has one, its target tagger.
SEQUENCERS: dict[str, Callable[[CountSettings, Tagger | None], list[Sequencer]]] = {
    "lm": _lm,
    "endlm": _endlm,
    "bilm": _bilm,
    "dbilm": _dbilm,
    "osm": _osm,
    "dbicslm": _dbicslm,
}
