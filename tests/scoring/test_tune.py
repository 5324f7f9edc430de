from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU
from scipy.optimize import approx_fprime
from threadpoolctl import threadpool_limits

from dbics.schemas import DbicsError
from dbics.schemas.sentences import Text
from dbics.schemas.settings import DecoderTuneSettings, TuneSettings
from dbics.scoring import evaluate, rerank, tune
from dbics.scoring.evaluation.bleu import References, bleu
from dbics.scoring.tuning import expected_bleu
from dbics.scoring.tuning.decoder_tuning import tune_by_decoding
from dbics.scoring.tuning.mert import Mert
from dbics.scoring.tuning.optimising import tune_pool
from dbics.scoring.tuning.pool import Pool
from dbics.scoring.tuning.scaled_pool import ScaledPool
from tests.writing import write

SENTENCES = st.lists(st.sampled_from(["a", "b", "C", "c", "a,b"]), min_size=1, max_size=9)


@given(SENTENCES, st.lists(SENTENCES, min_size=1, max_size=3), st.sampled_from(["none", "13a"]))
def test_bleu_equals_sacrebleus(hypothesis, references, tokenize):
    references = [" ".join(words) for words in references]
    ours = References([references], tokenize).statistics(
        Text.from_lists([hypothesis]), np.array([0])
    )
    theirs = BLEU(lowercase=True, tokenize=tokenize).corpus_score(
        [" ".join(hypothesis)], [[reference] for reference in references]
    )
    assert ours[0].tolist() == [theirs.sys_len, theirs.ref_len, *theirs.counts, *theirs.totals]
    assert bleu(ours[0]) == pytest.approx(theirs.score)


@given(st.integers(0, 10**6))
def test_the_line_search_is_exact(seed):
    """Small whole numbers make lines that are parallel, equal, or meet at one point."""
    rng, sentences, size = np.random.default_rng(seed), 4, 6
    scores, slopes = rng.integers(-3, 4, (2, sentences * size)).astype(np.float32)
    statistics = np.hstack([rng.integers(1, 9, (len(scores), 6)), np.full((len(scores), 4), 9)])
    offsets = np.arange(0, len(scores) + 1, size)

    def bleu_at(step):
        best = (scores + step * slopes.astype(float)).reshape(sentences, size).argmax(axis=1)
        return bleu(statistics[best + offsets[:-1]].sum(axis=0))

    lines = combinations(zip(scores.tolist(), slopes.tolist(), strict=True), 2)
    crossings = sorted({(a - c) / (d - b) for (a, b), (c, d) in lines if b != d} | {-9, 9})
    mert = Mert(ScaledPool(Pool([("F", 0)], scores[None], scores, statistics, offsets)))
    found, step = mert.line_search(scores, slopes)
    assert found == pytest.approx(max(bleu_at((a + b) / 2) for a, b in pairwise(crossings)))
    assert found == pytest.approx(bleu_at(step))


@pytest.mark.parametrize("longest_ratio", [np.inf, 0.5])
def test_expected_bleu_has_the_gradient_of_its_value(longest_ratio):
    rng = np.random.default_rng(0)
    statistics = np.hstack([rng.integers(5, 9, (40, 6)), np.full((40, 4), 9)])
    features, point = rng.standard_normal((3, 40)), rng.standard_normal(3)
    pool = ScaledPool(Pool([], features, features[0], statistics, np.arange(0, 41, 8)))
    given = pool, statistics, expected_bleu.Penalties(longest_ratio=longest_ratio)
    slopes = approx_fprime(point, lambda at: expected_bleu.loss(at, *given)[0], 2e-3)
    np.testing.assert_allclose(expected_bleu.loss(point, *given)[1], slopes, atol=3e-4)


@pytest.mark.parametrize("method", ["expected-bleu", "mert"])
def test_the_weights_do_not_depend_on_the_number_of_threads(method):
    """The pool is large enough for BLAS to share its products among threads."""
    rng, size = np.random.default_rng(0), 30_011
    statistics = np.hstack([rng.integers(5, 9, (size, 6)), np.full((size, 4), 9)])
    features = rng.standard_normal((23, size))
    columns = [("F", index) for index in range(len(features))]
    offsets = np.append(np.arange(0, size, 300), size)
    pool = Pool(columns, features, features.sum(axis=0), statistics, offsets)
    found = []
    for threads in (1, 2):
        with threadpool_limits(threads, "blas"):
            found.append(tune_pool(pool, None, TuneSettings(method=method, runs=1, restarts=1)))
    assert found[0] == found[1]


def test_tuning_raises_bleu_to_what_it_reports_and_repeats(real_list, data, tmp_path, caplog):
    task = {"nbest": real_list["nbest"], "reference": data / "zh-en/dev.en", "restarts": 1}
    weights = tune(**task, out=tmp_path / "weights")
    start, *_, end = (
        float(text.partition("BLEU ")[2].split()[0]) for text in caplog.messages if "BLEU" in text
    )
    rerank(nbest=task["nbest"], weights=tmp_path / "weights", out=tmp_path / "best")
    (result,) = evaluate(
        reference=task["reference"], systems=tmp_path / "best", tokenize="none", metric="BLEU"
    )
    assert start < end == pytest.approx(result.scores["BLEU"].value, abs=0.03)
    assert (
        tune(**task, out=tmp_path / "again") == weights != tune(**task, out=tmp_path / "b", seed=2)
    )


def tuned(tmp_path, hypotheses, *references):
    nbest = write(tmp_path / "list", "".join(f"{line} ||| 0\n" for line in hypotheses))
    paths = [write(tmp_path / f"reference{at}", text) for at, text in enumerate(references)]
    return tune(nbest=nbest, reference=paths, out=tmp_path / "weights")


def test_every_reference_counts(tmp_path):
    lines = ["0 ||| a b c d e x ||| F= 1", "0 ||| p q r s t u ||| F= 2"]
    assert tuned(tmp_path, lines, "a b c d e f\n") == {"F": [-1]}
    assert tuned(tmp_path, lines, "a b c d e f\n", "p q r s t u\n") == {"F": [1]}


def test_a_blank_reference_is_never_the_closest_length(tmp_path):
    lines = ["0 ||| a b c d ||| F= 1", "0 ||| a b c d e f g h i x ||| F= 2"]
    assert tuned(tmp_path, lines, "a b c d e f g h i j\n", "\n") == {"F": [1]}


@pytest.mark.parametrize(
    ("hypotheses", "references", "message"),
    [
        ([], ["a\n"], "holds no hypotheses"),
        (["0 ||| a ||| F= 1"], ["a\n"], "nothing to tune"),
        (["0 ||| a ||| F= 1", "0 ||| b ||| F= 2"], ["c\n"], "nothing to tune"),
        (["0 ||| a ||| F= 1", "1 ||| b ||| F= 2"], ["a\n"], "list:2: no such sentence"),
        (["0 ||| a ||| F= 1", "0 ||| b ||| F= 2"], ["a\n", "a\nb\n"], "different numbers"),
        (["0 ||| a ||| F= 1", "0 ||| b ||| F= 2"], ["a\nb\n"], "but there are 2 references"),
        (["0 ||| a ||| F= 1", "0 ||| b ||| F= inf"], ["a\n"], "list:2: malformed features"),
        (["0 ||| a ||| F=" + " 1" * 501], ["a\n"], "over 500 feature values"),
    ],
)
def test_what_cannot_be_tuned_is_refused(tmp_path, hypotheses, references, message):
    with pytest.raises(DbicsError, match=message):
        tuned(tmp_path, hypotheses, *references)
    assert not (tmp_path / "weights").exists()


def pool_of(texts, sentence_ids, features, references):
    ids, features = np.array(sentence_ids), np.array(features, float)
    words = Text.from_lists([text.split() for text in texts])
    statistics = References([[line] for line in references], "none").statistics(words, ids)
    columns = [(name, 0) for name in "FG"[: features.shape[1]]]
    return Pool.from_arrays(columns, features, features[:, 0], statistics, ids)


def test_a_pool_groups_its_sentences_and_drops_needless_empty_hypotheses():
    pool = pool_of(["b", "", "a", "", "c"], [2, 0, 0, 1, 2], [[1], [2], [3], [4], [5]], "abc")
    assert pool.features.tolist() == [[3, 4, 1, 5]] and pool.offsets.tolist() == [0, 1, 2, 4]
    assert pool.merged_with(pool).features.tolist() == pool.features.tolist()
    with pytest.raises(DbicsError, match="sentence 1 has no hypothesis"):
        pool_of(["a", "c"], [0, 2], [[1], [2]], "abc")


def test_a_pool_is_tuned_in_memory():
    pool = pool_of(["p q r s t", "a b c d e"], [0, 0], [[2], [1]], ["a b c d e"])
    assert tune_pool(pool, None, TuneSettings()) == {"F": [-1]}


def decode_two(weights):
    """A decoder with two translations, of which G favours the right one."""
    texts, features = np.array(["a b c d x y", "a b c d e f"]), np.array([[1, 0], [0, 1]])
    order = np.argsort(-features @ [*weights["F"], *weights["G"]])
    return pool_of(texts[order], [0, 0], features[order], texts[1:])


def test_any_decoder_is_tuned_in_rounds():
    start = {"F": [0.55], "G": [0.45]}
    tuned_weights = tune_by_decoding(decode_two, start, DecoderTuneSettings())
    assert decode_two(start).bleu_of_firsts() < 60
    assert decode_two(tuned_weights).bleu_of_firsts() == pytest.approx(100)


def test_shrinkage_goes_a_share_of_the_way_back_to_the_start():
    def tuned(shrinkage):
        start = {"F": [5.5], "G": [4.5]}
        weights = tune_by_decoding(decode_two, start, DecoderTuneSettings(shrinkage=shrinkage))
        return np.array([*weights["F"], *weights["G"]])

    assert tuned(0)[0] < 0.5
    assert tuned(1) == pytest.approx([0.55, 0.45])
    assert tuned(0.75) == pytest.approx(0.25 * tuned(0) + 0.75 * tuned(1))


@pytest.mark.parametrize("rounds", [1, 2])
def test_a_step_that_ruins_the_decoded_bleu_is_taken_back(rounds):
    """Once G outweighs F by much, the search loses its way, of which no earlier list warns."""
    texts, features = np.array(["a b c d x y", "a b c d e f"]), np.array([[1, 0], [0, 1]])
    bleus = []

    def decode(weights):
        (f,), (g,) = weights["F"], weights["G"]
        if g > 1.7 * f:
            pool = pool_of(["a q r s t u"], [0], [[0, 0]], texts[1:])
        else:
            order = np.argsort(-features @ [f, g])
            pool = pool_of(texts[order], [0, 0], features[order], texts[1:])
        bleus.append(round(pool.bleu_of_firsts()))
        return pool

    start = {"F": [0.52], "G": [0.48]}
    decode(tune_by_decoding(decode, start, DecoderTuneSettings(rounds=rounds)))
    assert bleus == ([51, 8, 51] if rounds == 1 else [51, 8, 100, 100])


def test_tuning_can_keep_the_choices_of_a_decoder_that_normalises_by_length(tmp_path):
    rng = np.random.default_rng(0)
    lines, references = [], []
    for sentence in range(40):
        lengths = rng.integers(4, 20, 6)
        totals = np.sort(rng.uniform(-2, -1, 6))[::-1]
        texts = [" ".join(f"w{rank}x{n}" for n in range(size)) for rank, size in enumerate(lengths)]
        references.append(f"{texts[0]}\n")
        for text, length, total in zip(texts, lengths, totals, strict=True):
            lines.append(f"{sentence} ||| {text} </s> ||| F0= {total * length} ||| {total}\n")
    nbest = write(tmp_path / "list", "".join(lines))
    reference = write(tmp_path / "reference", "".join(references))
    weights = tune(nbest=nbest, reference=reference, out=tmp_path / "weights")
    assert list(weights) == ["F0", "DecoderTotal0", "HypothesisLength0"]
    rerank(nbest=nbest, weights=tmp_path / "weights", out=tmp_path / "best")
    assert (tmp_path / "best").read_text() == reference.read_text()


def test_blank_references_are_reported_unless_they_only_end_the_file(tmp_path, caplog):
    lines = ["0 ||| a b c d e x ||| F= 1", "0 ||| p q r s t u ||| F= 2"]
    assert tuned(tmp_path, lines, "a b c d e f\n\n\n") == {"F": [-1]}
    assert "blank" not in caplog.text
    tuned(tmp_path, [*lines, "1 ||| a ||| F= 1"], "a b c d e f\n\n")
    assert "1 sentence(s) have only a blank reference" in caplog.text


def test_numbers_that_would_overflow_are_refused(tmp_path):
    with pytest.raises(DbicsError, match=r"list:2: .* no value beyond"):
        tuned(tmp_path, ["0 ||| a ||| F= 1", "0 ||| b ||| F= 1e200"], "a\n")
    weights = write(tmp_path / "weights", "F= 1e39")
    with pytest.raises(DbicsError, match=r"weights:1: .* scale all the weights down"):
        rerank(nbest=tmp_path / "list", weights=weights, out=tmp_path / "best")
