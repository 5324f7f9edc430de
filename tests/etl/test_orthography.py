"""Case, spacing and apostrophes, learnt from a few pairs whose tokens are linked in order."""

from collections import Counter

import pyarrow as pa
import pytest
from upath import UPath

from dbics.etl.writing.orthography.linked_pair import LinkedPair
from dbics.etl.writing.orthography.orthography import Orthography, observe_orthography
from dbics.etl.writing.segmentation.segmenter import Segmenter, join_tokens
from dbics.schemas.arrow import WORD_COUNTS

CORPORA = {
    "fr": [
        ("The water is cold: drink!", "L’eau est froide\xa0: buvez\u202f!"),
        ("Open “the file” (now).", "Ouvrez «\xa0le fichier\xa0» (maintenant)."),
        ("DNA", "ADN"),
        ("Use Python, in English.", "Utilisez Python, en anglais."),
    ],
    "de": [
        ("Open the file.", "Öffne die Datei."),
        ("Messages", "Mitteilungen"),
        ("The house has a door: good.", "Das Haus hat eine Tür: gut."),
    ],
    "tr": [("It is good in Izmir.", "Bu çok iyi yer İzmir."), ("A good light", "Bir iyi ışık")],
    "zh": [
        ("Doctors buy cars, good.", "医生买汽车，好。"),
        ("Use Python tools.", "使用 Python 工具。"),
    ],
    "ja": [("Python it open.", "Pythonを開く。"), ("File of %s it open.", "ファイルの%sを開く。")],
}


def linked(source, target, language):
    """A pair, and its target's tokens."""
    source_tokens = Segmenter("en").split(source).tokens
    target_tokens = Segmenter(language).split(target).tokens
    assert len(source_tokens) == len(target_tokens), target_tokens
    links = [(position, position) for position in range(len(source_tokens))]
    words = [token.word for token in target_tokens]
    return LinkedPair.from_links(source_tokens, words, links), target_tokens


def learnt(pairs, language):
    counts = Counter()
    for source, target in pairs:
        counts.update(observe_orthography(*linked(source, target, language), "en"))
    contexts, choices = zip(*counts, strict=True)
    table = pa.table([list(contexts), list(choices), list(counts.values())], schema=WORD_COUNTS)
    return Orthography.from_counts(table, "en", language)


@pytest.mark.parametrize(
    ("language", "source", "target"),
    [
        ("fr", "Use the water: now!", "Utilisez l’eau\xa0: maintenant\u202f!"),
        ("fr", "Drink “the water”.", "Buvez «\xa0l’eau\xa0»."),
        ("fr", "the file (in English)", "le fichier (en anglais)"),
        ("fr", "Open The File", "Ouvrez le fichier"),
        ("fr", "OPEN THE FILE", "OUVREZ LE FICHIER"),
        ("fr", "Open Zanzibar, in PDF:", "Ouvrez Zanzibar, en PDF\xa0:"),
        ("fr", "Drink or use the genes", "Buvez ou utilisez l’ADN"),
        ("fr", "Open %s...", "Ouvrez %s..."),
        ("fr", "Open the file…", "Ouvrez le fichier…"),
        ("de", "The door has a file.", "Die Tür hat eine Datei."),
        ("de", "a house: good", "eine Haus: gut"),
        ("de", "file", "Datei"),
        ("de", "Open the messages.", "Öffne die Mitteilungen."),
        ("tr", "Good light", "İyi ışık"),
        ("tr", "Light in Izmir.", "Işık yer İzmir."),
        ("tr", "GOOD LIGHT", "İYİ IŞIK"),
        ("zh", "Doctors use tools, good.", "医生使用工具，好。"),
        ("zh", "Buy Linux cars.", "买 Linux 汽车。"),
        ("ja", "Linux of file it open.", "Linuxのファイルを開く。"),
        ("ja", "%d of %s it open.", "%dの%sを開く。"),
    ],
)
def test_folded_words_are_written_as_the_corpus_would(language, source, target):
    pair, _ = linked(source, target, language)
    assert join_tokens(learnt(CORPORA[language], language).finish(pair)) == target


def test_a_name_that_moves_to_the_start_keeps_its_case_if_the_corpus_does():
    def reversed_pair(source, target):
        pair, tokens = linked(source, target, "ja")
        return LinkedPair.from_links(pair.source, pair.words, [(0, 1), (1, 0)]), tokens

    choices = dict(observe_orthography(*reversed_pair("Open pip", "pip開く"), "en"))
    pair, _ = reversed_pair("Open numpy", "numpy開く")
    assert join_tokens(Orthography(choices, "en", "ja").finish(pair)) == "numpy開く"


def test_another_corpus_of_one_language_teaches_other_habits(tmp_path):
    learnt([("The water: drink!", "L'eau: buvez!")], "fr").save(UPath(tmp_path))
    pair, _ = linked("Use the water: now!", "Utilisez l’eau\xa0: maintenant\u202f!", "fr")
    assert join_tokens(Orthography.load(UPath(tmp_path), "en", "fr").finish(pair)) == (
        "Utilisez l'eau: maintenant!"
    )


def finished(orthography, source, target, links=None):
    tokens = Segmenter("en").split(source).tokens
    words = [token.word for token in Segmenter(orthography.language).split(target).tokens]
    links = links or [(position, position) for position in range(len(tokens))]
    return join_tokens(orthography.finish(LinkedPair.from_links(tokens, words, links)))


def test_a_capital_after_a_mark_belongs_to_the_mark():
    orthography = learnt([("Menu: Sort", "Меню: Сортировать")], "ru")
    assert finished(orthography, "Menu: Hide", "меню: скрыть") == "Меню: Скрыть"
    assert finished(orthography, "Please Sort", "надо сортировать") == "Надо сортировать"


def test_a_word_keeps_its_capitals_only_where_its_source_has_them():
    orthography = learnt([("Use TODAY", "Nimm HEUTE")], "de")
    assert finished(orthography, "Come today", "komm heute") == "Komm heute"
    assert finished(orthography, "Try TODAY", "versuch heute") == "Versuch HEUTE"


def test_an_optional_ending_touches_its_word_and_a_unit_does_not():
    orthography = learnt([("Size (old)", "Größe (alt)")], "de")
    links = [(0, 0), (1, 0), (5, 4), (6, 5), (7, 6), (3, 2)]
    text = finished(orthography, "new row(s) (cm)", "neue (n) (cm)", links)
    assert text == "neue(n) (cm)"


def test_a_quotation_opens_with_an_opening_mark_however_it_is_linked():
    orthography = learnt([("Open “it”", "Ouvrez «le»")], "fr")
    assert finished(orthography, "“b”", '"b"', [(2, 0), (1, 1)]) == "«b»"


def test_an_ampersand_is_doubled_where_the_corpus_doubles_it():
    orthography = learnt([("Cut && paste", "Couper && coller")], "fr")
    assert finished(orthography, "Save and quit", "garder & quitter") == "Garder && quitter"
