"""Rescored lists and candidates as Parquet, and outputs whose names promise another format."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dbics.schemas import DbicsError
from dbics.scoring import rerank, rescore, tune
from dbics.scoring.nbest import lists
from tests.plain import files
from tests.writing import conllu, write


def test_a_table_has_the_lists_values_and_gives_its_choices(real_list, real_model, data, tmp_path):
    text, table = tmp_path / "list", tmp_path / "list.parquet"
    for out in (text, table):
        rescore(**real_list, model=real_model, out=out)
    rows = pq.read_table(table).to_pylist()
    for row, line in list(zip(rows, files.lines(text), strict=True))[::100]:
        sentence, hypothesis, features, total, _, links = map(str.strip, line.split("|||"))
        assert (row["id"], row["hypothesis"], row["links"]) == (int(sentence), hypothesis, links)
        assert len(row["words"]) == len(row["tags"]) == len(row["relations"])
        assert 0 in row["heads"] and max(row["heads"]) <= len(row["words"])
        values = [value for value in row.values() if isinstance(value, float)]
        assert values == [float(x) for x in [total, *features.split()] if not x.endswith("=")]
    assert {"TranslationModel0__3", "LM0", "DBiCSNNLM0"} <= set(rows[0])

    weights = (data / "zh-en/moses.weights").read_text() + "\nDBiCSNNLM0= 0.1\n"
    for nbest in (text, table):
        rerank(nbest=nbest, weights=write(tmp_path / "w", weights), out=f"{nbest}.best")
    assert (tmp_path / "list.best").read_text() == (tmp_path / "list.parquet.best").read_text()


def test_a_sparse_feature_is_zero_where_it_is_not_named(real_lm, tmp_path, monkeypatch):
    monkeypatch.setattr(lists, "_BLOCK_LINES", 1)
    nbest = write(tmp_path / "list", "0 ||| a b c x ||| x=1 ||| 1\n0 ||| a b c d ||| y=2 ||| 0\n")
    table = tmp_path / "list.parquet"
    rescore(nbest=nbest, source=write(tmp_path / "source", "f g\n"), model=real_lm, out=table)
    columns = pq.read_table(table).to_pydict()
    assert (columns["x"], columns["y"], columns["source"]) == ([1, 0], [0, 2], ["f g"] * 2)
    assert "links" not in columns

    reference = write(tmp_path / "reference", "a b c d\n")
    tune(nbest=table, reference=reference, runs=1, out=tmp_path / "weights")
    rerank(nbest=table, weights=tmp_path / "weights", out=tmp_path / "best")
    assert (tmp_path / "best").read_text() == "a b c d\n"


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"id": [0], "text": ["a"], "F": [1.0]}, "needs the columns id and hypothesis"),
        ({"id": [0], "hypothesis": [["a"]], "F": [1.0]}, "needs the columns id and hypothesis"),
        ({"id": [0, 0], "hypothesis": ["a", "b"], "F": [1.0, None]}, ":2: .*its F is null"),
        ({"id": [0, -1], "hypothesis": ["a", "b"], "F": [1.0, 2.0]}, ":2: .*sentence id"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, columns, message):
    pq.write_table(pa.table(columns), tmp_path / "list.parquet")
    weights = write(tmp_path / "weights", "F= 1")
    with pytest.raises(DbicsError, match=message):
        rerank(nbest=tmp_path / "list.parquet", weights=weights, out=tmp_path / "best")


def test_candidates_as_parquet_are_those_in_jsonl(small_system, tmp_path, caplog):
    row = {"source": "Open the file.", "candidates": ["Ouvrez le fichier.", "Open the file."]}
    candidates = write(tmp_path / "engine.jsonl", json.dumps(row))
    for name in ("out.jsonl", "out.parquet", "out.parquet"):
        rescore(system=small_system, candidates=candidates, out=tmp_path / name)
    assert caplog.text.count("is up to date") == 1
    written = json.loads((tmp_path / "out.jsonl").read_text())
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == [written]


@pytest.mark.parametrize("name", ["out.json", "out.CSV", "out.tmx.gz", "out.parquet.gz"])
def test_no_list_is_written_under_another_formats_name(toy_model, tmp_path, name):
    given = {"nbest": write(tmp_path / "list", "0 ||| a ||| F= 1 ||| 1\n"), "out": tmp_path / name}
    text = write(tmp_path / "text", "F= 1\n")
    for job, options in [
        (rescore, {"trees": write(tmp_path / "trees", conllu("a")), "model": toy_model}),
        (rerank, {"weights": text}),
        (tune, {"reference": text}),
    ]:
        with pytest.raises(DbicsError, match=r"is named as|compresses itself"):
            job(**given, **options)
    assert not list(tmp_path.glob("out*"))
