"""Reads a recipe's `[tables.TITLE]`: which systems the report compares, and on which sets."""

from dataclasses import replace

from ...scoring.reports.tables import Comparison
from .recipe_section import RecipeSection
from .sentence_sets import SentenceSet
from .system_specs import SystemSpec


def read_comparisons(
    recipe: RecipeSection, systems: dict[str, SystemSpec], sets: dict[str, SentenceSet]
) -> list[Comparison]:
    """The report's tables. Systems that no table names get one more, beside the first system."""
    dev_names = {sentence_set.dev for sentence_set in sets.values()}
    test_names = [name for name in sets if name not in dev_names]
    message = "give a set to tune on, [sets.dev], and at least one to test on"
    recipe.require(test_names, message, "sets")

    comparisons = []
    compared = set()
    for title, section in recipe.children("tables").items():
        section.allow_only(["systems", "sets", "rivals", "against"])
        names = section.names("systems", systems)
        section.require(names, "give its systems")
        against = section.get("against", "")
        rivals = section.names("rivals", names)
        section.names("against", names)  # refuses a system that is not in the table
        tests = _test_sets(section, [systems[name] for name in names], test_names, sets)
        comparisons.append(
            Comparison(title=title, systems=names, sets=tests, rivals=rivals, against=against)
        )
        compared.update(names)

    if any(name not in compared for name in systems):
        baseline, *others = systems
        names = [baseline, *(name for name in others if name not in compared)]
        # A table without keys, whose faults are blamed on the line of the first system.
        section = replace(recipe.child("systems"), values={})
        tests = _test_sets(section, [systems[name] for name in names], test_names, sets)
        title = "Other systems" if comparisons else "Systems"
        comparisons.append(Comparison(title=title, systems=names, sets=tests))
    return comparisons


def _test_sets(
    section: RecipeSection,
    systems: list[SystemSpec],
    test_names: list[str],
    sets: dict[str, SentenceSet],
) -> list[str]:
    """The test sets of one table: those it names, or else all on which its systems can run."""
    if all(system.search is not None for system in systems):
        usable = test_names
    else:
        usable = [name for name in test_names if sets[name].nbest and sets[sets[name].dev].nbest]
    names = section.names("sets", test_names) or usable
    message = "a system without a search needs an nbest in its test sets and their dev sets"
    section.require(names and set(names) <= set(usable), message)
    return names
