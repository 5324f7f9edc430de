"""Reads what a recipe asks for. All of it is checked before any work starts."""

from dataclasses import dataclass, fields
from typing import Any

from upath import UPath

from ...etl.readers.annotated_corpus import CorpusFiles
from ...schemas.errors import check_choice
from ...schemas.manifest import NO_PARSER
from ...schemas.settings import METRICS, DecoderTuneSettings, ExtractSettings, TuneSettings
from ...scoring.reports.tables import AVERAGE, Comparison
from ...scoring.tokenisers import build_bleu
from .comparisons import read_comparisons
from .recipe_section import RecipeSection
from .sentence_sets import SentenceSet, read_set
from .system_specs import ModelOptions, SystemSpec, read_models, read_systems

_KEYS = ("title", "metrics", "corpus", "sets", "models", "search", "systems", "tuning", "tables")
_DEFAULT_METRICS = ("BLEU", "TER")
_DEFAULT_TUNING = {"runs": 3, "tokenize": "13a"}
_MAX_NAME_BYTES = 200  # leaves room for suffixes within a file name's 255


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A checked recipe: the data, the models and the systems of an experiment, and its tables."""

    title: str
    metrics: list[str]
    tuning: dict[str, Any]  # keywords of `tune`, always with `runs` and `tokenize`
    corpus: dict[str, Any]  # keywords of `extract`
    sets: dict[str, SentenceSet]
    models: dict[str, ModelOptions]
    systems: dict[str, SystemSpec]
    comparisons: list[Comparison]

    @property
    def has_trees(self) -> bool:
        """Whether the corpus has source trees. If so every set has, given or parsed."""
        return _has_trees(self.corpus)


def read_recipe(file: UPath) -> Recipe:
    """Read a recipe's TOML file. A fault is refused with its line."""
    recipe = RecipeSection.read(file)
    recipe.allow_only(_KEYS)
    _check_names(recipe)
    tuning = _read_tuning(recipe.child("tuning"))
    corpus = _read_corpus(recipe.child("corpus"))
    sets = _read_sets(recipe, corpus)
    models = read_models(recipe)
    systems = read_systems(recipe, models, has_trees=_has_trees(corpus))
    metrics = recipe.names("metrics", METRICS) or list(_DEFAULT_METRICS)
    comparisons = read_comparisons(recipe, systems, sets)
    return Recipe(
        title=recipe.get("title", file.stem),
        metrics=metrics,
        tuning=tuning,
        corpus=corpus,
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
    section.allow_only([*(field.name for field in fields(TuneSettings)), "rounds"])
    tuning: dict[str, Any] = _DEFAULT_TUNING | section.settings(DecoderTuneSettings())
    with section.blaming("tokenize"):
        build_bleu(tuning["tokenize"])  # a missing extra or model shows before any stage runs
    return tuning


def _read_corpus(section: RecipeSection) -> dict[str, Any]:
    """Read `[corpus]` as keywords of `extract`, with its files as paths that exist."""
    file_keys = CorpusFiles._fields
    corpus = section.settings(ExtractSettings(), *file_keys)
    for key in file_keys:
        if key in section.values:
            corpus[key] = section.path(key)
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

    parser_model = corpus.get("parser_model", "")
    is_spacy_package = corpus.get("parser") == "spacy" and parser_model.isidentifier()
    if parser_model and not is_spacy_package:
        corpus["parser_model"] = str(section.path("parser_model", folder=True))
    return corpus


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
        if "dev" in section.values or name not in dev_names:
            with section.blaming("dev"):
                check_choice("set to tune on:", sets[name].dev, sets)
    return sets
