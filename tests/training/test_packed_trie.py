"""Packed tries, against the tries that they come from."""

import shutil

import numpy as np
from hypothesis import given, settings
from upath import UPath

from dbics.scoring import perplexity
from dbics.training.counted import table
from dbics.training.counted.packed_trie import packed_trie, unpacked_trie
from dbics.training.counted.table import NgramTable, pack_tables
from tests.training.test_counted import TEXTS, THRESHOLDS, estimated
from tests.writing import contents


def assert_nearly_equal(found, trie):
    np.testing.assert_array_equal(found["children"], trie["children"])
    for field in ("word", "suffix"):
        np.testing.assert_array_equal(found[field][:-1], trie[field][:-1])  # less the sentinel
    for field in ("log_p", "log_backoff"):
        np.testing.assert_allclose(found[field], trie[field].clip(-21.25), atol=0.042)


@settings(max_examples=30)
@given(TEXTS, THRESHOLDS)
def test_a_trie_keeps_its_ngrams_and_nearly_its_numbers(sentences, thresholds):
    trie = estimated(sentences, thresholds).trie
    assert_nearly_equal(unpacked_trie(packed_trie(trie)), trie)


def test_a_packed_model_is_small_and_predicts_as_well(real_lm, real_dev, tmp_path):
    packed = UPath(shutil.copytree(real_lm, tmp_path / "model"))
    pack_tables(packed)
    assert not (packed / "LM/trie.npy").exists()
    assert (packed / "LM/trie.arrow").stat().st_size < (real_lm / "LM/trie.npy").stat().st_size / 8
    assert_nearly_equal(NgramTable(packed / "LM").trie, NgramTable(UPath(real_lm / "LM")).trie)
    found, exact = (perplexity(model=model, text=real_dev["en"]) for model in (packed, real_lm))
    assert abs(found["perplexity"] / exact["perplexity"] - 1) < 0.03


def test_a_trie_too_large_to_unpack_stays_mapped(real_lm, tmp_path, monkeypatch):
    monkeypatch.setattr(table, "_MOST_PACKED_NGRAMS", 1000)
    pack_tables(UPath(shutil.copytree(real_lm, tmp_path / "model")))
    assert contents(tmp_path / "model") == contents(real_lm)
