"""The recipe that `build` writes."""

import json
from dataclasses import dataclass

from upath import UPath

from ...etl.runtime.files.outputs import atomic_write
from ...schemas.build_settings import BuildSettings
from ...schemas.manifest import NO_PARSER
from ...scoring.evaluation.tokenisers import bleu_tokenizer
from ...scoring.nbest.weights import write_weights
from . import defaults
from .defaults import Table
from .traits import CorpusTraits

SYSTEM = "system"  # the name of the recipe's one system

_TREE_MODEL = "dbilm"  # joins the search if the source has trees
_TEXT_MODEL = "lm-with-text"  # a second language model, so that tuning weighs the extra text
_STARTING_WEIGHTS = "start.weights"


@dataclass(frozen=True, kw_only=True)
class RecipeFiles:
    """The files that a build's recipe names, by their keys in it."""

    corpus: dict[str, UPath]
    dev: dict[str, UPath]
    test: dict[str, UPath]
    texts: list[UPath]  # monolingual


def write_recipe(
    path: UPath, files: RecipeFiles, settings: BuildSettings, traits: CorpusTraits
) -> None:
    """Write the recipe of a build's one system, whose `settings.parser` is settled."""
    has_given_trees = "trees" in files.corpus
    search = defaults.search_models(traits)
    if has_given_trees or settings.parser != NO_PARSER:
        search[_TREE_MODEL] = {}
    if files.texts:
        search[_TEXT_MODEL] = {"model": "lm", "text": files.texts}
    rescore = defaults.rescoring_models(traits) if settings.effort == "full" else {}

    starting_weights = path.with_name(_STARTING_WEIGHTS)
    write_weights(starting_weights, defaults.starting_weights(search))
    tokenizer = bleu_tokenizer(settings.target_language, settings.tokenized or has_given_trees)
    tuning = {"init": starting_weights, "tokenize": tokenizer, "seed": settings.seed}
    system: Table = {"search": list(search), "rescore": list(rescore)}
    tables: dict[str, Table] = {
        "corpus": files.corpus | _corpus_keys(files, settings),
        "sets.dev": files.dev,
        "sets.test": files.test,
        "phrases": {"prune": traits.bears_pruning, "compact": True},
        "tuning": defaults.TUNING | tuning,
        f"systems.{SYSTEM}": system | defaults.search_limits(settings.effort, traits),
    }
    for name, model in (search | rescore).items():
        tables[f"models.{name}"] = model | {"seed": settings.seed}
    with atomic_write(path) as file:
        file.write(_as_toml(tables, path.parent).encode())


def _corpus_keys(files: RecipeFiles, settings: BuildSettings) -> Table:
    """The keys of `[corpus]` that say how its text is cut and parsed."""
    keys: Table = {
        "language": settings.source_language,
        "target_language": settings.target_language,
        "no_units": True,
    }
    if "trees" in files.corpus:
        return keys | {"keep_case": True}
    keys["parser"] = settings.parser
    if settings.parser_model:
        keys["parser_model"] = settings.parser_model
    return keys | ({"keep_case": True} if settings.tokenized else {"raw": True})


def _as_toml(tables: dict[str, Table], folder: UPath) -> str:
    """Tables as TOML, which spells these values as JSON does. A path in `folder` is relative."""

    def spell_path(path: UPath) -> str:
        """A path as the recipe names it."""
        return str(path).removeprefix(f"{folder}/")

    lines = []
    for name, table in tables.items():
        lines.append(f"[{name}]")
        for key, value in table.items():
            lines.append(f"{key} = {json.dumps(value, ensure_ascii=False, default=spell_path)}")
        lines.append("")
    return "\n".join(lines)
