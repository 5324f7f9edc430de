"""The scorer finds each kind of bad pair, in a corpus that it learnt from and in new text."""

import random
from itertools import islice

import numpy as np
import pyarrow as pa
import pytest
from scipy.optimize import approx_fprime
from scipy.special import softmax

from dbics.schemas import DbicsError
from dbics.schemas.arrow import TEXT_PAIRS
from dbics.scoring import Translator
from dbics.scoring.filtering.checks import check_pair
from dbics.scoring.filtering.classifier import LogisticClassifier, _MixtureLoss, estimate_priors
from dbics.scoring.filtering.scorer import PairScorer
from tests.plain import files


def read_pairs(data, *names, count):
    return list(islice(zip(*(files.lines(data / name) for name in names), strict=True), count))


def own_scores(pairs, languages=("en", "fr")):
    sides = list(zip(*pairs, strict=True))
    return PairScorer.for_corpus([pa.record_batch(sides, TEXT_PAIRS)], languages).score(*sides)


def share_with(reason, scores):
    return np.mean([score.reason == reason for score in scores])


def backwards(text):
    """A language that is made of another by spelling each word backwards, after an a."""
    return " ".join(f"a{word[::-1]}" if word.isalpha() else word for word in text.lower().split())


SPOILERS = {
    "misaligned": lambda source, target, other: other,
    "cut short": lambda source, target, other: target[: len(target) // 2].rpartition(" ")[0],
    "padded": lambda source, target, other: f"{target} {other}",
    "untranslated": lambda source, target, other: source,
    "wrong language": lambda source, target, other: backwards(target),
}


def spoilt(kind, pairs):
    others = [target for _, target in pairs[1:] + pairs[:1]]
    rows = zip(pairs, others, strict=True)
    return [(source, SPOILERS[kind](source, target, other)) for (source, target), other in rows]


@pytest.fixture(scope="module")
def translator(small_system):
    return Translator(small_system)


@pytest.fixture(scope="module")
def new_pairs(data):
    pairs = read_pairs(data, "en-fr/dev.en", "en-fr/dev.fr", count=600)
    return [pair for pair in pairs if 30 < len(pair[0]) < 120]


def test_a_system_passes_new_translations(translator, new_pairs):
    scores = translator.score(*zip(*new_pairs, strict=True))
    assert share_with("", scores) > 0.9
    assert all(0 <= score <= 1 and bool(reason) == (score < 0.5) for score, reason in scores)


@pytest.mark.parametrize("kind", SPOILERS)
def test_a_system_names_each_fault(translator, new_pairs, kind):
    scores = translator.score(*zip(*spoilt(kind, new_pairs), strict=True))
    assert share_with(kind, scores) > 0.8


def test_a_score_does_not_depend_on_the_other_pairs(translator, new_pairs):
    together = translator.score(*zip(*new_pairs, strict=True))
    for (source, target), score in zip(new_pairs[:20], together, strict=False):
        assert translator.score([source], [target]) == [score]


def test_odd_pairs_are_scored(translator):
    long = ("The file is open. " * 2000, "Le fichier est ouvert. " * 2000)
    pairs = [("", "a"), ("a", " \x00"), ("😀", "\u0301"), ("!", "?" * 5000), long]
    scores = translator.score(*zip(*pairs, strict=True))
    assert scores[:2] == [(0, "empty")] * 2
    assert all(0 <= score <= 1 for score, _ in scores)
    assert translator.score([], []) == []
    with pytest.raises(DbicsError, match="2 sources, but 1 targets"):
        translator.score(["a", "b"], ["c"])
    with pytest.raises(DbicsError, match="a list of sources"):
        translator.score("a", "b")


def test_a_corpus_does_not_vouch_for_its_own_bad_pairs(data):
    pairs = read_pairs(data, "en-fr/train.en.gz", "en-fr/train.fr.gz", count=1500)
    pairs = [pair for pair in pairs if len(pair[0]) > 30]
    random.Random(0).shuffle(pairs)
    good = pairs[160:]
    misaligned = spoilt("misaligned", pairs[:80]) * 5
    foreign = spoilt("wrong language", pairs[80:160])
    scores = own_scores(good + misaligned + foreign)
    assert share_with("", scores[: len(good)]) > 0.97
    assert share_with("misaligned", scores[len(good) : -len(foreign)]) > 0.8
    assert share_with("wrong language", scores[-len(foreign) :]) > 0.9


def test_chinese_needs_no_spaces(data):
    pairs = read_pairs(data, "zh-en/train.raw.zh.gz", "zh-en/train.raw.en.gz", count=5000)
    scores = own_scores(pairs[60:] + spoilt("misaligned", pairs[:60]), ("zh", "en"))
    assert share_with("", scores[:-60]) > 0.95
    assert share_with("", scores[-60:]) < 0.15


def test_a_list_of_words_is_kept():
    words = ["".join(random.Random(seed).choices("abcdefgh", k=6)) for seed in range(400)]
    assert share_with("", own_scores(list(zip(words[::2], words[1::2], strict=True)))) > 0.95


def test_a_tiny_corpus_gets_only_the_checks(caplog):
    pairs = [("Open", "Ouvrir"), ("It is not open yet.",) * 2, ("Page 3", "Page 4")]
    assert [reason for _, reason in own_scores(pairs)] == ["", "untranslated", "other numbers"]
    assert "too few pairs" in caplog.text


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        ("It costs 1,000.50.", "Il coûte 1\u202f000,50.", ""),
        ("On 2020-03-04", "Le 4/3/2020", ""),
        ("Two or 3", "2 ou trois", "other numbers"),
        ("It has 2 parts.", "Il a deux parties.", ""),
        ("In 1990", "في ١٩٩٠", ""),
        ("150 million in March", "3月有1.5亿", ""),
        ("Wait 10 s.", "Attendez 100 s.", "other numbers"),
        ("Python 3.3", "Python 3.4", "other numbers"),
        ("Since 1990", "Depuis", "other numbers"),
        ("%s of %d", "%2$d de %1$s", ""),
        ("f(key=%lu) failed", "f(clé=%lu) a échoué", ""),
        ("{{ name }} has 5%%", "{{name}} a 5 %%", ""),
        ("$1 billion", "10亿美元", ""),
        ("Hello %s", "Bonjour", "other placeholders"),
        ("%s and %s", "%s", "other placeholders"),
        ("Hello {name}", "Bonjour {nom}", "other placeholders"),
        ("<b>Save</b>", "Enregistrer", "other placeholders"),
        ("cat <file>", "cat <fichier>", ""),
        ("os.path", "os.path", ""),
    ],
)
def test_checks(source, target, reason):
    reasons = [finding.reason for finding in check_pair(source, target) if finding.score < 0.5]
    assert reasons == [reason] * bool(reason)


SAME_QUANTITIES = [
    ("5 p.m.", "17 h"),
    ("10:15", "10h15"),
    ("5:30 PM", "17.30 Uhr"),
    ("9:05am", "9 h 05"),
    ("12:30 a.m.", "0 h 30"),
    ("7 o'clock", "19 heures"),
    ("8pm", "20:00"),
    ("3:45 p.m.", "15時45分"),
    ("17:20", "下午5点20分"),
    ("2 to 4 p.m.", "14 h à 16 h"),
    ("1.5 million", "1\u202f500\u202f000"),
    ("2 billion", "2000 millones"),
    ("250k", "250 000"),
    ("$2.50", "2,5 $"),
    ("the 1990s", "les années 90"),
    ("2019-20", "2019-2020"),
    ("a thousand", "1000"),
]
OTHER_QUANTITIES = [
    ("5 a.m.", "17 h"),
    ("5 p.m.", "18 h"),
    ("10:15", "10h45"),
    ("5 h", "17 h"),
    ("1.5 million", "150 000"),
    ("3.10", "3.1"),
    ("the 1990s", "les années 80"),
]


def test_quantities_are_compared_by_value():
    scores = own_scores(SAME_QUANTITIES + OTHER_QUANTITIES)
    reasons = dict(zip(SAME_QUANTITIES + OTHER_QUANTITIES, scores, strict=True))
    assert [pair for pair, (_, reason) in reasons.items() if reason] == OTHER_QUANTITIES


def test_the_model_takes_a_time_written_otherwise_for_the_same_time(translator):
    targets = [f"Le fichier est supprimé à {time}." for time in ("17h30", "17 h 30", "17:30")]
    scores = translator.score(["The file is deleted at 5:30 p.m."] * 3, targets)
    assert len(set(scores)) == 1 and not scores[0].reason


def test_the_classifier_finds_how_noisy_its_corpus_is():
    draw = np.random.default_rng(0).normal
    corpus = np.concatenate([draw(0, 1, (1600, 1)), draw(4, 1, (400, 1))])
    classifier = LogisticClassifier.fit([corpus, draw(4, 1, (1000, 1)), np.empty((0, 1))])
    priors = estimate_priors(classifier.log_likelihoods(corpus))
    assert priors == pytest.approx([0.8, 0.2, 0], abs=0.02)
    midway = softmax(classifier.log_likelihoods(np.array([[2.0]])))
    assert midway[0] == pytest.approx([0.5, 0.5, 0], abs=0.1)


def test_the_loss_has_the_gradient_that_it_gives():
    draw = np.random.default_rng(0).normal
    loss = _MixtureLoss(draw(size=(2, 12)).astype(np.float32), np.array([6, 4, 2]))

    def at(point):
        return loss.at(point[:6].reshape(2, 3), softmax(point[6:]))

    point = draw(size=9)
    gradient = np.concatenate([part.ravel() for part in at(point)[1:]])
    assert gradient == pytest.approx(approx_fprime(point, lambda x: at(x)[0], 1e-3), abs=0.02)
