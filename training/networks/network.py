"""What the training loop and rescoring need of a neural model."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ...etl.extraction.data_folder import DataFolder
from ...schemas.network_settings import NetworkSettings
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses
from ..buffer import ShuffleBuffer
from ..stream import ExampleTable
from ..vocabularies import Vocabularies
from .precision import bfloat16


class Losses(NamedTuple):
    """Sums over a batch."""

    loss: Tensor
    abs_log_z: Tensor

    @staticmethod
    def total(parts: "list[Losses]") -> "Losses":
        return Losses(*(torch.stack(each).sum() for each in zip(*parts, strict=True)))


class Network(nn.Module, ABC):
    needs_trees = False  # whether it reads the source's heads, tags or relations

    def __init__(self, words: Vocabularies, settings: NetworkSettings) -> None:
        super().__init__()
        self.words, self.settings = words, settings

    @abstractmethod
    def prepare(self, dataset: DataFolder) -> None:
        """Take from the data what training starts with. All of it is stored with the weights."""

    @abstractmethod
    def table(self, buffer: ShuffleBuffer) -> ExampleTable:
        """The examples of some training pairs."""

    @abstractmethod
    def losses(self, examples: Any) -> Losses: ...

    def forward(self, examples: Any, mixed_precision: bool = False) -> Losses:
        with bfloat16(next(self.parameters()).device, mixed_precision):
            return self.losses(examples)


class ScoringNetwork(Network):
    """A network that scores hypotheses with the code that it trains with."""

    names: tuple[str, ...]  # of its features

    @abstractmethod
    def score(self, hypotheses: Hypotheses) -> Array:
        """[hypotheses, len(names)], for normalised words."""

    def part_scores(self, hypotheses: Hypotheses) -> Ragged | None:
        """As in `Feature`."""
        return None
