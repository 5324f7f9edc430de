"""The recipe that `build` writes: its choice of models and limits for each effort."""

import json
from dataclasses import dataclass
from typing import Any

from upath import UPath

from ...etl.runtime.files.outputs import atomic_write
from ...schemas.build_settings import BuildSettings
from ...schemas.manifest import NO_PARSER
from .assessment import bleu_tokenizer

SYSTEM = "system"  # the name of the recipe's one system

# These were chosen on the dev set of the English-French benchmark: see docs/translating.md.
_SEARCH_MODELS = ["lm", "osm", "bilm"]
_TREE_MODEL = "dbilm"  # joins the search if the source has trees
_TEXT_MODEL = "lm-with-text"  # a second language model, so that tuning weighs the extra text
_LIMITS = {
    "quick": {"pop_limit": 60, "table_limit": 10, "distortion_limit": 6},
    "full": {"pop_limit": 200, "table_limit": 20, "distortion_limit": 6, "nbest_size": 40},
}
_TUNING = {"runs": 1, "method": "expected-bleu", "rounds": 6}
_BEST = {"epochs": 6, "dropout": 0.15, "vocabulary": 20_000}

Table = dict[str, Any]  # one table of a recipe


@dataclass(frozen=True, kw_only=True)
class RecipeFiles:
    """The files that a build's recipe names, by their keys in it."""

    corpus: dict[str, UPath]
    dev: dict[str, UPath]
    test: dict[str, UPath]
    texts: list[UPath]  # monolingual


def write_recipe(path: UPath, files: RecipeFiles, settings: BuildSettings) -> None:
    """Write the recipe of a build's one system, whose `settings.parser` is settled."""
    tokenizer = bleu_tokenizer(
        settings.target_language, settings.tokenized or "trees" in files.corpus
    )
    tables: dict[str, Table] = {
        "corpus": files.corpus | _corpus_keys(files, settings),
        "sets.dev": files.dev,
        "sets.test": files.test,
        "tuning": _TUNING | {"tokenize": tokenizer, "seed": settings.seed},
    }
    search = list(_SEARCH_MODELS)
    if "trees" in files.corpus or settings.parser != NO_PARSER:
        search.append(_TREE_MODEL)
    if files.texts:
        search.append(_TEXT_MODEL)
        tables[f"models.{_TEXT_MODEL}"] = {"model": "lm", "text": files.texts}
    system: Table = {"search": search} | _LIMITS[settings.effort]
    if settings.effort == "full":
        system["rescore"] = ["best"]
        tables["models.best"] = _BEST | {"seed": settings.seed}
    tables[f"systems.{SYSTEM}"] = system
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
