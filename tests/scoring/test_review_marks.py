"""Each format marks a problem for its reviewer, and is not filled with what was not translated."""

import json
from dataclasses import replace

import polib
import pytest
from lxml import etree, html

from dbics.etl.formats.review_files import read_review_lines
from dbics.scoring import translate
from dbics.scoring.system.results import SEARCH, TranslatedSentence
from tests.projects import Project
from tests.writing import write

PROBLEM = 'no translation of "<a> --> & b"'


def translator(text):
    if text.endswith("hard"):
        return TranslatedSentence.unchanged(text, "too doubtful")
    sentence = TranslatedSentence(source=text, text=text.upper(), origin=SEARCH, confidence=1)
    return replace(sentence, problem=PROBLEM) if text == "odd" else sentence


def translated_twice(project, source):
    text = project.translate(source, translator)
    written = project.out.stat().st_mtime_ns
    assert project.translate(translator=translator) == text
    assert project.out.stat().st_mtime_ns == written
    return text


def test_po(tmp_path):
    hard = '#: b.c\nmsgid "easy"\nmsgid_plural "hard"\nmsgstr[0]   ""\nmsgstr[1] ""\n'
    source = f'#: a.c\nmsgid "odd"\nmsgstr ""\n\n{hard}'
    text = translated_twice(Project(tmp_path, ".po"), source)
    odd, _ = polib.pofile(text)
    assert odd.fuzzy and odd.msgstr == "ODD" and odd.tcomment.endswith(f"\ndbics: {PROBLEM}")
    assert text.endswith(f'"ODD"\n\n{hard}')


@pytest.mark.parametrize(
    ("document", "unit", "order"),
    [
        (
            "<xliff><file><body>{}</body></file></xliff>",
            '<trans-unit id="{0}"><source>{0}</source><alt-trans/></trans-unit>',
            "source target note alt-trans",
        ),
        (
            '<xliff version="2.0"><file>{}</file></xliff>',
            '<unit id="{0}"><segment><source>{0}</source></segment></unit>',
            "notes note segment source target",
        ),
        (
            '<xliff version="2.0"><file>{}</file></xliff>',
            '<unit id="{0}"><notes><note/></notes><segment><source>{0}</source></segment></unit>',
            "notes note note segment source target",
        ),
    ],
)
def test_xliff(tmp_path, document, unit, order):
    source = document.format(unit.format("odd") + unit.format("hard"))
    text = translated_twice(Project(tmp_path, ".xlf"), source)
    odd = etree.fromstring(text).find(".//*[@id='odd']")
    assert [element.tag for element in odd.iterdescendants()] == order.split()
    assert odd.findall(".//note")[-1].text == PROBLEM
    assert unit.format("hard") in text


def test_json(tmp_path):
    project = Project(tmp_path, ".json")
    source = {"a": "odd", "b": "hard", "c": "{n, plural, one {easy} other {# hard}}"}
    assert json.loads(translated_twice(project, json.dumps(source))) == {
        "a": "ODD",
        "b": "",
        "c": "",
    }
    left = ("untranslated", ("left untranslated: too doubtful",))
    lines = [(line.status, line.problems) for line in read_review_lines(project.out)]
    assert lines == [("machine-made", (PROBLEM,)), left, left]

    project.edit('"b": ""', '"b": "dur"')
    project.edit("ODD", "bizarre")
    project.translate()
    lines = [(line.status, line.problems) for line in read_review_lines(project.out)]
    assert lines == [("approved", ()), ("approved", ()), ("machine-made", ())]


def test_markdown(tmp_path):
    project = Project(tmp_path, ".md")
    assert translated_twice(project, "# odd\n\nhard\n\neasy\n") == "# ODD\n\nhard\n\nEASY\n"
    problems = [line.problems for line in read_review_lines(project.out)]
    assert problems == [(PROBLEM,), ("left untranslated: too doubtful",), ()]
    assert project.statuses()["hard"] == "untranslated"
    assert project.translate() == "# ODD\n\nHARD\n\nEASY\n" and project.asked == ["hard"]


def test_an_untranslated_block_stays_once_a_person_edits_it(tmp_path):
    project = Project(tmp_path, ".md")
    project.translate("hard\n\ntoo hard\n", translator)
    project.edit("too hard", "dur")
    assert project.translate("easy\n\ntoo hard\n") == "EASY\n\ndur\n"
    assert project.statuses() == {"EASY": "machine-made", "dur": "approved"}


def test_html(tmp_path):
    source = "<html><head><title>odd</title></head><p>easy</p><p>odd</p><img alt=odd></html>"
    page = html.fromstring(translated_twice(Project(tmp_path, ".html"), source))
    assert page.text_content() == "ODDEASYODD"
    comments = page.xpath("//comment()")
    assert [comment.getparent().tag for comment in comments] == ["head", "p", "body"]
    assert all(comment.text.startswith(' dbics: no translation of "') for comment in comments)


def test_the_command_counts_an_entry_that_it_leaves(small_system, tmp_path, caplog):
    catalogue = f'msgid "{"a " * 2100}"\nmsgstr ""\n'
    source = write(tmp_path / "fr.po", catalogue)
    counts = translate(system=small_system, source=source, in_place=True)
    assert counts["passed_through"] == counts["problems"] == 1
    assert source.read_text() == catalogue and "1 of 1 texts" in caplog.text
