"""What is refused, which sentence wins, what the user is told, and how a withdrawal is undone."""

import os

import pytest
from upath import UPath

from dbics.schemas.errors import DbicsError, InputError
from dbics.scoring import Glossary, Translator, learn
from dbics.scoring.learning.learner import Learner
from dbics.scoring.system.recall import Recall
from dbics.scoring.system.system import System
from tests.writing import write

ENGLISH = ["The oven is hot.", "Wait for the bell.", "Take the bread out."]
FRENCH = ["Le four est chaud.", "Attendez la cloche.", "Sortez le pain."]
PARAGRAPH = " ".join(ENGLISH)
TRANSLATION = "  ".join(FRENCH)
CORRECTION = "Attendez la sonnerie."
CORRECTED = TRANSLATION.replace(FRENCH[1], CORRECTION)


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        ("Moved %d items to %s", "Déplacés vers %s", "other placeholders"),
        ("Hello, {user}", "Bonjour, {utilisateur}", "other placeholders"),
        ("<b>Save</b> it", "<b></b>", "untranslated"),
        ("Read the error.", "Lisez l&apos;erreur.", "stray entity"),
        ("<b>Read</b> the error.", "<b>Lisez</b> l&#x27;erreur.", "stray entity"),
        ("Le module est dans la liste.", "The module is in the list.", "languages swapped"),
    ],
)
def test_a_faulty_pair_is_left_out_with_its_reason(translator, caplog, source, target, reason):
    with pytest.raises(DbicsError, match="pair 2 cannot be learnt"):
        translator.learn(["Cat", source], ["Chat", target], strict=True)
    assert not list(translator.taught())

    outcomes = translator.learn(["Cat", source], ["Chat", target])
    assert [outcome.left_out for outcome in outcomes] == ["", reason]
    assert f"pair 2: left out ({reason})" in caplog.text
    assert list(translator.taught()) == [("Cat", "Chat", "learnt")]


def test_pairs_that_only_look_faulty_are_learnt(translator):
    pairs = {
        "Salt &amp; pepper": "Sel&nbsp;&amp; poivre",
        "<b>Note</b>: none": "<b>Note</b>&nbsp;: aucune",
        "&Open; then close": "&Ouvrir; puis fermer",
        "%s has %d": "%2$d pour %1$s",
        "Comment": "Glose",
        "The Python Tutorial": "The Python Tutorial",
    }
    translator.learn(list(pairs), list(pairs.values()), strict=True)
    assert translator.translate(list(pairs)) == list(pairs.values())


def test_the_newest_wins_sentence_by_sentence(translator):
    translator.learn([ENGLISH[1], PARAGRAPH], ["Guettez la cloche.", TRANSLATION])
    assert translator.translate([PARAGRAPH, ENGLISH[1]]) == [TRANSLATION, FRENCH[1]]
    translator.learn([ENGLISH[1]], [CORRECTION])
    assert translator.translate(PARAGRAPH) == CORRECTED

    translator.learn([f"{ENGLISH[2]} Eat it now."], ["Retirez le pain. Mangez-le."])
    assert translator.translate(PARAGRAPH) == CORRECTED.replace("Sortez", "Retirez")
    assert translator.withdraw(ENGLISH[1:], [CORRECTION, "Retirez le pain."]) == 2
    assert translator.translate([PARAGRAPH, "Eat it now."]) == [TRANSLATION, "Mangez-le."]


def test_a_correction_reaches_a_paragraph_of_the_corpus(system):
    built = System.open(UPath(system))
    built.memory = built.memory.with_learnt([(PARAGRAPH, TRANSLATION)])  # as a corpus's entry
    learner = Learner(built)
    learner.learn([(ENGLISH[1], CORRECTION)])
    (pieces,) = Recall(built.with_lessons(learner.lessons()), None).cut_texts([PARAGRAPH])
    passage = pieces[-1].translation
    assert passage.text == CORRECTED
    assert [part.learnt for part in passage.parts] == [False, True, False]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        (PARAGRAPH, "Le four est chaud : attendez la cloche, puis sortez le pain."),
        (f"Set it to %d now. {ENGLISH[1]}", "Réglez-le vite. Attendez %d minutes."),
    ],
)
def test_a_passage_that_cannot_be_cut_stays_whole_and_says_so(translator, source, target):
    translator.learn([source], [target])
    (outcome,) = translator.learn([ENGLISH[1]], [CORRECTION])
    assert "correct or withdraw that passage as a whole" in outcome.notes[0]
    assert translator.translate([source, ENGLISH[1]]) == [target, CORRECTION]


def test_a_sentence_of_a_paragraph_is_withdrawn_and_restored(translator):
    translator.learn([ENGLISH[1], PARAGRAPH], [CORRECTION, TRANSLATION])
    assert translator.withdraw([ENGLISH[1]], [FRENCH[1]]) == 1
    assert translator.translate(PARAGRAPH).split() == CORRECTED.split()
    assert translator.restore([ENGLISH[1]], [FRENCH[1]]) == 1
    assert translator.translate(PARAGRAPH).split() == TRANSLATION.split()
    assert [pair.state for pair in translator.taught()] == ["learnt"] * 3 + ["replaced"]

    assert translator.withdraw([PARAGRAPH], [TRANSLATION]) == 1
    assert [pair.state for pair in translator.taught()] == ["withdrawn"] * 3 + ["learnt"]


def test_withdrawals_are_undone_from_the_last_and_beat_nothing_newer(translator, system):
    translator.learn(["Cat", "Dog", "Cat", "Hen"], ["Chat", "Chien", "Matou", "Poule"])
    stored = (system / "learnt.jsonl").read_text()
    translator.withdraw(["Cat"], ["Chat"])
    assert learn(system=system, withdraw_all=True) == {"withdrawn": 3}
    assert learn(system=system, withdraw_all=True) == {"withdrawn": 0}
    translator.learn(["Dog"], ["Toutou"])

    assert learn(system=system, restore=True) == {"restored": 3}
    assert learn(system=system, restore=True) == {"restored": 1}
    assert translator.translate(["Cat", "Dog", "Hen"]) == ["Matou", "Toutou", "Poule"]
    assert (system / "learnt.jsonl").read_text().startswith(stored)
    assert translator.restore(["Cat"], ["Chat"]) == 0


@pytest.mark.parametrize("change", ["withdraw", "restore"])
def test_a_failure_between_the_two_files_loses_nothing(translator, system, monkeypatch, change):
    translator.learn(["Cat"], ["Chat"])
    if change == "restore":
        translator.withdraw(["Cat"], ["Chat"])
    syncs = iter([None])
    with monkeypatch.context() as patch, pytest.raises(RuntimeError):
        patch.setattr(os, "fsync", lambda _: next(syncs))  # the second file is never finished
        getattr(translator, change)(["Cat"], ["Chat"])
    assert list(translator.taught()) == [("Cat", "Chat", "learnt")]


def test_a_damaged_file_of_withdrawn_pairs_is_named_and_kept(translator, system):
    damaged = write(system / "withdrawn.jsonl", '{"source": "Cat", "tar')
    with pytest.raises(InputError, match=r"withdrawn\.jsonl:1: malformed pair"):
        learn(system=system, withdraw_all=True)
    assert damaged.read_text() == '{"source": "Cat", "tar'


def test_a_pair_that_the_glossary_overrides_has_a_note(system):
    loaded = System.open(UPath(system))
    loaded.glossary = Glossary.from_pairs([("oven", "fourneau"), ("bell", "cloche")], "en", "fr")
    overridden, kept = Learner(loaded).learn(list(zip(ENGLISH[:2], FRENCH[:2], strict=True)))
    assert overridden.notes == ['the glossary overrides it, with another translation of "oven"']
    assert kept.notes == []


def test_withdrawing_a_pair_of_the_corpus_says_that_it_stays(translator, memory_file, caplog):
    source, target = memory_file.read_text().splitlines()[0].split("\t")
    assert translator.withdraw([source], [target]) == 0
    assert "not among the learnt pairs" in caplog.text and "corpus has it" in caplog.text


@pytest.mark.parametrize("damage", [b'{"source": "Dog", "tar', b"\xff\n"])
def test_a_loaded_translator_keeps_the_last_good_pairs(translator, system, caplog, damage):
    translator.learn(["Cat"], ["Matou"])
    path = system / "learnt.jsonl"
    whole = path.read_bytes()
    path.write_bytes(whole + damage)
    assert [translator.translate("Cat") for _ in range(2)] == ["Matou"] * 2
    assert caplog.text.count("learnt.jsonl:2:") == 1
    assert translator.learnt_problem().startswith("learnt.jsonl:2: ")
    with pytest.raises(InputError):
        Translator(system)

    path.write_bytes(whole.replace(b"Matou", b"Minet"))
    assert translator.translate("Cat") == "Minet" and not translator.learnt_problem()


def test_a_folder_that_is_away_is_not_made_again(translator, system, tmp_path):
    translator.learn(["Cat"], ["Matou"])
    system.rename(tmp_path / "away")
    assert translator.translate("Cat") == "Matou"
    with pytest.raises(DbicsError, match="try again"):
        translator.learn(["Dog"], ["Chien"])
    assert not system.exists()


def test_the_sentences_and_what_is_before_each_make_up_the_text(translator):
    translator.learn([PARAGRAPH], [TRANSLATION])
    (result,) = translator.translate_texts([f"  <b>Use the list.</b> Stop.\n\n{PARAGRAPH}"])
    assert "".join(each.before + each.text for each in result.sentences) == result.text
    assert "".join(part.before + part.text for part in result.sentences[-1].parts) == TRANSLATION
