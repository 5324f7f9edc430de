"""The rules under N-best lists in docs/reference/formats.md, on real decoders' output."""

import math
import re

import pytest
from upath import UPath

from dbics.etl import LocalRunner
from dbics.schemas import DbicsError, InputError
from dbics.scoring import rerank, rescore
from dbics.scoring.nbest import lists
from dbics.scoring.nbest.given_list import GivenList
from dbics.scoring.nbest.links import read_links
from dbics.scoring.nbest.lists import open_nbest
from tests.plain import files
from tests.writing import conllu, write

# For each sample's first line: how its text starts, its first feature, and its number of values.
SAMPLES = {
    "cdec-controlled_synparse": ("c b c d", "Glue", 3, 5),
    "cdec-lattice": ("ab", "SourceWordPenalty", -0.434294, 4),
    "joshua-phrase": ("President Obama to hinder", "tm_pt_0", -15.792, 9),
    "marian": ("Indien und", "F0", -1.66407, 1),
    "marian-align": ("Indien und", "F0", -1.66408, 1),
    "marian-align-word-scores": ("Indien und", "F0", -1.66408, 1),
    "marian-soft-align": ("Indien und", "F0", -1.66408, 1),
    "marian-word-scores": ("Indien und", "F0", -1.66407, 1),
    "moses-current": ("it further", "LexicalReordering0", -1.60944, 14),
    "moses-current-align": ("beide Versäumnisse", "IRSTLM0", -112.888, 8),
    "moses-current-chars": ("£ o r", "LM0", -37.2141, 8),
    "moses-current-chart": ("each operating", "LM0", -30.0951, 8),
    "moses-old": ("this should", "d", 0, 15),
    "moses-old-promix": ("taming politicians", "d", 0, 14),
    "moses-old-segments": ("taming politicians on both sides", "d", 0, 14),
}


def entries_of(path):
    return open_nbest(UPath(path))[0]


def first_line(entries):
    found = entries.values()
    names = [found.columns[cell][0] for cell in found.column_indices[found.rows == 0]]
    return " ".join(entries.text()[0].to_lists()[0]), names, found.values[found.rows == 0].tolist()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_read_rescored_and_read_again(name, data, toy_model, tmp_path):
    path, (opening, feature, value, size) = data / f"formats/{name}.nbest", SAMPLES[name]
    entries = entries_of(path)
    text, names, values = first_line(entries)
    assert text.startswith(opening)
    assert (names[0], len(values), values[0]) == (feature, size, pytest.approx(value, abs=1e-4))

    trees = write(tmp_path / "trees", conllu(["老师"] * 90) * (int(entries.ids.max()) + 1))
    task = {"nbest": path, "trees": trees, "model": toy_model}  # which is of other languages
    added = rescore(**task, skip_fit_check=True, out=tmp_path / "out")
    assert not any("_" in feature for feature in added)  # Moses would take it for a sparse one
    again = first_line(entries_of(tmp_path / "out"))
    assert (again[0], again[1], again[2][:-2]) == (text, names + added, values)
    stripped = (re.sub(r" DBiCS\w+[=:] ?\S+", "", line) for line in files.lines(tmp_path / "out"))
    assert list(stripped) == list(files.lines(path))


@pytest.mark.parametrize(
    ("name", "reason"),
    [("joshua-rescoring", "not an n-best list"), ("joshua-lattice", "unknown n-best layout")],
)
def test_a_sample_of_another_kind_is_refused(name, reason, data):
    with pytest.raises(InputError, match=f"{name}.nbest:1: {reason}"):
        entries_of(data / f"formats/{name}.nbest")


def test_soft_links_give_the_likeliest_source_word(data):
    links = read_links(entries_of(data / "formats/marian-soft-align.nbest")).to_lists()[0]
    assert links[:4] == [[0, 0], [1, 1], [2, 2], [3, 3]]


def test_marians_links_to_the_end_of_the_sentence_are_dropped(toy_model, tmp_path):
    def score(line):
        nbest, trees = write(tmp_path / "list", line), write(tmp_path / "trees", conllu("老师 买"))
        rescore(nbest=nbest, trees=trees, model=toy_model, out=tmp_path / "out")
        return first_line(entries_of(tmp_path / "out"))

    marian = "0 ||| teacher bought ||| 0-0 1-1 2-1 1-2 2-2 ||| F0= -1 ||| -1"
    assert score(marian) == score("0 ||| teacher bought ||| F0= -1 ||| -1 ||| 0-0 1-1")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("0 ||| a b ||| -1 -2.5 ||| -3", ("a b", ["Features0"] * 2, [-1, -2.5])),
        ("0 ||| a ||| x=1 y=2 ||| -3 ||| 0.25", ("a", ["x", "y"], [1, 2])),
        ("0 ||| a ||| b ||| LM0= 1e-3 ||| -3", ("a ||| b", ["LM0"], [0.001])),
        ("0 ||| a b </s> ||| F0= -1 ||| -1", ("a b", ["F0"], [-1])),
        ("0 ||| a </s> ||| F0= -1 ||| -1\n0 ||| b ||| F0= -2 ||| -2", ("a </s>", ["F0"], [-1])),
        ("0 ||| a ||| F0= -1 WordScores= -0.5 -0.5 ||| -1", ("a", ["F0"], [-1])),
        ("0 ||| a ||| WordScores= -0.5 -0.5 F0= -1 ||| -1", ("a", ["F0"], [-1])),
        ("0 ||| a ||| 0-0 ||| F0= -1 ||| WordScores= -0.5 -0.5 ||| -1", ("a", ["F0"], [-1])),
        ("0 ||| a ||| F0= -1 ||| -1 ||| WordScores= -0.5 -0.5", ("a", ["F0"], [-1])),
        ("\ufeff0 ||| a ||| LM0= 1 ||| 1 \r\n\r\n", ("a", ["LM0"], [1])),
    ],
)
def test_a_line(tmp_path, line, expected):
    assert first_line(entries_of(write(tmp_path / "list", line))) == expected


FAIRSEQ = """2020-01-01 | INFO | fairseq_cli.generate | loading
S-1\t<unk> 买
T-1\t<unk> bought
H-1\t-2.0\tteacher bought
D-1\t-2.0\tTeacher bought
P-1\t-1 -1 -1
A-1\t{}
H-0\t-1.0\tcar
A-0\t{}
Generate test with beam=5: BLEU4 = 1.00
"""


@pytest.mark.parametrize(
    "links", [("1-0 0-1", "0-0"), ("1 0", "0"), ("0.1,0.4,0.5 0.9,1e-05,0.1", "0.9,0.1")]
)
def test_fairseq_has_ids_out_of_order_and_scores_in_base_two(tmp_path, links):
    path = write(tmp_path / "log", FAIRSEQ.format(*links))
    entries = entries_of(path)
    assert first_line(entries) == (
        "teacher bought",
        ["Fairseq0"],
        [pytest.approx(-2 * math.log(2))],
    )
    assert read_links(entries).to_lists()[0] == [[1, 0], [0, 1]]
    rerank(nbest=path, weights=write(tmp_path / "weights", "Fairseq0= 1"), out=tmp_path / "out")
    assert (tmp_path / "out").read_text() == "car\nteacher bought\n"


@pytest.mark.parametrize("runner", [None, LocalRunner()])
@pytest.mark.parametrize("block_lines", [3, 4, 6, 8])
def test_fairseq_links_may_lie_in_the_next_block(tmp_path, monkeypatch, runner, block_lines):
    monkeypatch.setattr(lists, "_BLOCK_LINES", block_lines)
    path = write(tmp_path / "log", FAIRSEQ.format("1 0", "0"))
    opened = GivenList(path, runner).open(UPath(tmp_path))
    links = opened.map(lambda entries: read_links(entries).to_lists())
    assert [row for block in links for row in block] == [[[1, 0], [0, 1]], [[0, 0]]]


def test_fairseq_links_of_another_kind_are_refused(tmp_path):
    with pytest.raises(InputError, match="log:7: malformed links"):
        entries_of(write(tmp_path / "log", FAIRSEQ.format("a:b", "0")))


def test_the_fairseq_sample(data, tmp_path):
    path = data / "formats/fairseq-generate-units.txt"
    rows = [line.split("\t") for line in files.lines(path) if line.startswith("H-")]
    rerank(nbest=path, weights=write(tmp_path / "weights", "Fairseq0= 1"), out=tmp_path / "out")
    best = list(files.lines(tmp_path / "out"))
    assert [best[int(row[0][2:])] for row in rows] == [row[2] for row in rows]


def test_an_empty_list_is_refused(tmp_path):
    with pytest.raises(DbicsError, match="holds no hypotheses"):
        entries_of(write(tmp_path / "list", "\n"))
