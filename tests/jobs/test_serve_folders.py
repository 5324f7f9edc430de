"""A server whose system folder changes under it, and Weblate as its client."""

import json
import shutil
import socket
from contextlib import ExitStack

import psutil
import pytest

from dbics.jobs import build
from tests import settings
from tests.processes import succeed
from tests.serving import LANGUAGES, served

KEY = "secret"
SOURCE = "Polish the astrolabe."
TARGET = "Astiquez l’astrolabe."


@pytest.fixture(scope="module")
def folder(small_system, tmp_path_factory):
    return shutil.copytree(small_system, tmp_path_factory.mktemp("served") / "system")


@pytest.fixture(scope="module")
def log(folder):
    return folder.with_name("log")


@pytest.fixture(scope="module")
def server(folder, log, memory_file):
    """It started on a system from en to fr, which was then rebuilt from en-US to fr-FR."""
    corpus = folder.with_name("corpus.tsv")
    rows = [*memory_file.read_text().splitlines()[:120], f"{SOURCE}\t{TARGET}"]
    corpus.write_text("\n".join(rows))
    languages = {"source_language": "en-US", "target_language": "fr-FR"}
    arguments = "--system", folder, "--allow-suggestions"
    with log.open("w") as file, served(*arguments, api_key=KEY, stderr=file) as running:
        assert translate(running, SOURCE) != TARGET
        build(corpus, out=folder, effort="quick", parser="none", **languages)
        assert translate(running, SOURCE) == TARGET
        yield running


@pytest.fixture(scope="module")
def weblate():
    """Asks Weblate's machinery, as `weblate_client.py` describes."""
    command = settings.weblate_python(), "-I", settings.ROOT / "tests/weblate_client.py"
    return lambda data, *asked: json.loads(succeed(*command, data, input=json.dumps(asked)))


def translate(server, text):
    return server.translate(text, api_key=KEY)["translatedText"]


def test_a_rebuilt_system_is_listed_under_the_codes_that_clients_match(server, log):
    targets = {each["code"]: each["targets"] for each in server.get("/languages").json()}
    assert targets == {"en-US": ["fr-FR", "fr"], "en": ["fr-FR", "fr"], "fr-FR": [], "fr": []}
    assert server.get("/health").json() == {"status": "ok"}
    assert log.read_text().count("serving the new system") == 1


def test_text_in_a_variant_of_the_target_language_stays_as_it_is(server):
    french = "Le fichier est dans la liste."
    assert server.translate(french, source="auto", api_key=KEY)["translatedText"] == french


def test_weblate_adds_the_server_and_gets_suggestions(weblate, server, tmp_path):
    languages = [("en", "fr"), ("en_US", "fr_FR"), ("en_GB", "fr_BE"), ("en", "de")]
    strings = [(source, target, SOURCE) for source, target in languages]
    added, refused = weblate(
        tmp_path,
        {"fields": {"url": server.url, "key": KEY}, "strings": strings},
        {"fields": {"url": server.url, "key": "wrong"}, "strings": []},
    )
    assert added == {"errors": [], "suggestions": [[TARGET], [TARGET], [TARGET], []]}
    assert "Invalid API key" in refused["errors"][0]


def test_weblates_check_does_not_pass_for_german(server):
    answer = server.translate(["test"], target="de", api_key=KEY)
    assert answer == {"translatedText": ["test"], "problems": [["no system translates en into de"]]}
    assert server.translate(["Test."], target="de", api_key=KEY) == {"error": "de is not supported"}


@pytest.mark.parametrize("damage", ["moved", "cut short"])
def test_the_loaded_system_serves_until_its_folder_is_mended(server, folder, log, damage):
    aside = folder.rename(folder.with_name("aside"))
    if damage == "cut short":
        shutil.copytree(aside, folder)
        (folder / "memory.parquet").write_text("PAR1")
    assert translate(server, SOURCE) == TARGET
    health = server.get("/health")
    assert health.json()["status"] == "degraded" and folder.parent.name not in health.text
    assert f"the earlier system of {folder} is still served" in log.read_text()

    shutil.rmtree(folder, ignore_errors=True)
    aside.rename(folder)
    assert server.get("/health").json() == {"status": "ok"}


def test_a_typo_in_the_learnt_pairs_leaves_the_last_good_ones(server, folder, log):
    pair = {"q": "Oil the sextant.", "s": "Huilez le sextant.", "api_key": KEY} | LANGUAGES
    assert server.post("/suggest", json=pair).ok
    learnt = folder / "learnt.jsonl"
    good = learnt.read_text()
    learnt.write_text(f"{good}a typo\n")
    assert translate(server, pair["q"]) == pair["s"]
    health, refusal = server.get("/health"), server.post("/suggest", json=pair)
    assert health.json()["status"] == "degraded" and "learnt.jsonl:2" in health.text
    assert not refusal.ok and folder.parent.name not in health.text + refusal.text
    assert f"{learnt}:2" in log.read_text()

    learnt.write_text(good)
    assert server.get("/health").json() == {"status": "ok"}


def test_more_idle_connections_than_it_may_open_cost_one_line_of_the_log(server, log):
    limits = server.process.rlimit(psutil.RLIMIT_NOFILE)
    server.process.rlimit(psutil.RLIMIT_NOFILE, (server.process.num_fds() + 20, limits[1]))
    with ExitStack() as stack:
        for _ in range(30):
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        assert server.get("/health").ok
    server.process.rlimit(psutil.RLIMIT_NOFILE, limits)
    assert log.read_text().count("open files") == 1
