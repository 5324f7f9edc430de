"""The adapters for CTranslate2 and transformers, with the real t5-small."""

import pickle

import pytest

from dbics.schemas import DbicsError
from dbics.scoring import CTranslate2Engine, TransformersEngine, Translator, translate
from tests.serving import served
from tests.writing import flags, write

MODEL = "google-t5/t5-small"
PREFIX = "translate English to French:"
SOURCES = ["The house is wonderful.", "The function returns a list of all the giraffes."]


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    from ctranslate2.converters import TransformersConverter

    return TransformersConverter(MODEL).convert(str(tmp_path_factory.mktemp("t5") / "model"))


@pytest.fixture(scope="module")
def engine(converted):
    return CTranslate2Engine(converted, MODEL, PREFIX)


def test_both_adapters_give_the_models_best_translations(engine):
    lists = engine(SOURCES)
    assert lists[0][0].text == "La maison est merveilleuse."
    for ours, theirs in zip(lists, TransformersEngine(MODEL, prefix=PREFIX)(SOURCES), strict=True):
        assert len(ours) == len(theirs) == 4 and ours[0].text == theirs[0].text
        assert ours[0].score == pytest.approx(theirs[0].score, abs=0.05)
    assert pickle.loads(pickle.dumps(engine))(SOURCES) == lists and engine([]) == []


def test_translate_and_serve_give_what_python_does(dbics, small_system, converted, engine):
    expected = Translator(small_system, engine=engine).translate(SOURCES)
    assert expected != Translator(small_system).translate(SOURCES)
    options = flags(system=small_system, engine=f"ctranslate2:{converted}")
    options += flags(engine_tokenizer=MODEL, engine_prefix=PREFIX)
    assert dbics("translate", *options, input="\n".join(SOURCES)).stdout.splitlines() == expected
    with served(*options) as server:
        assert server.translate(SOURCES)["translatedText"] == expected


def test_a_wrong_engine_is_refused(small_system, converted, tmp_path):
    files = {"source": write(tmp_path / "en", SOURCES[0]), "out": tmp_path / "out"}
    refusals = {
        "marian:model": "kind of engine",
        "transformers": "name the engine's model",
        f"ctranslate2:{tmp_path}": "cannot load the engine",
        f"ctranslate2:{converted}": "--engine-tokenizer",
    }
    for name, cause in refusals.items():
        with pytest.raises(DbicsError, match=cause):
            translate(system=small_system, **files, engine=name)
    assert not files["out"].exists()
