"""Pruned and compact tables, against the whole table that they come from."""

from collections import Counter

import numpy as np
import pytest

from dbics.etl import export_phrases, extract, phrases
from dbics.scoring import decode
from tests.plain import files
from tests.writing import conllu, corpus, write


def exported(tables, folder):
    """Each pair's scores, links, counts and orientations."""
    export_phrases(tables=tables, out=folder / "table", reordering=folder / "reordering")
    pairs = {}
    for line, turns in zip(
        *(files.lines(folder / x) for x in ("table", "reordering")), strict=True
    ):
        source, target, scores, links, counts = line.split(" ||| ")
        numbers = [[*map(float, x.split())] for x in (scores, counts, turns.split(" ||| ")[2])]
        pairs[source, target] = (links, *numbers)
    return pairs


@pytest.fixture(scope="module")
def whole(real_tables, tmp_path_factory):
    return exported(real_tables, tmp_path_factory.mktemp("whole"))


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*"))


def test_a_compact_table_has_the_same_pairs_and_nearly_their_numbers(
    real_data, real_tables, whole, tmp_path
):
    phrases(data=real_data, compact=True, out=tmp_path / "tables")
    assert size(tmp_path / "tables") < size(real_tables) / 7
    compact = exported(tmp_path / "tables", tmp_path)
    assert [*compact] == [*whole]
    links, *found = zip(*compact.values(), strict=True)
    whole_links, *expected = zip(*whole.values(), strict=True)
    assert links == whole_links
    for numbers, exact in zip(found, expected, strict=True):
        np.testing.assert_allclose(numbers, exact, rtol=0.09, atol=1e-18)


def is_worth_keeping(source, target, links, count):
    lengths = len(source.split()), len(target.split())
    linked = zip(*(map(int, link.split("-")) for link in links.split()), strict=True)
    loose = [n - (max(x) - min(x) + 1) for n, x in zip(lengths, linked, strict=True)]
    return count > 1 or lengths[0] == 1 or (lengths[0] <= 3 and loose[0] == 0 and loose[1] <= 1)


def test_pruning_keeps_the_pairs_of_its_rule_as_they_were(real_data, whole, tmp_path):
    manifest = phrases(data=real_data, prune=True, out=tmp_path / "tables")
    kept = exported(tmp_path / "tables", tmp_path)
    assert manifest.counts["pairs"] == len(kept) < len(whole) / 2
    assert all(whole[pair] == row for pair, row in kept.items())
    worthy = {x for x, row in whole.items() if is_worth_keeping(*x, row[0], row[2][2])}
    assert kept.keys() <= worthy
    counts = Counter(source for source, _ in worthy)
    assert Counter(source for source, _ in kept) == {x: min(n, 50) for x, n in counts.items()}
    assert max(counts.values()) > 50


@pytest.mark.parametrize("links", ["0-0 1-1", " ".join(f"0-{j} 1-{j}" for j in range(9))])
def test_a_table_of_few_pairs_or_none_decodes(tmp_path, links):
    target = " ".join(["x"] * (links.count("1-")))
    given = corpus(tmp_path, conllu("a b"), f"x {target}\n", f"{links}\n")
    extract(**given, out=tmp_path / "data")
    phrases(data=tmp_path / "data", prune=True, compact=True, out=tmp_path / "tables")
    decode(tables=tmp_path / "tables", source=write(tmp_path / "in", "a q\n"), out=tmp_path / "out")
    assert (tmp_path / "out").read_text() == ("x q\n" if len(links) < 9 else "a q\n")
