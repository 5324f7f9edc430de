"""Glossaries' files."""

import gzip

import pytest
from upath import UPath

from dbics.etl.formats.corpora.terms import read_terms
from dbics.schemas import DbicsError
from dbics.schemas.corpus_settings import CorpusFileSettings

ENTRIES = [("Django", ""), ("view", "vue|vues"), ("query set", "jeu de requêtes")]
TABLES = {
    "plain.tsv": "Django\t\nview\tvue|vues\nquery set\tjeu de requêtes\n",
    "trimmed.tsv": "Names\nDjango\t\nWeb terms\nview\tvue|vues\r\n\nquery set \t jeu de requêtes",
    "comments.tsv": "Django\t\ta name\nview\tvue|vues\nquery set\tjeu de requêtes\tnot ensemble\n",
    "omegat.txt": "# -*- coding: utf-8 -*-\nDjango\t\n# old\tvieux\nview\tvue|vues\ta noun\n"
    "#Models\nquery set\tjeu de requêtes\n",
    "quoted.tsv": '# Mine\n"Django"\t""\n"view"\t"vue|vues"\n"query set"\t"jeu de requêtes"\n',
    "titled.csv": "Terms\n# Mine, all mine\nDjango,\nview,vue|vues\nquery set,jeu de requêtes\n",
    "header.tsv": "Note\tFrench\tEnglish\n\t\tDjango\n\tvue|vues\tview\n"
    "\tjeu de requêtes\tquery set",
    "excel.csv": '\ufeffDjango;\r\nview;vue|vues\r\n"query set";jeu de requêtes\r\n',
    "roles.csv": "source,target\nDjango,\nview,vue|vues\nquery set,jeu de requêtes\n",
    "lines.jsonl": '{"en": "Django", "fr": null}\n{"en": "view", "fr": "vue|vues"}\n'
    '{"en": "query set", "fr": "jeu de requêtes"}',
}
TBX_2008 = """<?xml version="1.0"?><!DOCTYPE martif SYSTEM "TBXcoreStructV02.dtd">
<martif type="TBX"><text><body><termEntry>
<langSet xml:lang="de"><tig><term>Ansicht</term></tig></langSet>
<langSet xml:lang="en-US"><tig><term>view</term></tig></langSet>
<langSet xml:lang="fr"><tig><term>vue</term></tig>
<tig><term>écran</term><termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote>
</tig>
<ntig><termGrp><term>affichage</term></termGrp></ntig></langSet></termEntry>
<termEntry><langSet xml:lang="en-US"><tig><term>model</term></tig></langSet></termEntry>
</body></text></martif>"""
TBX_2019 = """<tbx xmlns="urn:iso:std:iso:30042:ed-2" xmlns:min="http://www.tbxinfo.net/ns/min">
<text><body><conceptEntry><langSec xml:lang="en"><termSec><term>view</term></termSec>
<termSec><term>screen</term><termNote type="usageStatus">deprecated</termNote></termSec></langSec>
<langSec xml:lang="fr-FR"><termSec><term>vue</term>
<min:administrativeStatus>preferredTerm-admn-sts</min:administrativeStatus></termSec>
<termSec><term>écran</term>
<min:administrativeStatus>supersededTerm-admn-sts</min:administrativeStatus></termSec>
<termSec><term><hi>affich</hi>age</term></termSec></langSec></conceptEntry></body></text></tbx>"""


def read(folder, name, text):
    path = folder / name
    path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return read_terms(UPath(path), CorpusFileSettings(source_language="en", target_language="fr"))


@pytest.mark.parametrize("name", TABLES)
def test_tables_keep_their_empty_targets(tmp_path, name):
    assert read(tmp_path, name, TABLES[name]) == ENTRIES


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.tsv", "Django\t\nPython\t\n"),
        ("a.csv", "Django,\nPython,"),
        ("a.csv", "en,fr\nDjango\nPython"),
    ],
)
def test_every_target_may_be_empty(tmp_path, name, text):
    assert read(tmp_path, name, text) == [("Django", ""), ("Python", "")]


@pytest.mark.parametrize("name, text", [("old.tbx", TBX_2008), ("new.TBX.gz", TBX_2019)])
def test_tbx_without_deprecated_terms(tmp_path, name, text):
    assert read(tmp_path, name, text) == [("view", "vue"), ("view", "affichage")]


def test_a_hashtag_may_be_a_term(tmp_path):
    assert read(tmp_path, "a.tsv", "#news\t#actu\n") == [("#news", "#actu")]


@pytest.mark.parametrize(
    "attributes, note, terms",
    [
        ("", '<descrip type="Translation needed">No</descrip>', [("Pad", "")]),
        (
            "",
            '<descripGrp><descrip type="translatable">false</descrip></descripGrp>',
            [("Pad", "")],
        ),
        ('weblate-flags="terminology, read-only"', "", [("Pad", "")]),
        ("", '<descrip type="Translation needed">Yes</descrip>', [("Pad", "Bloc")]),
        ('weblate-flags="forbidden"', "", []),
        ("", '<termNote type="administrativeStatus">deprecated</termNote>', []),
    ],
)
def test_a_concept_may_be_kept_or_forbidden(tmp_path, attributes, note, terms):
    sections = [
        f'<langSet xml:lang="{code}"><tig><term>{term}</term></tig></langSet>'
        for code, term in [("en", "Pad"), ("fr", "Bloc")]
    ]
    concept = f"<termEntry {attributes}>{note}{''.join(sections)}</termEntry>"
    assert read(tmp_path, "a.tbx", TBX_2008.replace("</body>", f"{concept}</body>"))[2:] == terms


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("a.doc", "view\tvue", "not named as a glossary"),
        ("a.tsv", "", "holds no terms"),
        ("a.tsv", "view vue\nmodel modèle\n", "two cells with a tab"),
        ("a.csv", "view,vue\nmodel,modèle\nset,jeu, ensemble\n", "a.csv:3: too many cells"),
        ("a.tbx", "<tmx/>", "a.tbx:1: not TBX"),
        ("a.tbx", TBX_2019[:-30], "malformed XML"),
        ("a.tbx", TBX_2019.replace("fr-FR", "it"), "its languages are en, it"),
    ],
)
def test_faults_are_named(tmp_path, name, text, message):
    with pytest.raises(DbicsError, match=message):
        read(tmp_path, name, text)
