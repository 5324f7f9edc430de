"""Floors of BLEU on real text, which a spoilt model or a broken stage falls through."""

from itertools import islice

import sacrebleu

from dbics.etl import extract, phrases
from dbics.jobs import build
from dbics.scoring import Translator, decode, evaluate, tune
from dbics.training import train
from tests.plain import files
from tests.writing import write

BUILD_PAIRS = 6_000  # enough for the networks to join the search
BUILD_FLOOR = 30.5  # it gives 31.4, and tuning runs differ by 0.4

DBICSNNLM_PAIRS = 30_000
DBICSNNLM_GAIN = 1.5  # it gives 2.2


def first_lines(path, count, folder):
    lines = islice(files.lines(path), count)
    return write(folder / path.stem, "".join(f"{line}\n" for line in lines))


def test_build_reaches_its_floor_of_bleu(data, tmp_path):
    source = first_lines(data / "en-fr/train.en.gz", BUILD_PAIRS, tmp_path)
    target = first_lines(data / "en-fr/train.fr.gz", BUILD_PAIRS, tmp_path)
    languages = {"source_language": "en", "target_language": "fr"}
    build(source=source, target=target, **languages, effort="quick", out=tmp_path / "system")

    translations = Translator(tmp_path / "system").translate(files.lines(data / "en-fr/dev.en"))
    references = list(files.lines(data / "en-fr/dev.fr"))
    assert sacrebleu.corpus_bleu(translations, [references]).score > BUILD_FLOOR


def tuned_bleu(corpus, out, **system):
    dev = {"trees": corpus / "dev.conllu.gz", "pop_limit": 40}
    weights = out.with_suffix(".weights")
    tune(**system, **dev, reference=corpus / "dev.en", rounds=3, nbest_size=30, out=weights)
    decode(**system, **dev, weights=weights, out=out)
    (result,) = evaluate(reference=corpus / "dev.en", systems=[out], tokenize="none", metric="BLEU")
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
    train(data=tmp_path / "data", model="dbicsnnlm", epochs=1, out=model)

    baseline = tuned_bleu(corpus, tmp_path / "baseline", tables=tables)
    with_model = tuned_bleu(corpus, tmp_path / "with-model", tables=tables, model=model)
    assert with_model - baseline > DBICSNNLM_GAIN
