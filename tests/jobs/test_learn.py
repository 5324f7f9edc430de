"""The `learn` command, a kill in its midst, and building again over what was learnt."""

import shutil
import signal
import subprocess
import sys

import pytest

from dbics.jobs import build
from dbics.schemas.errors import DbicsError
from dbics.scoring import Translator, learn
from tests.writing import write

ENGLISH_FRENCH = {"source_language": "en", "target_language": "fr"}
QUICK = {"effort": "quick", "parser": "none"}

# Learns a corpus, and is killed when the new file is whole but not yet in its place.
KILLED_WRITER = """
import os, signal, sys
from dbics.scoring import learn
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
learn(sys.argv[2], system=sys.argv[1])
"""


@pytest.fixture
def system(small_system, tmp_path):
    return shutil.copytree(small_system, tmp_path / "system")


@pytest.fixture
def corrections(tmp_path):
    return write(tmp_path / "corrections.csv", "fr,en\nLe chat dort.,The cat sleeps.\n,Empty\n")


def test_the_command_learns_and_withdraws(dbics, system, corrections, tmp_path):
    said = dbics("learn", "--system", system, corrections).stdout
    assert said == "Pairs learnt: 1. Learnt in all: 1.\nLeft out (empty): 1.\n"
    translator = Translator(system)
    assert translator.translate("The cat sleeps.") == "Le chat dort."

    source = write(tmp_path / "source", "The cat sleeps.\nThe dog.\n")
    target = write(tmp_path / "target", "Le chat dort.\nLe chien.\n")
    done = dbics("learn", "--system", system, "--withdraw", "--source", source, "--target", target)
    assert done.stdout == "Pairs read: 2. Withdrawn: 1.\n"
    assert translator.translate("The cat sleeps.") != "Le chat dort."


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"corpus": ()}, "give either a corpus"),
        ({"source": "a"}, "give either a corpus"),
        ({"withdraw_all": True}, "takes no pairs"),
        ({"target_language": "de"}, "target language is fr, not de"),
    ],
)
def test_flags_that_disagree_are_refused(system, corrections, keywords, message):
    with pytest.raises(DbicsError, match=message):
        learn(system=system, **{"corpus": corrections} | keywords)


def test_a_killed_job_leaves_the_old_system(system, corrections):
    translator = Translator(system)
    translator.learn(["The cat sleeps."], ["Le matou dort."])
    done = subprocess.run([sys.executable, "-c", KILLED_WRITER, system, corrections])
    assert done.returncode == -signal.SIGKILL
    assert Translator(system).translate("The cat sleeps.") == "Le matou dort."
    learn(corrections, system=system)
    assert translator.translate("The cat sleeps.") == "Le chat dort."
    assert not list(system.glob(".*.partial"))


def test_a_rebuild_keeps_the_learnt_pairs_and_can_take_them(system, corrections, memory_file):
    learn(corrections, system=system)
    learnt = system / "learnt.jsonl"
    stored = learnt.read_bytes()
    with pytest.raises(DbicsError, match="learnt from en to fr"):
        build(memory_file, out=system, source_language="en", target_language="de", **QUICK)

    manifest = build([memory_file, learnt], out=system, **ENGLISH_FRENCH, **QUICK)
    assert manifest.counts["pairs"] == 501
    assert learnt.read_bytes() == stored
    learn(system=system, withdraw_all=True)
    assert Translator(system).translate("The cat sleeps.") == "Le chat dort."


def test_a_tokenised_system_learns_tokens_as_they_are(tmp_path):
    rows = [f"a s{n % 11} b{n % 13} .\tA t{n % 11} B{n % 13} .\n" for n in range(143)]
    corpus = write(tmp_path / "tokens.tsv", "".join(rows))
    build(corpus, out=tmp_path / "system", tokenized=True, **ENGLISH_FRENCH, **QUICK)
    translator = Translator(tmp_path / "system")
    translator.learn(["a Frob&apos;s b1 ."], ["A ZorGlub B1 ."])
    assert translator.translate("a Frob&apos;s b2 .") == "A ZorGlub B2 ."
