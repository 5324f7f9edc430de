"""The weights for another engine's candidates, which stand on top of a system's own.

`System0` weighs the system's tuned score, as a log probability. Every other weight is added to that
of the feature with its name. So there are few to tune, and the defaults suit any system.

Weights for combining are of two kinds. `EditThreshold0` alone has the engine's text edited, and the
search's weights have it rebuilt.
"""

from typing import NamedTuple

from ...etl.runtime.files.paths import PathLike, as_path
from ...schemas.errors import DbicsError
from ..nbest.weights import Weights, read_weights

SYSTEM_NAME = "System0"
THRESHOLD_NAME = "EditThreshold0"
_RESCORING_PREFIX = "Rescoring"  # of the second set's names, where one file holds two sets
_COMBINING = "combining: make some with tune --candidates --combine"

# The defaults are rounded weights that were chosen for t5-small on the English-French dev set.
DEFAULT_RERANKING: Weights = {
    SYSTEM_NAME: [1.0],
    "BestOrder0": [0.0],
    "BestWords0": [0.0],
    "SystemAgreement0": [0.8],
    "EngineAgreement0": [2.2],
    "EngineScore0": [6.0],
    "EngineRank0": [0.2],
    "Length0": [0.2],
    "InverseLexical0": [0.35],
    "DirectLexical0": [-0.1],
    "LostSpans0": [0.0],
}
DEFAULT_SEARCH: Weights = {
    SYSTEM_NAME: [1.0],
    "WordPenalty0": [-0.1],
    "PhrasePenalty0": [0.15],
    "LM0": [0.0],
    "LMUnknown0": [0.4],
    "Agreement1gram0": [0.2],
    "Agreement2gram0": [0.6],
    "Agreement3gram0": [0.17],
    "Agreement4gram0": [0.1],
    "EnginePairs0": [0.05],
    "EngineNewWords0": [4.0],
}
DEFAULT_RESCORING: Weights = {
    SYSTEM_NAME: [1.0],
    "WordPenalty0": [-0.8],
    "PhrasePenalty0": [0.5],
    "LM0": [0.3],
    "LMUnknown0": [2.4],
    "Agreement1gram0": [0.35],
    "Agreement2gram0": [1.65],
    "Agreement3gram0": [0.55],
    "Agreement4gram0": [-0.2],
    "EnginePairs0": [0.3],
    "EngineNewWords0": [2.7],
    "BestOrder0": [0.65],
    "BestWords0": [0.55],
}


class CombiningWeights(NamedTuple):
    """The weights of the search that combines, and of its rescoring if the system has that."""

    search: Weights = DEFAULT_SEARCH
    rescoring: Weights = DEFAULT_RESCORING

    @classmethod
    def from_joined(cls, weights: Weights) -> "CombiningWeights":
        """The two sets in what `joined` gives. Others are refused."""
        search = {}
        rescoring = {}
        for name, values in weights.items():
            if name.startswith(_RESCORING_PREFIX):
                rescoring[name.removeprefix(_RESCORING_PREFIX)] = values
            else:
                search[name] = values
        _check_names(search, DEFAULT_SEARCH, _COMBINING)
        if not rescoring:
            return cls(search)
        _check_names(rescoring, DEFAULT_RESCORING, _COMBINING)
        return cls(search, rescoring)

    def joined(self) -> Weights:
        """Both sets as one, for a file."""
        prefixed = {_RESCORING_PREFIX + name: values for name, values in self.rescoring.items()}
        return self.search | prefixed


class EditingWeights(NamedTuple):
    """How sure an edit must be."""

    # The log odds that it gains. This is the least that spared right sentences in left-out sets.
    threshold: float = 1.25

    def joined(self) -> Weights:
        """The weights, for a file."""
        return {THRESHOLD_NAME: [self.threshold]}


def improving_weights(weights: Weights | None) -> EditingWeights | CombiningWeights:
    """The weights for editing, as by default, or for rebuilding. Any others are refused."""
    if weights is None:
        return EditingWeights()
    if THRESHOLD_NAME not in weights:
        return CombiningWeights.from_joined(weights)
    _check_names(weights, EditingWeights().joined(), _COMBINING)
    return EditingWeights(*weights[THRESHOLD_NAME])


def reranking_weights(weights: Weights | None) -> Weights:
    """These weights, or else the defaults. Weights for anything but reranking are refused."""
    if weights is None:
        return DEFAULT_RERANKING
    _check_names(weights, DEFAULT_RERANKING, "reranking: make some with tune --candidates")
    return weights


def _check_names(weights: Weights, defaults: Weights, purpose: str) -> None:
    """Refuse weights unless they have one number for each name of the defaults, and no others."""
    if {name: len(values) for name, values in weights.items()} != dict.fromkeys(defaults, 1):
        raise DbicsError(f"these weights are not for {purpose}")


def as_weights(given: PathLike | Weights | None) -> Weights | None:
    """Weights that a caller gave as they are, or as their file."""
    if given is None or isinstance(given, dict):
        return given
    return read_weights(as_path(given))
