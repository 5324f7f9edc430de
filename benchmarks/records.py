"""Results of long runs, kept in the repository so that none is needed twice.

A record holds the commit and the settings that made it, the system's costs, and the rank in Moses's
test list of each translation that it chose.
"""

import json
from functools import cache
from pathlib import Path

from benchmarks import corpus
from tests.plain import files
from tests.processes import succeed

FOLDER = Path(__file__).with_name("recorded")


@cache
def _candidates():
    found = {}
    for line in files.lines(corpus.file("test.nbest")):
        sentence, text, _ = line.split("|||", 2)
        found.setdefault(sentence, []).append(text.strip())
    return list(found.values())


def read(name):
    path = FOLDER / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else None


def write(name, translations, settings, costs):
    pairs = zip(_candidates(), files.lines(translations), strict=True)
    commit = succeed("git", "describe", "--always", "--dirty", cwd=FOLDER.parent).strip()
    record = {"commit": commit, "settings": settings, "costs": costs}
    record["ranks"] = [texts.index(text) for texts, text in pairs]
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{name}.json").write_text(json.dumps(record, separators=",:") + "\n")


def translations(name):
    return [texts[rank] for texts, rank in zip(_candidates(), read(name)["ranks"], strict=True)]
