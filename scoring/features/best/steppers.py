"""A trained `best` on its device: in kernels on a CPU, and in torch on a GPU."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, Protocol

from upath import UPath

from ....schemas.manifest import Manifest, Preprocessing
from ....schemas.network_settings import BestSettings
from ....schemas.ragged import Array
from ....schemas.sentences import Trees
from ....training.data.vocabularies import Vocabularies
from ....training.networks.weights import WEIGHTS, load_arrays
from .compiled_stepper import CompiledBest, CompiledStepper


class Stepper(Protocol):
    """`best` with a batch of encoded sentences. `BestStepper` says what each method does."""

    sentence_count: int
    source_lengths: Array

    def word_ids(self, words: Sequence[str]) -> Array:
        """The ids by which it takes these target words."""

    def start(self, sentences: Array) -> Any:
        """The state of an empty translation of each of these sentences."""

    def scores(self, states: Any, positions: Array, words: Array, rows: Array) -> Array:
        """Both scores [steps, 2] of a step from each of these rows of the states."""

    def advance(self, states: Any, positions: Array, words: Array, rows: Array) -> Any:
        """The states after those steps."""


class Steppers:
    """Makes a `Stepper` for any sentences, from a `best` folder. Threads may share it."""

    def __init__(self, folder: UPath, manifest: Manifest, device: str) -> None:
        self.needs_trees = Preprocessing.of(manifest).has_trees
        self._manifest = manifest
        self._device = device
        self._vocabularies = Vocabularies.load(folder)
        self._weights = load_arrays(folder / WEIGHTS)

    def __getstate__(self) -> dict[str, Any]:
        """All but the placed network. Each process places its own, since their hardware differs."""
        return {name: value for name, value in vars(self).items() if name != "_make_stepper"}

    def for_sentences(self, trees: Trees, sentences: Array) -> Stepper:
        """A stepper for these rows of the trees."""
        return self._make_stepper(Trees._make(column.take(sentences) for column in trees))

    @cached_property
    def _make_stepper(self) -> Callable[[Trees], Stepper]:
        """Places the network on its device, and then makes its steppers."""
        if self._device != "cpu":
            # Imported here because they load torch, which is slow and which a CPU does without.
            from ....training.networks.best.model import Best
            from ....training.networks.best.stepper import BestStepper
            from ....training.networks.devices import choose_device
            from ..neural import build_network

            device = choose_device(self._device)
            if device.type != "cpu":
                network = build_network(self._manifest, self._vocabularies, self._weights)
                assert isinstance(network, Best)
                return partial(BestStepper, network.to(device))

        settings = BestSettings.from_stored(self._manifest.settings)
        compiled = CompiledBest(self._weights, self._vocabularies, settings, self.needs_trees)
        return partial(CompiledStepper, compiled)
