"""The tokens of each neural model, on the paper's Figure 1 and on a pair with unlinked words."""

import numpy as np
import pytest
from upath import UPath

from dbics.etl import extract
from dbics.etl.extraction.data_folder import PAIR_COLUMNS, SHARDS, DataFolder
from dbics.schemas.network_settings import SelfNormalisedSettings
from dbics.training.data.vocabularies import Vocabularies
from dbics.training.networks.best.kinship import kinships
from dbics.training.networks.best.pairs import COPY, OUTPUT, encode_pairs
from dbics.training.networks.dbics.contexts import context_ids
from dbics.training.networks.network import untrained_network
from dbics.training.networks.rivals.minimal_units import find_minimal_units
from tests.writing import conllu, corpus

SETTINGS = SelfNormalisedSettings(min_count=1)
FIGURE = conllu("zhongguo jintian gongbu le qunian de chengguo", [3, 3, 0, 3, 7, 5, 3])


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("figure")
    target = "today china announced last year 's result\nx y c z\n"
    links = "1-0 0-1 2-2 4-3 4-4 5-5 6-6\n4-0 1-2 2-2 3-3\n"
    extract(**corpus(folder, FIGURE + conllu("a c d e f"), target, links), out=folder / "data")
    return DataFolder(UPath(folder / "data"))


@pytest.fixture(scope="module")
def pairs(dataset):
    return dataset.reader(PAIR_COLUMNS)(*dataset.files(SHARDS))


@pytest.fixture(scope="module")
def words(dataset):
    return Vocabularies.from_dataset(dataset, SETTINGS)


def spelt(ids, vocabulary):
    known = ["_", "?", "</s>", "<s>", *vocabulary.entries["word"].to_pylist(), *"εσ←↷↶"]
    return " ".join(known[at] for at in ids)


def tokens(name, words, pairs):
    return untrained_network(name, words, SETTINGS).tokens(pairs)


def test_nnjm_sees_eleven_words_around_the_linked_one(words, pairs):
    ((_, context),) = tokens("nnjm", words, pairs)
    wanted = "<s> <s> <s> <s> zhongguo jintian gongbu le qunian de chengguo"
    assert spelt(context[0], words.source) == wanted
    assert spelt(context[8], words.source) == "<s> <s> <s> <s> a c d e f </s> </s>"  # y borrows c


def test_minimal_units_hold_every_word_in_target_order(words, pairs):
    units = find_minimal_units(pairs, words)
    sides = zip(units.source.to_lists(), units.target.to_lists(), strict=True)
    found = [f"{spelt(f, words.source)}/{spelt(e, words.target)}" for f, e in sides]
    assert units.offsets.tolist() == [0, 7, 12]
    assert found[2:5] == ["gongbu/announced", "le/", "qunian/last year"]
    assert found[7:] == ["a/", "f/x", "/y", "c d/c", "e/z"]


def test_soul_predicts_a_tuples_source_and_then_its_target(words, pairs):
    target, source = tokens("soul", words, pairs)
    assert spelt(source.ids.to_lists()[1], words.source) == "a f c d e"
    assert spelt(target.context[9], words.source) == "a f c d"
    assert spelt(source.context[9], words.target) == "<s> <s> x y"


def test_a_jtr_sequence_has_pairs_and_reorderings(words, pairs):
    target, source = (each.ids.to_lists() for each in tokens("jtrffnn", words, pairs))
    assert spelt(source[0], words.source).startswith("↷ jintian ← zhongguo ↷ gongbu le qunian σ de")
    assert spelt(source[1], words.source) == "a ↷ f ε ↶ c d e"
    assert spelt(target[1], words.target) == "ε ↷ x y ↶ c σ z"


def test_dbicsffnn_knows_each_whole_unit_that_is_common_enough(dataset, words, pairs):
    known = []
    for min_count in (1, 2):
        model = untrained_network("dbicsffnn", words, SelfNormalisedSettings(min_count=min_count))
        model.prepare(dataset)
        known.append(len(set(model.tokens(pairs)[0].ids.values) - {1}))
    assert known == [dataset.manifest.counts["units"], 0]


@pytest.mark.parametrize(
    ("kind", "wanted"),
    [
        ("word", "_ _ _ _ _ _ _ _ _ chengguo"),
        ("window", "_ gongbu le qunian de chengguo </s> </s> </s> </s>"),
        ("both", "_ zhongguo jintian le gongbu qunian de chengguo </s> </s>"),
        ("tree", "_ _ _ _ gongbu zhongguo jintian le chengguo qunian"),
    ],
)
def test_each_kind_of_context(words, pairs, kind, wanted):
    ids = context_ids(kind, words.source.encode(pairs.trees.words), pairs.trees.heads)
    assert spelt(ids[6], words.source) == wanted


def test_best_knows_kinship_and_copies(words, pairs):
    kinds = ["other", "self", "parent", "child", "sibling", "grandparent", "grandchild"]
    found = kinships(pairs.trees.heads, near_words=0)[0]
    assert " ".join(kinds[at // 2] for at in found[6, 2:]) == "parent sibling child grandchild self"
    assert [kinds[at // 2] for at in found[4]][1:4] == ["other", "grandparent", "other"]
    outputs = encode_pairs(pairs, words, use_trees=True).target.values[:, OUTPUT]
    assert np.flatnonzero(outputs == COPY).tolist() == [10]
