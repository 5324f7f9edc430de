"""What tells the counted models apart."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from ...etl.extraction.data_folder import PAIR_COLUMNS
from ...schemas.ragged import Array
from ...schemas.sentences import Hypotheses
from .labels import Labels


class Sequences(NamedTuple):
    """The tokens of some hypotheses. A model takes each in the first of its forms that it knows."""

    forms: list[Labels]
    offsets: Array  # [hypotheses + 1]
    measures: Array | None = None  # [hypotheses, len(Sequencer.measures)]


class Sequencer(ABC):
    """Turns hypotheses, whose words are normalised, into sequences."""

    name: str  # of the model's score; its other features' names start with it
    measures: tuple[str, ...] = ()
    forms = 1
    needs_trees = True
    scores_end = True  # whether </s> counts in a hypothesis's score
    columns: tuple[str, ...] = PAIR_COLUMNS  # what it reads of a data folder

    @abstractmethod
    def __call__(self, hypotheses: Hypotheses) -> Sequences: ...


class TargetWords(Sequencer):
    """`lm`: a token is a target word."""

    name, columns, needs_trees = "LM", ("target",), False

    def __call__(self, hypotheses: Hypotheses) -> Sequences:
        return Sequences([Labels.of(hypotheses.target)], hypotheses.target.codes.offsets)
