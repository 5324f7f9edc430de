"""The `learn` command, a kill in its midst, and building again over what was learnt."""

import shutil
import signal
import subprocess
import sys

import pytest
from upath import UPath

from dbics.jobs import build
from dbics.schemas.errors import DbicsError
from dbics.scoring import Translator, learn
from dbics.scoring.learning.rebuilt import conflicts_reported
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
    assert done.stdout == "Pairs read: 2. Withdrawn: 1.\nLeft out (not learnt): 1.\n"
    assert f"{source}:2: it is not among the learnt pairs" in done.stderr
    assert translator.translate("The cat sleeps.") != "Le chat dort."

    assert dbics("learn", "--system", system, "--restore").stdout == "Pairs restored: 1.\n"
    assert translator.translate("The cat sleeps.") == "Le chat dort."


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"corpus": ()}, "give either a corpus"),
        ({"source": "a"}, "give either a corpus"),
        ({"withdraw_all": True}, "takes no pairs"),
        ({"restore": True, "withdraw": True}, "cannot go with one"),
        ({"restore": True, "corpus": ()}, "has no withdrawn pairs"),
        ({"target_language": "de"}, "target language is fr, not de"),
    ],
)
def test_flags_that_disagree_are_refused(system, corrections, keywords, message):
    with pytest.raises(DbicsError, match=message):
        learn(system=system, **{"corpus": corrections} | keywords)


def test_faulty_rows_are_left_out_and_named(system, tmp_path, caplog):
    rows = [
        "This is the name of the class.\tC'est le nom de la classe.",
        "Vous pouvez utiliser une liste.\tYou can use a list.",
        "Close the window.\tFermez l&#39;écran.",
        "Delete %d rows.\tSupprimez les lignes.",
    ]
    corpus = write(tmp_path / "rows.tsv", "\n".join(rows))
    left_out = {"languages swapped": 1, "stray entity": 1, "other placeholders": 1}
    assert learn(corpus, system=system) == {"pairs": 1, "left_out": left_out, "stored": 1}
    assert f"{corpus}:2: left out (languages swapped)" in caplog.text
    assert f"{corpus}:3: left out (stray entity): the translation has &#39;" in caplog.text
    assert f"{corpus}:4: left out (other placeholders)" in caplog.text


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Gloubi\tGlooby\nC'est une liste.\tIt is a list.\n", r"tsv:2: languages swapped: 1 of 2"),
        ("Tom and Ann\tTom &amp; Ann\n", r"gives no pairs \(left out: stray entity: 1"),
    ],
)
def test_a_corpus_with_nothing_to_trust_is_refused(system, tmp_path, rows, message):
    with pytest.raises(DbicsError, match=message):
        learn(write(tmp_path / "rows.tsv", rows), system=system)
    assert not (system / "learnt.jsonl").exists()


def test_a_faulty_pair_that_was_stored_stays_until_it_is_withdrawn(system, tmp_path):
    write(system / "learnt.jsonl", '{"source": "Copy %d of %s", "target": "Copie de %s"}')
    translator = Translator(system)
    translator.learn(["Cat"], ["Chat"])
    assert translator.translate("Copy %d of %s") == "Copie de %s"
    corpus = write(tmp_path / "bad.tsv", "Copy %d of %s\tCopie de %s\n")
    counts = learn(corpus, system=system, withdraw=True)
    assert counts == {"pairs": 1, "left_out": {}, "withdrawn": 1}


def test_a_killed_job_leaves_the_old_system(system, corrections):
    translator = Translator(system)
    translator.learn(["The cat sleeps."], ["Le matou dort."])
    done = subprocess.run([sys.executable, "-c", KILLED_WRITER, system, corrections])
    assert done.returncode == -signal.SIGKILL
    assert Translator(system).translate("The cat sleeps.") == "Le matou dort."
    learn(corrections, system=system)
    assert translator.translate("The cat sleeps.") == "Le chat dort."
    assert not list(system.glob(".*.partial"))


def test_a_rebuild_keeps_the_learnt_pairs_and_can_take_them(
    system, corrections, memory_file, caplog
):
    learn(corrections, system=system)
    learnt = system / "learnt.jsonl"
    stored = learnt.read_bytes()
    with pytest.raises(DbicsError, match="learnt from en to fr"):
        build(memory_file, out=system, source_language="en", target_language="de", **QUICK)

    manifest = build([memory_file, learnt], out=system, **ENGLISH_FRENCH, **QUICK)
    assert manifest.counts["pairs"] == 501
    assert learnt.read_bytes() == stored
    learn(system=system, withdraw_all=True)
    assert "corpus has 1 of these pairs" in caplog.text
    assert Translator(system).translate("The cat sleeps.") == "Le chat dort."


def test_a_rebuild_names_the_learnt_pairs_that_it_disputes(system, tmp_path, caplog):
    rows = [f"Use s{n % 11} b{n % 13}.\tPrenez t{n % 11} c{n % 13}.\n" for n in range(143)]
    corpus = write(tmp_path / "new.tsv", "".join(rows))
    terms = write(tmp_path / "terms.tsv", "oven\tfourneau\n")
    sources = ["Use s1 b1.", "Use s2 b2.", "The oven."]
    Translator(system).learn(sources, ["Employez t1.", "Prenez t2 c2.", "Le four."])
    build(corpus, out=system, glossary=terms, **ENGLISH_FRENCH, **QUICK)
    assert '"Use s1 b1." as "Prenez t1 c1.", but the learnt "Employez t1." wins' in caplog.text
    assert '"The oven.": the glossary overrides it' in caplog.text
    assert "Use s2 b2." not in caplog.text

    caplog.clear()
    with conflicts_reported(UPath(system)):
        pass  # the same memory again has nothing new
    assert "Employez" not in caplog.text


def test_a_tokenised_system_learns_tokens_as_they_are(tmp_path):
    rows = [f"a s{n % 11} b{n % 13} .\tA t{n % 11} B{n % 13} .\n" for n in range(143)]
    corpus = write(tmp_path / "tokens.tsv", "".join(rows))
    build(corpus, out=tmp_path / "system", tokenized=True, **ENGLISH_FRENCH, **QUICK)
    translator = Translator(tmp_path / "system")
    translator.learn(["a Frob&apos;s b1 ."], ["A ZorGlub B1 ."])
    assert translator.translate("a Frob&apos;s b2 .") == "A ZorGlub B2 ."
