"""The report and the explanation in headless Chromium, on awkward text in a narrow window."""

from itertools import pairwise

import pytest
from playwright.sync_api import sync_playwright

from dbics.jobs import build, experiment
from dbics.scoring import explain
from tests import settings
from tests.writing import conllu, write, written_pairs

MARKUP = "</script> <img/src=x/onerror=alert(1)> <!-- &"
SOURCES = ["医生 买 了 汽车 。", "اشترى الطبيب سيارة قديمة .", " ".join(["老 司机"] * 40), MARKUP]
REFERENCES = [
    "the doctor bought a car .",
    "the doctor bought an antique car .",
    "old driver " * 40,
    MARKUP,
]
RECIPE = """
title = "<b>A & B</b>"
corpus = {{trees = "{trees}", target = "{target}", alignment = "{alignment}"}}
sets.dev = {{trees = "trees", reference = "reference", nbest = "nbest"}}
sets.test = {{trees = "trees", reference = "reference", nbest = "nbest"}}
models.tree.folder = "{model}"
systems.given.tune = false
systems."<i>new".rescore = "tree"
"""


@pytest.fixture(scope="module")
def folder(toy, toy_model, tmp_path_factory):
    folder, lines = tmp_path_factory.mktemp("page"), []
    for at, (source, words) in enumerate(zip(SOURCES, map(str.split, REFERENCES), strict=True)):
        links = " ".join(f"{min(j, source.count(' '))}-{j}" for j in range(len(words)))
        for right, text in enumerate([[words[0], "wrong", *words[2:]], words]):
            lines.append(f"{at} ||| {' '.join(text)} ||| F= {right} ||| {-right} ||| {links}\n")
    write(folder / "nbest", "".join(lines))
    write(folder / "trees", "".join(map(conllu, SOURCES)))
    write(folder / "reference", "\n".join(REFERENCES))
    experiment(write(folder / "recipe", RECIPE.format(**toy, model=toy_model)), out=folder / "out")
    return folder


@pytest.fixture(scope="module")
def browser():
    program = settings.program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """It must raise no error, open no dialog, and ask for nothing but its own file."""
    page, events = browser.new_page(viewport={"width": 380, "height": 700}, offline=True), []
    for kind in ("pageerror", "dialog", "console", "request"):
        page.on(kind, lambda _, kind=kind: events.append(kind))
    yield page
    assert events == ["request"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert page.locator("img, i, h1 b").count() == 0


def opened(page, text):
    page.fill("#search", text)
    (sentence,) = page.locator("#sentences details:visible").all()
    sentence.locator("summary").click()
    sentence.locator("svg").first.wait_for()
    return sentence


def boxes(sentence):
    """Of the source words in the first drawing."""
    return sentence.locator("svg").first.evaluate(
        "svg => [...svg.querySelectorAll('text')].filter(t => !t.matches('.small'))"
        ".map(t => t.getBoundingClientRect().toJSON())"
    )


def test_corpus_text_stays_text(page, folder):
    page.goto((folder / "out/report.html").as_uri())
    assert page.inner_text("h1") == page.title() == "<b>A & B</b>"
    sentence = opened(page, "ONERROR")
    assert sentence.locator("dd").all_inner_texts()[:2] == [MARKUP, MARKUP]
    assert sentence.locator("del, ins").all_inner_texts() == ["wrong", MARKUP.split()[1]]
    assert set(MARKUP.split()) < set(sentence.locator("svg text").all_text_contents())


@pytest.mark.parametrize(
    ("search", "words", "way"), [("医生买", 5, 1), ("سيارة", 5, -1), ("司机", 80, 1)]
)
def test_words_run_their_own_way_and_do_not_overlap(page, folder, search, words, way):
    page.goto((folder / "out/report.html").as_uri())
    sentence = opened(page, search)
    row = boxes(sentence)[:words][::way]
    assert all(one["right"] < other["left"] for one, other in pairwise(row))
    assert sentence.locator("svg .arc").count() == 2 * (words - 1)
    assert page.inner_text("#found") == "1 of 4"


def test_an_explanation_is_a_page_too(page, folder, toy_model):
    options = {"trees": folder / "trees", "candidate": [REFERENCES[0], MARKUP]}
    found = explain(model=toy_model, **options, out=folder / "why.html")
    page.goto((folder / "why.html").as_uri())
    assert page.locator("svg .link").count() == sum(len(each.links) for each in found.candidates)
    assert (
        f"{abs(found.candidates[0].units[0].score):.2f}" in page.locator("svg").first.text_content()
    )


def test_a_builds_report_shows_its_examples_as_text(page, tmp_path):
    hostile = f"{MARKUP} <i>{'x' * 60}"
    pairs = [f"{zh} {hostile}\t{en} {hostile}\n" for zh, en in written_pairs(120)]
    options = {"source_language": "zh", "target_language": "en", "parser": "none"}
    corpus = write(tmp_path / "pairs.tsv", "".join(pairs))
    scores = build(corpus, **options, effort="quick", out=tmp_path / "system").counts["scores"]
    page.goto((tmp_path / "system/report.html").as_uri())
    assert page.locator("tr", has_text="BLEU").locator("td").inner_text() == f"{scores['BLEU']:.1f}"
    assert page.locator(".example").count() == scores["sentences"] == 6
    assert page.locator(".example dd").first.inner_text().endswith(hostile)
