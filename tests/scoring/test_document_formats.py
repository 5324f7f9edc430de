"""The table of document formats."""

import pytest

from dbics.schemas.errors import DbicsError
from dbics.scoring import Translator, translate
from dbics.scoring.documents.catalogue import DOCUMENT_FORMATS, DocumentFormat
from dbics.scoring.documents.segments import Segment
from tests.writing import write

SENTENCE = "The function returns the value."


def translate_values(document, languages, translate_segments):
    keys, values = zip(*(line.split("=") for line in document.text.splitlines()), strict=True)
    translations = [each.text for each in translate_segments(list(map(Segment, values)))]
    return "".join(f"{key}={text}\n" for key, text in zip(keys, translations, strict=True))


def test_a_new_format_needs_only_its_line_in_the_table(small_system, tmp_path, monkeypatch):
    monkeypatch.setitem(DOCUMENT_FORMATS, "keys", DocumentFormat([".keys"], translate_values))
    expected = f"file={Translator(small_system).translate(SENTENCE)}\n"
    assert SENTENCE not in expected
    for name, format in [("a.keys", None), ("a.txt", "keys")]:
        source = write(tmp_path / name, f"file={SENTENCE}\n".encode("utf-16"))
        translate(system=small_system, source=source, format=format, out=tmp_path / "out")
        assert (tmp_path / "out").read_bytes() == expected.encode("utf-16")


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("en.yml", "yaml2po"),
        ("strings.XML", "android2po"),
        ("Menu.strings.gz", "prop2po"),
        ("main.ftl", "fluent2po"),
        ("app.ts", "ts2po"),
        ("report.docx", "pandoc"),
        ("film.srt", "to PO or XLIFF"),
    ],
)
def test_a_structured_file_is_not_taken_for_text(tmp_path, name, command):
    with pytest.raises(DbicsError, match=f"{name}: .* Convert it .*{command}"):
        translate(system=tmp_path, source=write(tmp_path / name, "{}"), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
