"""The table of models, and what may be asked of each. Reading this loads none of them.

A new model is a class in a file of its own, and a line in `MODELS` that names the class. It then
trains, rescores and joins recipes like any other, and becomes a feature of the search.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any

from .errors import DbicsError, check_choice
from .labellings import parse_labellings
from .network_settings import (
    BEST_PRESETS,
    DBICSFFNN_PRESETS,
    DBICSNNLM_PRESETS,
    JTRFFNN_PRESETS,
    MTURNN_PRESETS,
    NNJM_PRESETS,
    NNLM_PRESETS,
    SOUL_PRESETS,
    SWAPS_PRESETS,
    DBiCSNNLMSettings,
    NetworkSettings,
)
from .settings import CountSettings, Settings

# The keywords of `train` that every counted model takes. The seed changes nothing for them.
_COUNTED_KEYWORDS = ("order", "prune", "like", "runner", "seed")
# Those that every network takes, beside its settings.
_NETWORK_KEYWORDS = ("like", "init", "max_steps", "deepspeed", "deepspeed_config", "tensorboard")


def _never(settings: Settings) -> bool:
    """The `needs_trees` of a model that can always learn from plain text."""
    return False


def _always(settings: Settings) -> bool:
    """The `needs_trees` of a model whose tokens hold the source's dependency contexts."""
    return True


def _context_needs_trees(settings: DBiCSNNLMSettings) -> bool:
    """The `needs_trees` of DBiCSNNLM."""
    return settings.needs_trees


def _labelling_needs_trees(settings: CountSettings) -> bool:
    """The `needs_trees` of `dbilm`: whether any of its labellings does."""
    return any(labelling.needs_trees for labelling in parse_labellings(settings.labelling))


@dataclass(frozen=True)
class ModelSpec:
    """What commands and recipes know of a model without importing its code."""

    # Its `Sequencer` or `Network`, as "module:Class". That is imported only when it is needed.
    class_path: str
    _: KW_ONLY
    literal_class_path: str = ""  # the network that its `literal` setting asks for instead
    presets: Mapping[str, NetworkSettings] = field(default_factory=dict)  # none if it is counted
    in_search: bool = True  # whether the decoder can use it, or it only rescores
    count_keywords: tuple[str, ...] = ()  # what a counted model takes that the others do not
    needs_trees: Callable[[Any], bool] = _never  # to train with these settings
    without_trees: str = ""  # how it can do without them, as advice to a user who has none

    @property
    def counted(self) -> bool:
        """Whether it is an n-gram model, and not a network."""
        return not self.presets

    @property
    def settings(self) -> type[Settings]:
        """The class of its settings."""
        return CountSettings if self.counted else type(self.presets["cpu"])

    @property
    def preset_names(self) -> list[str]:
        """The values of `preset` that `train` takes for it. A counted model ignores them."""
        if self.counted:
            return ["auto", "cpu", "gpu"]
        return ["auto", *self.presets]

    @property
    def keywords(self) -> list[str]:
        """The keywords of `train` that it takes, beyond those that every model takes."""
        if self.counted:
            return [*_COUNTED_KEYWORDS, *self.count_keywords]
        names = [option.name for option in fields(self.settings)]
        return [*names, *_NETWORK_KEYWORDS]


_NETWORKS = "dbics.training.networks"
_RIVALS = "dbics.training.networks.rivals"
_SEQUENCES = "dbics.training.sequences"

MODELS = {
    "best": ModelSpec(f"{_NETWORKS}.best.model:Best", presets=BEST_PRESETS, in_search=False),
    "dbicsnnlm": ModelSpec(
        f"{_NETWORKS}.dbics.model:DBiCSNNLM",
        literal_class_path=f"{_NETWORKS}.dbics.literal:LiteralDBiCSNNLM",
        presets=DBICSNNLM_PRESETS,
        needs_trees=_context_needs_trees,
        without_trees="use --context window",
    ),
    "swaps": ModelSpec(f"{_NETWORKS}.swaps.model:Swaps", presets=SWAPS_PRESETS),
    "nnjm": ModelSpec(f"{_RIVALS}.nnjm:NNJM", presets=NNJM_PRESETS),
    "nnlm": ModelSpec(f"{_RIVALS}.nnlm:NNLM", presets=NNLM_PRESETS),
    "dbicsffnn": ModelSpec(
        f"{_RIVALS}.dbicsffnn:DBiCSFFNN", presets=DBICSFFNN_PRESETS, needs_trees=_always
    ),
    "soul": ModelSpec(f"{_RIVALS}.soul:SOUL", presets=SOUL_PRESETS, in_search=False),
    "jtrffnn": ModelSpec(f"{_RIVALS}.jtrffnn:JTRFFNN", presets=JTRFFNN_PRESETS, in_search=False),
    "mturnn": ModelSpec(f"{_RIVALS}.mturnn:MTURNN", presets=MTURNN_PRESETS, in_search=False),
    "lm": ModelSpec(f"{_SEQUENCES}.sequencer:TargetWords", count_keywords=("text",)),
    "endlm": ModelSpec(f"{_SEQUENCES}.endings:WordEndings"),
    "bilm": ModelSpec(f"{_SEQUENCES}.bilingual:BilingualWords"),
    "dbilm": ModelSpec(
        f"{_SEQUENCES}.bilingual:BilingualTokens",
        count_keywords=("labelling", "classes"),
        needs_trees=_labelling_needs_trees,
        without_trees="use --labelling Lex*Lex or Lex*Pos",
    ),
    "osm": ModelSpec(f"{_SEQUENCES}.operations:Operations"),
    "dbicslm": ModelSpec(
        f"{_SEQUENCES}.units:UnitTokens",
        count_keywords=("literal", "unit_count"),
        needs_trees=_always,
    ),
}


def check_model(model: str, preset: str = "auto", keywords: Iterable[str] = ()) -> None:
    """Refuse an unknown model, and a preset or a keyword of `train` that it does not have."""
    check_choice("model", model, MODELS)
    check_choice(f"preset for {model}:", preset, MODELS[model].preset_names)
    models_taking = _models_by_keyword()
    for keyword in keywords:
        check_choice("setting", keyword, models_taking)
        if model not in models_taking[keyword]:
            flag = keyword.replace("_", "-")
            raise DbicsError(f"{flag} is for {', '.join(models_taking[keyword])}, not for {model}")


def _models_by_keyword() -> dict[str, list[str]]:
    """For each keyword of `train` that some model takes, the names of those that do."""
    models: dict[str, list[str]] = {}
    for name, spec in MODELS.items():
        for keyword in spec.keywords:
            models.setdefault(keyword, []).append(name)
    return models
