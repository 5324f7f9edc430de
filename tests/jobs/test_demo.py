import os
import re

import pytest

from dbics.etl import extract
from dbics.jobs.demonstration.demo_job import NEW_SENTENCE, demo
from dbics.schemas import DbicsError
from dbics.scoring import evaluate, rerank, rescore, tune
from dbics.training import train
from tests.plain import files
from tests.writing import conllu, write


def test_the_demo_gains_through_the_tree_and_says_that_real_text_does_not(dbics, small, tmp_path):
    without_java = os.environ | {"PATH": "", "JAVA_HOME": ""}
    printed = dbics("demo", "--out", tmp_path / "demo", env=without_java).stdout
    text = tmp_path / "demo/corpus"
    last_line = printed.splitlines()[-1]
    assert re.fullmatch(r"The lawyer bought the (handsome|elegant) painter's piano\.", last_line)
    assert NEW_SENTENCE not in (text / "memory.tsv").read_text()

    for part in ("train", "dev", "test"):  # the same chain, with each word hung from the last
        write(tmp_path / part, "".join(map(conllu, files.lines(text / f"{part}.zh"))))
    pairs = {"target": text / "train.en", "alignment": text / "train.align"}
    extract(trees=tmp_path / "train", **pairs, out=tmp_path / "data")
    train(data=tmp_path / "data", out=tmp_path / "model", epochs=2, **small)
    for part in ("dev", "test"):
        paths = {"nbest": text / f"{part}.nbest", "out": tmp_path / f"{part}.nbest"}
        rescore(**paths, trees=tmp_path / part, model=tmp_path / "model")
    tune(nbest=tmp_path / "dev.nbest", reference=text / "dev.en", out=tmp_path / "weights")
    rerank(nbest=tmp_path / "test.nbest", weights=tmp_path / "weights", out=tmp_path / "flat.en")

    ours = [tmp_path / f"demo/systems/{name}/test.1.txt" for name in ("baseline", "dbicsnnlm")]
    systems = [ours[0], tmp_path / "flat.en", ours[1]]
    results = evaluate(reference=text / "test.en", systems=systems, metric="BLEU")
    baseline, flat, tree = (result.scores["BLEU"].value for result in results)
    assert f"{tree:.2f} ±" in printed and f"{tree - baseline:.2f}" not in printed
    assert "On real text it gains about 1 BLEU" in printed
    assert tree - baseline > 10 and flat - baseline < 3
    assert (
        "report.html" in printed and f"{tree:.2f}†" in (tmp_path / "demo/report.html").read_text()
    )

    edited = write(tmp_path / "demo/recipe.toml", "title = 'Mine'\n")
    with pytest.raises(DbicsError, match=r"recipe\.toml was not written by dbics, or has been"):
        demo(out=tmp_path / "demo")
    assert edited.read_text() == "title = 'Mine'\n"
