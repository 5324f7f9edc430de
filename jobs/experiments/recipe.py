"""Reads what a recipe asks for. All of it is checked before any work starts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

from upath import UPath

from ...etl.extraction.additions import FILE_KEYWORDS
from ...etl.extraction.annotated_corpus import CorpusFiles
from ...etl.extraction.request import read_extract_settings
from ...etl.formats.corpora.reader import CorpusReader, open_corpus
from ...etl.formats.lines.blocks import read_lines
from ...schemas.corpus_settings import CorpusFileSettings
from ...schemas.errors import check_choice
from ...schemas.manifest import NO_PARSER
from ...schemas.settings import (
    AUTO_TOKENIZER,
    METRICS,
    TOKENIZER_OF_TEXT,
    DecoderTuneSettings,
    ExtractSettings,
    PhraseSettings,
    TuneSettings,
)
from ...scoring.evaluation.tokenisers import build_bleu, choose_tokeniser
from ...scoring.reports.tables import AVERAGE, Comparison
from .comparisons import read_comparisons
from .recipe_section import RecipeSection
from .sentence_sets import SentenceSet, lines_of, read_set
from .system_specs import ModelOptions, SystemSpec, read_models, read_systems

_KEYS = (
    "title",
    "metrics",
    "corpus",
    "phrases",
    "sets",
    "models",
    "search",
    "systems",
    "tuning",
    "tables",
)
# A fixed list has no use for these.
SEARCH_TUNING_KEYS = ("rounds", "shrinkage", "pop_limit", "table_limit")
_DEFAULT_METRICS = ("BLEU", "TER")
_DEFAULT_TUNING = {"runs": 3, "tokenize": AUTO_TOKENIZER}
_BATCH_PAIRS = 10_000
_MAX_NAME_BYTES = 200  # leaves room for suffixes within a file name's 255


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A checked recipe: the data, the models and the systems of an experiment, and its tables."""

    tuning: dict[str, Any]  # keywords of `tune`, always with `runs` and `tokenize`
    corpus: dict[str, Any]  # keywords of `extract`
    phrases: dict[str, Any]  # keywords of `phrases`
    sets: dict[str, SentenceSet]
    models: dict[str, ModelOptions]
    systems: dict[str, SystemSpec]
    # The rest is for the report.
    title: str = ""
    metrics: Sequence[str] = ()
    comparisons: Sequence[Comparison] = ()

    @property
    def has_trees(self) -> bool:
        """Whether the corpus has source trees. If so every set has, given or parsed."""
        return _has_trees(self.corpus)

    @property
    def target_language(self) -> str:
        """The language that raw references are tokenised as. Without those it may be empty."""
        return self.corpus.get("target_language", "")

    def open_corpus(self) -> CorpusReader | None:
        """A reader of the corpus's pairs of texts, or None if its source comes as trees."""
        if "trees" in self.corpus:
            return None
        file_keys = ["corpus", *CorpusFiles._fields]
        keywords = {key: value for key, value in self.corpus.items() if key not in file_keys}
        _, file_settings = read_extract_settings(keywords, has_corpus="corpus" in self.corpus)
        return open_corpus(self.corpus.get("corpus", []), self.corpus, file_settings)

    def target_lines(self) -> Iterator[str]:
        """The texts of the corpus's target side."""
        corpus = self.open_corpus()
        if corpus is None:
            yield from read_lines(self.corpus["target"])
            return
        for pairs in corpus.batches(_BATCH_PAIRS):
            yield from pairs["target"].to_pylist()


def read_recipe(file: UPath) -> Recipe:
    """Read a recipe's TOML file. A fault is refused with its line."""
    recipe = RecipeSection.read(file)
    recipe.allow_only(_KEYS)
    _check_names(recipe)
    tuning = _read_tuning(recipe.child("tuning"))
    corpus = _read_corpus(recipe.child("corpus"))
    sets = _read_sets(recipe, corpus)
    if tuning["tokenize"] == AUTO_TOKENIZER:  # one choice serves all the sets, and both uses
        references = _reference_lines(sets.values())
        tuning["tokenize"] = choose_tokeniser(AUTO_TOKENIZER, references, TOKENIZER_OF_TEXT)
    models = read_models(recipe, sets)
    systems = read_systems(recipe, models, has_trees=_has_trees(corpus))
    metrics = recipe.names("metrics", METRICS) or list(_DEFAULT_METRICS)
    comparisons = read_comparisons(recipe, systems, sets)
    return Recipe(
        title=recipe.get("title", file.stem),
        metrics=metrics,
        tuning=tuning,
        corpus=corpus,
        phrases=recipe.child("phrases").settings(PhraseSettings()),
        sets=sets,
        models=models,
        systems=systems,
        comparisons=comparisons,
    )


def _check_names(recipe: RecipeSection) -> None:
    """Refuse a set, a model or a system whose name cannot be that of a file in the output."""
    for key in ("sets", "models", "systems"):
        for name, section in recipe.children(key).items():
            section.require(_is_file_name(name), "it must do as a file's name")


def _is_file_name(name: str) -> bool:
    """Whether a name makes a visible file, in the very folder that it is joined to."""
    if not name or name.startswith(".") or "/" in name or "\\" in name:
        return False
    return name.isprintable() and len(name.encode()) < _MAX_NAME_BYTES


def _read_tuning(section: RecipeSection) -> dict[str, Any]:
    """Read `[tuning]` as keywords of `tune`."""
    section.allow_only(
        [*(field.name for field in fields(TuneSettings)), *SEARCH_TUNING_KEYS, "init"]
    )
    tuning: dict[str, Any] = _DEFAULT_TUNING | section.settings(DecoderTuneSettings(), "init")
    if "init" in section.values:
        tuning["init"] = section.path("init")
    if tuning["tokenize"] != AUTO_TOKENIZER:
        with section.blaming("tokenize"):
            build_bleu(tuning["tokenize"])  # a missing extra or model shows before any job runs
    return tuning


def _reference_lines(sets: Iterable[SentenceSet]) -> list[list[str]]:
    """The lines of each reference of some sets."""
    texts = [text for sentence_set in sets for text in sentence_set.references]
    return [lines_of(text) for text in texts]


def _read_corpus(section: RecipeSection) -> dict[str, Any]:
    """Read `[corpus]` as keywords of `extract`, with its files as paths that exist."""
    file_keys = CorpusFiles._fields
    text_keys = ["source_language", *FILE_KEYWORDS]
    corpus = section.settings(ExtractSettings(), "corpus", *file_keys, *text_keys)
    corpus |= {key: section.path(key) for key in file_keys if key in section.values}
    corpus |= {key: section.get(key, "") for key in text_keys if key in section.values}
    if "source_language" in corpus:
        corpus["language"] = corpus.pop("source_language")
    if "corpus" in section.values:
        section.require(corpus.get("language"), "give the corpus's source_language")
        with section.blaming("corpus"):
            paths = section.files_or_folders("corpus")
            corpus["corpus"] = CorpusReader(paths, CorpusFileSettings()).paths
        corpus.setdefault("raw", True)
    else:
        _check_sides(section, corpus)
    if corpus.get("raw"):
        section.require(corpus.get("target_language"), "give the target_language of its raw text")

    parser_model = corpus.get("parser_model", "")
    is_spacy_package = corpus.get("parser") == "spacy" and parser_model.isidentifier()
    if parser_model and not is_spacy_package:
        corpus["parser_model"] = str(section.path("parser_model", folder=True))
    return corpus


def _check_sides(section: RecipeSection, corpus: dict[str, Any]) -> None:
    """Refuse a `[corpus]` that has a file for each side, but lacks one or cannot be parsed."""
    section.require("target" in corpus, "give the corpus's target")
    if _has_trees(corpus):
        can_be_parsed = "source" in corpus and corpus.get("language")
        message = 'give its trees, or its source and language, or its source and parser = "none"'
        section.require("trees" in corpus or can_be_parsed, message)
    else:
        message = 'with parser = "none", give its source and no trees'
        section.require("source" in corpus and "trees" not in corpus, message)
        if corpus.get("raw"):
            section.require(corpus.get("language"), "give the language of its raw source")


def _has_trees(corpus: dict[str, Any]) -> bool:
    """Whether these keywords of `extract` make a data folder with source trees."""
    return corpus.get("parser") != NO_PARSER


def _read_sets(recipe: RecipeSection, corpus: dict[str, Any]) -> dict[str, SentenceSet]:
    """Read each `[sets.NAME]`, and check that it can be prepared and has a set to tune on."""
    sections = recipe.children("sets")
    raw_by_default = corpus.get("raw", False)
    sets = {name: read_set(section, raw_by_default) for name, section in sections.items()}
    dev_names = {sentence_set.dev for sentence_set in sets.values()}
    for name, section in sections.items():
        section.require(name != AVERAGE, "that is the name of the sets' mean")
        needs_language = _has_trees(corpus) or sets[name].raw  # to parse it, or to tokenise it
        if needs_language and not sets[name].trees:
            section.require(corpus.get("language"), "give its trees, or the corpus's language")
        if sets[name].raw:
            section.require(corpus.get("target_language"), "give the corpus's target_language")
        if "dev" in section.values or name not in dev_names:
            with section.blaming("dev"):
                check_choice("set to tune on:", sets[name].dev, sets)
    return sets
