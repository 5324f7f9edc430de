"""What a corpus teaches of its words' meanings, in two made-up languages."""

import random

import numpy as np
import pytest
from upath import UPath

from dbics.etl import extract
from dbics.etl.meaning import causes, learning
from dbics.etl.meaning.cells import Cells
from dbics.etl.meaning.meanings import Meanings
from dbics.schemas.ragged import Ragged
from dbics.schemas.sentences import Hypotheses, Text, Trees
from tests.plain import causes as plain
from tests.writing import write

NOUNS = [f"{letter}{letter}nomu" for letter in "bcdfghjklmnp"]
VERBS = [f"{letter}{letter}veru" for letter in "bcdfghjk"]


def translated(word):
    return word[0] + {"nomu": "thing", "veru": "deed"}[word[2:]]


def made_up_pair(rng):
    """`ta` is an article that the target lacks, `ko` is `may`, `mi` is `nay`, and `komi` is both.

    The prefix `mi` negates a verb too.
    """
    noun, verb = rng.choice(NOUNS), rng.choice(VERBS)
    source, target = rng.choice(
        [
            (verb, ""),
            (f"ko {verb}", "may"),
            (f"mi {verb}", "nay"),
            (f"komi {verb}", "may nay"),
            (f"mi{verb}", "nay"),
        ]
    )
    article = rng.choice(["", "ta "])
    return f"{article}{noun} {source}", f"{translated(noun)} {target} {translated(verb)}"


def learnt(folder):
    rng = random.Random(0)
    rows = "".join("{}\t{}\n".format(*made_up_pair(rng)) for _ in range(900))
    rows += "".join(f"bbnomu xxnomu {verb}\tbxthing {translated(verb)}\n" for verb in VERBS)
    rows += "zznomu bbveru\tzthing bdeed\n" + "bbnomu ccveru " * 9 + "yynomu\t"
    rows += "bthing cdeed " * 9 + "ything\n"
    languages = {"source_language": "sw", "target_language": "id"}
    extract(write(folder / "pairs.tsv", rows), **languages, parser="none", out=folder / "data")
    return Meanings.load(UPath(folder / "data"))


@pytest.fixture(scope="module")
def meanings(tmp_path_factory):
    return learnt(tmp_path_factory.mktemp("meanings"))


def changes(meanings, source, target, is_new=False):
    """The words that a phrase pair loses, and those that it gains. Its first words are linked."""
    source, target = source.split(), target.split()
    pair = Hypotheses(
        trees=Trees.from_words(Text.from_lists([["before", *source]])),
        sentence=np.array([0]),
        target=Text.from_lists([target]),
        links=Ragged.from_lists([[(1, 0)]], width=2),
        phrases=None,
    )
    judgement = meanings.judge(pair, np.array([[1, 1 + len(source)]]), np.array([is_new]))
    lost = [source[position] for position in np.flatnonzero(judgement.lost.values)]
    return lost, [target[position] for position in np.flatnonzero(judgement.gained.values)]


@pytest.mark.parametrize(
    "source, target, lost, gained",
    [
        ("ta bbnomu", "bthing", [], []),
        ("bbnomu mi ccveru", "bthing nay cdeed", [], []),
        ("komi ccveru", "may nay cdeed", [], []),
        ("miccveru", "nay cdeed", [], []),
        ("Zorglub", "zorglub", [], []),
        ("zznomu", "zthing", [], []),
        ("bbnomu ccnomu", "bthing", ["ccnomu"], []),
        ("bbnomu zznomu", "bthing", ["zznomu"], []),
        ("bbnomu 7", "bthing", ["7"], []),
        ("ccveru mi", "cdeed", ["mi"], []),
        ("komi ccveru", "may cdeed", ["komi"], []),
        ("miccveru", "cdeed", ["miccveru"], []),
        ("ko ccveru", "may nay cdeed", [], ["nay"]),
        ("bbnomu", "cthing", ["bbnomu"], ["cthing"]),
        ("bbnomu xxnomu", "bxthing", [], []),
        ("bbnomu", "bxthing", [], ["bxthing"]),  # a compound, of which the other part is rare
    ],
)
def test_a_pair_keeps_each_word_that_matters(meanings, source, target, lost, gained):
    assert changes(meanings, source, target) == (lost, gained)


def test_a_new_pair_may_translate_otherwise_but_may_not_lose_a_negation(meanings):
    assert changes(meanings, "bbnomu", "cthing", is_new=True) == ([], [])
    assert changes(meanings, "komi", "may", is_new=True) == (["komi"], [])
    assert changes(meanings, "ccveru mi", "cdeed", is_new=True) == (["mi"], [])


def test_a_word_outside_the_sample_is_trusted_to_its_link(tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "_SAMPLE_CELLS", 5_000)
    meanings = learnt(tmp_path)
    assert "yynomu" not in meanings.source.table["word"].to_pylist()
    assert changes(meanings, "yynomu", "ything") == ([], [])
    assert changes(meanings, "bbnomu yynomu", "bthing") == (["yynomu"], [])


def test_a_link_cannot_give_a_word_with_a_prefix_the_translation_of_its_base(meanings):
    assert changes(meanings, "mibbnomu", "bthing") == (["mibbnomu"], ["bthing"])
    assert changes(meanings, "bbnomu", "naybthing") == (["bbnomu"], ["naybthing"])
    assert changes(meanings, "mibbnomu", "naybthing") == ([], [])


def test_the_rates_are_those_of_the_plain_reading():
    rng = random.Random(1)
    pairs = []
    for _ in range(30):
        source, target = ([rng.randrange(6) for _ in range(rng.randint(1, 5))] for _ in "st")
        pairs.append((source, target, [(rng.randrange(len(source)), 0)]))
    sources, targets, links = zip(*pairs, strict=True)
    source, target = Ragged.from_lists(sources), Ragged.from_lists(targets)
    cells = Cells.of_pairs(source, target, Ragged.from_lists(links, width=2))
    words = np.column_stack([source.values[cells.source], target.values[cells.target]])
    distinct, word_pairs = np.unique(words, axis=0, return_inverse=True)

    found = causes.estimate_causes(source, target, cells, word_pairs.ravel()).rates
    constants = causes._LINK_WEIGHT, causes._UNSEEN_USES, causes._STARTING_SHARE
    expected = plain.rates(pairs, causes._ITERATIONS, *constants)
    assert found == pytest.approx([expected[tuple(key)] for key in distinct.tolist()], rel=1e-3)
