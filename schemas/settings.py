"""Each job's settings. A field here is also a flag of the job's command."""

from dataclasses import Field, dataclass, field, fields, replace
from os import PathLike
from typing import Any, Self, TypeVar

from .errors import DbicsError, check_choice
from .limits import MAX_BEAM_WIDTH, MAX_DISTORTION, MAX_ORDER, MAX_PHRASE_WORDS, MAX_TOKENS

DEVICES = ("auto", "cpu", "cuda")
METRICS = ("BLEU", "TER", "chrF")
# sacrebleu's, for BLEU
TOKENIZERS = (
    "none",
    "13a",
    "intl",
    "zh",
    "char",
    "ja-mecab",
    "ko-mecab",
    "spm",
    "flores101",
    "flores200",
)
# BLEU's default tokeniser follows the text, in every command.
AUTO_TOKENIZER = "auto"
TOKENIZER_OF_TOKENS = "none"  # for a decoder's tokens, which are counted as they are
TOKENIZER_OF_TEXT = "13a"  # for finished translations
_TUNING_METHODS = ("mert", "expected-bleu")
_SEGMENTERS = ("unicode", "moses")
# The ways to combine the links of the two directions of alignment. The first is the default.
SYMMETRISATIONS = (
    "grow-diag-final-and",
    "grow-diag-final",
    "grow-diag",
    "intersection",
    "union",
    "forward",
    "reverse",
)
_MAX_SEED = 2**32 - 1  # the largest that every generator of random numbers in use accepts

PROTECT_HELP = "A regular expression for more text that must come out unchanged. It repeats."
# What declares a `protect` field, whose default is a new list.
PROTECT_METADATA = {"about": PROTECT_HELP, "allowed": None, "metavar": "REGEX"}

BaseSettings = TypeVar("BaseSettings", bound="Settings")


def option(default: Any, about: str, allowed: tuple[Any, ...] | None = None) -> Any:
    """Declare a field of a `Settings` class.

    `about` is its flag's help. `allowed` is a string's choices, or a number's least and greatest
    value.
    """
    return field(default=default, metadata={"about": about, "allowed": allowed})


def seed_option() -> Any:
    """Declare the `seed` field of a job that draws at random."""
    return option(1, "Seed of every random choice.", (0, _MAX_SEED))


def literal_option() -> Any:
    """Declare the `literal` field of a model in which dbics departs from the paper."""
    return option(False, "dbicslm, dbicsnnlm: the paper's model, without dbics's changes.")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The base of every job's settings. A value of the wrong type or range cannot be built."""

    def __post_init__(self) -> None:
        """Refuse the first field whose value is not allowed."""
        for setting in fields(self):
            _check_value(setting, getattr(self, setting.name))

    @classmethod
    def from_stored(cls, values: dict[str, Any]) -> Self:
        """The settings in a manifest. A missing field has its default; other keys are ignored."""
        names = {setting.name for setting in fields(cls)}
        return cls(**{name: value for name, value in values.items() if name in names})

    def with_overrides(self, values: dict[str, Any]) -> Self:
        """A copy with a user's values in place. An unknown name is refused; a path becomes text."""
        names = [setting.name for setting in fields(self)]
        overrides = {}
        for name, value in values.items():
            check_choice("setting", name, names)
            overrides[name] = str(value) if isinstance(value, PathLike) else value
        return replace(self, **overrides)

    def subset(self, base: type[BaseSettings]) -> BaseSettings:
        """These settings as an instance of one of their base classes, with only its fields."""
        return base(**{setting.name: getattr(self, setting.name) for setting in fields(base)})


def _is_of_type(value: Any, declared: Any) -> bool:
    """Whether a value will do for a field of this type. A whole number does for a float."""
    if declared == list[str]:
        return isinstance(value, list) and all(isinstance(each, str) for each in value)
    return isinstance(value, (int, float) if declared is float else declared)


def _check_value(setting: Field[Any], value: Any) -> None:
    """Refuse a value that is not of a setting's type, or not among its choices or in its range."""
    flag = setting.name.replace("_", "-")
    if not _is_of_type(value, setting.type):
        raise DbicsError(f"{flag} cannot be {value!r}")
    allowed = setting.metadata["allowed"]
    if not allowed:
        return
    if isinstance(value, str):
        check_choice(flag, value, allowed)
        return
    least, greatest = allowed
    if not least <= value <= greatest:
        raise DbicsError(f"{flag} must be from {least} to {greatest}, not {value}")


@dataclass(frozen=True, kw_only=True)
class TagSettings(Settings):
    """The settings of `tokenize`: the text's language, and the parser that tags it."""

    language: str = option("", "The text's language code, such as zh.")
    parser: str = option("stanza", "Which parser to run.", ("stanza", "spacy", "none"))
    parser_model: str = option("", "Stanza's model folder, or a spaCy package or folder.")
    parse_length: int = option(150, "Longer lines are parsed in pieces.", (1, MAX_TOKENS))
    segmenter: str = option("unicode", "What cuts the text, as in extract --raw.", _SEGMENTERS)


@dataclass(frozen=True, kw_only=True)
class ParseSettings(TagSettings):
    """The settings of `parse`, and of any job that may parse its source text."""

    # A folder's own segmenter takes the place of this default, which is for Moses's tables.
    segmenter: str = option("moses", "What cuts raw text where no parser does.", _SEGMENTERS)
    raw: bool = option(False, "Tokenise the text. Otherwise its tokens stay as they are.")


@dataclass(frozen=True, kw_only=True)
class CorpusSettings(Settings):
    """The settings of any job that reads a parallel corpus into shards."""

    skip_bad: bool = option(False, "Drop and count faulty pairs instead of stopping.")
    max_length: int = option(200, "Longer pairs are left out of training.", (1, MAX_TOKENS))
    shard_pairs: int = option(20_000, "Pairs in a shard.", (1, 200_000))


@dataclass(frozen=True, kw_only=True)
class UnitSettings(CorpusSettings):
    """The settings of `units`: how an aligned corpus is read."""

    keep_case: bool = option(False, "Tell upper from lower case.")
    one_based: bool = option(False, "The Pharaoh links count from 1.")


@dataclass(frozen=True, kw_only=True)
class ExtractSettings(ParseSettings, UnitSettings):
    """The settings of `extract`, which may parse a corpus before it reads it and draws noise."""

    segmenter: str = option("unicode", "What cuts --raw text.", _SEGMENTERS)
    target_language: str = option("", "The target's language, which --raw needs.")
    protect: list[str] = field(default_factory=list, hash=False, metadata=PROTECT_METADATA)
    split_compounds: bool = option(False, "With --raw: cut the target's compounds, if it has many.")
    no_units: bool = option(False, "Leave out the units and noise, which only dbicsnnlm reads.")
    noise: int = option(20, "IBM-1 draws stored for each unit.", (1, 200))
    ibm1_iterations: int = option(5, "Rounds of EM.", (1, 100))
    ibm1_vocabulary: int = option(50_000, "Words a side that IBM-1 tells apart.", (1, 10**7))
    seed: int = seed_option()


@dataclass(frozen=True, kw_only=True)
class AlignSettings(CorpusSettings):
    """The settings of `align`."""

    symmetrise: str = option(SYMMETRISATIONS[0], "How the directions combine.", SYMMETRISATIONS)
    ibm1_iterations: int = option(3, "Rounds of EM for IBM-1.", (1, 100))
    hmm_iterations: int = option(4, "Rounds of EM for the HMMs.", (1, 100))
    stem: int = option(5, "Letters of a word that count; 0 for all.", (0, 100))
    vocabulary: int = option(400_000, "Stems that are told apart.", (1, 10**7))


@dataclass(frozen=True, kw_only=True)
class CountSettings(Settings):
    """The settings of `train` for a counted model, which is an n-gram model over some tokens."""

    order: int = option(5, "Counted models: tokens in an n-gram.", (1, MAX_ORDER))
    prune: str = option("0", "Drop n-grams seen at most so often, by order, as in '0 0 1'.")
    labelling: str = option("Pos→Pos→Pos•Pos", "dbilm: what a token holds; + joins several.")
    classes: int = option(50, "dbilm: word classes, if the target has no tags.", (2, 1000))
    literal: bool = literal_option()
    unit_count: int = option(2, "dbicslm: a rarer unit backs off.", (1, 10**9))


@dataclass(frozen=True, kw_only=True)
class PhraseSettings(Settings):
    """The settings of `phrases`."""

    phrase_length: int = option(MAX_PHRASE_WORDS, "Most words on a side.", (1, MAX_PHRASE_WORDS))
    compact: bool = option(False, "Store the indexed corpus, and make rare pairs on demand.")


@dataclass(frozen=True, kw_only=True)
class SearchSettings(ParseSettings):
    """The limits of the decoder's search, and how its source text is parsed."""

    pop_limit: int = option(500, "Hypotheses that enter a stack.", (1, 20_000))
    distortion_limit: int = option(6, "The longest jump in the source.", (0, MAX_DISTORTION))
    table_limit: int = option(20, "Translations tried for a source phrase.", (1, 1000))
    nbest_size: int = option(1, "Over 1: a list of so many distinct translations.", (1, 1000))


@dataclass(frozen=True, kw_only=True)
class DecodeSettings(SearchSettings):
    """The settings of `decode`: those of the search and its second pass, and of finishing."""

    beam_width: int = option(12, "Prefixes that --rescore follows.", (1, MAX_BEAM_WIDTH))
    detokenize: bool = option(False, "Join punctuation to its words, and undo the escapes.")
    recase: bool = option(False, "Restore capitals.")
    target_language: str = option("", "For --detokenize, if the tables do not record it.")


@dataclass(frozen=True, kw_only=True)
class TuneSettings(Settings):
    """The settings of `tune` on a fixed n-best list."""

    method: str = option("mert", "With --tables the default is expected-bleu.", _TUNING_METHODS)
    runs: int = option(3, "MERT runs whose weights are averaged.", (1, 100))
    restarts: int = option(10, "Random starting points in a run.", (0, 1000))
    tokenize: str = option(AUTO_TOKENIZER, "BLEU's tokeniser.", (AUTO_TOKENIZER, *TOKENIZERS))
    seed: int = seed_option()


@dataclass(frozen=True, kw_only=True)
class DecoderTuneSettings(SearchSettings, TuneSettings):
    """The settings of `tune` with the decoder, which decodes and optimises in rounds."""

    method: str = option("expected-bleu", "What is maximised.", _TUNING_METHODS)
    nbest_size: int = option(100, "With --tables: translations a sentence and round.", (2, 1000))
    rounds: int = option(12, "With --tables: the most steps, each decoded.", (1, 100))
    shrinkage: float = option(0.0, "With --tables: how far to go back to the start.", (0, 1))
