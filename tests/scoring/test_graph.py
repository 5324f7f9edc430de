"""The search graph, and `best`'s beam through it, against lists that are rescored whole."""

from dataclasses import replace

import numpy as np
import pytest
from upath import UPath

from dbics.schemas import DbicsError
from dbics.schemas.sentences import Text, Trees
from dbics.scoring import decode, rescore
from dbics.scoring.decoding.decoder import Decoder
from dbics.scoring.decoding.rescored_search import RescoredSearch
from dbics.scoring.decoding.rescorer import Rescorer
from dbics.scoring.features.best import graph_beam
from dbics.scoring.nbest.sources import SourceSentences
from dbics.scoring.nbest.weights import write_weights
from dbics.scoring.scorers import Scorers
from tests.plain import files

# As after tuning, the model takes over a part of the language model's weight.
BEST = {"BestOrder0": [0.04], "BestWords0": [0.04], "LM0": [0.05], "WordPenalty0": [-0.25]}


@pytest.fixture(scope="module")
def trees(real_dev):
    return Trees.from_arrow(SourceSentences.read(UPath(real_dev["conllu"]), None).table[:30])


@pytest.fixture(scope="module")
def decoder(real_tables, real_lm, real_networks):
    models = [real_lm, real_networks("swaps")]
    return Decoder.load(real_tables, models).with_settings(pop_limit=40)


@pytest.fixture(scope="module")
def rescorer(decoder, real_networks):
    return Rescorer(Scorers.load(real_networks("best")), decoder.weights | BEST, beam_width=8)


def all_paths(graph, node):
    edges = range(*graph.next_nodes.offsets[node : node + 2])
    if not edges:
        yield []
    for edge in edges:
        yield from ([edge, *rest] for rest in all_paths(graph, graph.next_nodes.values[edge]))


def short(trees, length):
    words = [sentence[:length] for sentence in trees.words.to_lists()[:12]]
    return Trees.from_words(Text.from_lists([[], *words]))


def test_the_graph_holds_the_list(decoder, trees):
    trees, decoder = short(trees, 4), decoder.with_settings(nbest_size=3)
    (options, graph), listed = decoder.search_graph(trees), decoder.decode(trees)
    assert options.spans.tolist() == listed.options.spans.tolist()
    rows = listed.sentence, listed.used_options.to_lists(), listed.features, listed.scores
    for sentence, used, features, score in list(zip(*rows, strict=True))[1:]:
        paths = {(*graph.options[x],): x for x in all_paths(graph, graph.start_nodes[sentence])}
        if listed.scores[listed.best_indices()[sentence]] - score < 10 * decoder.bonus_weight:
            values = graph.feature_values[paths[(*used,)]].sum(axis=0)
            np.testing.assert_allclose(decoder.columns.used_values(values), features, atol=1e-3)


def test_a_wide_beam_finds_the_best_of_all_paths(decoder, rescorer, trees, monkeypatch):
    monkeypatch.setattr(graph_beam, "_MARGIN", np.inf)
    monkeypatch.setattr(graph_beam, "_TRIED_MARGIN", np.inf)
    trees = short(trees, 3)
    decoder = decoder.with_settings(table_limit=3, pop_limit=8, nbest_size=1000)
    found = RescoredSearch(decoder, replace(rescorer, beam_width=1000)).decode(trees)
    listed = rescorer.rescore(decoder, decoder.decode(trees))
    leads = found.scores[found.best_indices()] - listed.scores[listed.best_indices()]
    assert len(leads) == 13 and leads[1:].min() > -1e-3


def test_a_paths_values_are_those_of_rescoring(decoder, rescorer, trees):
    found = RescoredSearch(decoder, rescorer).decode(trees)
    hypotheses = found.hypotheses()
    linked = {(row, j) for row, links in enumerate(hypotheses.links.to_lists()) for _, j in links}
    phrase_ends = [
        (row, end - 1)
        for row, spans in enumerate(found.segmentation().to_lists())
        for *_, end in spans
    ]
    assert not linked.issuperset(phrase_ends)  # so that some words wait for the next phrase
    np.testing.assert_allclose(
        found.features[:, -2:], rescorer.scorers.score(hypotheses), atol=5e-3
    )
    assert len(set(zip(found.sentence, found.lines(), strict=True))) == len(found)


def test_the_beam_beats_a_list_by_their_own_measure(decoder, rescorer, trees):
    found = RescoredSearch(decoder, rescorer).decode(trees)
    listed = rescorer.rescore(decoder, decoder.with_settings(nbest_size=20).decode(trees))
    assert found.scores[found.best_indices()].sum() > listed.scores[listed.best_indices()].sum()


def test_alternatives_leave_the_best_as_it_is(decoder, rescorer, trees):
    search = RescoredSearch(decoder, replace(rescorer, beam_width=1))
    for one, many in zip(search.translate(trees), search.translate(trees, most=9), strict=True):
        assert many.translations[:1] == one.translations
        assert len({(*each.words,) for each in many.translations}) == len(many.translations) > 3


def test_decode_writes_what_rescore_confirms(
    real_tables, real_lm, real_networks, real_dev, tmp_path
):
    weights = Decoder.load(real_tables, real_lm).weights | BEST
    write_weights(UPath(tmp_path / "weights"), weights)
    given = {"tables": real_tables, "model": real_lm, "trees": real_dev["conllu"], "pop_limit": 20}
    given |= {"rescore": real_networks("best"), "rescoring_weights": tmp_path / "weights"}
    decode(**given, nbest_size=3, out=tmp_path / "list")
    decode(**given, out=tmp_path / "text")
    again = {"trees": given["trees"], "model": given["rescore"], "out": tmp_path / "again"}
    rescore(nbest=tmp_path / "list", **again)
    firsts = {}
    for sentence, text, values, total, *_ in files.entries(tmp_path / "again"):
        firsts.setdefault(sentence, text)
        assert values["BestWords0"] == pytest.approx(values["BestWords1"], abs=5e-3)
        assert total == pytest.approx(sum(np.dot(values[x], weights[x]) for x in weights), abs=5e-3)
    assert list(firsts.values()) == list(files.lines(tmp_path / "text"))

    with pytest.raises(DbicsError, match="cannot search the graph"):
        decode(**given | {"rescore": real_lm}, out=tmp_path / "other")
    with pytest.raises(DbicsError, match="go together"):
        decode(**given | {"rescoring_weights": None}, out=tmp_path / "other")
