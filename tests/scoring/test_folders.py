"""`translate` on a folder, and in place."""

import json

import pytest

from dbics.schemas.errors import DbicsError
from dbics.scoring import translate
from tests.writing import write

SENTENCE = "The function returns the value."
ENTRY = f'msgid "{SENTENCE}"\nmsgstr ""\n'


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_a_folder_becomes_a_folder(small_system, tmp_path):
    source, out = tmp_path / "in", tmp_path / "out"
    files = {
        "a/en.json": json.dumps([SENTENCE]),
        "b.md": SENTENCE,
        "c.pot": ENTRY,
        "d.html": SENTENCE,
    }
    others = {"a/de.json": "{}", "de.po": ENTRY, "e.yml": "a: b", ".git/f.md": "a"}
    for name, text in (files | others | {"z.json": "{"}).items():
        write(source / name, text)
    with pytest.raises(DbicsError, match=r"z\.json:1: malformed JSON"):
        translate(system=small_system, source=source, out=out)
    assert contents(out) == {}

    (source / "z.json").unlink()
    translate(system=small_system, source=source, out=out)
    written = contents(out)
    assert set(written) == {
        "a/fr.json",
        "a/.fr.json.dbics",
        "b.md",
        ".b.md.dbics",
        "c.po",
        "d.html",
    }
    assert all("fonction" in text for text in written.values())
    translate(system=small_system, source=source, out=out)
    assert contents(out) == written


def test_only_the_target_languages_catalogues_are_filled_in_place(small_system, tmp_path):
    others = {"de/LC_MESSAGES/a.po": ENTRY, "a.pot": ENTRY, "fr.json": '["Open"]'}
    for name, text in (others | {"fr/LC_MESSAGES/a.po": ENTRY}).items():
        write(tmp_path / name, text)
    assert translate(system=small_system, source=tmp_path, in_place=True)["lines"] == 1
    written = contents(tmp_path)
    assert translate(system=small_system, source=tmp_path, in_place=True)["lines"] == 0
    assert contents(tmp_path) == written
    assert "fonction" in written.pop("fr/LC_MESSAGES/a.po")
    assert written == others


@pytest.mark.parametrize(
    ("source", "keywords", "message"),
    [
        ("in", {}, "give a folder as --out"),
        ("in", {"out": "in/fr"}, "lies inside the input"),
        ("in", {"out": "in"}, "the input"),
        ("in", {"in_place": True}, "holds no PO or XLIFF file for fr"),
        ("in/a.md", {"in_place": True}, "--in-place is for PO and XLIFF"),
        ("in/a.md", {"in_place": True, "out": "b.md"}, "no --out"),
    ],
)
def test_a_source_is_never_lost(small_system, tmp_path, monkeypatch, source, keywords, message):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "in/a.md", SENTENCE)
    with pytest.raises(DbicsError, match=message):
        translate(system=small_system, source=source, **keywords)
    assert contents(tmp_path) == {"in/a.md": SENTENCE}
