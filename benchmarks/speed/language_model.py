"""The 5-gram language model beside KenLM: estimating it, and scoring two kinds of text."""

from itertools import islice

import kenlm
import numpy as np
import pyarrow as pa
from upath import UPath

from benchmarks import corpus
from benchmarks.measuring import Cost, apart, compiled, measure, timed
from benchmarks.speed.rows import beside
from dbics.scoring.features.loading import load_feature
from dbics.scoring.features.perplexity_job import text_perplexity
from tests import settings
from tests.plain import files
from tests.writing import write


def our_perplexity(model, text):
    """Loading is not counted."""
    pa.set_cpu_count(1)
    language_model = load_feature(UPath(model))
    text_perplexity(language_model, UPath(corpus.file("dev.en")))  # this may compile kernels
    return timed(lambda: text_perplexity(language_model, UPath(text)))


def their_total(arpa, text):
    """Loading is not counted."""
    model = kenlm.Model(str(arpa))
    return timed(lambda: sum(map(model.score, files.lines(text))))


def beside_kenlm(work):
    """lmplz starts from text, and dbics from its data folder."""
    model, arpas = work / "lm", (work / "ours.arpa", work / "theirs.arpa")
    ours = compiled("train", data=corpus.data(work), model="lm", out=model)
    export = compiled("export-arpa", model=model, out=arpas[0])
    command = settings.program("lmplz"), "-o", 5, "-S", "2G", "-T", work
    theirs = measure(*command, stdin=corpus.unpacked(work, "train.en"), stdout=arpas[1])
    assert len({tuple(islice(files.lines(arpa), 6)) for arpa in arpas}) == 1
    same = "The same counts of n-grams"
    beside("Estimating a 5-gram model", ours, "lmplz", theirs, same)
    beside("That, and exporting ARPA", Cost.in_turn(ours, export), "lmplz", theirs, same)

    lines = (line.split("|||")[1] for line in files.lines(corpus.file("test.nbest")))
    texts = {
        "the test list's text": write(work / "queries", "".join(f"{line}\n" for line in lines)),
        "the training text": work / "train.en",
    }
    for name, text in texts.items():
        found, ours = apart(our_perplexity, model, text)
        total, theirs = apart(their_total, arpas[1], text)
        their_perplexity = 10 ** (-total / found["tokens"])
        np.testing.assert_allclose(found["perplexity"], their_perplexity, rtol=1e-4)
        beside(f"Scoring {name}", ours, "KenLM", theirs, "The same perplexity")
