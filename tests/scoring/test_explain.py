import json

import pytest

from dbics.schemas import DbicsError
from dbics.scoring import explain, rescore
from dbics.training import train
from tests.plain import files
from tests.writing import conllu, flags, write

WORDS = "医生 买 了 老 司机 的 汽车 。"
OF_OWNER, OF_THING = [2, 0, 2, 5, 7, 5, 2, 2], [2, 0, 2, 7, 7, 5, 2, 2]
CANDIDATES = [f"the doctor bought the {age} driver 's car ." for age in ("elderly", "antique")]


@pytest.fixture
def trees(tmp_path):
    return write(tmp_path / "trees", conllu(WORDS, OF_OWNER) + conllu(WORDS, OF_THING))


@pytest.mark.parametrize(("sentence", "family"), [(0, ["司机", "的"]), (1, ["汽车", "司机"])])
def test_the_adjectives_parent_or_sibling_decides(toy_model, trees, sentence, family):
    found = explain(model=toy_model, trees=trees, sentence=sentence, candidate=CANDIDATES)
    right, wrong = found.candidates[sentence], found.candidates[1 - sentence]
    assert right.score > wrong.score and right.decider is None
    (unit,) = [unit for unit in wrong.units if found.words[unit.source] == "老"]
    assert found.words[unit.context.word] in family and unit.context.effect < 0


def test_an_effect_is_what_rescoring_with_an_unknown_word_gives(toy_model, trees, tmp_path):
    def scores(tree):
        paths = {"nbest": nbest, "trees": write(tmp_path / "tree", tree), "out": tmp_path / "out"}
        rescore(**paths, model=toy_model)
        return [row[2]["DBiCSNNLM0"][0] for row in files.entries(tmp_path / "out")]

    found = explain(model=toy_model, trees=trees, candidate=CANDIDATES).candidates
    links = [" ".join(f"{i}-{j}" for i, j in each.links) for each in found]
    lines = (f"0 ||| {a} ||| F= 0 ||| 0 ||| {b}\n" for a, b in zip(CANDIDATES, links, strict=True))
    nbest, words = write(tmp_path / "list", "".join(lines)), WORDS.split()
    whole = scores(conllu(words, OF_OWNER))
    words[found[1].decider.word] = "unheard-of"
    hidden = scores(conllu(words, OF_OWNER))
    assert [each.score for each in found] == pytest.approx(whole, abs=1e-3)
    lost = (whole[0] - whole[1]) - (hidden[0] - hidden[1])
    assert found[1].decider.effect == pytest.approx(lost, abs=1e-3)


@pytest.mark.parametrize("name", ["lm", "dbicslm", "osm", "best", "nnjm", "dbicsffnn", "soul"])
def test_every_kind_of_model_explains(toy_data, trees, tmp_path, name):
    small = {} if name in ("lm", "dbicslm", "osm") else {"embedding_width": 8, "epochs": 1}
    train(data=toy_data, model=name, out=tmp_path / "model", **small)
    candidates = [CANDIDATES[0], "doctor the bought the elderly driver 's car ."]
    good, bad = explain(model=tmp_path / "model", trees=trees, candidate=candidates).candidates
    assert good.score > bad.score or name == "dbicsffnn"  # to which unknown units are likely
    if name in ("osm", "soul"):
        assert {unit.score for unit in good.units} == {None}
    else:
        assert sum(unit.score for unit in good.units) == pytest.approx(good.score, abs=1e-4)


def test_the_command_prints_text_that_a_terminal_does_not_obey(dbics, toy_model, trees):
    options = flags(model=toy_model, trees=trees, candidate=[CANDIDATES[0], "\x1b[2J ||| [red]"])
    printed = dbics("explain", *options).stdout
    assert "\x1b" not in printed and r"\x1b" in printed and "司机 (word 5)" in printed
    assert json.loads(dbics("explain", *options, "--json").stdout)["words"] == WORDS.split()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sentence": 2}, "there is no sentence 2"),
        ({"candidate": [" "]}, "none of them empty"),
        ({"candidate": ["a\udcff"]}, "candidate:1: invalid UTF-8"),
        ({"trees": None, "text": "好"}, "give --language"),
    ],
)
def test_a_bad_request_is_refused(toy_model, trees, options, message):
    with pytest.raises(DbicsError, match=message):
        explain(**{"model": toy_model, "trees": trees, "candidate": CANDIDATES} | options)
