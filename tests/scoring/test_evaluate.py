import json
import random

import pytest
from sacrebleu.metrics import BLEU, CHRF, TER

from dbics.etl.formats.escapes import unescape
from dbics.schemas import DbicsError
from dbics.scoring import evaluate
from dbics.scoring.evaluation.ter import CompiledTER
from tests.plain import files
from tests.writing import write


def saved(tmp_path, **texts):
    return [write(tmp_path / name, "\n".join(lines) + "\n") for name, lines in texts.items()]


@pytest.fixture(scope="module")
def lines(data):
    names = "dev.moses.en", "dev.en", "dev.raw.en"
    return [list(files.lines(data / "zh-en" / name))[:150] for name in names]


@pytest.mark.parametrize("tokenize", ["none", "13a"])
def test_scores_equal_sacrebleus(lines, tmp_path, tokenize):
    system, *references = saved(tmp_path, **dict(zip("abc", lines, strict=True)))
    (result,) = evaluate(reference=references, systems=system, tokenize=tokenize, samples=10)
    plain, *wanted = ([unescape(line) for line in text] for text in lines)
    metrics = BLEU(lowercase=True, tokenize=tokenize), TER(), CHRF(lowercase=True)
    expected = [metric.corpus_score(plain, wanted).score for metric in metrics]
    assert [score.value for score in result.scores.values()] == pytest.approx(expected)


def test_the_benchmarks_baseline(data):
    paths = {"reference": data / "zh-en/test.en", "systems": data / "zh-en/test.moses.en"}
    (result,) = evaluate(**paths, tokenize="none", metric="BLEU")
    assert round(result.scores["BLEU"].value, 2) == 39.35


def test_the_bootstrap_tells_a_gain_from_chance(lines, tmp_path):
    system, wanted, _ = lines
    reference, *systems = saved(
        tmp_path,
        reference=wanted,
        baseline=system,
        same=system,
        one_better=wanted[:1] + system[1:],
        many_better=wanted[:30] + system[30:],
    )
    results = evaluate(reference=reference, systems=systems, metric="BLEU")
    baseline, same, one_better, many_better = (result.scores["BLEU"].p for result in results)
    assert (baseline, same) == (None, 1)
    assert many_better < 0.01 and one_better > 0.05


def test_a_blank_reference_among_several_is_a_missing_one(tmp_path):
    system, full, blank = saved(tmp_path, a=["a b c d"], b=["a b c d e f g h i j"], c=[""])
    alone, with_blank = (evaluate(reference=r, systems=system)[0] for r in (full, [full, blank]))
    assert [s.value for s in alone.scores.values()] == [s.value for s in with_blank.scores.values()]


def test_line_counts_must_match(tmp_path):
    system, reference = saved(tmp_path, system=["a"], reference=["a", "b"])
    with pytest.raises(DbicsError, match=r"reference has 2, .*system has 1"):
        evaluate(reference=reference, systems=system)


def test_cased_scores_are_sacrebleus_defaults_on_the_text_as_written(tmp_path, dbics):
    wanted = ["The farmer's gate was open all day & all night."]
    written = ["the Farmer&apos;s gate was open all day &amp; all night."]
    system, reference = saved(tmp_path, system=written, reference=wanted)
    (result,) = json.loads(
        dbics("evaluate", "--cased", "--json", "--reference", reference, system).stdout
    )
    for name, metric in {"BLEU": BLEU(), "TER": TER(), "chrF": CHRF()}.items():
        theirs = metric.corpus_score(written, [wanted])
        assert result["scores"][name]["value"] == pytest.approx(theirs.score)
        assert result["scores"][name]["signature"] == str(metric.get_signature())
    (folded,) = evaluate(reference=reference, systems=system, samples=1)
    assert folded.scores["BLEU"].value == pytest.approx(100)


def test_a_blank_in_the_only_reference_is_scored_and_reported(tmp_path, caplog):
    system, reference = saved(tmp_path, a=["a b c d", "e"], b=["a b c d", "", "", ""])
    (result,) = evaluate(reference=reference, systems=system, metric="TER", samples=1)
    assert result.scores["TER"].value == 25
    assert "1 sentence(s) have only a blank reference" in caplog.text and "line 2" in caplog.text


@pytest.mark.parametrize("lengths", [(0, 3), (3, 0), (9, 7), (30, 34), (70, 20), (2, 130)])
def test_the_compiled_ter_is_sacrebleus(lengths):
    rng = random.Random(0)
    for _ in range(2):
        line, *references = (" ".join(rng.choices("abcdefghijkl", k=n)) for n in (*lengths, 5))
        for some in (references[:1], references):
            ours, theirs = (kind().sentence_score(line, some) for kind in (CompiledTER, TER))
            assert (ours.num_edits, ours.ref_length) == (theirs.num_edits, theirs.ref_length)
