"""The interface of a sequencer, which turns translations into the tokens of an n-gram model.

The counted models share one estimator, and differ only in their sequencers. So a new counted model
is a subclass of `Sequencer` with a `name` and a `__call__`, and a line in `schemas/models.py`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from pkgutil import resolve_name
from typing import NamedTuple

from ...etl.extraction.data_folder import PAIR_COLUMNS
from ...schemas.models import MODELS
from ...schemas.ragged import Array
from ...schemas.sentences import Hypotheses, Text
from ...schemas.settings import CountSettings
from .labels import Labels
from .tagging import Tagger


class Sequences(NamedTuple):
    """A sequence of tokens for each of some hypotheses.

    A token may have several forms, from the most detailed to the coarsest. A model takes each token
    in the first form that its vocabulary has.
    """

    forms: list[Labels]  # each has an item for every token
    offsets: Array  # [hypotheses + 1]: where each hypothesis's tokens start
    measures: Array | None = None  # [hypotheses, len(Sequencer.measure_names)]

    @classmethod
    def from_text(cls, text: Text) -> Sequences:
        """The sentences of a text, with its words as their tokens."""
        return cls([Labels.from_text(text)], text.codes.offsets)


class Sequencer(ABC):
    """Turns hypotheses into the token sequences that one n-gram table learns and scores.

    The search shows it each phrase pair as a hypothesis, and joins their sequences. So a token must
    depend only on its own phrase pair and on the source sentence. `Operations` alone is exempt,
    since the search generates its gaps and jumps itself.
    """

    name: str  # of the table and of its score; the names of its other features start with it
    measure_names: tuple[str, ...] = ()  # of the features that it counts itself, such as gaps
    form_count = 1  # how many forms each token has
    scores_end = True  # whether </s> counts in a hypothesis's score
    columns: tuple[str, ...] = PAIR_COLUMNS  # what it reads of a data folder

    @classmethod
    def for_model(cls, settings: CountSettings, tagger: Tagger | None) -> list[Sequencer]:
        """A sequencer for each table of a model, given its settings and any target tagger."""
        return [cls()]

    @abstractmethod
    def __call__(self, hypotheses: Hypotheses) -> Sequences:
        """The sequences of hypotheses whose words are already normalised."""


def model_sequencers(model: str, settings: CountSettings, tagger: Tagger | None) -> list[Sequencer]:
    """The sequencers of the counted model that has this name in `MODELS`."""
    sequencer_class: type[Sequencer] = resolve_name(MODELS[model].class_path)
    return sequencer_class.for_model(settings, tagger)


class TargetWords(Sequencer):
    """The sequencer of `lm`, the ordinary language model: a token is a target word."""

    name = "LM"
    columns = ("target",)

    def __call__(self, hypotheses: Hypotheses) -> Sequences:
        """The target words of each hypothesis."""
        return Sequences.from_text(hypotheses.target)
