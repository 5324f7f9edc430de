"""The accelerators of a user interface's labels."""

import pytest

from dbics.etl.writing.segmentation.accelerators import (
    Accelerator,
    place_accelerator,
    split_accelerator,
    without_accelerators,
)
from dbics.etl.writing.segmentation.segmenter import Segmenter, join_tokens

is_word = {"Open", "As", "Exit", "Create", "file", "name", "filename", "key", "URL"}.__contains__


@pytest.mark.parametrize(
    ("label", "plain", "key"),
    [
        ("&File", "File", "&F"),
        ("E&xit", "Exit", "&x"),
        ("Find && &replace...", "Find && replace...", "&r"),
        ("_Open %s", "Open %s", "_O"),
        ("Save _As…", "Save As…", "_A"),
        ("E_xit", "Exit", "_x"),
        ("C~reate", "Create", "~r"),
        ("Pick a fi_le", "Pick a file", "_l"),
        ("_Open file_name", "Open file_name", "_O"),
        ("開く(&O)...", "開く...", "&O"),
    ],
)
def test_a_marker_is_taken_out(label, plain, key):
    assert split_accelerator(label, "", is_word)[:2] == (plain, Accelerator(*key))


@pytest.mark.parametrize("label", ["Host _name", "_Frobnicate", "U_RL", "Press any _key to go on."])
def test_a_doubtful_marker_counts_if_the_corpus_has_it(label):
    assert split_accelerator(label, "_", is_word).text == label.replace("_", "")
    assert split_accelerator(label, "&", is_word).text == label


@pytest.mark.parametrize(
    "text",
    ["R&D", "Date&Time", "Cut & paste", "Bad file_name", "MAX_SIZE", "In ~/Music", "To %NEW_NAME"],
)
def test_code_and_prose_stay_whatever_the_corpus_has(text):
    assert split_accelerator(text, "&_~", is_word).text == text


@pytest.mark.parametrize(
    "text",
    [
        *["R&D", "Q & A", "Fish &amp; chips", "http://a.example/?x&y", "Pass &x to it."],
        *["Py_buffer", "The _open method", "x._Open", "__Open__", "&One &Two", "`&x`"],
    ],
)
def test_other_text_stays(text):
    assert split_accelerator(text, "", is_word)[:2] == (text, None)


@pytest.mark.parametrize(
    ("pair", "plain"),
    [
        (("&File", "Fi&chier"), ("File", "Fichier")),
        (("_Open...", "開く(_O)..."), ("Open...", "開く...")),
        (("&Cut", "Couper &amp; coller"), ("Cut", "Couper &amp; coller")),
        (("Py_buffer", "Le Py_buffer"), ("Py_buffer", "Le Py_buffer")),
    ],
)
def test_training_sees_no_marker(pair, plain):
    assert without_accelerators(*pair) == plain


@pytest.mark.parametrize(
    ("pair", "plain"),
    [
        (("_Format", "_Format"), ("Format", "Format")),
        (("Line _width", "Linien~breite"), ("Line width", "Linienbreite")),
        (("Colour", "Fa_rbe"), ("Colour", "Farbe")),
        (("_Add %NEW_NAME", "%NEW_NAME _anlegen"), ("Add %NEW_NAME", "%NEW_NAME anlegen")),
    ],
)
def test_training_sees_none_of_the_corpus_s_markers_on_either_side(pair, plain):
    assert without_accelerators(*pair, markers="_~") == plain


@pytest.mark.parametrize(
    ("translation", "key", "label"),
    [
        ("Enregistrer sous", "&S", "Enregistrer &sous"),
        ("Datei", "_t", "Da_tei"),
        ("%s Файл", "&s", "%s &Файл"),
        ("開く...", "&o", "開く(&O)..."),
    ],
)
def test_a_marker_is_put_back(translation, key, label):
    tokens = Segmenter("en").split(translation).tokens
    assert join_tokens(place_accelerator(tokens, Accelerator(*key))) == label


def test_a_marker_prefers_the_translation_of_its_word():
    tokens = Segmenter("ru").split("Ширина линии").tokens
    assert join_tokens(place_accelerator(tokens, Accelerator("_", "L"), [1])) == "Ширина _линии"
