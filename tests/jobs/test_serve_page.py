"""The server's page in headless Chromium, in a phone's window."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from dbics.jobs import build
from tests import settings
from tests.serving import LANGUAGES, served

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
    # The browser logs each request that a test makes fail.
    assert [fault for fault in faults if "Failed to load resource" not in str(fault)] == []
    assert all(url.startswith(server.url) for url in urls)
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTH
    page.close()


def translate(page, text):
    """Types a text, and gives the rows of its sentences."""
    page.get_by_label("Your text").fill(text)
    with page.expect_response("**/translate"):
        page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status")).to_have_text("Translated.")
    return page.locator("#sentence-rows > li")


def box(page, number):
    return page.get_by_role("textbox", name=f"Translation of sentence {number}", exact=True)


def tab_to(page, control):
    """Presses Tab until a control has the focus."""
    for _ in range(40):
        if control.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail("the keyboard does not reach it")


def taught(server, search):
    answer = server.post("/taught", json={"search": search} | LANGUAGES).json()
    return [tuple(pair.values()) for pair in answer["pairs"]]


def test_the_keyboard_alone_teaches_only_what_it_confirms_and_undoes_it(page, server):
    sources = ["The okapi is in the list.", "Use the okapi for this.", "This okapi is a file."]
    machine = server.translate(sources)["translatedText"]
    correction = "Prenez l'okapi."
    page.keyboard.type(" ".join(sources))
    expect(box(page, 3)).to_have_value(machine[2])
    tab_to(page, box(page, 2))
    page.keyboard.press("Control+A")
    page.keyboard.type(correction)
    page.keyboard.press("Control+Enter")
    expect(box(page, 3)).to_be_focused()
    expect(page.get_by_role("status")).to_contain_text("Taught.")
    assert taught(server, "okapi") == [(sources[1], correction, "learnt")]

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#progress")).to_contain_text("2 approved, 0 edited, 1 not checked")
    assert taught(server, "okapi")[0] == (sources[2], machine[2], "learnt")
    expect(page.locator("#sentence-rows .origin")).to_contain_text(["Machine", "Taught", "Taught"])

    tab_to(page, page.get_by_role("button", name=f"Withdraw: {correction}"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name=f"Restore: {correction}")).to_be_focused()
    expect(box(page, 2)).not_to_have_value(correction)
    page.keyboard.press("Enter")
    expect(box(page, 2)).to_have_value(correction)
    assert [state for *_, state in taught(server, "okapi")] == ["learnt"] * 2


def test_a_learnt_paragraph_is_reviewed_by_its_sentences(page, server):
    source = "The yak is here. The yak is gone."
    server.post("/suggest", json={"q": source, "s": "Le yak est là. Il est parti."} | LANGUAGES)
    rows = translate(page, source)
    rows.nth(1).get_by_role("button", name="Withdraw").click()
    expect(rows.locator(".origin")).to_contain_text(["Taught", "Machine translation"])
    assert [state for *_, state in taught(server, "yak")] == ["withdrawn", "learnt"]


def test_an_edit_outlives_new_requests_and_failed_ones(page):
    translate(page, "Use the list. Read the file.")
    box(page, 2).fill("Parcourez le fichier.")
    translate(page, "It is a value. Use the list. Read the file.")
    expect(box(page, 3)).to_have_value("Parcourez le fichier.")

    translate(page, "Read the files.")
    expect(page.get_by_label("Edit 1, set aside")).to_have_value("Parcourez le fichier.")
    row = translate(page, "Read the file.")
    expect(page.locator("#set-aside")).to_be_hidden()

    page.context.set_offline(True)
    page.get_by_role("button", name="Translate").click()
    expect(page.get_by_role("status")).to_contain_text("does not answer")
    row.get_by_role("button", name="Teach correction").click()
    expect(row).to_contain_text("Not taught. The server does not answer.")
    expect(box(page, 1)).to_have_value("Parcourez le fichier.")

    page.context.set_offline(False)
    row.get_by_role("button", name="Teach correction").click()
    expect(row.locator(".origin")).to_have_text("Taught")


def test_an_edit_that_is_typed_while_an_answer_is_awaited_stays(page):
    translate(page, "Use the name.")
    held = []
    page.route("**/translate", lambda route: held.append(route))
    with page.expect_request("**/translate"):
        page.get_by_label("Your text").fill("It is a list. Use the name.")
    box(page, 1).fill("Prenez")
    held.pop().continue_()
    expect(box(page, 2)).to_be_focused()
    page.keyboard.type(" le nom.")
    expect(box(page, 2)).to_have_value("Prenez le nom.")


def test_leaving_with_an_edit_asks_first(browser, server):
    page = browser.new_page()
    page.goto(server.url, wait_until="networkidle")
    translate(page, ENGLISH)
    box(page, 1).press("x")
    with page.expect_event("dialog") as dialog:
        page.evaluate("setTimeout(() => location.reload())")
    assert dialog.value.type == "beforeunload"
    dialog.value.dismiss()
    expect(page.locator("#progress")).to_contain_text("1 edited")


def test_a_refused_correction_stays_with_the_reason(page, server):
    row = translate(page, "Found %d gnus.")
    box(page, 1).fill("Des gnous.")
    page.keyboard.press("Control+Enter")
    expect(row).to_contain_text("the translation lacks %d")
    expect(box(page, 1)).to_have_value("Des gnous.")
    assert taught(server, "gnus") == []


def test_a_long_text_is_all_shown_marked_and_copied(page, server):
    text = "\n".join(f"Use {number} lists. The wombat is a file." for number in range(40))
    rows = translate(page, text)
    expect(rows).to_have_count(80)
    expect(rows.last.locator(".source mark")).to_have_text(["wombat"])
    expect(rows.last.locator(".marks mark")).to_have_text(["wombat"])
    box(page, 80).fill("Fin.")
    expect(page.get_by_role("status")).to_be_in_viewport()

    page.context.grant_permissions(["clipboard-read"])
    page.get_by_role("button", name="Copy").click()
    answer = server.translate(text, details=True)["details"]
    edited = answer["text"].removesuffix(answer["sentences"][-1]["text"]) + "Fin."
    assert page.evaluate("navigator.clipboard.readText()") == edited


def test_a_parsed_sentence_has_its_links_and_its_tree(page, server):
    text = "医生买了一辆汽车。"
    page.get_by_label("Languages").select_option(label="Chinese to English")
    translate(page, text).get_by_text("Word links").click()
    details = server.translate(text, source="zh", target="en", details=True)["details"]
    (sentence,) = details["sentences"]
    arcs = sum(head > 0 for head in sentence["heads"])
    assert arcs > 0
    expect(page.locator("svg .arc")).to_have_count(arcs)
    expect(page.locator("svg .link")).to_have_count(len(sentence["links"]))


def test_hostile_text_stays_text(page, server):
    rows = translate(page, HOSTILE)
    translation = server.translate(HOSTILE)["translatedText"]
    expect(page.get_by_label("Whole translation")).to_have_value(translation)
    rows.get_by_text("Word links").click()
    rows.get_by_role("button", name="Approve").click()
    for place in (rows.locator(".source"), page.locator("#taught-rows .target").first):
        expect(place).to_contain_text("<img src=x onerror=alert(1)>")
    assert page.locator("main img, main script").count() == 0


def test_the_routes_refuse_count_and_list(server):
    def post(path, **parameters):
        return server.post(path, json=parameters | LANGUAGES)

    pairs = {"q": ["Emu one", "Emu two %s"], "s": ["Émeu un", "Émeu deux"]}
    refusal = post("/suggest", **pairs)
    assert refusal.status_code == 400 and "pair 2 cannot be learnt" in refusal.text
    assert taught(server, "emu") == []

    pairs["s"][1] += " %s"
    assert post("/suggest", **pairs).json() == {"success": True}
    assert [post("/withdraw", **pairs).json()["count"] for _ in range(2)] == [2, 0]
    assert post("/restore", q="Emu one", s="Émeu un").json() == {"count": 1}
    newest = {"source": "Emu two %s", "target": "Émeu deux %s", "state": "withdrawn"}
    assert post("/taught", search="ÉMEU", limit=1).json() == {"pairs": [newest], "more": True}
    assert post("/taught", limit="all").status_code == 400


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
        expect(page.get_by_role("button")).to_have_text(["Translate", "Copy"])
        for path in ("/taught", "/withdraw", "/restore"):
            assert server.post(path, json={"api_key": "secret"}).status_code == 403
