"""The rivals and `best`, as features."""

import random

import numpy as np
import pytest
import torch
from upath import UPath

from dbics.etl import extract
from dbics.etl.extraction.data_folder import PAIR_COLUMNS, SHARDS, DataFolder
from dbics.etl.runtime.files.parquet import read_batch
from dbics.schemas import DbicsError
from dbics.schemas.ragged import Ragged
from dbics.scoring import decode, rescore
from dbics.scoring.features.loading import load_feature
from dbics.training import train
from dbics.training.networks.best.pairs import OUTPUT, encode_pairs
from dbics.training.networks.catalogue import NETWORKS
from dbics.training.networks.recurrent import Recurrent, find_prefixes
from tests.plain import files
from tests.writing import conllu, corpus, write

NAMES = [name for name in NETWORKS if name != "dbicsnnlm"]


def scores(lines, trees, model, folder):
    nbest = write(folder / "list", "".join(f"{line}\n" for line in lines))
    names = rescore(nbest=nbest, trees=trees, model=model, out=folder / "out")
    return np.array([[row[2][name][0] for name in names] for row in files.entries(folder / "out")])


def test_shared_prefixes_give_the_states_of_whole_rows():
    rng, lstm = random.Random(0), Recurrent(4, 5)
    rows = Ragged.from_lists([rng.choices(range(3), k=rng.randint(1, 6)) for _ in range(80)])
    inputs, prefixes = torch.randn(3, 4)[rows.values], find_prefixes(rows)
    shared = lstm.along_prefixes(inputs[prefixes.first], prefixes)
    torch.testing.assert_close(shared[prefixes.codes], lstm.along(inputs, rows))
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
    if name == "dbicsffnn":  # an unknown unit is likelier than a known one
        assert (feature.score(pairs) != feature.score(shuffled)).any()
    else:
        assert (feature.score(pairs).sum(1) > feature.score(shuffled).sum(1)).mean() > 0.7


@pytest.mark.parametrize("name", NAMES)
def test_one_pair_trains_it_and_empty_sentences_score(tmp_path, name):
    extract(**corpus(tmp_path, conllu("a"), "x\n", "0-0\n"), out=tmp_path / "data")
    train(data=tmp_path / "data", model=name, out=tmp_path / "model", history_width=6)
    trees = write(tmp_path / "trees", conllu([]) + conllu("a b"))
    lines = [f"{at} ||| {text} ||| F0= 1 ||| 1" for at in (0, 1) for text in ("", "x <s>")]
    for chosen in (lines, lines[:1]):
        assert np.isfinite(scores(chosen, trees, tmp_path / "model", tmp_path)).all()


def test_best_scores_each_sentence_as_a_training_batch_does(real_networks, real_data):
    dataset, model = (
        DataFolder(UPath(real_data)),
        load_feature(UPath(real_networks("best")))._network,
    )
    hypotheses = dataset.reader(PAIR_COLUMNS).decoded(read_batch(dataset.files(SHARDS)[0])[:30])
    pairs = encode_pairs(hypotheses, model.words)
    order, hidden = model._read(pairs, np.arange(len(pairs.target.values)), pairs.target)
    heads = order, model.output.score(hidden, pairs.target.values[:, OUTPUT])
    columns = [pairs.target.with_values(head.numpy()).sums() for head in heads]
    np.testing.assert_allclose(model.score(hypotheses), np.column_stack(columns), atol=5e-3)


def test_a_model_of_whole_translations_is_refused_in_the_search(
    real_networks, real_tables, real_dev, tmp_path
):
    system = {"tables": real_tables, "model": real_networks("best")}
    with pytest.raises(DbicsError, match="scores whole translations only"):
        decode(**system, trees=real_dev["conllu"], out=tmp_path / "out")
