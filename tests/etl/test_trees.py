"""The rules under Trees in docs/reference/formats.md."""

import pytest
from upath import UPath

from dbics.etl.formats.annotations.trees import parse_trees
from dbics.etl.formats.lines.blocks import each_paragraph, read_blocks
from dbics.schemas import InputError
from dbics.schemas.sentences import Text
from tests.writing import conllu, write


def read(path, source=None):
    (block,) = read_blocks(UPath(path), 10_000, each_paragraph)
    trees = parse_trees(block, source and Text.from_lists([source.split()]))
    block.raise_first()
    return trees


def test_conllu_skips_comments_ranges_and_empty_nodes(tmp_path):
    rows = conllu(["a b", "#", "_"], [0, 1, 1]).splitlines()
    rows[2:2] = ["2.1\tgone\t_\t_\t_\t_\t_\t_\t_\t_"]
    text = "\n".join(["# text = x", "1-2\tab\t_\t_\t_\t_\t_\t_\t_\t_", *rows]).rstrip()
    trees = read(write(tmp_path / "t", text))
    assert trees.words.to_lists() == [["a b", "#", "_"]]
    assert trees.heads.to_lists() == [[0, 1, 1]]


def test_conllx_may_have_several_roots_and_gives_its_fine_tags(tmp_path):
    text = "1\ta\t_\tN\tNN\t_\t0\tROOT\t_\t_\n2\t.\t_\tP\t_\t_\t0\terased\t_\t_\n\n\n\n"
    trees = read(write(tmp_path / "t", text))
    assert (trees.heads.to_lists(), trees.tags.to_lists()) == ([[0, 0]], [["NN", "P"]])


@pytest.mark.parametrize("language", ["ar", "en", "zh"])
def test_treebanks(data, language):
    trees = read(data / f"ud/{language}_pud-ud-test.conllu.gz")
    assert [row.count(0) for row in trees.heads.to_lists()] == [1] * 1000


def test_stanford_words_may_hold_dashes_commas_and_brackets(tmp_path):
    text = "root(ROOT-0, a-1-1)\ndep(a-1-1, 1,000-2)\npunct(1,000-2, ,-3)\ndep(,-3, f(x)-4)\n"
    trees = read(write(tmp_path / "t", text))
    assert trees.words.to_lists() == [["a-1", "1,000", ",", "f(x)"]]
    assert trees.heads.to_lists() == [[0, 1, 2, 3]]


def test_stanford_absent_words_need_the_source_and_attach_to_the_root(tmp_path):
    path = write(tmp_path / "t", "dep(c-3, a-1)\nroot(ROOT-0, c-3)\n")
    assert read(path, "a , c .").heads.to_lists() == [[3, 3, 0, 3]]
    with pytest.raises(InputError, match="give --source"):
        read(path)


def test_stanford_collapsed_output_is_refused(tmp_path):
    path = write(
        tmp_path / "t", "root(ROOT-0, a-1)\nobj(a-1, b-2)\nobj(a-1, c-3)\nconj_and(b-2, c-3)\n"
    )
    with pytest.raises(InputError, match="t:4: collapsed dependencies"):
        read(path)


@pytest.mark.parametrize("version", ["3.3.1", "4.2.0"])
def test_stanford_samples(data, version):
    trees = read(
        data / f"formats/stanford-{version}.deps", "The quick brown fox jumped over the lazy dog ."
    )
    assert trees.heads.to_lists()[0][:5] == [4, 4, 4, 5, 0]
