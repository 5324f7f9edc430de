"""Floors of BLEU on real text, which a spoilt model or a broken step falls through."""

from itertools import islice

import sacrebleu

from dbics.etl import extract, phrases
from dbics.jobs import build
from dbics.scoring import Translator, decode, evaluate
from dbics.training import train
from tests.plain import files
from tests.writing import write

BUILD_PAIRS = 6_000  # enough for the networks to join the search
BUILD_FLOOR = 30.8  # it gives 31.5, and tuning runs differ by 0.4

DBICSNNLM_PAIRS = 30_000
DBICSNNLM_GAIN = 1.0  # it gives 1.6
# Each was tuned on dev. They are fixed, since tuning would turn a spoilt model off.
BASELINE_WEIGHTS = """
LexicalReordering0= 0.044 0.036 0.310 0.014 0.063 -0.012 0.148 -0.016
Distortion0= 0.065
WordPenalty0= -0.095
PhrasePenalty0= -0.074
TranslationModel0= 0.006 -0.001 0.094 0.022
"""
DBICSNNLM_WEIGHTS = """
LexicalReordering0= 0.058 0.045 0.139 0.032 0.054 0.134 0.031 -0.013
Distortion0= 0.045
WordPenalty0= -0.100
PhrasePenalty0= -0.105
TranslationModel0= -0.004 0.003 0.084 0.023
DBiCSNNLM0= 0.040
DBiCSNNLMUnits0= 0.091
"""


def first_lines(path, count, folder):
    lines = islice(files.lines(path), count)
    return write(folder / path.stem, "".join(f"{line}\n" for line in lines))


def test_build_reaches_its_floor_of_bleu_and_foretells_it(data, tmp_path):
    source = first_lines(data / "en-fr/train.en.gz", BUILD_PAIRS, tmp_path)
    target = first_lines(data / "en-fr/train.fr.gz", BUILD_PAIRS, tmp_path)
    languages = {"source_language": "en", "target_language": "fr"}
    system = tmp_path / "system"
    manifest = build(source=source, target=target, **languages, effort="quick", out=system)

    translations = Translator(system).translate(files.lines(data / "en-fr/dev.en"))
    references = list(files.lines(data / "en-fr/dev.fr"))
    bleu = sacrebleu.corpus_bleu(translations, [references]).score
    assert bleu > BUILD_FLOOR
    forecast = manifest.counts["scores"]
    assert forecast["is_forecast"] and abs(forecast["BLEU"] - bleu) < 3
    assert f"<td>{forecast['BLEU']:.1f}</td>" in (system / "report.html").read_text()


def decoded_bleu(corpus, out, weights, **system):
    weights_file = write(out.with_suffix(".weights"), weights)
    decode(**system, trees=corpus / "test.conllu.gz", weights=weights_file, pop_limit=30, out=out)
    options = {"tokenize": "none", "metric": "BLEU", "samples": 1}
    (result,) = evaluate(reference=corpus / "test.en", systems=[out], **options)
    return result.scores["BLEU"].value


def test_dbicsnnlm_keeps_its_gain(data, tmp_path):
    """The search has no language model, beside which so few pairs would give too small a gain."""
    corpus = data / "zh-en"
    lines = islice(files.lines(corpus / "train.conllu.gz"), 50 * DBICSNNLM_PAIRS)
    trees = "\n".join(lines).split("\n\n")[:DBICSNNLM_PAIRS]
    extract(
        trees=write(tmp_path / "trees", "".join(f"{tree}\n\n" for tree in trees)),
        target=first_lines(corpus / "train.en.gz", DBICSNNLM_PAIRS, tmp_path),
        alignment=first_lines(corpus / "train.align.gz", DBICSNNLM_PAIRS, tmp_path),
        out=tmp_path / "data",
    )
    tables, model = tmp_path / "tables", tmp_path / "model"
    phrases(data=tmp_path / "data", out=tables)
    options = {"epochs": 5, "like": corpus / "dev.en", "batch_units": 256}
    train(data=tmp_path / "data", model="dbicsnnlm", **options, out=model)

    baseline = decoded_bleu(corpus, tmp_path / "baseline", BASELINE_WEIGHTS, tables=tables)
    bleu = decoded_bleu(corpus, tmp_path / "with", DBICSNNLM_WEIGHTS, tables=tables, model=model)
    assert bleu - baseline > DBICSNNLM_GAIN
