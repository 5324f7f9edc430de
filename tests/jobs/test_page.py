"""The report and the explanation in headless Chromium, on awkward text in a narrow window."""

from itertools import pairwise

import pytest
from playwright.sync_api import sync_playwright

from dbics.jobs import build, experiment
from dbics.scoring import explain
from tests import settings
from tests.plain import files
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
sets.dev = {{trees = "trees", reference = ["reference", "seen"], nbest = "nbest"}}
sets.test = {{trees = "trees", reference = "reference", nbest = "nbest"}}
sets.other = {{trees = "trees", reference = "other", nbest = "nbest"}}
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
    seen = next(files.lines(toy["target"]))  # which earns a warning
    write(folder / "other", "\n".join(["the wrong bought a car .", *REFERENCES[1:]]))
    write(folder / "seen", "\n".join([*REFERENCES[:3], seen]))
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
    """It must raise no error, open no dialog, and ask for nothing but the files opened."""
    page, events = browser.new_page(viewport={"width": 380, "height": 700}, offline=True), []
    for kind in ("pageerror", "dialog", "console", "request"):
        page.on(kind, lambda _, kind=kind: events.append(kind))
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    yield page
    assert set(events) == {"request"} and all(url.startswith("file:") for url in urls)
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


def test_gains_and_losses_stand_apart_for_each_pair(page, folder):
    page.goto((folder / "out/report.html").as_uri())
    assert page.locator("#sentences h3").all_inner_texts() == ["The greatest gains: 4 of 4"]
    page.select_option("#pair", index=1)
    assert page.inner_text("#changed").startswith("Changed sentences: 4 of 4. Better by sentence")
    assert page.locator("#gains details").count() == 3
    assert page.inner_text("#losses h3") == "The greatest losses: 1 of 1"
    assert page.inner_text("#losses summary small") == "sentence 1"


@pytest.mark.parametrize(
    ("typed", "marked"),
    [
        ("hedoc", []),
        ("(", ["("] * 3),
        ("sentence 2", ["sentence 2"]),
        ("WRONG  bought an", ["wrong bought an"]),
        ("买了", ["买 了"]),
    ],
)
def test_search_marks_the_text_as_it_was_typed(page, folder, typed, marked):
    page.goto((folder / "out/report.html").as_uri())
    page.fill("#search", typed)
    assert page.evaluate("[...CSS.highlights.get('found')].map(String)") == marked
    assert page.locator("#sentences details:visible").count() == bool(marked)


def test_the_list_follows_its_controls_after_back(page, folder):
    page.goto((folder / "out/report.html").as_uri())
    page.select_option("#pair", index=1)
    page.fill("#search", "医生")
    page.goto(write(folder / "elsewhere.html", "<p>").as_uri())
    page.go_back()
    page.locator("#found", has_text="1 of 4").wait_for()
    assert page.input_value("#search") == "医生"
    assert page.locator("#losses details:visible").count() == 1


def test_scores_times_and_warnings_fit_a_narrow_window(page, folder):
    page.goto((folder / "out/report.html").as_uri())
    page.click("#time summary")
    edges = page.locator(".scores td, meter, .warning, .chart-values").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().right)"
    )
    assert len(edges) > 12 and min(edges) > 0 and max(edges) <= 380
    assert page.locator(".warning").count() > 0
    assert page.locator("td[data-heading='test TER (lower is better)']").count() == 2
    assert "-0.00" not in page.inner_text("#scores").replace("−", "-")


def test_a_chart_gives_each_points_sentences_and_value(page, folder):
    page.goto((folder / "out/report.html").as_uri())
    rows = page.locator(".chart-values").first.locator("tr").all_inner_texts()
    labels, counts, gains = (row.split("\t")[1:] for row in rows)
    assert sum(map(int, counts)) == 4
    assert len(gains) == len(labels) and all(float(gain) > 0 for gain in gains)


def test_an_opened_sentence_shows_what_changed(page, folder):
    page.goto((folder / "out/report.html").as_uri())
    sentence = opened(page, "医生")
    assert sentence.locator("svg .changed").all_text_contents() == ["wrong", "doctor"]
    assert sentence.locator("svg .deciding").count() == 2
    assert "A bracket marks a unit" in sentence.inner_text()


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
    assert "no forecast for new text, since too few pairs" in page.locator("body").inner_text()
    assert page.locator(".example").count() == scores["sentences"] == 6
    assert page.locator(".example dd").first.inner_text().endswith(hostile)
