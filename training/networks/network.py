"""What the training loop and rescoring need of a neural model.

A new network is a subclass of `ScoringNetwork` or of `FeedForward`, and a line in
`schemas/models.py`. As a `PhraseLocal` it joins the search too; `rivals/nnlm.py` is the pattern.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from pkgutil import resolve_name
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ...etl.extraction.data_folder import DataFolder
from ...schemas.manifest import Manifest
from ...schemas.models import MODELS
from ...schemas.network_settings import DBiCSNNLMSettings, NetworkSettings
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses
from ..data.batch_stream import ExampleTable
from ..data.shuffle_buffer import ShuffleBuffer
from ..data.vocabularies import Vocabularies
from .devices import on_device
from .precision import bfloat16
from .stored_keys import state_dict_key


class Losses(NamedTuple):
    """A batch's loss, and how far its scores are from being normalised. Both are sums."""

    loss: Tensor
    abs_log_z: Tensor  # |log Z|, where Z is a softmax's denominator; it is only reported

    @staticmethod
    def total(parts: list[Losses]) -> Losses:
        """The sum of several parts' losses."""
        return Losses(
            loss=torch.stack([part.loss for part in parts]).sum(),
            abs_log_z=torch.stack([part.abs_log_z for part in parts]).sum(),
        )


class Network(nn.Module, ABC):
    """A neural model as the training loop sees it.

    `has_trees` says whether the data that it learns from, or has learnt from, was parsed.
    """

    def __init__(
        self, vocabularies: Vocabularies, settings: NetworkSettings, has_trees: bool = True
    ):
        super().__init__()
        self.vocabularies = vocabularies
        self.settings = settings
        self.has_trees = has_trees
        self.build_layers()

    @abstractmethod
    def build_layers(self) -> None:
        """Create the untrained layers, in the sizes that `vocabularies` and `settings` give."""

    def prepare(self, dataset: DataFolder) -> None:
        """Take from the data what training starts with. All of it is stored with the weights."""

    def take_weights(self, arrays: dict[str, Array], format_version: int) -> None:
        """Take the arrays of a model's folder as its weights, without copying them."""
        weights = {
            state_dict_key(key, format_version): torch.from_numpy(array)
            for key, array in arrays.items()
        }
        self.load_state_dict(weights, assign=True)

    def row_blocks(self) -> dict[str, list[int]]:
        """For each tensor whose rows depend on the vocabularies, the sizes of its blocks of rows.

        New words must only lengthen blocks, at their ends. A network that names none takes no new
        words when it is trained further.
        """
        return {}

    def grown_vocabularies(self, of_data: Vocabularies) -> Vocabularies:
        """The vocabularies with which it would go on to learn from data that has these."""
        return self.vocabularies.extended(of_data) if self.row_blocks() else self.vocabularies

    @abstractmethod
    def example_table(self, buffer: ShuffleBuffer) -> ExampleTable:
        """The examples of some training pairs, from which the stream cuts batches."""

    @abstractmethod
    def losses(self, examples: Any) -> Losses:
        """The losses of one batch from its `example_table`, whose arrays are now on the device.

        It must not copy to the device, nor read from it: either would make the host wait.
        """

    def forward(self, examples: Any, mixed_precision: bool = False) -> Losses:
        """The losses of a batch, with products in bfloat16 if `mixed_precision` is set."""
        device = next(self.parameters()).device
        with bfloat16(device, mixed_precision):
            return self.losses(on_device(examples, device))


class ScoringNetwork(Network):
    """A network that scores hypotheses with the code that it trains with.

    The hypotheses' words must be normalised as those of its training data were.
    """

    names: tuple[str, ...]  # of its features

    @property
    def reads_optional_trees(self) -> bool:
        """Whether it learnt from trees that it could have done without, and so now needs them."""
        return False

    @abstractmethod
    def score(self, hypotheses: Hypotheses) -> Array:
        """The value of each feature for each hypothesis: [hypotheses, len(names)]."""

    def part_scores(self, hypotheses: Hypotheses) -> Ragged | None:
        """The score of each hypothesis's words or units, or None if it does not split so."""
        return None


def stored_settings(manifest: Manifest) -> NetworkSettings:
    """The settings of the network in a model's folder."""
    settings = MODELS[manifest.settings["model"]].settings.from_stored(manifest.settings)
    assert isinstance(settings, NetworkSettings)
    return settings


def untrained_network(
    model: str, vocabularies: Vocabularies, settings: NetworkSettings, has_trees: bool = True
) -> Network:
    """An untrained network of the model that has this name in `MODELS`."""
    spec = MODELS[model]
    is_literal = isinstance(settings, DBiCSNNLMSettings) and settings.literal
    network_class = resolve_name(spec.literal_class_path if is_literal else spec.class_path)
    return network_class(vocabularies, settings, has_trees)
