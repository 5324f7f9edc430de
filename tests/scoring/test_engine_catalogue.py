"""A new kind of engine is one function and one line in the table."""

import json

from dbics.scoring import translate
from dbics.scoring.engines.adapters.catalogue import ENGINES
from tests.writing import write


def test_a_listed_engine_serves_translate(small_system, tmp_path, monkeypatch):
    asked = []

    def load_parrot(model, settings):
        def parrot(sentences):
            asked.extend((model, settings.engine_beam, sentence) for sentence in sentences)
            return [["Le perroquet dort."] for _ in sentences]

        return parrot

    monkeypatch.setitem(ENGINES, "parrot", load_parrot)
    source, out = write(tmp_path / "en", "The parrot sleeps.\n"), tmp_path / "fr"
    options = {"engine": "parrot:grey", "engine_beam": 2, "json": True}
    translate(system=small_system, source=source, out=out, **options)
    assert asked == [("grey", 2, "The parrot sleeps.")]
    assert json.loads(out.read_text())["text"] == "Le perroquet dort."
