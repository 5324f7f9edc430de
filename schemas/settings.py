"""Each job's settings. A field here is also a flag of the job's command."""

from dataclasses import dataclass, field, fields, replace
from os import PathLike
from typing import Any, Self, TypeVar

from .errors import DbicsError, check_choice
from .limits import MAX_DISTORTION, MAX_ORDER, MAX_PHRASE_WORDS, MAX_TOKENS

METRICS = ("BLEU", "TER", "chrF")
TOKENIZERS = ("none", "13a", "intl", "zh", "char")
_METHODS = ("mert", "expected-bleu")
SYMMETRISATIONS = (
    "grow-diag-final-and",
    "grow-diag-final",
    "grow-diag",
    "intersection",
    "union",
    "forward",
    "reverse",
)

Part = TypeVar("Part", bound="Settings")


def _option(default: Any, about: str, allowed: tuple[Any, ...] | None = None) -> Any:
    """`allowed` is the choices for a string, or the least and the most for a number."""
    return field(default=default, metadata={"about": about, "allowed": allowed})


def _seed() -> Any:
    return _option(1, "Seed of every random choice.", (0, 2**32 - 1))


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Checks its fields when it is built."""

    def __post_init__(self) -> None:
        for option in fields(self):
            value, allowed = getattr(self, option.name), option.metadata["allowed"]
            name = option.name.replace("_", "-")
            kinds: Any = (int, float) if option.type is float else option.type
            if not isinstance(value, kinds):
                raise DbicsError(f"{name} cannot be {value!r}")
            if allowed and isinstance(value, str):
                check_choice(name, value, allowed)
            elif allowed and not allowed[0] <= value <= allowed[1]:
                raise DbicsError(f"{name} must be from {allowed[0]} to {allowed[1]}, not {value}")

    @classmethod
    def from_stored(cls, values: dict[str, Any]) -> Self:
        """From a manifest's settings. A field that they lack has its default."""
        return cls(**{each.name: values[each.name] for each in fields(cls) if each.name in values})

    def with_overrides(self, values: dict[str, Any]) -> Self:
        for name in values:
            check_choice("setting", name, (option.name for option in fields(self)))
        paths = {name: str(value) for name, value in values.items() if isinstance(value, PathLike)}
        return replace(self, **values | paths)

    def subset(self, kind: type[Part]) -> Part:
        """The settings of a class that this one derives from."""
        return kind(**{option.name: getattr(self, option.name) for option in fields(kind)})


@dataclass(frozen=True, kw_only=True)
class TagSettings(Settings):
    language: str = _option("", "The text's language code, such as zh.")
    parser: str = _option("stanza", "Which parser to run.", ("stanza", "spacy", "none"))
    parser_model: str = _option("", "Stanza's model folder, or a spaCy package or folder.")
    parse_length: int = _option(150, "Longer lines are parsed in pieces.", (1, MAX_TOKENS))


@dataclass(frozen=True, kw_only=True)
class ParseSettings(TagSettings):
    raw: bool = _option(False, "Tokenise the text. Otherwise its tokens stay as they are.")


@dataclass(frozen=True, kw_only=True)
class CorpusSettings(Settings):
    skip_bad: bool = _option(False, "Drop and count faulty pairs instead of stopping.")
    max_length: int = _option(200, "Longer pairs are left out of training.", (1, MAX_TOKENS))
    shard_pairs: int = _option(20_000, "Pairs in a shard.", (1, 200_000))


@dataclass(frozen=True, kw_only=True)
class UnitSettings(CorpusSettings):
    keep_case: bool = _option(False, "Tell upper from lower case.")
    one_based: bool = _option(False, "The Pharaoh links count from 1.")


@dataclass(frozen=True, kw_only=True)
class ExtractSettings(ParseSettings, UnitSettings):
    target_language: str = _option("en", "The target's language, for --raw.")
    noise: int = _option(20, "IBM-1 draws stored for each unit.", (1, 200))
    ibm1_iterations: int = _option(5, "Rounds of EM.", (1, 100))
    ibm1_vocabulary: int = _option(50_000, "Words a side that IBM-1 tells apart.", (1, 10**7))
    seed: int = _seed()


@dataclass(frozen=True, kw_only=True)
class AlignSettings(CorpusSettings):
    symmetrise: str = _option(SYMMETRISATIONS[0], "How the directions combine.", SYMMETRISATIONS)
    ibm1_iterations: int = _option(3, "Rounds of EM for IBM-1.", (1, 100))
    hmm_iterations: int = _option(4, "Rounds of EM for the HMMs.", (1, 100))
    stem: int = _option(5, "Letters of a word that count; 0 for all.", (0, 100))
    vocabulary: int = _option(400_000, "Stems that are told apart.", (1, 10**7))


@dataclass(frozen=True, kw_only=True)
class CountSettings(Settings):
    order: int = _option(5, "Counted models: tokens in an n-gram.", (1, MAX_ORDER))
    prune: str = _option("0", "Drop n-grams seen at most so often, by order, as in '0 0 1'.")
    labelling: str = _option("Pos→Pos→Pos•Pos", "dbilm: what a token holds; + joins several.")
    classes: int = _option(50, "dbilm: word classes, if the target has no tags.", (2, 1000))
    literal: bool = _option(False, "dbicslm: whole units only, with no back-off.")
    unit_count: int = _option(2, "dbicslm: a rarer unit backs off.", (1, 10**9))


@dataclass(frozen=True, kw_only=True)
class PhraseSettings(Settings):
    phrase_length: int = _option(MAX_PHRASE_WORDS, "Most words on a side.", (1, MAX_PHRASE_WORDS))


@dataclass(frozen=True, kw_only=True)
class SearchSettings(ParseSettings):
    pop_limit: int = _option(500, "Hypotheses that enter a stack.", (1, 20_000))
    distortion_limit: int = _option(6, "The longest jump in the source.", (0, MAX_DISTORTION))
    table_limit: int = _option(20, "Translations tried for a source phrase.", (1, 1000))
    nbest_size: int = _option(1, "Over 1: a list of so many distinct translations.", (1, 1000))


@dataclass(frozen=True, kw_only=True)
class DecodeSettings(SearchSettings):
    detokenize: bool = _option(False, "Join punctuation to its words, and undo the escapes.")
    recase: bool = _option(False, "Restore capitals.")
    target_language: str = _option("en", "The target's language, for --detokenize.")


@dataclass(frozen=True, kw_only=True)
class TuneSettings(Settings):
    method: str = _option("mert", "With --tables the default is expected-bleu.", _METHODS)
    runs: int = _option(3, "MERT runs whose weights are averaged.", (1, 100))
    restarts: int = _option(10, "Random starting points in a run.", (0, 1000))
    tokenize: str = _option("none", "sacrebleu's tokeniser for BLEU.", TOKENIZERS)
    seed: int = _seed()


@dataclass(frozen=True, kw_only=True)
class DecoderTuneSettings(SearchSettings, TuneSettings):
    method: str = _option("expected-bleu", "What is maximised.", _METHODS)
    nbest_size: int = _option(100, "With --tables: translations a sentence and round.", (2, 1000))
    rounds: int = _option(12, "With --tables: the most rounds of decoding.", (1, 100))
