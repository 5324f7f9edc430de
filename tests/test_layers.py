"""Imports run one way: between the five packages, between their layers, and between files."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter

import pytest

from tests.layers import LAYERS, MODULES, PACKAGES, imports, is_script
from tests.settings import ROOT


def own_imports(module):
    """The names that a file imports from dbics, without `dbics` itself."""
    return [name[1:] for name, _ in imports(module) if name[0] == "dbics"]


def test_only_a_script_imports_dbics_by_name():
    for module in MODULES:
        for name, is_relative in imports(module):
            assert name[0] not in PACKAGES, module
            assert name[0] != "dbics" or is_relative != is_script(module), module


def test_a_package_imports_only_those_below_it():
    upward = [
        f"{module} imports {name[0]}"
        for module in MODULES
        for name in own_imports(module)
        if PACKAGES.index(name[0]) > PACKAGES.index(module.parts[0])
    ]
    assert upward == []


@pytest.mark.parametrize("package", PACKAGES[1:])
def test_a_layer_imports_only_those_below_it(package):
    layers = LAYERS[package]
    upward = []
    for module in MODULES:
        layer = module.with_suffix("").parts[1]
        if module.parts[0] != package or layer == "__init__" or is_script(module):
            continue
        below = layers[: layers.index(layer) + 1]
        imported = {name[1] for name in own_imports(module) if name[0] == package}
        upward += [f"{module} imports {other}" for other in imported.difference(below)]
    assert upward == []


@pytest.mark.parametrize("depth", [3, 4, 5])
def test_no_folders_or_files_inside_a_layer_import_each_other(depth):
    files = {module.with_suffix("").parts for module in MODULES}
    graph = defaultdict(set)
    for module in MODULES:
        importer = module.with_suffix("").parts[:depth]
        for name in own_imports(module):
            file = tuple(name) if tuple(name) in files else tuple(name[:-1])
            graph[importer] |= {file[:depth]} - {importer}
    assert list(TopologicalSorter(graph).static_order())  # a cycle raises an error that names it


def test_only_scripts_lie_at_the_top_of_jobs():
    files = [path.relative_to(ROOT) for path in (ROOT / "jobs").glob("*.py")]
    assert [file.name for file in files if not is_script(file)] == ["__init__.py"]


def test_only_the_writing_layer_asks_how_a_corpus_was_cut():
    asking = [
        module
        for module in MODULES
        if re.search(r"\.(source|target)_segmenter\b", (ROOT / module).read_text())
    ]
    assert {module.parent.as_posix() for module in asking} == {"etl/writing"}
