import gzip
import re
import shutil

import numpy as np
import pytest

from dbics.schemas import DbicsError, InputError
from dbics.schemas.limits import MAX_TOKENS
from dbics.scoring import rescore
from tests.plain import files, rescoring
from tests.writing import conllu, write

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


def test_scores_equal_the_plain_model_and_lines_are_untouched(real_list, real_model, tmp_path):
    names = rescore(**real_list, model=real_model, out=tmp_path / "out.gz")
    before, after = list(files.lines(real_list["nbest"])), list(files.lines(tmp_path / "out.gz"))
    assert names == ["DBiCSNNLM0", "DBiCSNNLMUnits0"]
    assert gzip.decompress((tmp_path / "out.gz").read_bytes())
    assert [ADDED.sub("", line) for line in after] == before
    plain = list(rescoring.scores(before[::5], real_list["trees"], real_model))
    np.testing.assert_allclose(added(after[::5]), plain, atol=2e-3)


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


def test_a_fitting_list_gets_no_warning(real_list, real_model, tmp_path, caplog):
    rescore(**real_list, model=real_model, out=tmp_path / "out")
    assert "WARNING" not in caplog.text


def test_other_trees_get_a_warning_with_the_share(real_list, real_model, data, tmp_path, caplog):
    trees = data / "zh-en/test.conllu.gz"
    rescore(
        nbest=real_list["nbest"], trees=trees, model=real_model, out=tmp_path / "o", realign=True
    )
    assert re.search(r"the trees do not fit the list: \d\d%", caplog.text)


def test_unknown_words_get_a_warning_with_the_share(rescored, caplog):
    rescored(moses("der lehrer kaufte car", "0-0"))
    assert "75% of the target words are unknown" in caplog.text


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
