"""The counted models in rescoring."""

import re

import pyarrow.parquet as pq
import pytest

from dbics.etl import extract
from dbics.schemas import InputError
from dbics.scoring import rescore
from dbics.training import train
from tests.plain import files
from tests.plain.kneser_ney import KneserNey
from tests.plain.operations import operations
from tests.plain.units import units
from tests.writing import write

TOKENS = {
    "lm": lambda source, heads, target, links: target,
    "bilm": lambda source, heads, target, links: [
        (word, *(source[i] for i, j in sorted(links) if j == at)) for at, word in enumerate(target)
    ],
    "osm": lambda source, heads, target, links: operations(source, target, links)[0],
    "dbicslm": lambda *pair: [str(unit) for unit in units(*pair)],
}


def added(nbest, trees, model, out):
    """Each line's new features, by name."""
    names = rescore(nbest=nbest, trees=trees, model=model, out=out)
    rows = (dict(re.findall(r"(\S+)= (\S+)", line)) for line in files.lines(out))
    return [{name[:-1]: float(row[name]) for name in names} for row in rows]


@pytest.mark.parametrize("model", TOKENS)
def test_a_score_is_the_plain_estimate_over_the_plain_tokens(
    toy, toy_data, toy_list, tmp_path, model
):
    def tokens(tree, text, links):
        return TOKENS[model](*tree, files.words(text), files.links(links))

    options = {"literal": True} if model == "dbicslm" else {}
    train(data=toy_data, model=model, out=tmp_path / "model", order=3, **options)
    sides = files.trees(toy["trees"]), files.lines(toy["target"]), files.lines(toy["alignment"])
    plain, trees = KneserNey(map(tokens, *sides), [0] * 3), list(files.trees(toy_list["conllu"]))
    found = added(toy_list["nbest"], toy_list["conllu"], tmp_path / "model", tmp_path / "out")
    for row, line in list(zip(found, files.lines(toy_list["nbest"]), strict=True))[:60]:
        sentence, text, _, _, links = line.split(" ||| ")
        wanted = tokens(trees[int(sentence)], text, links)
        score, *_, unknown = row.values()
        assert score == pytest.approx(plain.score(wanted, with_end=model != "osm"), abs=1e-3)
        assert unknown == sum(token not in plain.words for token in wanted)


def test_rare_units_back_off_and_so_are_known(real_data, real_list, tmp_path):
    unknown = {}
    for literal in (True, False):
        train(data=real_data, model="dbicslm", literal=literal, out=tmp_path / "model")
        rows = added(*real_list.values(), tmp_path / "model", tmp_path / "out")
        unknown[literal] = sum(row["DBiCSLMUnknown"] for row in rows)
    assert unknown[False] < unknown[True] / 2 < sum(row["DBiCSLMBackoffs"] for row in rows)


def test_without_tags_words_that_behave_alike_share_a_class(toy_data, tmp_path):
    made = train(data=toy_data, model="dbilm", classes=12, out=tmp_path / "model")
    table = pq.read_table(tmp_path / "model/target_tags.parquet").to_pydict()
    classes = dict(zip(table["word"], table["tag"], strict=True))
    assert made.counts["target_tags"] == "induced classes"
    assert classes["bought"] == classes["sold"] != classes["car"] == classes["piano"]


def test_a_hypothesis_gets_its_own_tags_or_the_likeliest(toy, toy_list, tmp_path):
    def tags(text):
        return " ".join(f"L{len(word)}" for word in text.split())

    tagged = write(tmp_path / "tags", "".join(f"{tags(x)}\n" for x in files.lines(toy["target"])))
    extract(**toy, target_tags=tagged, out=tmp_path / "data")
    made = train(data=tmp_path / "data", model="dbilm", out=tmp_path / "model")
    line = next(files.lines(toy_list["nbest"]))
    right = tags(line.split(" ||| ")[1])

    def scored(ending):
        nbest = write(tmp_path / "list", line + ending)
        return added(nbest, toy_list["conllu"], tmp_path / "model", tmp_path / "out")[0]

    assert made.counts["target_tags"] == "the tagger's"
    assert scored("") == scored(f" ||| Tags= {right}")
    assert scored(f" ||| Tags= X{right}")["DBiLMPosPosPosPosUnknown"] == 1
    with pytest.raises(InputError, match="list:1: malformed tags"):
        scored(" ||| Tags= L3")
