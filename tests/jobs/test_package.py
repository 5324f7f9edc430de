import ast
import importlib
import os
import shutil
import sys
import zipfile
from collections import Counter

import pytest

from tests.layers import MODULES, PACKAGES
from tests.processes import succeed
from tests.settings import ROOT
from tests.writing import flags, write

RESOURCES = [
    path.relative_to(ROOT)
    for package in PACKAGES
    for path in (ROOT / package).rglob("*")
    if path.suffix in (".html", ".css", ".js", ".toml", ".pyi")
]


def definitions(module):
    """A file's own node, and those of all its classes and functions."""
    kinds = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
    nodes = ast.walk(ast.parse((ROOT / module).read_text()))
    return [node for node in nodes if isinstance(node, kinds)]


def needs_docstring(node):
    """A constructor shares its class's docstring, and an overload its implementation's."""
    if not isinstance(node, ast.FunctionDef):
        return True
    return node.name != "__init__" and "overload" not in map(ast.unparse, node.decorator_list)


def test_every_definition_has_a_docstring():
    undocumented = [
        f"{module}:{getattr(node, 'lineno', 1)}"
        for module in MODULES
        for node in definitions(module)
        if needs_docstring(node) and not ast.get_docstring(node)
    ]
    assert undocumented == []


def test_no_class_name_is_used_twice():
    uses = Counter(
        node.name.lstrip("_")
        for module in MODULES
        for node in definitions(module)
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in uses.items() if count > 1] == []


def test_the_help_loads_no_array_package():
    code = "import sys, dbics.jobs.commands.cli; print(*sys.modules)"
    assert not set(succeed(sys.executable, "-c", code).split()) & {"numpy", "pyarrow", "numba"}


def test_the_deepspeed_script_takes_the_flags_of_train(dbics):
    script_help = succeed(sys.executable, ROOT / "training/run.py", "--help")
    assert script_help == dbics("train", "--help").stdout


def test_every_public_name_is_in_the_manual():
    manual = (ROOT / "docs/reference/python.md").read_text()
    for package in PACKAGES:
        for name in importlib.import_module(f"dbics.{package}").__all__:
            assert f"`{name}" in manual


def test_scoring_and_the_command_need_no_heavy_package():
    code = "import sys, dbics.jobs.commands.cli; from dbics.scoring import *; print(*sys.modules)"
    loaded = set(succeed(sys.executable, "-c", code).split())
    assert not loaded & {
        "torch",
        "pyspark",
        "stanza",
        "spacy",
        "deepspeed",
        "gensim",
        "scipy.linalg",
    }


def test_translating_a_line_loads_only_what_it_needs(small_system, tmp_path):
    code = (
        "import atexit, sys; from dbics.jobs.commands.cli import main; "
        "atexit.register(lambda: print(*sys.modules)); main()"
    )
    source = write(tmp_path / "line.txt", "Open the file and read its first line.\n")
    given = flags(system=small_system, source=source, out=tmp_path / "out.txt")
    loaded = set(succeed(sys.executable, "-c", code, "translate", *given).split())
    assert "dbics.scoring.decoding.search" in loaded
    assert not loaded & {
        "polars",
        "sacrebleu",
        "sacremoses",
        "joblib",
        "jinja2",
        "scipy.optimize",
        "dbics.scoring.features.best",
        "dbics.scoring.features.dbicsnnlm",
        "dbics.scoring.filtering.scorer",
    }


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree's files, committed elsewhere."""
    copy = tmp_path_factory.mktemp("repository")
    for name in [*MODULES, *RESOURCES, "setup.cfg", "pyproject.toml", "README.md", "LICENSE"]:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    author = "-c", "user.name=dbics", "-c", "user.email="
    for command in (["init"], ["add", "."], [*author, "commit", "--message", "Copy"]):
        succeed("git", *command, cwd=copy)
    return copy


def test_the_wheel_holds_the_tree(repository, tmp_path):
    succeed(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, repository)
    (wheel,) = tmp_path.glob("*.whl")
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name}
    assert names == {f"dbics/{module}" for module in MODULES + RESOURCES}


def test_it_installs_from_git_and_runs_elsewhere(repository, toy, tmp_path, monkeypatch):
    url = f"git+{repository.as_uri()}"
    succeed(sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path, url)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert succeed("bin/dbics", "script", "extract") == f"{tmp_path}/dbics/jobs/extract_dbics.py\n"
    assert len(succeed("bin/dbics", "units", *flags(**toy)).splitlines()) == 2500


def test_a_run_that_compiles_says_so_once(dbics, real_lm, real_dev, tmp_path):
    command = "perplexity", "--model", real_lm, "--text", real_dev["en"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (dbics(*command, env=environment).stderr for _ in range(2))
    assert (first.count("compiling"), second.count("compiling")) == (1, 0)


KERNEL = """
from dbics.etl.runtime.kernels import kernel
from spans import Span

@kernel
def start_of(span):
    return span.start

print(start_of(Span(start=1, end=2)))
"""


def test_a_kernel_is_compiled_again_when_an_upgrade_changes_its_tuple(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    program = write(tmp_path / "program.py", KERNEL)
    for fields in ("start: int; end: int", "end: int; start: int"):
        write(tmp_path / "spans.py", f"import typing\nclass Span(typing.NamedTuple): {fields}\n")
        assert succeed(sys.executable, "-B", program) == "1\n"
