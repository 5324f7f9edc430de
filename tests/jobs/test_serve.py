"""`serve` as a process of its own, asked by LibreTranslate's client and by plain HTTP."""

import json
import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from http.client import HTTPConnection
from itertools import cycle
from urllib.error import HTTPError

import pytest
from libretranslatepy import LibreTranslateAPI

from dbics.jobs import build
from dbics.jobs.serving.bodies import MAX_BODY_BYTES
from dbics.jobs.serving.serve_job import listen, serve
from dbics.schemas.errors import DbicsError
from dbics.schemas.serve_settings import ServeSettings
from dbics.scoring import Translator
from tests.serving import LANGUAGES, served

ENGLISH = "The file is not in the list of the user."
FRENCH = "Le fichier n’est pas dans la liste de cet utilisateur."
KEY = "clé & key"
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def translator(small_system):
    return Translator(small_system)


@pytest.fixture(scope="module")
def learning_system(small_system, tmp_path_factory):
    return shutil.copytree(small_system, tmp_path_factory.mktemp("serve") / "system")


@pytest.fixture(scope="module")
def server(learning_system):
    """It learns, and has no key."""
    limits = "--max-texts", 5, "--max-characters", 5000
    with served("--system", learning_system, "--allow-suggestions", *limits) as running:
        yield running


@pytest.fixture(scope="module")
def keyed_server(small_system, memory_file, tmp_path_factory):
    """It has a key, a second system and a short queue, and does not learn."""
    folder = tmp_path_factory.mktemp("serve")
    rows = [line.split("\t") for line in memory_file.read_text().splitlines()[:120]]
    (folder / "back.tsv").write_text("".join(f"{french}\t{english}\n" for english, french in rows))
    languages = {"source_language": "fr-CA", "target_language": "en"}
    build(folder / "back.tsv", out=folder / "back", effort="quick", parser="none", **languages)
    with served(
        "--system", small_system, folder / "back", "--max-queue", 1, api_key=KEY
    ) as running:
        yield running


def test_the_real_client_translates_detects_and_lists(server, translator):
    client = LibreTranslateAPI(server.url)
    assert client.translate(ENGLISH, "en", "fr") == translator.translate(ENGLISH) != ENGLISH
    assert client.translate(ENGLISH, "auto", "fr") == translator.translate(ENGLISH)
    assert [client.detect(text)[0]["language"] for text in (ENGLISH, FRENCH)] == ["en", "fr"]
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["fr"]},
        {"code": "fr", "name": "French", "targets": []},
    ]
    assert server.get("/health").json() == {"status": "ok"}


def test_every_kind_of_body_gives_the_same_answer(server, translator):
    text = "  The café & the user: 1+1 = 100%.\r\n\nNo file.\n"
    fields = {"q": text} | LANGUAGES
    multipart = {name: (None, value) for name, value in fields.items()}
    for options in ({"json": fields}, {"data": fields}, {"params": fields}, {"files": multipart}):
        answer = server.post("/translate", **options).json()
        (result,) = translator.translate_texts([text])
        assert answer == {"translatedText": result.text, "problems": result.problems}


def test_a_list_gives_lists(server, translator):
    texts = [ENGLISH, "", "No file."]
    expected = translator.translate_texts(texts, alternatives=2)
    answer = server.translate(texts, source="auto", alternatives=2, details=True)
    assert answer["translatedText"] == [each.text for each in expected]
    assert answer["alternatives"] == [each.alternatives for each in expected]
    assert len(answer["alternatives"][0]) == 2
    assert answer["details"] == [each.to_json() for each in expected]
    assert [each["language"] for each in answer["detectedLanguage"]] == ["en"] * 3
    repeated = server.post("/translate", data={"q": texts} | LANGUAGES).json()
    assert repeated["translatedText"] == translator.translate(texts)


def test_html_keeps_its_markup(server, translator):
    html = '<p class="the file">The <b>user</b> &lt;3 <code>the file</code></p>'
    translation = server.translate(html, format="html")["translatedText"]
    assert translation == translator.translate(html, format="html") != html


def test_a_glossary_counts_for_its_own_request_alone(server):
    glossary = {"file": "zorglub", "user": ""}
    translation = server.translate(ENGLISH, glossary=glossary)["translatedText"]
    assert "zorglub" in translation and "user" in translation
    form = {"q": ENGLISH, "glossary": json.dumps(glossary)} | LANGUAGES
    assert server.post("/translate", data=form).json()["translatedText"] == translation
    assert (
        "zorglub" in server.translate(ENGLISH, glossary=glossary, format="html")["translatedText"]
    )
    assert "zorglub" not in server.translate(ENGLISH)["translatedText"]


def test_text_in_the_target_language_stays_as_it_is(server):
    answer = server.translate(FRENCH, source="auto")
    assert (answer["translatedText"], answer["detectedLanguage"]["language"]) == (FRENCH, "fr")
    assert answer["problems"] == ["it was taken for French, which is the target language"]


def test_each_text_in_no_served_language_is_reported(server):
    texts = [ENGLISH * 3, "Guarde el documento antes de cerrar.", "12:30"]
    english, spanish, number = server.translate(texts, source="auto")["problems"]
    assert english == number == [] and "most of its words are unknown" in spanish[0]
    assert server.translate(f"<p>{texts[1]}</p>", source="auto", format="html")["problems"]


def test_unknown_words_are_taken_for_the_source_language(server):
    answer = server.translate("Écureuillement", source="auto")
    assert answer["detectedLanguage"] == {"language": "en", "confidence": 0}


def test_what_is_passed_through_is_reported(server):
    assert server.translate("a " * 2001)["problems"] == ["a sentence has over 2,000 tokens"]
    pages = ["<p>No file.</p>", f"<h1>No file.</h1><p>{'a ' * 2001}</p>"]
    problems = server.translate(pages, format="html")["problems"]
    assert problems == [[], ["a sentence has over 2,000 tokens"]]


@pytest.mark.parametrize(
    ("parameters", "status", "message"),
    [
        ({"q": ""}, 400, "Invalid request: missing q parameter"),
        ({"q": []}, 400, "Invalid request: missing q parameter"),
        ({"source": None}, 400, "Invalid request: missing source parameter"),
        ({"q": 5}, 400, "q parameter must be a string"),
        ({"q": ["a", None]}, 400, "a list of strings"),
        ({"q": "\ud83d"}, 400, "not UTF-8"),
        ({"target": "xx"}, 400, "xx is not supported"),
        ({"source": "auto", "target": "xx"}, 400, "xx is not supported"),
        ({"source": "fr", "target": "en"}, 400, "English (en) is not available as a target"),
        ({"target": "x" * 36}, 400, "target parameter is not a language code"),
        ({"format": "pdf"}, 400, "pdf format is not supported"),
        ({"alternatives": "many"}, 400, "alternatives parameter is not a number"),
        ({"alternatives": 11}, 400, "alternatives parameter must be <= 10"),
        ({"details": "perhaps"}, 400, "true or false"),
        ({"glossary": ["file"]}, 400, "must be an object"),
        ({"glossary": {"file": 1}}, 400, "translation of file must be a string"),
        ({"glossary": {" ": "vide"}}, 400, "glossary entry 1"),
        ({"glossary": {"a": "b" * 200_000}}, 413, "200,001 characters of glossary"),
        ({"q": "File " * 900, "glossary": {"file": ["dossier"] * 100}}, 413, "630,000 characters"),
        ({"q": ["a"] * 6}, 413, "6 texts exceed the limit of 5"),
        ({"q": ["a" * 3000] * 2}, 413, "6,000 characters exceed the limit of 5,000"),
    ],
)
def test_a_bad_parameter_is_refused_with_its_cause(server, parameters, status, message):
    answer = server.post("/translate", json={"q": "No file."} | LANGUAGES | parameters)
    assert answer.status_code == status
    assert message in answer.json()["error"]


@pytest.mark.parametrize(
    ("body", "media_type", "message"),
    [
        (b"{", "application/json", "is not JSON"),
        (b"[" * 100_000, "application/json", "is not JSON"),
        (b"[]", "application/json", "must be a JSON object"),
        (b'{"q": "a"}', "text/plain", "Content-Type: application/json"),
        (b"q=caf%E9", "application/x-www-form-urlencoded", "not UTF-8"),
        (b"nothing", "multipart/form-data", "multipart body"),
        (b"nothing", "multipart/form-data; boundary=x", "multipart body"),
    ],
    ids=range(7),
)
def test_a_bad_body_is_refused_with_its_cause(server, body, media_type, message):
    answer = server.post("/translate", data=body, headers={"Content-Type": media_type})
    assert answer.status_code == 400
    assert message in answer.json()["error"]


def test_a_huge_body_is_refused_before_it_is_sent(server):
    connection = HTTPConnection("127.0.0.1", server.port, timeout=20)
    connection.request("POST", "/translate", headers={"Content-Length": str(10**12)})
    assert connection.getresponse().status == 413


def test_a_client_that_sends_too_much_still_reads_the_refusal(server):
    chunks = (b"a" * MAX_BODY_BYTES for _ in range(4))
    assert server.post("/translate", data=chunks).status_code == 413
    with pytest.raises(HTTPError, match="413"):
        LibreTranslateAPI(server.url).translate("a" * 4 * MAX_BODY_BYTES, "en", "fr")


@pytest.mark.parametrize("count", [3, 600])
def test_connections_that_stall_are_closed_and_hold_up_nobody(keyed_server, count):
    starts = [b"", b"POST /translate HTTP/1.1\r\nHo", b"GET /health HTTP/1.1\r\nHost: a\r\n\r\nGE"]
    with ExitStack() as stack:
        address = "127.0.0.1", keyed_server.port
        idle = [stack.enter_context(socket.create_connection(address, 60)) for _ in range(count)]
        for connection, start in zip(idle, cycle(starts)):
            connection.sendall(start)
        assert "translatedText" in keyed_server.translate(ENGLISH, api_key=KEY)
        for connection in idle:
            with suppress(ConnectionResetError):
                while connection.recv(1000):  # until it is closed; a timeout fails the test
                    pass


def test_concurrent_clients_get_their_own_answers(server, translator, data):
    lines = [line[:80] for line in (data / "en-fr/dev.en").read_text().splitlines()[:64]]
    with ThreadPoolExecutor(32) as clients:
        answers = list(clients.map(server.translate, lines))
    assert [answer["translatedText"] for answer in answers] == translator.translate(lines)


def test_a_suggestion_counts_at_once_and_is_stored(server, learning_system):
    pair = {"q": "Feed the axolotl.", "s": "Nourrissez l’axolotl."}
    assert server.post("/suggest", data=pair | LANGUAGES).json() == {"success": True}
    assert server.translate(pair["q"])["translatedText"] == pair["s"]
    assert Translator(learning_system).translate(pair["q"]) == pair["s"]
    assert server.post("/suggest", data=pair | LANGUAGES | {"s": " "}).status_code == 400


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example", "Origin": "http://other.example"},
    ],
)
def test_another_site_can_neither_teach_nor_read(server, headers):
    fields = {"q": "Water the cactus.", "s": "Piraté."} | LANGUAGES
    for path in ("/suggest", "/translate"):
        assert server.post(path, data=fields, headers=headers).status_code == 403
    assert server.translate(fields["q"])["translatedText"] != fields["s"]


def test_a_key_is_needed_if_the_server_has_one(keyed_server):
    assert LibreTranslateAPI(keyed_server.url, KEY).translate(ENGLISH, "en", "fr") != ENGLISH
    for key in (None, "clé"):
        for path in ("/translate", "/detect", "/suggest"):
            answer = keyed_server.post(path, data={"q": "a", "api_key": key} | LANGUAGES)
            assert answer.status_code == 403 and "key" in answer.json()["error"]
    assert keyed_server.get("/frontend/settings").json()["keyRequired"]
    fields = {"q": "a", "api_key": KEY}
    answer = keyed_server.post("/detect", data=fields, headers={"Origin": "http://other.example"})
    assert answer.ok and answer.headers["Access-Control-Allow-Origin"] == "*"


def test_suggestions_need_their_flag(keyed_server):
    answer = keyed_server.post("/suggest", json={"q": "a", "s": "b", "api_key": KEY} | LANGUAGES)
    assert answer.status_code == 403 and "--allow-suggestions" in answer.json()["error"]


def test_languages_choose_the_system(keyed_server, memory_file):
    english, french = memory_file.read_text().splitlines()[0].split("\t")
    forth = keyed_server.translate(english, source="EN_us", api_key=KEY)
    back = keyed_server.translate(french, source="fr", target="en", api_key=KEY)
    assert (forth["translatedText"], back["translatedText"]) == (french, english)
    detected = keyed_server.translate(FRENCH, source="auto", target="en", api_key=KEY)
    assert detected["detectedLanguage"]["language"].startswith("fr")
    assert detected["translatedText"] != FRENCH


def test_a_full_queue_refuses_and_recovers(keyed_server):
    request = {"q": [ENGLISH] * 50, "api_key": KEY} | LANGUAGES
    with ThreadPoolExecutor(64) as clients:
        answers = list(
            clients.map(lambda _: keyed_server.post("/translate", json=request), range(64))
        )
    assert {answer.status_code for answer in answers} == {200, 429}
    assert "translatedText" in keyed_server.translate(ENGLISH, api_key=KEY)


def test_sigterm_lets_a_request_finish(small_system):
    body = json.dumps({"q": [ENGLISH] * 100} | LANGUAGES)
    with served("--system", small_system) as server:
        connection = HTTPConnection("127.0.0.1", server.port, timeout=60)
        connection.request("POST", "/translate", body, JSON)
        server.get("/health")  # by its answer, the server has taken the request up
        server.process.terminate()
        assert len(json.load(connection.getresponse())["translatedText"]) == 100
        assert server.process.wait(60) == 0


def test_what_cannot_be_served_is_refused_at_the_start(small_system, monkeypatch):
    with pytest.raises(DbicsError, match="both translate en into fr"):
        serve([small_system, small_system], port=0)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(DbicsError, match=f"port {port}: Address already in use$"):
            serve([small_system], port=port)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(DbicsError, match="uvicorn is not installed: add dbics's `serve` extra"):
        serve([small_system])


@pytest.fixture
def asked_hosts(monkeypatch):
    """The hosts on which a server asks to listen. It gets loopback, whatever it asks for."""
    hosts = []
    create_server = socket.create_server

    def on_loopback(address, **options):
        hosts.append(address[0])
        return create_server(("127.0.0.1", 0))

    monkeypatch.setattr(socket, "create_server", on_loopback)
    monkeypatch.delenv("DBICS_API_KEY", raising=False)
    return hosts


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "0", ""])
def test_without_a_key_nothing_listens_beyond_this_machine(asked_hosts, tmp_path, host):
    with pytest.raises(DbicsError, match="set a key in DBICS_API_KEY, or give --allow-anyone"):
        serve([tmp_path], host=host)
    with pytest.raises(DbicsError, match="could teach the systems: set a key"):
        serve([tmp_path], host=host, allow_anyone=True, allow_suggestions=True)
    assert asked_hosts == []


def test_a_key_or_the_flag_lets_it_listen_anywhere(asked_hosts):
    listen(ServeSettings(host="0.0.0.0"), KEY).close()
    listen(ServeSettings(host="0.0.0.0", allow_anyone=True)).close()
    listen(ServeSettings(host="localhost")).close()
    assert asked_hosts == ["0.0.0.0", "0.0.0.0", "127.0.0.1"]
