"""The accelerators of a user interface's labels."""

import pytest

from dbics.etl.writing.segmentation.labels import (
    Accelerator,
    place_accelerator,
    split_accelerator,
    without_accelerators,
)
from dbics.etl.writing.segmentation.segmenter import Segmenter, join_tokens

is_word = {"Open", "As", "Exit"}.__contains__


@pytest.mark.parametrize(
    ("label", "plain", "key"),
    [
        ("&File", "File", "&F"),
        ("E&xit", "Exit", "&x"),
        ("Find && &replace...", "Find && replace...", "&r"),
        ("_Open %s", "Open %s", "_O"),
        ("Save _As…", "Save As…", "_A"),
        ("E_xit", "Exit", "_x"),
    ],
)
def test_a_marker_is_taken_out(label, plain, key):
    assert split_accelerator(label, is_word) == (plain, Accelerator(*key))


@pytest.mark.parametrize(
    "text",
    [
        *["R&D", "Q & A", "Fish &amp; chips", "http://a.example/?x&y", "Pass &x to it."],
        *["Py_buffer", "The _open method", "x._Open", "__Open__", "&One &Two", "`&x`"],
    ],
)
def test_other_text_stays(text):
    assert split_accelerator(text, is_word) == (text, None)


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
