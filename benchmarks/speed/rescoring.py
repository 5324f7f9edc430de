"""Rescoring the test list with DBiCSNNLM or `best`, and what integer products save `best`."""

import re
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks import corpus, translation
from benchmarks.measuring import apart, compiled, dbics, measure, timed
from benchmarks.speed.decoding import decoded
from benchmarks.speed.rows import beside
from dbics.scoring import rescore
from dbics.scoring.features.layers import linear_layers
from tests import settings
from tests.plain import files, rescoring

ADDED = re.compile(r" DBiCSNNLM0= (\S+) DBiCSNNLMUnits0= (\S+)")
BEST_ADDED = re.compile(r" BestOrder0= (\S+) BestWords0= (\S+)")
STRONGEST_RECIPE = Path(__file__).parents[2] / "examples/strongest.toml"
SAMPLE = 20  # the plain model scores one line in so many; its cost is the same for each unit


def rescored(work, model=None):
    task = {"nbest": corpus.file("test.nbest"), "trees": corpus.file("test.conllu")}
    out = work / "rescored.nbest"
    return compiled("rescore", **task, model=model or corpus.model(work), out=out), files.lines(out)


def beside_gzip(work):
    (ours, lines), unpacked = rescored(work), work / "unpacked.nbest"
    theirs = measure(settings.program("gzip"), "-dc", corpus.file("test.nbest"), stdout=unpacked)
    pairs = zip(lines, files.lines(unpacked), strict=True)
    assert all(ADDED.subn("", line) == (original, 1) for line, original in pairs)
    beside("Rescoring", ours, "`gzip -dc`", theirs, "The same lines, and two features")


def plain_scores(lines, model):
    return timed(lambda: list(rescoring.scores(lines, corpus.file("test.conllu"), model)))


def beside_plain(work):
    ours, lines = rescored(work)
    lines = list(islice(lines, 0, None, SAMPLE))
    scores, theirs = apart(plain_scores, lines, corpus.model(work))
    written = np.array([ADDED.search(line).groups() for line in lines], float)
    np.testing.assert_allclose(written, scores, atol=5e-3)
    theirs = theirs._replace(seconds=theirs.seconds * SAMPLE)
    beside("Rescoring", ours, "Plain PyTorch", theirs, "The same scores")


def best_beside_decoding(work):
    """The strongest system's `best`, on the benchmark's list for the sentences that are decoded."""
    if not (work / "strongest/report.html").exists():
        dbics("experiment", STRONGEST_RECIPE, out=work / "strongest")
    ours, lines = rescored(work, work / "strongest/models/best")
    scored_count = sum("BestWords0=" in line for line in lines)
    out = work / "ours.nbest"
    theirs = decoded(work, out, nbest_size=300)
    counts = f"{scored_count:,} and {sum(1 for _ in files.lines(out)):,} lines"
    beside("Rescoring with `best`", ours, "Decoding 300-best lists", theirs, counts)


def best_scores(model, out, in_integers):
    """The scores of the test list, and the processor time of rescoring it."""
    linear_layers.HAS_INTEGER_PRODUCTS = in_integers
    task = {"nbest": corpus.file("test.nbest"), "trees": corpus.file("test.conllu")}
    _, seconds = translation.timed(lambda: rescore(**task, model=model, device="cpu", out=out))
    return np.array([BEST_ADDED.search(line).groups() for line in files.lines(out)], float), seconds


def translated_dev(system, in_integers):
    """The translations of the English-French dev set, and their processor time on one thread."""
    linear_layers.HAS_INTEGER_PRODUCTS = in_integers
    translator = translation.load_dbics(system)
    translator.translate(["The first call loads what is left."])
    sources = list(files.lines(translation.file("dev.en")))
    return translation.timed(lambda: translator.translate(sources))


def integers_beside_floats(work):
    """`best` with its products in 16-bit integers, beside the same with BLAS's in float32."""
    if not linear_layers.HAS_INTEGER_PRODUCTS:
        raise SystemExit("this needs a processor with AVX2")
    rescoring_in_integers(work, corpus.model(work, "best", preset="cpu"))
    translating_in_integers(work)


def rescoring_in_integers(work, model):
    out = work / "rescored.nbest"
    apart(best_scores, model, out, True)  # this may compile kernels
    integer_scores, ours = apart(best_scores, model, out, True)
    float_scores, theirs = apart(best_scores, model, out, False)
    agreement = f"Scores within {np.abs(integer_scores - float_scores).max():.4f}"
    beside("Rescoring with integer products", ours, "In float32", theirs, agreement)


def translating_in_integers(work):
    system = translation.system(work, "full")
    integer_lines, ours = apart(translated_dev, system, True)
    float_lines, theirs = apart(translated_dev, system, False)
    references = list(files.lines(translation.file("dev.fr")))
    bleus = (translation.scores(lines, references)[0] for lines in (integer_lines, float_lines))
    differing = sum(a != b for a, b in zip(integer_lines, float_lines, strict=True))
    agreement = f"BLEU {' and '.join(bleus)}; {differing} of {len(references)} lines differ"
    beside("Translating with integer products", ours, "In float32", theirs, agreement)
