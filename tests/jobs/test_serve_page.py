"""The server's page in headless Chromium, in a phone's window."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from dbics.jobs import build
from tests import settings
from tests.serving import served

WIDTH = 390
ENGLISH = "The file is not in the list of the user."
HOSTILE = "The file </textarea><script>alert(1)</script> <img src=x onerror=alert(1)> &amp; " + (
    "اشترى الطبيب " + "w" * 200
)


@pytest.fixture(scope="module")
def chromium():
    return settings.program("chromium")


@pytest.fixture(scope="module")
def server(chromium, small_system, data, spacy, tmp_path_factory):
    """It learns, and its second system has a parser."""
    folder = tmp_path_factory.mktemp("page")
    sides = [(data / f"zh-en/dev.{side}").read_text().splitlines() for side in ("raw.zh", "en")]
    pairs = [pair for pair in zip(*sides, strict=True) if len(pair[0]) < 25][:120]
    (folder / "pairs.tsv").write_text("".join(f"{zh}\t{en}\n" for zh, en in pairs))
    build(
        folder / "pairs.tsv",
        out=folder / "parsing",
        source_language="zh",
        target_language="en",
        effort="quick",
        parser="spacy",
        parser_model=spacy["parser_model"],
    )
    systems = shutil.copytree(small_system, folder / "plain"), folder / "parsing"
    with served("--system", *systems, "--allow-suggestions") as running:
        yield running


@pytest.fixture(scope="module")
def browser(chromium):
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, server):
    """It must raise no error, open no dialog, fit its window, and ask only its own server."""
    page = browser.new_page(viewport={"width": WIDTH, "height": 800})
    faults, urls = [], []
    for kind in ("pageerror", "dialog", "console"):
        page.on(kind, lambda event: faults.append(event))
    page.on("request", lambda request: urls.append(request.url))
    page.goto(server.url, wait_until="networkidle")
    yield page
    assert not faults
    assert all(url.startswith(server.url) for url in urls)
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTH


def test_the_keyboard_alone_translates_and_corrects(page, server):
    page.keyboard.type(ENGLISH)
    page.keyboard.press("Control+Enter")
    answer = server.translate(ENGLISH, details=True)
    expect(page.get_by_role("textbox", name="Translation")).to_have_value(answer["translatedText"])
    (sentence,) = answer["details"]["sentences"]
    assert page.locator("svg .link").count() == len(sentence["links"]) > 0
    assert page.locator("svg .arc").count() == 0

    for key in ("Tab", "Tab", "Control+A"):
        page.keyboard.press(key)
    page.keyboard.type("Ce fichier <b>manque</b>.")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_contain_text("Learnt")
    expect(page.locator("article")).to_contain_text("From the translation memory")
    assert server.translate(ENGLISH)["translatedText"] == "Ce fichier <b>manque</b>."


def test_a_parsed_sentence_has_its_tree(page, server):
    text = "医生买了一辆汽车。"
    page.get_by_label("Languages").select_option(label="Chinese to English")
    page.get_by_label("Your text").fill(text)
    (sentence,) = server.translate(text, source="zh", target="en", details=True)["details"][
        "sentences"
    ]
    arcs = sum(head > 0 for head in sentence["heads"])
    assert arcs > 0
    expect(page.locator("svg .arc")).to_have_count(arcs)


def test_hostile_text_stays_text(page, server):
    page.get_by_label("Your text").fill(HOSTILE)
    translation = server.translate(HOSTILE)["translatedText"]
    expect(page.locator("#translation")).to_have_value(translation)
    assert "<img src=x onerror=alert(1)>" in page.locator("#sentences").text_content()
    assert page.locator("main img, main script").count() == 0


def test_another_origins_form_teaches_nothing(browser, server):
    page = browser.new_page()
    fields = {"q": "Water the cactus.", "s": "Hacked.", "source": "en", "target": "fr"}
    inputs = "".join(f'<input name="{name}" value="{value}">' for name, value in fields.items())
    page.set_content(f'<form method="post" action="{server.url}/suggest">{inputs}<button>')
    with page.expect_response("**/suggest") as answer:
        page.click("button")
    assert answer.value.status == 403
    assert server.translate(fields["q"])["translatedText"] != fields["s"]


def test_the_page_asks_for_the_key_and_shows_a_refusal(browser, small_system):
    with served("--system", small_system, api_key="secret") as server:
        page = browser.new_page()
        page.goto(server.url)
        page.get_by_label("Your text").fill(ENGLISH)
        expect(page.get_by_role("status")).to_contain_text("needs an api_key")
        page.get_by_label("API key").fill("secret")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_have_text("Translated.")
        expect(page.locator("#translation")).not_to_be_editable()
        expect(page.locator("#teach")).to_be_hidden()
