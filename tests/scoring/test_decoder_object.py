"""The decoder in memory."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest

from dbics.schemas import DbicsError
from dbics.schemas.sentences import Text, Trees
from dbics.schemas.settings import SearchSettings
from dbics.scoring import decode
from dbics.scoring.decoding.batches import batch_slices
from dbics.scoring.decoding.decoder import Decoder
from dbics.scoring.decoding.moses_list import format_moses_list
from dbics.training import train
from tests.plain import files

LIMITS = {"pop_limit": 50, "nbest_size": 5}


def flat(sentences):
    return Trees.from_words(Text.from_lists(sentences))


@pytest.fixture(scope="module")
def models(real_data, real_lm, tmp_path_factory):
    osm = tmp_path_factory.mktemp("decoder") / "osm"
    train(data=real_data, model="osm", out=osm)
    return [real_lm, osm]


@pytest.fixture(scope="module")
def decoder(real_tables, models):
    return Decoder.load(real_tables, models, settings=SearchSettings(**LIMITS))


@pytest.fixture(scope="module")
def sentences(real_dev):
    return [files.words(line) for line in files.lines(real_dev["zh"])]


def test_it_gives_what_the_job_writes(decoder, sentences, real_tables, models, real_dev, tmp_path):
    decode(tables=real_tables, model=models, source=real_dev["zh"], **LIMITS, out=tmp_path / "list")
    translations = decoder.decode(flat(sentences))
    assert format_moses_list(translations).to_pylist() == list(files.lines(tmp_path / "list"))
    assert translations.lines() == [entry[1] for entry in files.entries(tmp_path / "list")]
    best = [translations.lines()[index] for index in translations.best_indices()]
    assert decoder.with_settings(nbest_size=1).decode(flat(sentences)).lines() == best


def test_features_score_its_hypotheses_as_the_search_did(decoder, sentences):
    translations = decoder.decode(flat([[], *sentences]))
    rescored = np.hstack([feature.score(translations.hypotheses()) for feature in decoder.features])
    np.testing.assert_allclose(translations.features[:, -rescored.shape[1] :], rescored, atol=5e-3)
    weights = [decoder.weights[name][index] for name, index in translations.columns]
    np.testing.assert_allclose(translations.features @ weights, translations.scores, atol=2e-3)


def test_threads_and_a_pickled_copy_give_the_same_as_one(decoder, sentences):
    slices = batch_slices(flat(sentences).heads.lengths, batch_words=100)
    batches = [flat(sentences[rows]) for rows in slices]
    assert len(batches) > 4
    assert [words for batch in batches for words in batch.words.to_lists()] == sentences
    alone = [format_moses_list(decoder.decode(batch)) for batch in batches]
    with ThreadPoolExecutor(4) as threads:
        assert list(map(format_moses_list, threads.map(decoder.decode, batches))) == alone
    assert format_moses_list(pickle.loads(pickle.dumps(decoder)).decode(batches[0])) == alone[0]


def test_other_weights_leave_the_decoder_as_it_was(decoder, sentences):
    trees = flat(sentences[:10])
    before = decoder.decode(trees).lines()
    wordy = decoder.with_weights(decoder.weights | {"WordPenalty0": [-5.0]})
    assert len(" ".join(wordy.decode(trees).lines())) > len(" ".join(before))
    assert decoder.decode(trees).lines() == before
    with pytest.raises(DbicsError, match="LM0 has 1 values"):
        decoder.with_weights({"LM0": [1.0, 1.0]})


def test_no_sentences_and_too_long_a_one(decoder):
    assert decoder.decode(flat([])).lines() == []
    assert decoder.decode(flat([[]])).lines() == [""]
    assert batch_slices([]) == []
    with pytest.raises(DbicsError, match="sentence too long"):
        decoder.decode(flat([["a"] * 2001]))


def test_batches_are_bounded_and_never_empty():
    assert batch_slices(np.array([3, 3, 30, 0, 0, 3]), 10) == [
        slice(0, 2),
        slice(2, 3),
        slice(3, 6),
    ]


class WithSynonym:
    """A phrase table in which one more word has the pairs of a known one."""

    def __init__(self, table, new, known):
        self.table, self.synonyms = table, {new: known}
        self.longest_phrase, self.has_reordering = table.longest_phrase, table.has_reordering
        self.cased, self.tagged = table.cased, table.tagged

    def look_up(self, sources, most):
        asked = [self.synonyms.get(source, source) for source in sources.to_pylist()]
        return self.table.look_up(pa.array(asked, sources.type), most)


def test_any_lookup_can_give_the_phrase_pairs(decoder):
    plain = Decoder(decoder.phrases)
    extended = Decoder(WithSynonym(decoder.phrases, "qqq", "的"))
    assert plain.decode(flat([["qqq"]])).lines() == ["qqq"]
    assert (
        extended.decode(flat([["qqq"]])).lines() == plain.decode(flat([["的"]])).lines() != ["的"]
    )
