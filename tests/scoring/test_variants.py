"""A system on a program's strings: its own placeholders, its accelerators, and their variants."""

import pytest

from dbics.jobs import build
from dbics.schemas.errors import DbicsError
from dbics.scoring import Translator
from tests.writing import write

LANGUAGES = {"source_language": "en", "target_language": "fr", "effort": "quick"}
STRINGS = [
    ("_Paint the gate", "_Peindre la barrière"),
    ("Feed the _goats", "Nourrir les chèvres"),
    ("Shear the _sheep", "Tondre les _moutons"),
    ("Count the _hens", "Compter les _poules"),
    ("{owner} sold {animal}", "{animal} vendu par {owner}"),
    ("%d goats in <b>%s</b>", "%d chèvres dans <b>%s</b>"),
    *[
        (f"Greet [[{name}]] first", f"Saluer d'abord [[{name}]]")
        for name in ("user", "boss", "cook")
    ],
]


@pytest.fixture(scope="module")
def corpus(memory_file, tmp_path_factory):
    rows = memory_file.read_text().splitlines()[:150] + ["\t".join(pair) for pair in STRINGS]
    return write(tmp_path_factory.mktemp("strings") / "strings.tsv", "\n".join(rows) + "\n")


@pytest.fixture(scope="module")
def folder(corpus):
    build(corpus, out=corpus.parent / "system", protect=["the goats' gate"], **LANGUAGES)
    return corpus.parent / "system"


@pytest.fixture(scope="module")
def translator(folder):
    return Translator(folder)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("Paint the gate", "Peindre la barrière"),
        ("P_aint the gate", "Peindre l_a barrière"),
        ("&Shear the sheep", "Tondre le&s moutons"),
        ("Feed the _goats", "Nourrir les chèvres"),  # the memory's own entry stays as it is
        ("[X0X] sold [X13X]", "[X13X] vendu par [X0X]"),
        ("%(who)s sold %(what)s", "%(what)s vendu par %(who)s"),
        ("[X0X] goats in [X9X][X12X][X14X]", "[X0X] chèvres dans [X9X][X12X][X14X]"),
        ("Greet [[guest]] first", "Saluer d'abord [[guest]]"),
    ],
)
def test_the_memory_translates_a_variant(translator, source, target):
    (result,) = translator.translate_texts([source])
    assert (result.text, result.sentences[0].origin) == (target, "memory")


@pytest.mark.parametrize("source", ["%s sold %s", "{kind} goats in <b>%s</b>", "Paint_the gate"])
def test_a_text_that_needs_another_translation_is_no_variant(translator, source):
    (result,) = translator.translate_texts([source])
    assert result.sentences[0].origin == "search"


@pytest.mark.parametrize(
    "span",
    ["[[gate]]", "the goats' gate", "%GATE", "%gate%", ":gate", "#gate#", "%#@gate@", "%1%", "&&"],
)
def test_a_span_comes_out_once(translator, span):
    assert translator.translate(f"Count {span} first").count(span) == 1


def test_a_new_label_is_translated_as_its_plain_words_are(translator):
    plain, marked = translator.translate(["Count the sheep", "Count the shee_p"])
    assert marked.count("_") == 1
    assert marked.replace("_", "") == plain


def test_a_translator_protects_more(folder, translator):
    assert "sheep" not in translator.translate("Count the sheep")
    assert "sheep" in Translator(folder, protect=r"\bsh\w+").translate("Count the sheep")
    with pytest.raises(DbicsError, match="no regular expression"):
        Translator(folder, protect=["(sheep"])


def test_a_rebuilt_system_keeps_its_patterns(corpus, folder):
    assert build(corpus, out=folder, **LANGUAGES).settings["protect"] == ["the goats' gate"]
