"""The search for similar texts, held to a full comparison, and its use in the memory."""

import random

import pyarrow as pa
import pytest
from rapidfuzz.distance import Indel
from upath import UPath

from dbics.scoring.system.memory import TranslationMemory
from dbics.scoring.system.similar_texts import SimilarTexts


@pytest.fixture(scope="module")
def pairs(memory_file):
    return dict(line.split("\t") for line in memory_file.read_text().splitlines())


def test_a_text_with_one_word_changed_finds_what_a_full_comparison_finds(pairs):
    generator = random.Random(0)
    texts = [text for text in pairs if len(text) >= 40]
    queries = []
    for text in texts:
        words = text.split()
        words[generator.randrange(len(words))] = "other"
        queries.append(" ".join(words))
    _, similarities = SimilarTexts.index(pa.array(texts)).nearest(queries, least=0.5)
    best = [max(Indel.normalized_similarity(query, text) for text in texts) for query in queries]
    agreeing = sum(abs(found - true) < 1e-6 for found, true in zip(similarities, best, strict=True))
    assert agreeing >= 0.97 * len(queries)


def test_unspaced_scripts_have_near_matches_and_unlike_texts_have_none():
    index = SimilarTexts.index(pa.array(["", "ok", "无法打开这个文件，请稍后再试。"]))
    rows, similarities = index.nearest(
        ["无法打开这个目录，请稍后再试。", "Something else", ""], 0.5
    )
    assert rows[0] == 2 and similarities[0] > 0.8
    assert similarities[1] == 0


def test_a_learnt_match_beats_an_equally_near_built_one(small_system, pairs):
    source = max(pairs, key=len)
    query = source.replace(" ", " very ", 1)
    built = TranslationMemory.load(UPath(small_system / "memory.parquet"))
    assert built.near_matches([query], 0.7)[0][:2] == (source, pairs[source])
    learnt = built.with_learnt([(source, "Ancienne"), (source, "Nouvelle")])
    assert learnt.near_matches([query], 0.7)[0].target == "Nouvelle"
