"""The recipe of a build's one system, and the record of it that the system folder keeps."""

from typing import Any

import tomli_w
from upath import UPath

from ...schemas.manifest import NO_PARSER
from ..experiments.recipe import Recipe
from ..experiments.sentence_sets import DEFAULT_DEV, SentenceSet
from ..experiments.system_specs import SystemSpec
from . import defaults
from .defaults import Table
from .request import BuildRequest
from .traits import CorpusTraits

SYSTEM = "system"  # the name of the recipe's one system

_TREE_MODEL = "dbilm"  # joins the search if the source has trees
_TEXT_MODEL = "lm-with-text"  # a second language model, so that tuning weighs the extra text
_RECORD_HEADING = (
    "# The models and settings that dbics build chose.\n"
    "# To run them as an experiment, add the corpus's files, [sets.dev] and [sets.test].\n\n"
)


def make_recipe(
    request: BuildRequest, corpus_files: dict[str, UPath], dev: SentenceSet, traits: CorpusTraits
) -> Recipe:
    """The recipe that learns from a corpus, whose files are given as keywords of `extract`."""
    settings = request.settings
    search = defaults.search_models(traits)
    if request.has_trees or settings.parser != NO_PARSER:
        search[_TREE_MODEL] = {}
    if request.texts:
        search[_TEXT_MODEL] = {"model": "lm", "text": request.texts}
    rescore = defaults.rescoring_models(traits) if settings.effort == "full" else {}
    models = {
        name: {"model": name} | table | {"seed": settings.seed}
        for name, table in (search | rescore).items()
    }

    tuning = defaults.TUNING | {
        "rounds": defaults.TUNING_ROUNDS[settings.effort],
        "init": defaults.starting_weights(search),
        "shrinkage": defaults.shrinkage(dev.sentence_count),
        "tokenize": request.bleu_tokenizer,
        "seed": settings.seed,
    }
    limits = defaults.search_limits(settings.effort, traits)
    system = SystemSpec(search=list(search), rescore=list(rescore), tune=True, limits=limits)
    return Recipe(
        corpus=corpus_files | _corpus_settings(request),
        phrases={"compact": True},
        sets={DEFAULT_DEV: dev},
        models=models,
        systems={SYSTEM: system},
        tuning=tuning,
    )


def recipe_record(recipe: Recipe) -> str:
    """A build's recipe as TOML, without the files and the starting weights."""
    system = recipe.systems[SYSTEM]
    tables = {
        "corpus": _without(recipe.corpus, "source", "trees", "target"),
        "phrases": recipe.phrases,
        "tuning": _without(recipe.tuning, "init", "shrinkage"),
        "systems": {SYSTEM: {"search": system.search, "rescore": system.rescore} | system.limits},
        "models": {name: _without(options, "text") for name, options in recipe.models.items()},
    }
    return _RECORD_HEADING + tomli_w.dumps(tables)


def _corpus_settings(request: BuildRequest) -> Table:
    """The keywords of `extract` that say how the corpus's text is cut and parsed."""
    settings = request.settings
    keys: Table = {
        "language": settings.source_language,
        "target_language": settings.target_language,
        "no_units": True,
    }
    if settings.protect:
        keys["protect"] = settings.protect
    if not request.has_trees:
        keys["parser"] = settings.parser
        if settings.parser_model:
            keys["parser_model"] = settings.parser_model
    if request.is_raw:
        return keys | {"raw": True, "split_compounds": True}
    return keys | {"keep_case": True}


def _without(table: dict[str, Any], *keys: str) -> dict[str, Any]:
    """A table, less these keys."""
    return {key: value for key, value in table.items() if key not in keys}
