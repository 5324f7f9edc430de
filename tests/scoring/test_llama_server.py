"""`--engine openai:MODEL` with llama.cpp's real server. Its model is too small to be good."""

import json

import pytest

from dbics.schemas import DbicsError
from dbics.scoring import OpenAIEngine, translate
from dbics.scoring.engines.questions import Question
from tests import settings
from tests.plain import files
from tests.small_llm import llama_server
from tests.writing import write

KEY = "a-key-for-this-test-alone"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    program = settings.program("llama-server")
    with llama_server(program, tmp_path_factory.mktemp("llama"), KEY, context=1024) as url:
        yield url


@pytest.fixture(autouse=True)
def _environment(url, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


def test_a_reply_is_read_counted_and_cached(tmp_path):
    engine = OpenAIEngine("small", cache=tmp_path)
    french = engine.for_languages("en", "fr")
    answer, too_long = french.answer([Question("Thank you."), Question("Word " * 2000)])
    assert answer.text and "{" not in answer.text
    assert "context size" in too_long.failure
    assert french(["Thank you."]) == [[answer.text]]
    assert (engine.usage["requests"], engine.usage["cached"]) == (1, 1)
    assert engine.usage["prompt_tokens"] > engine.usage["completion_tokens"] > 0


def test_a_weak_model_loses_no_placeholder_and_leaves_no_english(small_system, tmp_path, caplog):
    source = write(tmp_path / "en", "The function returns the value of %(name)s.\n")
    engine = {"engine": "openai:small", "engine_cache": tmp_path / "cache"}
    translate(system=small_system, source=source, out=tmp_path / "fr", json=True, **engine)
    (result,) = map(json.loads, files.lines(tmp_path / "fr"))
    assert result["text"].count("%(name)s") == 1 and "fonction" in result["text"]
    assert "the engine used" in caplog.text and "used 0 tokens" not in caplog.text


def test_a_wrong_key_stops_the_job(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "another-key")
    with pytest.raises(DbicsError, match=r"HTTP 401.*OPENAI_API_KEY"):
        OpenAIEngine("small", cache=tmp_path).for_languages("en", "fr")(["Thank you."])
