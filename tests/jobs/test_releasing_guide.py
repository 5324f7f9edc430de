"""The commands of the guide to a release, run as they are written on a small project."""

import json
import re
import subprocess

import polib
import pytest

from dbics.jobs.commands.cli import app
from dbics.scoring import filter_corpus
from tests import settings
from tests.writing import write

GUIDE = (settings.ROOT / "docs/guides/releasing.md").read_text()
NEW = "The function returns the value."
CORRECTION = "La fonction rend sa valeur."
LANGUAGES = {"source_language": "en", "target_language": "fr"}


@pytest.fixture
def project(memory_file, tmp_path):
    """Its JSON catalogues have most of a small memory, and its PO file has the rest."""
    pairs = [line.split("\t") for line in memory_file.read_text().splitlines()]
    for side, language in enumerate(["en", "fr"]):
        strings = {f"s{number}": pair[side] for number, pair in enumerate(pairs[20:200])}
        write(tmp_path / f"locales/{language}.json", json.dumps({"app": strings}, indent=2))
    entries = "\n".join(str(polib.POEntry(msgid=a, msgstr=b)) for a, b in pairs[:20])
    header = 'msgid ""\nmsgstr "Language: fr\\nContent-Type: text/plain; charset=UTF-8\\n"\n\n'
    write(tmp_path / "po/fr.po", header + entries)
    template = [str(polib.POEntry(msgid=text)) for text in [*(a for a, _ in pairs[:20]), NEW]]
    write(tmp_path / "po/app.pot", header.replace("fr", "") + "\n".join(template))
    write(tmp_path / "docs/en/index.md", f"# {NEW}\n")
    return tmp_path


def run(script):
    """Each line's exit status. dbics runs in this process, which saves starting it ten times."""
    statuses = []
    for line in script.splitlines():
        if line.startswith("dbics "):
            statuses.append(app(line.split()[1:], standalone_mode=False) or 0)
        else:
            statuses.append(subprocess.run(line, shell=True).returncode)
    return statuses


def section(title):
    return re.search(rf"(?s)\n## {title}\n.*?```sh\n(.*?)```", GUIDE)[1]


def edit(path, pattern, new):
    write(path, re.sub(pattern, new, path.read_text()))


@pytest.fixture
def _gettext():
    settings.program("msgmerge")


@pytest.mark.usefixtures("_gettext")
def test_a_release(project, monkeypatch):
    def succeeds(script):
        assert not any(run(script))

    monkeypatch.chdir(project)
    commit = "git add -A && git -c user.name=a -c user.email=a@example.org commit -qm a"
    succeeds("git init -q && echo system > .gitignore\n" + section("Build"))
    edit(project / "locales/en.json", '"app": {', f'"new": "{NEW}",\n  "app": {{')
    succeeds(section("Fill the new strings") + commit)
    assert run(section("Check in CI")) == [0, 0, 0, 0, 1, 1]

    edit(project / "locales/fr.json", '"new": ".*"', f'"new": "{CORRECTION}"')
    edit(project / "po/fr.po", "#, fuzzy\n", "")
    for review_file in project.glob("[dl]*/**/.*.dbics"):
        edit(review_file, "machine-made", "approved")
    succeeds("dbics translate --system system --source locales/en.json --out locales/fr.json")
    succeeds(section("Learn the corrections") + commit + "\n" + section("Check in CI"))
    assert CORRECTION in (project / "system/learnt.jsonl").read_text()


def test_filter_empties_the_strings_that_it_rejects(project):
    edit(project / "locales/fr.json", '"s7": ".*"', '"s7": "Un %s de trop"')
    outputs = {"out": project / "kept", "rejected": project / "rejected"}
    filter_corpus(project / "locales", **outputs, **LANGUAGES)
    given, kept, rejected = (
        json.loads((project / folder / "fr.json").read_text())["app"]
        for folder in ("locales", "kept", "rejected")
    )
    assert {key: kept[key] + rejected[key] for key in given} == given
    assert rejected["s7"] and sum(map(bool, kept.values())) > 150
    for folder in outputs.values():
        assert (folder / "en.json").read_bytes() == (project / "locales/en.json").read_bytes()
