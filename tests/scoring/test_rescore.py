import gzip
import re
import shutil
from itertools import islice

import numpy as np
import pytest

from dbics.etl import extract
from dbics.schemas import DbicsError, InputError
from dbics.schemas.limits import MAX_TOKENS
from dbics.schemas.sentences import Text, Trees
from dbics.scoring import rescore
from dbics.scoring.scorers import Scorers
from dbics.training import train
from tests.plain import files, rescoring
from tests.writing import conllu, corpus, write

ADDED = re.compile(r" DBiCSNNLM0= (\S+) DBiCSNNLMUnits0= (\S+)")
TREE = conllu("老师 买 了 老 医生 的 汽车 。", [2, 0, 2, 5, 7, 5, 2, 2])
TEXT = "the teacher bought the elderly doctor 's car ."
LINKS = "0-0 0-1 1-2 3-3 3-4 4-5 5-6 6-7 7-8"


@pytest.fixture
def rescored(toy_model, tmp_path):
    """The lines that come out for a list's lines."""

    def run(*lines, trees=TREE, source=None, **options):
        rescore(
            nbest=write(tmp_path / "list", "".join(f"{line}\n" for line in lines)),
            trees=write(tmp_path / "trees", trees),
            source=source and write(tmp_path / "source", source),
            out=tmp_path / "out",
            **{"model": toy_model} | options,
        )
        return list(files.lines(tmp_path / "out"))

    return run


def added(lines):
    return [tuple(map(float, ADDED.search(line).groups())) for line in lines]


def moses(text=TEXT, links=LINKS, sentence=0):
    return f"{sentence} ||| {text} ||| LM0= -1 ||| -1" + (f" ||| {links}" if links else "")


def test_the_literal_model_scores_as_the_papers_equations_do(real_list, real_data, small, tmp_path):
    model = tmp_path / "model"
    train(data=real_data, out=model, literal=True, epochs=1, **small | {"batch_units": 2048})
    rescore(**real_list, model=model, out=tmp_path / "out")
    before, after = list(files.lines(real_list["nbest"])), list(files.lines(tmp_path / "out"))
    plain = list(rescoring.scores(before[::20], real_list["trees"], model))
    np.testing.assert_allclose(added(after[::20]), plain, atol=2e-3)


def test_scores_equal_the_plain_model_and_lines_are_untouched(real_list, real_model, tmp_path):
    names = rescore(**real_list, model=real_model, out=tmp_path / "out.gz")
    before, after = list(files.lines(real_list["nbest"])), list(files.lines(tmp_path / "out.gz"))
    assert names == ["DBiCSNNLM0", "DBiCSNNLMUnits0"]
    assert gzip.decompress((tmp_path / "out.gz").read_bytes())
    assert [ADDED.sub("", line) for line in after] == before
    plain = list(rescoring.scores(before[::50], real_list["trees"], real_model))
    np.testing.assert_allclose(added(after[::50]), plain, atol=2e-3)


def test_the_tree_decides_between_senses(rescored):
    lines = moses(), moses(TEXT.replace("elderly", "antique"))
    of_owner = added(rescored(*lines))
    of_thing = added(rescored(*lines, trees=TREE.replace("\t5\t", "\t7\t", 1)))
    assert of_owner[0] > of_owner[1] and of_thing[0] < of_thing[1]


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("The TEACHER bought the elderly doctor &apos;s car .", LINKS),
        (
            "the teacher bought the eld@@ er@@ ly doctor 's car .",
            "0-0 0-1 1-2 3-3 3-5 4-7 5-8 6-9 7-10",
        ),
        (
            "▁the ▁teacher ▁bought ▁the ▁elder ly ▁doctor ▁'s ▁car ▁.",
            "0-0 0-1 1-2 3-3 3-5 4-6 5-7 6-8 7-9",
        ),
        (TEXT, None),
        ("The teacher bought the elderly doctor's car.", None),
    ],
)
def test_the_same_translation_written_otherwise_scores_the_same(rescored, text, links):
    lines = rescored(moses(text, links))
    assert ADDED.sub("", lines[0]) == moses(text, links)
    assert added(lines) == added(rescored(moses()))


def test_links_into_source_pieces_are_mapped(rescored):
    source = "老@@ 师 买 了 老 医生 的 汽@@ 车 。\n"
    line = moses(links="0-0 1-1 2-2 4-3 4-4 5-5 6-6 8-7 9-8")
    assert added(rescored(line, source=source)) == added(rescored(moses()))
    with pytest.raises(InputError, match=r"list:1: link out of range.*--source"):
        rescored(line)


def test_realign_ignores_the_lists_links(rescored):
    assert added(rescored(moses(links="0-0"), realign=True)) == added(rescored(moses()))


def test_an_unlinked_word_borrows_only_inside_its_phrase(rescored):
    def line(segmentation):
        return f"0 ||| teacher the bought ||| LM0= 0 ||| 0 ||| {segmentation} ||| 0-0 1-2"

    left, right = added(rescored(line("0=0-1 1=2"), line("0=0 1=1-2")))
    explicit = (moses("teacher the bought", f"0-0 {source}-1 1-2") for source in (0, 1))
    assert [left, right] == added(rescored(*explicit))


def test_an_empty_hypothesis_does_not_win_by_costing_nothing(rescored):
    filled, empty = added(rescored(moses(), "0 |||  ||| LM0= 0 ||| 0 ||| "))
    assert empty < filled and empty[1] == 0


def test_a_second_model_or_pass_gets_new_names(rescored, toy_model):
    (twice,) = rescored(*rescored(moses()), model=[toy_model, toy_model])
    assert re.findall(r"DBiCSNNLM(\d)=", twice) == ["0", "1", "2"]


@pytest.fixture(scope="module")
def dev(data):
    """The dev set's first trees, and Moses's translations of 200 of them as a list."""
    trees = "\n".join(files.lines(data / "zh-en/dev.conllu.gz")).split("\n\n")
    texts = islice(files.lines(data / "zh-en/dev.moses.en"), 200)
    lines = [moses(text, None, sentence) for sentence, text in enumerate(texts)]
    return [f"{tree}\n\n" for tree in trees[:400]], lines


@pytest.mark.parametrize(
    ("order", "start"),
    [(range(1, 201), "0"), (range(200, 400), "[0-3]"), ([*range(170), *range(171, 201)], "17[01]")],
)
def test_a_list_of_other_sentences_is_refused(rescored, real_model, dev, tmp_path, order, start):
    trees, lines = dev
    task = {"trees": "".join(trees[number] for number in order), "model": real_model}
    with pytest.raises(DbicsError, match=f"list does not fit .*: from about sentence {start},"):
        rescored(*lines, **task)
    assert not (tmp_path / "out").exists()
    assert len(rescored(*lines, **task, skip_fit_check=True)) == 200


def test_a_few_misfits_pass_as_a_decoders_own_faults(rescored, real_model, dev):
    trees, lines = dev
    with_five_moved = "".join([*trees[1:5], trees[0], *trees[5:]])
    assert len(rescored(*lines, trees=with_five_moved, model=real_model)) == 200


def test_a_list_in_another_language_is_refused(rescored):
    german = "der lehrer kaufte das auto des alten arztes und dessen boot ."
    with pytest.raises(DbicsError, match=r"92% of the words of .*list are unknown"):
        rescored(moses(german, None))


def test_links_that_the_corpus_would_not_have_are_made_again(rescored, toy_list):
    def with_links(links_of):
        lines = [line.rpartition(" ||| ") for line in files.lines(toy_list["nbest"])]
        lines = [f"{start} ||| {links_of(links)}" for start, _, links in lines]
        return added(rescored(*lines, trees=toy_list["conllu"].read_text()))

    assert with_links(lambda links: re.sub(r"\d+-", "1-", links)) == with_links(str)
    assert with_links(lambda links: links.replace("0-0 ", "1-0 ")) != with_links(str)


def test_a_corpus_that_dbics_aligned_takes_only_its_own_decoders_links(rescored, toy, tmp_path):
    extract(source=toy["source"], target=toy["target"], parser="none", out=tmp_path / "data")
    train(data=tmp_path / "data", model="bilm", out=tmp_path / "bilm")

    def score(line, **options):
        (line,) = rescored(line, model=tmp_path / "bilm", **options)
        return re.search(r"BiLM0= (\S+)", line)[1]

    foreign = moses(links="0-0")
    assert score(foreign) == score(foreign, realign=True)
    assert score(foreign) != score(foreign.replace("LM0=", "UnknownWordPenalty0="))


def test_raw_text_of_no_named_language_is_cut_as_the_corpus_was(tmp_path):
    text = corpus(tmp_path, conllu("water") * 9, "l' eau .\n" * 9, "0-0 0-1\n" * 9)
    extract(**text, no_units=True, out=tmp_path / "data")
    train(data=tmp_path / "data", model="lm", out=tmp_path / "lm")
    trees = Trees.from_words(Text.from_lists([["water"]]))
    hypotheses = Scorers.load(tmp_path / "lm").make_hypotheses(trees, [0, 0], ["L'eau.", "l'air"])
    assert hypotheses.target.to_lists() == [["L'", "eau", "."], ["l'", "air"]]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (moses(sentence=1), "no such sentence"),
        (moses(sentence="x"), "malformed hypothesis"),
        ("0 ||| the teacher", "malformed hypothesis"),
        (moses(links="0-9"), "link out of range"),
        (moses(links="0:1"), "malformed links"),
        (moses("a " * (MAX_TOKENS + 1)), "hypothesis too long"),
    ],
)
def test_a_fault_is_named_and_the_earlier_output_kept(rescored, tmp_path, line, reason):
    earlier = rescored(moses())
    with pytest.raises(InputError, match=f"list:3: {reason}"):
        rescored(moses(), moses(), line)
    assert list(files.lines(tmp_path / "out")) == earlier
    assert sorted(path.name for path in tmp_path.iterdir()) == ["list", "out", "trees"]


def test_a_model_is_self_contained_and_checked(rescored, toy_model, tmp_path):
    moved = shutil.copytree(toy_model, tmp_path / "moved")
    assert rescored(moses(links=None), model=moved) == rescored(moses(links=None))
    write(moved / "weights.safetensors", "cut short")
    with pytest.raises(DbicsError, match=r"weights\.safetensors is missing or damaged"):
        rescored(moses(), model=moved)
