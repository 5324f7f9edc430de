"""The rivals and `best`, as features."""

import random

import numpy as np
import pytest
import torch
from upath import UPath

from dbics.etl import extract
from dbics.etl.extraction.data_folder import PAIR_COLUMNS, SHARDS, DataFolder
from dbics.schemas import DbicsError
from dbics.schemas.models import MODELS
from dbics.schemas.ragged import Ragged
from dbics.schemas.sentences import Trees
from dbics.scoring import decode, rescore
from dbics.scoring.features.loading import load_feature
from dbics.training import train
from dbics.training.networks.padding import Padding
from dbics.training.networks.recurrent import RaggedLSTM, find_prefixes
from tests.plain import files
from tests.writing import conllu, corpus, write

NAMES = [name for name, spec in MODELS.items() if not spec.counted and name != "dbicsnnlm"]


def scores(lines, trees, model, folder):
    nbest = write(folder / "list", "".join(f"{line}\n" for line in lines))
    names = rescore(nbest=nbest, trees=trees, model=model, out=folder / "out")
    return np.array([[row[2][name][0] for name in names] for row in files.entries(folder / "out")])


def test_shared_prefixes_give_the_states_of_whole_rows():
    rng, lstm = random.Random(0), RaggedLSTM(4, 5)
    rows = Ragged.from_lists([rng.choices(range(3), k=rng.randint(1, 6)) for _ in range(80)])
    inputs, prefixes = torch.randn(3, 4)[rows.values], find_prefixes(rows)
    shared = lstm.over_prefixes(inputs[prefixes.last_item], prefixes)
    torch.testing.assert_close(shared[prefixes.of_item], lstm.over_rows(inputs, Padding.of(rows)))
    assert len(shared) == len({(*x[: n + 1],) for x in rows.to_lists() for n in range(len(x))})


@pytest.mark.parametrize("name", NAMES)
def test_a_score_does_not_depend_on_the_rest_of_the_list(real_networks, real_list, tmp_path, name):
    lines, model = list(files.lines(real_list["nbest"]))[:400], real_networks(name)
    together = scores(lines, real_list["trees"], model, tmp_path)
    apart = scores(lines[::-30], real_list["trees"], model, tmp_path)
    np.testing.assert_allclose(apart, together[::-30], atol=5e-3)
    assert np.isfinite(together).all() and together.std(axis=0).all()


@pytest.mark.parametrize("name", NAMES)
def test_it_prefers_a_pair_to_its_words_shuffled(real_networks, real_data, name):
    dataset, feature = DataFolder(UPath(real_data)), load_feature(UPath(real_networks(name)))
    pairs = dataset.reader(PAIR_COLUMNS)(dataset.files(SHARDS)[-1])
    codes = pairs.target.codes
    order = np.lexsort((np.random.default_rng(0).random(len(codes.values)), codes.row_ids()))
    shuffled = pairs._replace(
        target=pairs.target._replace(codes=codes.with_values(codes.values[order]))
    )
    if name == "swaps":  # it reads only the links
        turned = pairs.links.values.copy()
        turned[:, 1] = codes.lengths[pairs.links.row_ids()] - 1 - turned[:, 1]
        shuffled = pairs._replace(links=pairs.links.with_values(turned))
    if name == "dbicsffnn":  # an unknown unit is likelier than a known one
        assert (feature.score(pairs) != feature.score(shuffled)).any()
    else:
        assert (feature.score(pairs).sum(1) > feature.score(shuffled).sum(1)).mean() > 0.7


@pytest.mark.parametrize("name", NAMES)
def test_one_pair_trains_it_and_empty_sentences_score(tmp_path, name):
    extract(**corpus(tmp_path, conllu("a"), "x\n", "0-0\n"), out=tmp_path / "data")
    train(data=tmp_path / "data", model=name, out=tmp_path / "model", embedding_width=6)
    trees = write(tmp_path / "trees", conllu([]) + conllu("a b"))
    lines = [f"{at} ||| {text} ||| F0= 1 ||| 1" for at in (0, 1) for text in ("", "x <s>")]
    for chosen in (lines, lines[:1]):
        assert np.isfinite(scores(chosen, trees, tmp_path / "model", tmp_path)).all()


def test_a_model_of_whole_translations_is_refused_in_the_search(
    real_networks, real_tables, real_dev, tmp_path
):
    system = {"tables": real_tables, "model": real_networks("best")}
    with pytest.raises(DbicsError, match="scores whole translations only"):
        decode(**system, trees=real_dev["conllu"], out=tmp_path / "out")


PLAIN_TEXT_MODELS = [
    (name, {}) for name in NAMES if not MODELS[name].needs_trees(MODELS[name].settings())
]
PLAIN_TEXT_MODELS += [("dbicsnnlm", {"context": context}) for context in ("window", "word")]
TREE_MODELS = [("dbicsffnn", {}), ("dbicsnnlm", {}), ("dbicsnnlm", {"context": "both"})]


@pytest.fixture(scope="module")
def plain_text_data(toy, tmp_path_factory):
    out = tmp_path_factory.mktemp("plain") / "data"
    extract(**{role: toy[role] for role in toy if role != "trees"}, parser="none", out=out)
    return out


def tiny(name):
    width = "history_width" if name == "dbicsnnlm" else "embedding_width"
    return {width: 8, "hidden_width": 8, "epochs": 1, "batch_units": 4096}


def reads_trees(model, toy_data):
    """Whether its scores change when the trees are taken away, which it must also declare."""
    dataset, feature = DataFolder(UPath(toy_data)), load_feature(UPath(model))
    pairs = dataset.reader(PAIR_COLUMNS)(dataset.files(SHARDS)[-1])
    parsed = feature.score(pairs)
    unparsed = feature.score(pairs._replace(trees=Trees.from_words(pairs.trees.words)))
    assert np.isfinite(parsed).all() and parsed[:, 0].std() > 0
    assert feature.needs_trees == (parsed != unparsed).any()
    return feature.needs_trees


@pytest.mark.parametrize(("name", "settings"), PLAIN_TEXT_MODELS)
def test_it_trains_from_plain_text_and_ignores_trees(
    plain_text_data, toy_data, tmp_path, name, settings
):
    train(data=plain_text_data, model=name, out=tmp_path / "model", **tiny(name), **settings)
    assert not reads_trees(tmp_path / "model", toy_data)


@pytest.mark.parametrize(
    ("name", "settings"), [*TREE_MODELS, ("best", {}), ("swaps", {}), ("nnjm", {})]
)
def test_it_says_whether_it_needs_the_trees_that_its_data_had(toy_data, tmp_path, name, settings):
    train(data=toy_data, model=name, out=tmp_path / "model", **tiny(name), **settings)
    assert reads_trees(tmp_path / "model", toy_data) == (name != "nnjm")


@pytest.mark.parametrize(("name", "settings"), TREE_MODELS)
def test_a_model_of_trees_refuses_plain_text(plain_text_data, tmp_path, name, settings):
    with pytest.raises(DbicsError, match=f"{name} needs source trees") as refusal:
        train(data=plain_text_data, model=name, out=tmp_path / "model", **settings)
    assert ("--context window" in str(refusal.value)) == (name == "dbicsnnlm")
    assert not list(tmp_path.iterdir())
