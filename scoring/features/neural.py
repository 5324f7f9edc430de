"""A neural model as a feature, run by torch on the CPU."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits
from upath import UPath

from ...etl.text.spelling import normalised_hypotheses
from ...schemas.manifest import Manifest
from ...schemas.models import MODELS
from ...schemas.ragged import Array, Ragged
from ...schemas.search import SearchArrays
from ...schemas.sentences import Hypotheses
from ...training.networks.catalogue import NETWORKS
from ...training.networks.feedforward import PhraseLocal
from ...training.networks.network import ScoringNetwork
from ...training.vocabularies import Vocabularies
from ...training.weights import WEIGHTS, load_arrays


class NeuralFeature:
    def __init__(self, folder: UPath, manifest: Manifest) -> None:
        self._keep_case = manifest.settings["keep_case"]
        settings = MODELS[manifest.settings["model"]].presets["cpu"].from_stored(manifest.settings)
        with torch.random.fork_rng(devices=[]):
            network = NETWORKS[manifest.settings["model"]](Vocabularies.load(folder), settings)
        assert isinstance(network, ScoringNetwork)
        weights = {name: torch.from_numpy(x) for name, x in load_arrays(folder / WEIGHTS).items()}
        network.load_state_dict(weights, assign=True)
        self._network, self.names = network.eval().requires_grad_(False), network.names
        self.needs_trees = network.needs_trees

    def score(self, hypotheses: Hypotheses) -> Array:
        with _one_thread():
            return self._network.score(normalised_hypotheses(hypotheses, self._keep_case))

    def part_scores(self, hypotheses: Hypotheses) -> Ragged | None:
        with _one_thread():
            return self._network.part_scores(normalised_hypotheses(hypotheses, self._keep_case))


class NeuralSearchFeature(NeuralFeature):
    _network: PhraseLocal

    def __init__(self, folder: UPath, manifest: Manifest) -> None:
        super().__init__(folder, manifest)
        self.untuned_weights = (0.03, *[0.0] * (len(self.names) - 1))

    def for_search(self, options: Hypotheses) -> SearchArrays:
        with _one_thread():
            return self._network.for_search(normalised_hypotheses(options, self._keep_case))


@contextmanager
def _one_thread() -> Iterator[None]:
    """The runner's batches already keep every core busy. OpenMP's limit is each thread's own."""
    torch.get_num_threads()  # a thread's first call into torch sets its limit
    with threadpool_limits(1, "openmp"), torch.inference_mode():
        yield
