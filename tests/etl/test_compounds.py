"""The target's compounds: how they are learnt, cut, mended and joined."""

from types import SimpleNamespace

import pyarrow as pa
import pytest
from upath import UPath

from dbics.etl import extract
from dbics.etl.alignment.aligner import ALIGNER_FOLDER
from dbics.etl.writing.morphology.compound_learning import count_target_words, learn_compounds
from dbics.etl.writing.preprocessing import load_preprocessor
from dbics.etl.writing.preprocessor import Finish
from dbics.etl.writing.punctuation import LinkedWords
from dbics.etl.writing.segmentation.pairs import LinkedSentence
from dbics.scoring.engines.edits.linked_text import link_texts
from dbics.scoring.engines.edits.mending import find_translations
from dbics.scoring.learning.learnt_pair import as_analysed
from dbics.scoring.learning.learnt_phrases import LinkedCorpus
from dbics.scoring.learning.lessons import _new_words
from dbics.scoring.system.linking import PairLinker, with_compound_links

WRITTEN = Finish(recase=True, detokenize=True)


@pytest.fixture(scope="module")
def german_data(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("german") / "data"
    languages = {"source_language": "en", "target_language": "de"}
    corpus = data / "catalogues/de/train/sw.po"
    extract(corpus, **languages, parser="none", split_compounds=True, out=out)
    return UPath(out)


@pytest.fixture(scope="module")
def german(german_data):
    return load_preprocessor(german_data)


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


def test_an_engines_compound_translates_what_each_of_its_parts_does(german, german_data):
    linker = PairLinker(german_data / ALIGNER_FOLDER)
    system = SimpleNamespace(
        source_language="en", target_language="de", preprocessor=german, linker=linker
    )
    pairs = [("Table format of %s", "Tabellenformat von %s"), ("Table format", "")]
    linked, empty = link_texts(system, pairs)
    positions = {word.text: word.positions for word in linked.words}
    assert positions == {"Tabellenformat": {0, 1}, "von": {2}, "%s": {3}}
    assert not list(find_translations(linked, ["table"]))  # whose term would lose "format"
    assert not empty.words


def test_a_word_gains_only_linking_letters_as_a_modifier():
    heads = [f"teil{first}{second}" for first in "abcdefghijklmno" for second in "abcdefghijklmno"]
    words = dict.fromkeys(["arbeit", "wahl", *heads], 9)
    words |= dict.fromkeys(["arbeitauswahl", "arbeitumwahl", *(f"arbeits{h}" for h in heads)], 1)
    counts = pa.table({"word": list(words), "count": list(words.values())})
    assert set(learn_compounds(counts).modifiers) == {"arbeits"}


def test_a_new_compound_is_not_learnt_for_its_new_part_alone(german):
    (pair,) = german.cut_pairs([("Wallet color", "Geldbörsenfarbe")])
    linked = LinkedSentence(pair.source, pair.target, [(0, 0)])
    linked = with_compound_links(linked, german.known_words)
    assert linked.links == [(0, 0), (1, 0)]
    assert _new_words(LinkedCorpus.of([as_analysed(linked)]), german.known_words) == {}


def test_french_has_too_few_compounds_to_cut(memory_file):
    sources, targets = zip(*(row.split("\t") for row in memory_file.open()), strict=True)
    counts = count_target_words("fr", pa.record_batch({"source": sources, "target": targets}))
    assert not learn_compounds(pa.table(counts)).modifiers
