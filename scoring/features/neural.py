"""A neural model as a feature, run by torch on the CPU."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits
from upath import UPath

from ...etl.text.spelling import normalised_hypotheses
from ...schemas.manifest import Manifest, Preprocessing
from ...schemas.models import MODELS
from ...schemas.ragged import Array, Ragged
from ...schemas.search import SearchArrays
from ...schemas.sentences import Hypotheses
from ...training.data.vocabularies import Vocabularies
from ...training.networks.feedforward import PhraseLocal
from ...training.networks.network import ScoringNetwork, stored_settings, untrained_network
from ...training.networks.weights import WEIGHTS, load_arrays

_UNTUNED_SCORE_WEIGHT = 0.03  # in a search whose weights are not tuned yet; counts get 0


def build_network(
    manifest: Manifest, vocabularies: Vocabularies, arrays: dict[str, Array]
) -> ScoringNetwork:
    """A folder's trained network, in evaluation mode and without gradients. It shares `arrays`."""
    name = manifest.settings["model"]
    settings = stored_settings(manifest)
    has_trees = Preprocessing.of(manifest).has_trees
    with torch.random.fork_rng(devices=[]):  # building layers must not use up the caller's draws
        network = untrained_network(name, vocabularies, settings, has_trees)
    assert isinstance(network, ScoringNetwork)
    network.take_weights(arrays, manifest.format_version)
    return network.eval().requires_grad_(False)


class NeuralFeature:
    """A trained network as a `Feature`. It normalises words as its training data's were."""

    def __init__(self, folder: UPath, manifest: Manifest) -> None:
        weights = load_arrays(folder / WEIGHTS)
        self.network = build_network(manifest, Vocabularies.load(folder), weights)
        self.keep_case: bool = manifest.settings["keep_case"]
        self.names = self.network.names
        always_needs_trees = MODELS[manifest.settings["model"]].needs_trees(self.network.settings)
        self.needs_trees = always_needs_trees or self.network.reads_optional_trees

    def score(self, hypotheses: Hypotheses) -> Array:
        """The value of each feature for each hypothesis: [hypotheses, len(names)]."""
        with single_threaded_inference():
            return self.network.score(normalised_hypotheses(hypotheses, self.keep_case))

    def part_scores(self, hypotheses: Hypotheses) -> Ragged | None:
        """The score of each hypothesis's words or units, or None if it does not split so."""
        with single_threaded_inference():
            return self.network.part_scores(normalised_hypotheses(hypotheses, self.keep_case))


class NeuralSearchFeature(NeuralFeature):
    """A trained feed-forward network as a `SearchFeature`, which the decoder can use too."""

    network: PhraseLocal

    def __init__(self, folder: UPath, manifest: Manifest) -> None:
        super().__init__(folder, manifest)
        count_weights = (0.0,) * (len(self.names) - 1)
        self.untuned_weights = (_UNTUNED_SCORE_WEIGHT, *count_weights)

    def for_search(self, options: Hypotheses) -> SearchArrays:
        """The arrays from which the search scores these translation options."""
        with single_threaded_inference():
            return self.network.for_search(normalised_hypotheses(options, self.keep_case))


@contextmanager
def single_threaded_inference() -> Iterator[None]:
    """A context in which torch keeps no gradients and works only on the calling thread.

    The runner's batches already keep every core busy. OpenMP's limit is each thread's own.
    """
    torch.get_num_threads()  # a thread's first call into torch sets its limit, so that goes first
    with threadpool_limits(1, "openmp"), torch.inference_mode():
        yield
