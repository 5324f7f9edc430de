"""What a recipe asks for. All of it is checked before any work starts."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

from upath import UPath

from ...etl.readers.annotated_corpus import CorpusFiles
from ...etl.runtime.files.manifests import verify_folder
from ...schemas.errors import check_choice
from ...schemas.models import MODELS, check_model
from ...schemas.settings import (
    METRICS,
    DecoderTuneSettings,
    ExtractSettings,
    Settings,
    TuneSettings,
)
from ...scoring.reports.tables import AVERAGE, Comparison
from ...training.sequences.bilingual import parse_labellings
from .sections import Section
from .testsets import SentenceSet, read_set

_PARTS = ("corpus", "sets", "models", "search", "systems", "tuning", "tables")
_LIMITS = ("pop_limit", "distortion_limit", "table_limit", "nbest_size")


@dataclass(frozen=True)
class System:
    search: list[str] | None  # the models in the decoder; None for the sets' own lists
    rescore: list[str]
    tune: bool
    limits: dict[str, int]


@dataclass(frozen=True)
class Recipe:
    title: str
    metrics: list[str]
    tuning: dict[str, Any]  # keywords of `tune`, with `runs` and `tokenize`
    corpus: dict[str, Any]  # keywords of `extract`
    sets: dict[str, SentenceSet]
    models: dict[str, dict[str, Any]]  # keywords of `train`, or a finished `folder`
    systems: dict[str, System]
    comparisons: list[Comparison]


def read_recipe(file: UPath) -> Recipe:
    top = Section.read(file)
    top.allow(["title", "metrics", *_PARTS])
    for kind in ("sets", "models", "systems"):
        for name, section in top.children(kind).items():
            usable = name.isprintable() and name[:1] not in "." and not set(name) & set("/\\")
            section.require(usable and len(name.encode()) < 200, "it must do as a file's name")
    top.child("tuning").allow([*(option.name for option in fields(TuneSettings)), "rounds"])
    tuning = {"runs": 3, "tokenize": "13a"} | _settings(top.child("tuning"), DecoderTuneSettings())
    corpus = _corpus(top.child("corpus"))
    sets = _sets(top, corpus)
    models = {name: {"model": name} for name in MODELS}
    models |= {name: _model(name, section) for name, section in top.children("models").items()}
    top.child("search").allow(_LIMITS)
    limits = _settings(top.child("search"), DecoderTuneSettings())
    sections = top.children("systems")
    systems = {name: _system(section, models, limits) for name, section in sections.items()}
    top.require(systems, "give at least one [systems.NAME]")
    metrics = top.names("metrics", METRICS) or ["BLEU", "TER"]
    comparisons = _comparisons(top, systems, sets)
    return Recipe(
        top.get("title", file.stem), metrics, tuning, corpus, sets, models, systems, comparisons
    )


def _settings(section: Section, settings: Settings, *own_keys: str) -> dict[str, Any]:
    section.allow([*own_keys, *(option.name for option in fields(settings))])
    for key, value in section.others(*own_keys).items():
        with section.at(key):
            settings.with_overrides({key: value})
    return section.others(*own_keys)


def _corpus(section: Section) -> dict[str, Any]:
    roles = CorpusFiles._fields
    corpus = _settings(section, ExtractSettings(), *roles)
    corpus |= {role: section.path(role) for role in roles if role in section.values}
    section.require("target" in corpus, "give the corpus's target")
    parsed = "source" in corpus and corpus.get("language")
    section.require("trees" in corpus or parsed, "give its trees, or its source and language")
    is_package = corpus.get("parser") == "spacy" and corpus.get("parser_model", "").isidentifier()
    if corpus.get("parser_model") and not is_package:
        corpus["parser_model"] = str(section.path("parser_model", folder=True))
    return corpus


def _sets(top: Section, corpus: dict[str, Any]) -> dict[str, SentenceSet]:
    sections = top.children("sets")
    sets = {name: read_set(section, corpus.get("raw", False)) for name, section in sections.items()}
    for name, section in sections.items():
        section.require(name != AVERAGE, "that is the name of the sets' mean")
        section.require(
            sets[name].trees or corpus.get("language"), "give its trees, or the corpus's language"
        )
        if "dev" in section.values or not any(each.dev == name for each in sets.values()):
            with section.at("dev"):
                check_choice("set to tune on:", sets[name].dev, sets)
    return sets


def _model(name: str, section: Section) -> dict[str, Any]:
    if folder := section.path("folder", folder=True):
        section.allow(["folder"])
        with section.at("folder"):
            return {"folder": folder, "model": verify_folder(folder, "model").settings["model"]}
    model = section.get("model", name)
    with section.at("model"):
        check_model(model)
    with section.at("preset"):
        check_model(model, section.get("preset", "auto"))
    for key, value in section.others("model", "preset").items():
        with section.at(key):
            check_model(model, keywords=[key])
            section.require(key not in ("runner", "deepspeed"), f"give it as --{key}", key)
            if key == "labelling":
                parse_labellings("+".join(section.names(key)))
            elif key != "text":
                MODELS[model].settings.from_stored({key: value})
    texts = {"text": section.paths("text")} if "text" in section.values else {}
    return section.values | {"model": model} | texts


def _system(section: Section, models: dict[str, dict[str, Any]], usual: dict[str, int]) -> System:
    section.allow(["search", "rescore", "tune", *_LIMITS])
    limits = _settings(section, DecoderTuneSettings(), "search", "rescore", "tune")
    search, rescore = section.names("search", models), section.names("rescore", models)
    decodes, tune = "search" in section.values, section.get("tune", True)
    for name in search:
        message = f"{name} scores whole translations only: list it under rescore"
        section.require(MODELS[models[name]["model"]].in_search, message, "search")
    section.require(decodes or not limits, "the decoder's limits need a search")
    section.require(tune or not (decodes or rescore), "a system with models must be tuned", "tune")
    return System(search if decodes else None, rescore, tune, usual | limits)


def _comparisons(
    top: Section, systems: dict[str, System], sets: dict[str, SentenceSet]
) -> list[Comparison]:
    """Systems that no table names get one more, beside the first system."""
    tests = [name for name in sets if all(each.dev != name for each in sets.values())]
    top.require(tests, "give a set to tune on, [sets.dev], and at least one to test on", "sets")

    def comparison(title: str, section: Section, names: list[str]) -> Comparison:
        decodes = all(systems[name].search is not None for name in names)
        usable = [s for s in tests if decodes or (sets[s].nbest and sets[sets[s].dev].nbest)]
        chosen = section.names("sets", tests) or usable
        message = "a system without a search needs an nbest in its test sets and their dev sets"
        section.require(chosen and set(chosen) <= set(usable), message)
        return Comparison(title, names, chosen)

    found = []
    for title, section in top.children("tables").items():
        section.allow(["systems", "sets", "rivals", "against"])
        section.require(names := section.names("systems", systems), "give its systems")
        section.get("against", "")
        rivals, against = section.names("rivals", names), "".join(section.names("against", names))
        found.append(comparison(title, section, names)._replace(rivals=rivals, against=against))
    if rest := [name for name in systems if all(name not in each.systems for each in found)]:
        names = list(dict.fromkeys([next(iter(systems)), *rest]))
        section = replace(top.child("systems"), values={})
        found.append(comparison("Other systems" if found else "Systems", section, names))
    return found
