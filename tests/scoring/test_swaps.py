"""`swaps` against its plain reading, in training, in rescoring and in the search."""

from itertools import islice

import numpy as np
import pytest
import torch
from upath import UPath

from dbics.etl import extract
from dbics.etl.extraction.data_folder import PAIR_COLUMNS, SHARDS, DataFolder
from dbics.etl.runtime.files.manifests import verify_folder
from dbics.etl.runtime.files.parquet import read_batch
from dbics.schemas.network_settings import EmbeddingSettings
from dbics.schemas.sentences import Trees
from dbics.scoring import explain
from dbics.scoring.decoding.decoder import Decoder
from dbics.scoring.features.loading import load_feature
from dbics.scoring.nbest.sources import SourceSentences
from dbics.training import train
from dbics.training.data.shuffle_buffer import ShuffleBuffer
from dbics.training.data.vocabularies import Vocabularies
from dbics.training.networks.swaps.model import Swaps
from dbics.training.networks.weights import WEIGHTS, load_arrays
from tests.plain import files, swaps
from tests.plain.best import Sentence


@pytest.fixture(scope="module", params=["trees", "plain text"])
def model(request, real, real_networks, tmp_path_factory):
    if request.param == "trees":
        return UPath(real_networks("swaps"))
    folder = tmp_path_factory.mktemp("swaps")
    text = {role: path for role, path in real.items() if role != "trees"}
    extract(**text, parser="none", no_units=True, out=folder / "data")
    train(data=folder / "data", model="swaps", embedding_width=9, out=folder / "model")
    return UPath(folder / "model")


def plain_odds(model, trees):
    """For each sentence, its pairs' log odds."""
    known = {
        kind: x.entries["word"].to_pylist() for kind, x in vars(Vocabularies.load(model)).items()
    }
    plain = swaps.PlainSwaps(load_arrays(model / WEIGHTS), known)
    columns = trees if load_feature(model).needs_trees else trees[:1]
    rows = zip(*(column.to_lists() for column in columns), strict=True)
    return [plain.log_odds(Sentence(*row)) for row in rows]


@pytest.fixture(scope="module")
def buffer(real_data):
    dataset = DataFolder(UPath(real_data))
    pairs = read_batch(dataset.files(SHARDS)[0]).slice(0, 12)
    return ShuffleBuffer(pairs, dataset.reader(PAIR_COLUMNS), np.random.default_rng(0))


def test_linked_pairs_score_as_they_plainly_do(model, buffer):
    pairs = buffer.hypotheses
    assert pairs.trees.heads.lengths.max() > swaps.REACH + 1
    expected = map(swaps.score, plain_odds(model, pairs.trees), pairs.links.to_lists())
    assert load_feature(model).score(pairs)[:, 0] == pytest.approx(list(expected), abs=2e-3)


def test_the_training_loss_is_that_of_every_other_shown_pair(model, buffer):
    settings = EmbeddingSettings.from_stored(verify_folder(model, "model").settings)
    network = Swaps(Vocabularies.load(model), settings, load_feature(model).needs_trees)
    network.load_state_dict({k: torch.tensor(x) for k, x in load_arrays(model / WEIGHTS).items()})
    losses = []
    pairs = buffer.hypotheses
    for odds, links in zip(plain_odds(model, pairs.trees), pairs.links.to_lists(), strict=True):
        for pair, swapped in swaps.shown_orders(odds, links).items():
            losses.append(np.logaddexp(0, -odds[pair] if swapped else odds[pair]))
    batch = network.example_table(buffer).examples(0, buffer.unit_counts.sum(), seed=0)
    assert network(batch).loss.item() == pytest.approx(sum(losses[::2]), rel=1e-4)


def test_the_search_scores_as_it_plainly_does(model, real_tables, real_lm, real_dev):
    trees = Trees.from_arrow(SourceSentences.read(UPath(real_dev["conllu"]), None).table[:12])
    decoder = Decoder.load(real_tables, [real_lm, model])
    found = decoder.with_settings(pop_limit=50, nbest_size=8, distortion_limit=30).decode(trees)
    odds = plain_odds(model, trees)
    rows = found.sentence, found.hypotheses().links.to_lists(), found.segmentation().to_lists()
    expected = [
        swaps.score(odds[sentence], links, [phrase[:2] for phrase in phrases])
        for sentence, links, phrases in zip(*rows, strict=True)
    ]
    assert found.features[:, -1] == pytest.approx(expected, abs=5e-3)


def test_explain_puts_the_loss_on_the_unit_that_comes_too_early(toy_data, toy_list, tmp_path):
    train(data=toy_data, model="swaps", batch_units=128, out=tmp_path / "model")
    (right,) = islice(files.lines(toy_list["en"]), 1)
    wrong = " ".join(right.split()[::-1])
    given = {"trees": toy_list["conllu"], "candidate": [right, wrong]}
    right, wrong = explain(model=tmp_path / "model", **given).candidates
    assert wrong.score < right.score - 5
    assert wrong.units[0].score < -1 and wrong.units[-1].score == 0
