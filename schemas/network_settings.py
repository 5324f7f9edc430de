"""The settings of the neural models, and their presets.

Each family of models has a class with only the fields that it reads. A preset is a whole set of
values for one model, which the flags of `train` then override.
"""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from .settings import Settings, literal_option, option, seed_option

_CONTEXTS = ("tree", "window", "both", "word")
_UNBOUNDED = (0, 1e30)


def _hidden_width() -> Any:
    """The field for the size of a network's hidden layer, or of its LSTM's state."""
    return option(192, "Size of the hidden layer.", (1, 8192))


def _alpha() -> Any:
    """The field for the weight of log² Z in a self-normalising loss."""
    return option(0.1, "Weight of the self-normalisation term.", (0, 100))


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(Settings):
    """What the vocabularies, the training loop and the optimiser need of every neural model."""

    vocabulary: int = option(50_000, "Words a side; the rest are unknown.", (1, 10**7))
    min_count: int = option(2, "Rarer words are unknown.", (1, 10**9))
    epochs: int = option(2, "Passes over the data.", (1, 10_000))
    batch_units: int = option(512, "Units in a step, all ranks together.", (1, 10**6))
    optimizer: str = option("adam", "The update rule.", ("adam", "sgd"))
    learning_rate: float = option(1e-3, "Rate for all but embeddings.", _UNBOUNDED)
    embedding_rate: float = option(4e-3, "Rate for embeddings.", _UNBOUNDED)
    decay_share: float = option(0.5, "Last share of steps, in which rates fall to 0.", (0, 1))
    clip_norm: float = option(0.0, "Largest gradient norm; 0 for any.", _UNBOUNDED)
    bfloat16: bool = option(True, "Multiply in bfloat16, if the processor has it.")
    seed: int = seed_option()


@dataclass(frozen=True, kw_only=True)
class DBiCSNNLMSettings(NetworkSettings):
    """The settings of DBiCSNNLM. The defaults are its `cpu` preset."""

    history_width: int = option(96, "dbicsnnlm: size of a history unit's vectors.", (2, 4096))
    predicted_width: int = option(96, "dbicsnnlm: size of the next unit's vectors.", (1, 4096))
    hidden_width: int = _hidden_width()
    context: str = option("tree", "dbicsnnlm: what a unit knows of the source.", _CONTEXTS)
    word2vec: bool = option(False, "dbicsnnlm: start the embeddings from word2vec.")
    literal: bool = literal_option()
    noise: int = option(6, "dbicsnnlm: noise units whose words IBM-1 draws.", (1, 200))
    attested_noise: int = option(6, "dbicsnnlm: noise units that the corpus has.", (0, 200))
    later_units: int = option(4, "dbicsnnlm: next units that are noise too.", (0, 200))
    fresh_noise: bool = option(False, "dbicsnnlm: draw noise from IBM-1, not the stored pool.")
    alpha: float = _alpha()

    @classmethod
    def from_stored(cls, values: dict[str, Any]) -> Self:
        """The settings in a manifest. A model whose manifest does not say is the paper's."""
        return super().from_stored({"literal": True} | values)

    @property
    def needs_trees(self) -> bool:
        """Whether a unit's context is read from the source tree."""
        return self.context in ("tree", "both")


@dataclass(frozen=True, kw_only=True)
class EmbeddingSettings(NetworkSettings):
    """The settings of a network with one size of embedding: any but DBiCSNNLM.

    soul, jtrffnn and mturnn need no others.
    """

    embedding_width: int = option(160, "Size of the embeddings; not for dbicsnnlm.", (2, 4096))
    hidden_width: int = _hidden_width()

    @classmethod
    def from_stored(cls, values: dict[str, Any]) -> Self:
        """The settings in a manifest. Format version 1 has the embeddings' size by another name."""
        if "history_width" in values:
            values = values | {"embedding_width": values["history_width"]}
        return super().from_stored(values)


@dataclass(frozen=True, kw_only=True)
class SampledSettings(EmbeddingSettings):
    """The settings of a network whose output layer trains on a sample of words, as nnlm's does."""

    samples: int = option(600, "Words that a sampled softmax draws for a batch.", (1, 10**6))


@dataclass(frozen=True, kw_only=True)
class SelfNormalisedSettings(SampledSettings):
    """The settings of a network with a sampled, self-normalised softmax: nnjm or dbicsffnn."""

    alpha: float = _alpha()


@dataclass(frozen=True, kw_only=True)
class BestSettings(SelfNormalisedSettings):
    """The settings of `best`."""

    tree_layers: int = option(0, "best: layers of attention over the tree.", (0, 24))
    dropout: float = option(0.0, "best: share of values hidden in training.", (0, 0.9))
    near_words: int = option(0, "best: distances that kinship tells apart.", (0, 8))
    coverage: bool = option(False, "best: let untranslated words vote on the next one.")


DBICSNNLM_PRESETS = {
    "cpu": DBiCSNNLMSettings(),
    "gpu": DBiCSNNLMSettings(
        history_width=256,
        predicted_width=256,
        hidden_width=512,
        noise=10,
        attested_noise=10,
        batch_units=2048,
    ),
    "paper": DBiCSNNLMSettings(
        literal=True,
        noise=10,
        history_width=100,
        predicted_width=500,
        hidden_width=500,
        min_count=1,
        word2vec=True,
        epochs=10,
        batch_units=500,
        optimizer="sgd",
        learning_rate=1.0,
        embedding_rate=1.0,
        decay_share=0.0,
        clip_norm=1.0,
    ),
}

BEST_PRESETS = {
    "cpu": BestSettings(
        embedding_width=160,
        hidden_width=256,
        epochs=3,
        batch_units=768,
        learning_rate=2e-3,
        embedding_rate=6e-3,
        clip_norm=5,
    ),
    "gpu": BestSettings(
        embedding_width=512,
        hidden_width=768,
        dropout=0.2,
        samples=4000,
        epochs=6,
        batch_units=4096,
        clip_norm=5,
    ),
}

_SWAPS_SETTINGS = EmbeddingSettings(
    embedding_width=64,
    hidden_width=48,
    vocabulary=20_000,
    epochs=1,
    batch_units=1024,
    learning_rate=5e-3,
    embedding_rate=1e-2,
)
SWAPS_PRESETS = {"cpu": _SWAPS_SETTINGS, "gpu": _SWAPS_SETTINGS}  # it must stay quick to run

MTURNN_PRESETS = {
    "cpu": EmbeddingSettings(
        embedding_width=80,
        hidden_width=144,
        batch_units=1024,
        learning_rate=3e-3,
        embedding_rate=6e-3,
        clip_norm=5,
    ),
    "gpu": EmbeddingSettings(
        embedding_width=256, hidden_width=512, epochs=3, batch_units=2048, clip_norm=5
    ),
}

_Family = TypeVar("_Family", bound=EmbeddingSettings)


def feed_forward_presets(sized_for_cpu: _Family) -> dict[str, _Family]:
    """The presets of a feed-forward model, given the sizes and epochs of its `cpu` preset.

    A rival's are chosen so that it trains for about as long as DBiCSNNLM does. These models share
    all their other values.
    """
    cpu = replace(sized_for_cpu, batch_units=1024, learning_rate=2e-3, embedding_rate=6e-3)
    gpu = type(cpu)(embedding_width=192, hidden_width=512, epochs=3, batch_units=2048)
    if isinstance(gpu, SampledSettings):
        gpu = gpu.with_overrides({"samples": 4000})
    return {"cpu": cpu, "gpu": gpu}


NNJM_PRESETS = feed_forward_presets(SelfNormalisedSettings(embedding_width=96, epochs=3))
NNLM_PRESETS = feed_forward_presets(
    SampledSettings(embedding_width=128, hidden_width=256, epochs=4)
)
DBICSFFNN_PRESETS = feed_forward_presets(
    SelfNormalisedSettings(embedding_width=192, hidden_width=256, vocabulary=200_000, epochs=5)
)
SOUL_PRESETS = feed_forward_presets(EmbeddingSettings(embedding_width=80, hidden_width=176))
JTRFFNN_PRESETS = feed_forward_presets(EmbeddingSettings(embedding_width=48, hidden_width=128))
