"""The target's compounds: how they are learnt, cut, mended and joined."""

import pyarrow as pa
import pytest
from upath import UPath

from dbics.etl import extract
from dbics.etl.writing.morphology.compound_learning import count_target_words, learn_compounds
from dbics.etl.writing.preprocessing import load_preprocessor
from dbics.etl.writing.preprocessor import Finish
from dbics.etl.writing.punctuation import LinkedWords

WRITTEN = Finish(recase=True, detokenize=True)


@pytest.fixture(scope="module")
def german(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("german") / "data"
    languages = {"source_language": "en", "target_language": "de"}
    corpus = data / "catalogues/de/train/sw.po"
    extract(corpus, **languages, parser="none", split_compounds=True, out=out)
    return load_preprocessor(UPath(out))


@pytest.mark.parametrize(
    "text, words",
    [
        ("Tabellenformat", "tabellen￭ format"),
        ("Hintergrundtabellenformat", "hintergrund￭ tabellen￭ format"),
        ("HTML-Dokument", "html-￭ dokument"),
        ("Dokument einfügen", "dokument einfügen"),
        ("E-Mail", "e-mail"),
    ],
)
def test_a_compound_is_cut_into_words_of_the_corpus(german, text, words):
    (pair,) = german.cut_pairs([("Text", text)])
    assert " ".join(token.word for token in pair.target) == words


@pytest.mark.parametrize(
    "source, words, links, text",
    [
        ("Table format", "tabellen￭ format", "00 11", "Tabellenformat"),
        ("Edit the table format", "das tabellen￭ format bearbeiten", "10 21 32 03", None),
        ("Table format", "tabelle format", "00 11", "Tabellenformat"),
        ("Format table", "tabelle formatieren", "10 01", "Tabelle formatieren"),
        ("New table", "neue tabelle", "00 11", "Neue Tabelle"),
        ("HTML document", "html-￭ dokument", "00 11", "HTML-Dokument"),
        ("Without table", "ohne tabellen￭", "00 11", "Ohne Tabelle"),
        ("Table, text", "tabellen￭ , text", "00 11 22", "Tabelle, Text"),
        ("Table with text", "tabellen￭ mit text", "00 11 22", "Tabelle mit Text"),
    ],
)
def test_parts_are_joined_and_a_loose_modifier_is_a_word_again(german, source, words, links, text):
    (sentence,) = german.cut_sources([source])
    translation = LinkedWords(words.split(), [list(map(int, link)) for link in links.split()])
    finished = german.finish(sentence, translation, WRITTEN).text
    assert finished == (text or "Das Tabellenformat bearbeiten")


def test_french_has_too_few_compounds_to_cut(memory_file):
    sources, targets = zip(*(row.split("\t") for row in memory_file.open()), strict=True)
    counts = count_target_words("fr", pa.record_batch({"source": sources, "target": targets}))
    assert not learn_compounds(pa.table(counts)).modifiers
