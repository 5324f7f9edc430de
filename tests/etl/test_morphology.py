"""Unknown words that are regular forms or compounds of known ones."""

from itertools import product

import pytest
from upath import UPath

from dbics.etl.writing.morphology.endings import learn_endings
from dbics.etl.writing.morphology.known_words import KnownWord
from dbics.etl.writing.morphology.unknown_words import Morphology

TRANSLATIONS = {
    **{"table": "tableau", "tables": "tableaux", "window": "fenêtre", "windows": "fenêtres"},
    **{"loading": "chargement", "loaded": "chargé", "printing": "imprimer", "printed": "imprimé"},
    **{"folder": "dossier", "sorting": "tri", "python": "python", "user": "utilisateur"},
    **{"arbeit": "work", "platz": "place", "haus": "house", "tür": "door", "电": "electric"},
    **{"汽车": "car"},
}


def learnt(translations):
    return Morphology.learn({word: KnownWord(1, other) for word, other in translations.items()})


@pytest.mark.parametrize(
    ("word", "substitutes"),
    [
        ("folders", "folder"),
        ("sorted", "sorting"),
        ("user-folders", "user folder"),
        ("xyz-folder", "xyz folder"),
        ("haustür", "haus tür"),
        ("arbeitsplatz", "arbeit platz"),
        ("arbeitsplatztür", "arbeit platz tür"),
        ("电汽车", "电 汽车"),
        ("pythons", ""),  # the corpus copies python
        ("xyz-python", ""),
        ("folderish", ""),
        ("zanzibar", ""),
        ("haus" * 20, ""),
    ],
)
def test_substitutes(word, substitutes):
    assert learnt(TRANSLATIONS).substitutes(word) == substitutes.split()


def test_an_ending_counts_only_if_its_forms_translate_alike():
    unrelated = {"corn": "maïs", "corner": "coin", "moth": "mite", "mother": "mère", "hamm": "x"}
    assert learnt(unrelated).substitutes("hammer") == []


def test_a_word_of_its_own_is_never_taken_for_an_ending():
    translations = {"feld": "field", "feldtyp": "field", "datei": "file", "dateityp": "file"}
    known = {word: KnownWord(9, other) for word, other in translations.items()}
    assert learn_endings(known) == {"": ["typ"], "typ": [""]}
    assert learn_endings(known | {"typ": KnownWord(9, "type")}) == {}


@pytest.mark.parametrize("word", ["folder1", "user-folder1", "userfolder1", "slide"])
def test_a_number_is_never_taken_for_an_ending(word):
    numbered = {"table1": "tableau1", "window1": "fenêtre1", "slide1": "diapo1"}
    substitutes = learnt(TRANSLATIONS | numbered).substitutes(word)
    assert substitutes == (["user", "folder1"] if "-" in word else [])


def test_compounds_stay_whole_where_the_corpus_copies_them():
    parts = {word: word.upper() for word in ["get", "set", "file", "name", "path", "size", "line"]}
    compounds = ["".join(pair) for pair in product(parts, repeat=2) if pair != ("get", "size")]
    copied = {word: word for word in compounds}
    translated = {word: str(number) for number, word in enumerate(compounds)}
    assert learnt(parts | copied).substitutes("getsize") == []
    assert learnt(parts | translated).substitutes("getsize") == ["get", "size"]


def test_it_is_stored_whole(tmp_path):
    learnt(TRANSLATIONS).save(UPath(tmp_path))
    assert Morphology.load(UPath(tmp_path)) == learnt(TRANSLATIONS)
