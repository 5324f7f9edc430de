"""Text through a system whose words translate to themselves must come out as it went in."""

import random

import pytest

from dbics.jobs import build
from dbics.scoring import Translator, decode
from tests.plain import files
from tests.writing import write

WORDS = {
    "en": "the gate farmer economy grew close is late he said it at today see use in or python",
    "tr": "iyi ışık bir bu gün çok güzel ve ile deniz",
}
FRAMES = {
    "en": [
        "{} {} {}.",
        "{} {}, {}!",
        "{} “{}” {}.",
        "{}’s {} {}.",
        "{} {}: {}",
        "{} Python {} {}.",
    ],
    "tr": ["{} {} {}.", "{} İzmir {} {}.", "{} {}, {}!"],
}
LINES = {
    "en": [
        "“Close the gate!” he said. “It is late.”",
        "It’s the farmer’s gate.",
        "It's the farmer's gate.",
        "The U.S. economy grew at 5 p.m. today.",
        "See น้ำไม่ร้อน today.",
        "See می\u200cخواهم or ශ්\u200dරී today.",
        "See 医生买了汽车。",
        "%s: %d",
        "Use %s: %d, %(userName)s or {name}.",
        "<b>Save</b>",
        r"Use <b>the gate</b> in MyClass.__init__\n",
        "See https://docs.python.org/3/ today.",
        "Use a  gate (or [it]), he said... 😀",
        "E&xit",
    ],
    "tr": ["İzmir çok güzel.", "İyi bir ışık.", "Işık ve İzmir.", "BU IŞIK İYİ"],
}


@pytest.fixture(scope="module", params=WORDS)
def identity(request, tmp_path_factory):
    """A language, and its system."""
    language, folder, rng = request.param, tmp_path_factory.mktemp("identity"), random.Random(0)
    lines = []
    for _ in range(200):
        first, *others = rng.sample(WORDS[language].split(), 3)
        first = first.replace("i", "İ", 1) if first in ("iyi", "ile") else first.capitalize()
        lines.append(rng.choice(FRAMES[language]).format(first, *others) + "\n")
    text = write(folder / "text", "".join(lines))
    languages = {"source_language": language, "target_language": language}
    build(source=text, target=text, **languages, effort="quick", parser="none", out=folder / "out")
    return language, folder / "out"


def test_through_translate(identity):
    language, system = identity
    assert Translator(system).translate(LINES[language]) == LINES[language]


def test_through_decode(identity, tmp_path):
    language, system = identity
    source = write(tmp_path / "source", "\n".join(LINES[language]))
    task = {"tables": system / "tables", "source": source, "raw": True, "distortion_limit": 0}
    decode(**task, detokenize=True, recase=True, out=tmp_path / "out")
    assert list(files.lines(tmp_path / "out")) == LINES[language]
