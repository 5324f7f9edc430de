"""The 5-gram language model beside KenLM: estimating it, and scoring the test list's text."""

import shutil

import kenlm
import numpy as np
import pyarrow as pa

from benchmarks import corpus
from benchmarks.measuring import dbics, measure, row, timed, work_folder
from dbics.scoring import perplexity
from tests import settings
from tests.plain import files


def estimation(work):
    data, text = corpus.data(work), work / "train.en"
    text.write_text("".join(f"{line}\n" for line in files.lines(corpus.file("train.en"))))
    for _ in range(2):  # the first run may compile kernels
        shutil.rmtree(work / "lm", ignore_errors=True)
        ours = dbics("train", data=data, model="lm", out=work / "lm")
        export = dbics("export-arpa", model=work / "lm", out=work / "ours.arpa")
    command = settings.program("lmplz"), "-o", 5, "-S", "2G", "-T", work
    theirs = measure(*command, stdin=text, stdout=work / "lmplz.arpa")
    row("Estimation", ours, theirs, f"{theirs.seconds / ours.seconds:.1f}×")
    both = ours.seconds + export.seconds
    row("Estimation and ARPA file", f"{both:.1f} s", theirs, f"{theirs.seconds / both:.1f}×")


def queries(work, name, lines):
    """From a file of text to its score, on one thread. KenLM's loading is not counted."""
    text, peer = work / "queries", kenlm.Model(str(work / "lmplz.arpa"))
    text.write_text("".join(f"{line}\n" for line in lines))
    perplexity(model=work / "lm", text=corpus.file("dev.en"))
    found, ours = timed(lambda: perplexity(model=work / "lm", text=text))
    total, theirs = timed(lambda: sum(map(peer.score, files.lines(text))))
    np.testing.assert_allclose(found["perplexity"], 10 ** (-total / found["tokens"]), rtol=1e-4)
    row(name, f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}×")


if __name__ == "__main__":
    work = work_folder(__doc__)
    estimation(work)
    pa.set_cpu_count(1)
    hypotheses = (line.split("|||")[1] for line in files.lines(corpus.file("test.nbest")))
    queries(work, "Queries, the test list", hypotheses)
    queries(work, "Queries, the training text", files.lines(corpus.file("train.en")))
