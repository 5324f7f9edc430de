"""Compact tables, against the whole table of the same corpus."""

import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from upath import UPath

from dbics.etl import export_phrases, extract, phrases
from dbics.etl.phrase_tables import indexed_corpus, ready_pairs
from dbics.etl.phrase_tables.suffix_array import SuffixArray
from dbics.etl.phrase_tables.table import PhraseTable
from dbics.schemas.ragged import Ragged
from dbics.scoring import decode
from tests.plain import files
from tests.strategies import repetitive_pairs
from tests.writing import conllu, corpus, linked_corpus, write

# A lexical weight is a product of up to seven rounded factors, and may be rounded once more.
TOLERANCES = {"scores": [0.17, 0.45, 0.09, 0.45], "reordering": 0.05, "counts": 0.1}
WORDS = st.sampled_from([0, 1, 1, 65_535, 65_536, 65_537])


def looked_up(tables, sources, most=1000):
    pairs, rows = PhraseTable(UPath(tables)).look_up(pa.array(sources, pa.large_string()), most)
    assert pairs["source"].to_pylist() == [sources[row] for row in rows]
    found = {(pair["source"], pair["target"]): pair for pair in pairs.to_pylist()}
    assert len(found) == len(pairs)
    return found


def assert_nearly_among(found, whole):
    for name in ("key", "tags", "links"):
        assert [pair[name] for pair in found.values()] == [whole[key][name] for key in found]
    assert max(max(pair["scores"]) for pair in found.values()) <= 1
    for name, tolerance in TOLERANCES.items():
        numbers = np.array([pair[name] for pair in found.values()])
        exact = np.array([whole[key][name] for key in found])
        assert (np.abs(numbers - exact) <= np.multiply(tolerance, exact) + 1e-18).all(), name


def phrases_of(sentences):
    spans = ((words, at, at + n) for words in sentences for at in range(99) for n in range(1, 9))
    return sorted({" ".join(words[start:end]) for words, start, end in spans} - {""})


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*"))


@settings(max_examples=50)
@given(st.lists(WORDS, min_size=1, max_size=40), st.lists(WORDS, min_size=1, max_size=7))
def test_a_suffix_array_finds_every_occurrence(text, phrase):
    suffixes = SuffixArray(np.array(text))
    starts, ends = suffixes.occurrences(suffixes.find(Ragged.from_lists([phrase])))
    expected = [at for at in range(len(text)) if text[at : at + len(phrase)] == phrase]
    assert sorted(starts[ends <= len(text)]) == expected


@pytest.mark.parametrize(("longest", "rare"), [(2, 50), (7, 0), (7, 5), (7, 10**6)])
def test_ready_pairs_and_made_ones_are_the_whole_tables(tmp_path, monkeypatch, longest, rare):
    monkeypatch.setattr(ready_pairs, "RARE_OCCURRENCES", rare)
    monkeypatch.setattr(ready_pairs, "MOST_TRANSLATIONS", 1000)
    monkeypatch.setattr(ready_pairs, "_PART_TOKENS", 400)
    monkeypatch.setattr(indexed_corpus, "_CHUNK_OCCURRENCES", 200)
    rng = random.Random(rare)
    pairs = list(repetitive_pairs(rng, 300, ["a", "b", "c d", "c\xa0d", "|"]))
    tags = "".join(" ".join(rng.choices("NV", k=len(target))) + "\n" for _, target, _ in pairs)
    given = linked_corpus(tmp_path, pairs) | {"target_tags": write(tmp_path / "tags", tags)}
    extract(**given, out=tmp_path / "data", shard_pairs=70)
    made = {"data": tmp_path / "data", "phrase_length": longest}
    pair_count = phrases(**made, out=tmp_path / "whole").counts["pairs"]
    assert phrases(**made, compact=True, out=tmp_path / "compact").counts["pairs"] == pair_count

    spelt = {"c d": "c\xa0d", "|": "&#124;"}
    sentences = [[spelt.get(word, word) for word in source] for source, _, _ in pairs]
    sources = phrases_of([*sentences, ["a", "unknown"], ["a"] * 9])
    whole, found = (looked_up(tmp_path / name, sources) for name in ("whole", "compact"))
    assert found.keys() == whole.keys()
    assert len(found) == pair_count
    assert_nearly_among(found, whole)
    assert (
        max(Counter(source for source, _ in looked_up(tmp_path / "compact", sources, 3)).values())
        == 3
    )


@pytest.fixture(scope="module")
def compact(real_data, tmp_path_factory):
    out = tmp_path_factory.mktemp("compact") / "tables"
    phrases(data=real_data, compact=True, out=out)
    return out


def test_real_text_gets_its_likeliest_pairs_from_few_bytes(real, real_tables, compact):
    assert size(compact) < size(real_tables) / 20
    sources = phrases_of(line.split() for line in list(files.lines(real["source"]))[:40])
    whole, found = looked_up(real_tables, sources), looked_up(compact, sources, 30)
    assert_nearly_among(found, whole)
    likeliest = looked_up(real_tables, sources, 30)
    assert len(found) == len(likeliest) < len(whole)
    assert len(found.keys() & likeliest.keys()) > 0.99 * len(found)  # rounding reorders some ties


def test_a_compact_table_exports_all_its_pairs(real_tables, compact, tmp_path):
    def exported(tables):
        export_phrases(tables=tables, out=tmp_path / "table")
        fields = (line.split(" ||| ") for line in files.lines(tmp_path / "table"))
        return [(source, target, links) for source, target, _, links, _ in fields]

    assert exported(compact) == exported(real_tables)


def test_a_sample_gives_nearly_the_discounts_of_all(real_data, compact, tmp_path, monkeypatch):
    monkeypatch.setattr(ready_pairs, "_SAMPLE_TOKENS", 30_000)
    sampled = phrases(data=real_data, compact=True, out=tmp_path / "tables").counts
    exact = PhraseTable(UPath(compact)).manifest.counts
    assert sampled["pairs"] == pytest.approx(exact["pairs"], rel=0.05)
    assert sampled["discounts"][1:3] == pytest.approx(exact["discounts"][1:3], rel=0.25)


@pytest.mark.parametrize("links", ["0-0 1-1", " ".join(f"0-{j} 1-{j}" for j in range(9))])
def test_a_table_of_few_pairs_or_none_decodes(tmp_path, links):
    target = " ".join(["x"] * (links.count("1-")))
    given = corpus(tmp_path, conllu("a b"), f"x {target}\n", f"{links}\n")
    extract(**given, out=tmp_path / "data")
    phrases(data=tmp_path / "data", compact=True, out=tmp_path / "tables")
    text = write(tmp_path / "in", "a q\n\n")
    decode(tables=tmp_path / "tables", source=text, out=tmp_path / "out")
    assert (tmp_path / "out").read_text() == ("x q\n\n" if len(links) < 9 else "a q\n\n")
