"""The rules under Links in docs/reference/formats.md."""

import re

import pytest

from dbics.etl import align, units
from dbics.schemas import InputError
from tests.writing import conllu, corpus, write

PAIR = conllu("a b c"), "x y z\n"
HEADER = "# Sentence pair (1) source length 3 target length 3 alignment score : 0.1\n"


def sources(paths, **settings):
    return [[u["source"][0] for u in pair["units"]] for pair in units(**paths, **settings)]


@pytest.mark.parametrize(
    ("links", "settings"),
    [
        ("1-0 2-1 0-2", {}),
        ("0-2 2-1 1-0 1-0", {}),
        ("2p1 3?2 1-3", {"one_based": True}),
        (HEADER + "x y z\nNULL ({ }) a ({ 3 }) b ({ 1 }) c ({ 2 }) \n", {}),
        (HEADER + "a b c\nNULL ({ }) x ({ 2 }) y ({ 3 }) z ({ 1 }) \n", {}),
    ],
)
def test_each_notation_gives_the_same_links(tmp_path, links, settings):
    assert sources(corpus(tmp_path, *PAIR, links), **settings) == [["b", "c", "a"]]


def test_an_empty_line_is_valid(tmp_path):
    assert sources(corpus(tmp_path, *PAIR, "\n")) == [[]]


def test_one_based_links_get_a_hint(tmp_path):
    with pytest.raises(InputError, match="--one-based"):
        sources(corpus(tmp_path, *PAIR, "1-1 3-3\n"))


def test_a_sentence_that_giza_cut_is_refused(tmp_path):
    with pytest.raises(InputError, match="alignment:1: links differ from text"):
        sources(corpus(tmp_path, *PAIR, HEADER + "x y\nNULL ({ }) a ({ 1 }) b ({ 2 }) c ({ })\n"))


@pytest.mark.parametrize("name", ["en-sv", "fyp-en-fr", "fyp-fr-en"])
def test_giza_samples_give_the_links_that_they_list(data, tmp_path, name):
    text = (data / f"formats/giza-{name}.A3.final").read_text()
    records = [re.findall(r"(\S+) \(\{([\d ]*)\}\)", line)[1:] for line in text.splitlines()[2::3]]
    trees = "".join(conllu([word for word, _ in record]) for record in records)
    links = (
        " ".join(f"{i}-{int(j) - 1}" for i, (_, found) in enumerate(record) for j in found.split())
        for record in records
    )
    target = "\n".join(text.splitlines()[1::3])
    wanted = list(units(**corpus(tmp_path, trees, target, "\n".join(links) + "\n")))
    assert list(units(**corpus(tmp_path, trees, target, text))) == wanted


def test_fast_align_input_splits_at_the_first_bars(tmp_path):
    source, target = write(tmp_path / "s", "a b\n\nb\n"), write(tmp_path / "t", "||| a b\nx\nb\n")
    align(source=source, target=target, out=tmp_path / "two")
    align(bitext=write(tmp_path / "b", "a b ||| ||| a b\n ||| x\nb ||| b\n"), out=tmp_path / "one")
    assert (tmp_path / "one").read_text() == (tmp_path / "two").read_text() == "0-1 1-2\n\n0-0\n"


def test_fast_align_input_needs_its_bars(tmp_path):
    with pytest.raises(InputError, match="b:2: malformed pair"):
        align(bitext=write(tmp_path / "b", "a ||| a\na\ta\n"), out=tmp_path / "out")
