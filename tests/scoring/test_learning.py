"""Learning in place: what comes back, what carries over to other sentences, and what is kept."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from sacrebleu import corpus_chrf

from dbics.schemas.errors import DbicsError, InputError
from dbics.scoring import Translator, learn
from dbics.scoring.system import near_matches
from tests.writing import write

SOURCE = "You can use the frobnicator with Python."
TARGET = "Vous pouvez utiliser le ZorGlub avec Python."


def learnt_pairs(system):
    lines = (system / "learnt.jsonl").read_text().splitlines()
    return [(row["source"], row["target"]) for row in map(json.loads, lines)]


def test_the_newest_translation_wins_until_it_is_withdrawn(translator, memory_file):
    source, built = memory_file.read_text().splitlines()[0].split("\t")
    translator.learn([source], ["Première  version ’ !"])
    translator.learn([source, source], ["Deuxième.", "Troisième."])
    assert translator.translate(f"  {source}\n") == "  Troisième.\n"
    assert translator.withdraw([source] * 3, ["Troisième.", "Deuxième.", "Jamais apprise."]) == 2
    assert translator.translate(source) == "Première  version ’ !"
    translator.withdraw([source], ["Première  version ’ !"])
    assert translator.translate(source) == built


def test_a_pair_that_is_learnt_again_becomes_the_newest(translator, system):
    translator.learn(["Cat", "Cat", "Cat"], ["Chat", "Matou", "Chat"])
    assert learnt_pairs(system) == [("Cat", "Matou"), ("Cat", "Chat")]


def test_the_sentences_of_a_paragraph_come_back_alone(translator):
    translator.learn(["The cat sleeps. The dog barks."], ["Le chat dort. Le chien aboie."])
    assert translator.translate("The dog barks. The cat sleeps.") == "Le chien aboie. Le chat dort."


def test_a_new_word_serves_other_sentences_in_its_own_case(translator):
    other = "This is a frobnicator for the module."
    before = translator.translate(other)
    assert "frobnicator" in before
    translator.learn([SOURCE], [TARGET])
    (result,) = translator.translate_texts([other])
    assert "ZorGlub" in result.text and "frobnicator" not in result.text
    assert "frobnicator" not in result.sentences[0].unknown_words
    translator.withdraw([SOURCE], [TARGET])
    assert translator.translate(other) == before


def test_a_correction_replaces_an_old_translation(translator):
    other = "This function is in the module."
    assert "fonction" in translator.translate(other)
    translator.learn(["You can use the function."], ["Vous pouvez utiliser la moulinette."])
    assert "moulinette" in translator.translate(other)


def test_a_word_that_is_learnt_alone_is_a_correction(translator):
    translator.learn(["function"], ["méthode"])
    assert "méthode" in translator.translate("This function is in the module.")


def test_protected_spans_still_come_out_once(translator):
    translator.learn(
        ["Zap %s from {name}.", "Zing %d blobs."],
        ["Zapper %s de {name} et {name}.", "Zinguer des taches (%d)."],
    )
    for text in translator.translate(["Zap %d from {place} now.", "Zing %d blobs in {place}."]):
        assert text.count("%d") == text.count("{place}") == 1 and "{name}" not in text


def test_a_learnt_near_match_lends_its_wording(translator):
    source = "Note that you can also use this module to do it in 3 steps."
    translator.learn([source], ["Sachez que ce module permet aussi de le faire en 3 étapes."])
    text = translator.translate(source.replace("3", "12"))
    assert text.startswith("Sachez que ")
    assert text.endswith("ce module permet aussi de le faire en 12 étapes.")


def test_near_matches_in_the_built_memory_guide_the_search(translator, memory_file, monkeypatch):
    pairs = [line.split("\t") for line in memory_file.read_text().splitlines()]
    sources, references = ([f"7 {text}" for text in side] for side in zip(*pairs, strict=True))
    guided = corpus_chrf(translator.translate(sources), [references]).score
    monkeypatch.setattr(near_matches, "_WORD_BONUS", 0.0)
    assert guided > corpus_chrf(translator.translate(sources), [references]).score


def test_other_translators_follow_the_folder(translator, system):
    Translator(system).learn([SOURCE], [TARGET])
    assert translator.translate(SOURCE) == TARGET
    assert pickle.loads(pickle.dumps(translator)).translate(SOURCE) == TARGET
    assert learn(system=system, withdraw_all=True) == {"withdrawn": 1}
    assert translator.translate(SOURCE) != TARGET


def test_writers_at_once_lose_nothing(translator, system):
    translators = [translator, Translator(system)]

    def learn_and_translate(number):
        own = translators[number % 2]
        own.learn([f"Blob number {number}"], [f"Tache {number}"])
        return own.translate([f"Blob number {number}", SOURCE])[0]

    with ThreadPoolExecutor(4) as pool:
        texts = list(pool.map(learn_and_translate, range(12)))
    assert texts == [f"Tache {number}" for number in range(12)]
    assert len(learnt_pairs(system)) == 12


def test_pairs_that_cannot_be_linked_still_come_back(translator):
    long_source = "blob " * 300 + "end"
    translator.learn([long_source], ["tache"])
    translator.learn(["<b></b>"], ["<i></i>"])
    assert translator.translate([long_source, "<b></b>", SOURCE])[:2] == ["tache", "<i></i>"]


@pytest.mark.parametrize(
    ("sources", "targets", "message"),
    [
        (["a", "b"], ["c"], "2 sources, but 1 targets"),
        ("ab", "cd", "lists of strings"),
        (["a", "b"], ["c", " \n"], "pair 2 cannot be learnt: a side is empty"),
        (["a", None], ["c", "d"], "pair 2 cannot be learnt: a side is NoneType"),
        (["a", "\udcff"], ["c", "d"], "pair 2 cannot be learnt"),
        (["a" * 100_001], ["c"], "over 100,000 characters"),
    ],
)
def test_one_bad_pair_refuses_them_all(translator, system, sources, targets, message):
    with pytest.raises(DbicsError, match=message):
        translator.learn(sources, targets)
    assert not (system / "learnt.jsonl").exists()


def test_an_edited_file_is_analysed_again(translator, system):
    translator.learn([SOURCE], [TARGET])
    path = system / "learnt.jsonl"
    edited = path.read_text().replace(TARGET, TARGET.replace("ZorGlub", "bidule"))
    added = '{"target": "Chat", "source": "Cat"}'
    path.write_bytes(f"\ufeff{edited.strip()}\r\n\r\n{added}".encode())
    other, cat = Translator(system).translate(["This is a frobnicator.", "Cat"])
    assert "bidule" in other and cat == "Chat"


@pytest.mark.parametrize("line", ['{"source": "a"}', '{"source": "a", "tar', "[1]"])
def test_a_damaged_file_is_refused_and_kept(translator, system, line):
    translator.learn([SOURCE], [TARGET])
    path = system / "learnt.jsonl"
    damaged = write(path, path.read_text() + line).read_text()
    with pytest.raises(InputError, match=r"learnt\.jsonl:2: malformed pair"):
        translator.learn(["Cat"], ["Chat"])
    assert path.read_text() == damaged
