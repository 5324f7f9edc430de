"""Contexts and plural forms: learnt from catalogues, given back, and lent to new messages."""

import json
import shutil
from copy import copy
from dataclasses import replace

import polib
import pytest
from upath import UPath

from dbics.etl.formats.corpora.catalogue_names import catalogue_name
from dbics.etl.formats.corpora.reader import CorpusReader
from dbics.etl.formats.message_context import MessageContext, MessagePair
from dbics.etl.formats.plain_pairs import plain_pairs
from dbics.etl.runtime.runners.local import LocalRunner
from dbics.etl.writing.segmentation.accelerators import Label
from dbics.etl.writing.variants import with_accelerator
from dbics.schemas.corpus_settings import CorpusFileSettings
from dbics.scoring import Translator, learn, translate
from dbics.scoring.system.memory import TranslationMemory, write_memory
from dbics.scoring.system.system import System
from tests.writing import write

# A made-up rule, so that the small French system can stand in for one with many forms.
HEADER = r"""msgid ""
msgstr "Language: fr\nContent-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=4; plural=n==1 ? 0 : n==2 ? 1 : n<9 ? 2 : 3;\n"
"""
ENTRIES = r"""
msgid "State"
msgstr "Situation"

msgctxt "address|state"
msgid "State"
msgstr "Région"

msgctxt "printer|state"
msgid "State"
msgstr "État"

msgctxt "job|state"
msgid "State"
msgstr "État"

msgid "; top: "
msgstr " En haut : "

msgid "One line. Two lines."
msgstr "Une ligne.\nDeux lignes."

msgid "Two lines."
msgstr "Lignes doubles."

#, c-format
msgid "%s has %d"
msgstr "%2$d chez %1$s"

#, c-format
msgid "One goat"
msgid_plural "%d goats"
msgstr[0] "%d chèvre"
msgstr[1] "Une paire de chèvres"
msgstr[2] "%d chevrettes"
msgstr[3] "%d chèvres"

msgid "sheep"
msgid_plural "sheep"
msgstr[0] "mouton"
msgstr[1] "moutons jumeaux"
msgstr[2] "petits moutons"
msgstr[3] "moutons"
"""
CATALOGUES = {
    "shop.po": HEADER + ENTRIES,
    "admin.po": HEADER + '\nmsgctxt "job|state"\nmsgid "State"\nmsgstr "Statut"\n',
}


def translations(path):
    return [entry.msgstr or entry.msgstr_plural for entry in polib.pofile(str(path))]


def write_template(catalogue, out):
    template = polib.pofile(str(catalogue))
    for entry in template:
        entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
    return write(out, str(template))


@pytest.fixture
def catalogues(tmp_path):
    for name, text in CATALOGUES.items():
        write(tmp_path / "po" / name, text)
    return tmp_path / "po"


@pytest.fixture(params=["learnt", "built"])
def taught(request, system, catalogues, tmp_path, monkeypatch):
    """A system that has the catalogues, as learnt pairs or as its corpus's memory."""
    if request.param == "learnt":
        assert learn(catalogues, system=system)["left_out"] == {}
        return system
    settings = CorpusFileSettings(source_language="en", target_language="fr")
    pairs = CorpusReader([UPath(catalogues)], settings).message_batches(4)
    out = UPath(tmp_path / "memory.parquet")
    write_memory(pairs, System.open(UPath(system)).preprocessor, out, out.parent, LocalRunner())
    memory = TranslationMemory.load(out)
    monkeypatch.setattr(TranslationMemory, "load", lambda *_: memory)
    return system


def test_each_entry_comes_back_as_it_was_written(taught, catalogues, tmp_path):
    for name in CATALOGUES:
        write_template(catalogues / name, tmp_path / "templates" / f"{name}t")
    translate(system=taught, source=tmp_path / "templates", out=tmp_path / "out")
    for name in CATALOGUES:
        assert translations(tmp_path / "out" / name) == translations(catalogues / name)


def test_a_new_key_gets_the_translation_of_the_keys_most_like_it(taught):
    keys = ["addresses|state", "printers|state"]
    results = Translator(taught).translate_texts(["State"] * 2, contexts=keys)
    assert [result.text for result in results] == ["Région", "État"]


def test_only_its_own_entry_gets_a_translation_that_lacks_the_accelerator(system, tmp_path):
    entry = '\nmsgctxt "barn"\nmsgid "&Straw"\nmsgstr "Paille"\n'
    learn(write(tmp_path / "farm.po", HEADER + entry), system=system)
    results = Translator(system).translate_texts(["&Straw"] * 2, contexts=["barn", "field"])
    assert [result.text for result in results] == ["Paille", "&Paille"]


def test_another_entry_lends_no_accelerator_to_a_label_without_one(system):
    preprocessor = copy(Translator(system)._built.preprocessor)
    preprocessor.rules = replace(preprocessor.rules, markers=("~",))
    assert with_accelerator("~Paille", Label("Straw"), preprocessor) == "Paille"
    assert with_accelerator("~5 jours", Label("About 5 days"), preprocessor) == "~5 jours"


def test_a_form_that_omits_its_count_serves_no_other_text(taught):
    assert Translator(taught).translate("%d goats") == "%d chèvres"


def test_a_form_serves_a_message_in_another_syntax(taught):
    context = MessageContext(key="herd", plural="{{count}} goats", number="3")
    (result,) = Translator(taught).translate_texts(["{{count}} goats"], contexts=[context])
    assert result.text == "{{count}} chevrettes"


def test_a_correction_holds_for_its_entry_under_any_files_name(taught, tmp_path):
    correction = HEADER + '\nmsgctxt "job|state"\nmsgid "State"\nmsgstr "Avancement"\n'
    path = write(tmp_path / "from the reviewer.po", correction)
    contexts = [MessageContext("po/shop", "job|state"), "printer|state"]

    def states():
        results = Translator(taught).translate_texts(["State"] * 2, contexts=contexts)
        return [result.text for result in results]

    learn(path, system=taught)
    assert states() == ["Avancement", "État"]
    learn(path, system=taught, withdraw=True)
    assert states()[0] in ("État", "Statut")
    learn(system=taught, restore=True)
    assert states() == ["Avancement", "État"]
    Translator(taught).learn(["State"], ["Condition"])
    assert states() == ["Condition", "Condition"]


def test_learnt_pairs_keep_their_contexts_as_a_corpus(system, small_system, catalogues, tmp_path):
    learn(catalogues, system=system)
    other = shutil.copytree(small_system, tmp_path / "other")
    learn(system / "learnt.jsonl", system=other)
    assert (other / "learnt.jsonl").read_text() == (system / "learnt.jsonl").read_text()


def test_a_json_catalogue_comes_back_as_it_was_written(system, tmp_path):
    messages = {
        "verb": ("Open", "Ouvrir"),
        "adjective": ("Open", "Ouvert"),
        "vue": ("no goat | {n} goats", "rien | l'{n} chèvre | {n} chèvres"),
        "icu": ("{n, plural, one {a goat} other {# goats}}", "{n,plural,other{# biques}}"),
        "herd_one": ("A goat", "{{count}} chèvre"),
        "herd_many": (None, "{{count}} de chèvres"),
        "herd_other": ("{{count}} goats", "{{count}} chèvres"),
    }
    english = {key: text for key, (text, _) in messages.items() if text}
    french = {key: text for key, (_, text) in messages.items()}
    source = write(tmp_path / "locales/en.json", json.dumps(english))
    write(tmp_path / "locales/fr.json", json.dumps(french))
    learn(tmp_path / "locales", system=system)
    translate(system=system, source=source, out=tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == french


def test_an_xliff_unit_is_known_by_its_resname(system, tmp_path):
    def document(targets):
        units = "".join(
            f'<trans-unit id="{name}" resname="{name}"><source>Open</source>{target}</trans-unit>'
            for name, target in targets.items()
        )
        return f'<xliff><file source-language="en" target-language="fr">{units}</file></xliff>'

    targets = {"verb": "<target>Ouvrir</target>", "adjective": "<target>Ouvert</target>"}
    learn(write(tmp_path / "done.xlf", document(targets)), system=system)
    source = write(tmp_path / "new.xlf", document({"verb": ""}))
    translate(system=system, source=source, in_place=True)
    assert ">Ouvrir<" in source.read_text()


@pytest.mark.parametrize(
    ("source", "target", "number", "expected"),
    [
        ("%d files in %s", "%d файлов в %s", "5", [("5 files in %s", "5 файлов в %s")]),
        ("%1 has %2 files", "В %1 %2 файла", "2", [("%1 has 2 files", "В %1 2 файла")]),
        ("Copy the files to %s", "Копии в %s", "2", [("Copy the files to %s", "Копии в %s")]),
        ("%d of 2 files", "%d из 2 файлов", "2", [("%d of 2 files", "%d из 2 файлов")]),
        ("%d files", "Пара файлов", "2", []),
        ("Can''t open {0}", "l''ouvrir {0}", "", [("Can't open {0}", "l'ouvrir {0}")]),
        (
            "Got {n, plural, =0 {none} one {# file} other {# files}}",
            "Есть {n, plural, =0 {ничего} one {# файл} few {# файла} other {# файла}}",
            "",
            [
                ("Got {n}", "Есть {n}"),
                ("none", "ничего"),
                ("1 file", "1 файл"),
                ("2 files", "2 файла"),
                ("{_count} files", "{_count} файла"),
            ],
        ),
    ],
)
def test_a_message_teaches_plain_text(source, target, number, expected):
    assert plain_pairs(MessagePair(source, target, MessageContext(number=number)), "ru") == expected


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/src/shop/locale/fr/LC_MESSAGES/django.po", "shop/django"),
        ("shop/locale/django.pot", "shop/django"),
        ("web/locales/en-US/common.json", "web/common"),
        ("lib/l10n/app_fr.arb.gz", "lib/app"),
        ("./po/fr.po", ""),
    ],
)
def test_a_catalogue_is_named_without_its_language(path, name):
    assert catalogue_name(path, ["en", "fr"]) == name
