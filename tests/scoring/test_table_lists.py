"""N-best lists that are tables, as pyarrow, pandas and polars write them. Spark's are in jobs/."""

import datetime
import decimal

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from upath import UPath

from dbics.etl import LocalRunner
from dbics.etl.runtime.files.outputs import copy_path
from dbics.schemas import DbicsError
from dbics.scoring import rerank, rescore, tune
from dbics.scoring.jobs.rescoring_task import ModelGroup
from dbics.scoring.nbest import lists, table_entries
from tests.plain import files
from tests.tables import TREE_COLUMNS, feature_values, list_table
from tests.writing import contents, write

ADDED = ["DBiCSNNLM0", "DBiCSNNLMUnits0"]
ROW = {"id": 0, "hypothesis": "car", "words": ["老", "汽车"], "heads": [2, 0], "links": "1-0"}


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    monkeypatch.setattr(table_entries, "_PIECE_ROWS", 150)


@pytest.fixture(scope="module")
def table(toy_list):
    return list_table(toy_list["nbest"], toy_list["conllu"])


@pytest.fixture(scope="module")
def as_text(toy_list, toy_model, tmp_path_factory):
    """The list that `table` holds, rescored as text."""
    out = tmp_path_factory.mktemp("text") / "rescored"
    rescore(nbest=toy_list["nbest"], trees=toy_list["conllu"], model=toy_model, out=out)
    return out


def shuffled(table):
    return table.take(np.random.default_rng(0).permutation(len(table)))


def with_column(table, name, values):
    others = table.drop_columns([name] if name in table.column_names else [])
    return others.append_column(name, values if hasattr(values, "type") else pa.array(values))


def with_named_ids(table):
    return with_column(table, "id", [f"doc-{number}" for number in table["id"].to_pylist()])


def with_nested(table):
    when = datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC)
    extra = {"at": when, "prices": [decimal.Decimal("1.5"), None]}
    table = with_column(table, "meta", [None if line % 3 else extra for line in range(len(table))])
    maps = pa.array([[("k", 1)]] * len(table), pa.map_(pa.string(), pa.int8()))
    return with_column(
        with_column(table, "map", maps), "rating", pa.nulls(len(table), pa.float32())
    )


def in_other_types(table):
    types = {
        "id": pa.uint8(),
        "hypothesis": pa.dictionary(pa.int32(), pa.string()),
        "links": pa.large_string(),
        "words": pa.large_list(pa.large_string()),
        "heads": pa.list_(pa.int8()),
    }
    for name, kind in types.items():
        table = with_column(table, name, table[name].cast(kind))
    return table


def by_pyarrow(table, path):
    pq.write_table(in_other_types(with_nested(table)), path)


def by_pandas(table, path):
    frame = shuffled(table).to_pandas().astype({"id": "float64", "links": "category"})
    frame.set_index(frame["line"].rename("key") * 2).to_parquet(path, row_group_size=40)


def by_polars(table, path):
    frame = pl.from_arrow(with_named_ids(shuffled(table)))
    types = {"id": pl.Categorical, "tags": pl.List(pl.Categorical), pl.Float64: pl.Float32}
    for columns, kind in types.items():
        frame = frame.cast({columns: kind})
    frame.write_parquet(path)


def in_partitions(table, path):
    days = ["1 a/b", "2", None]
    table = with_column(shuffled(table), "day", [days[row % 3] for row in range(len(table))])
    pq.write_to_dataset(table, path, ["day"], basename_template="{i}.parquet")


def added_by_line(path):
    rows = pq.read_table(path, columns=["line", *ADDED]).sort_by("line")
    return np.column_stack([rows[name] for name in ADDED])


def added_in_text(path):
    values = [feature_values(line.split("|||")[2]) for line in files.lines(path)]
    return [[line[name] for name in ADDED] for line in values]


@pytest.mark.parametrize("out_name", ["out.parquet", "out"])
@pytest.mark.parametrize("save", [by_pyarrow, by_pandas, by_polars, in_partitions])
def test_a_table_keeps_its_rows_and_gains_the_lists_values(
    table, as_text, toy_model, tmp_path, save, out_name
):
    given, out = tmp_path / "in", tmp_path / out_name
    save(table, given)
    assert rescore(nbest=given, model=toy_model, out=out) == ADDED
    np.testing.assert_allclose(added_by_line(out), added_in_text(as_text), atol=2e-4)
    before = pq.read_table(given)
    after = pq.read_table(out).select(before.column_names)
    assert after.to_pylist() == before.to_pylist()
    assert after.schema == before.schema or save is in_partitions
    assert (out / "_SUCCESS").is_file() == (out_name == "out")


def test_partitions_stay_and_every_library_reads_them(table, toy_model, tmp_path):
    in_partitions(table, tmp_path / "in")
    rescore(nbest=tmp_path / "in", model=toy_model, out=tmp_path / "out")
    names = [{path.name for path in (tmp_path / name).iterdir()} for name in ("in", "out")]
    assert names[1] == names[0] | {"_SUCCESS"}
    assert set(pl.read_parquet(tmp_path / "out")["day"]) == {"1 a/b", "2", None}


def test_a_folder_or_a_glob_has_the_rows_that_spark_reads(table, toy_model, tmp_path):
    given = tmp_path / "in"
    parts = {
        "day=1/000000_0": table[:100],
        "day=1/empty.parquet": table[:0].select(["id"]),
        "day=2/a.parquet": in_other_types(table[100:]).drop_columns("DecoderTotal0"),
        "day=2/.a.parquet": table,
        "_temporary/0/day=2/a.parquet": table,
    }
    for name, part in parts.items():
        (given / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(part, given / name)
    for name, text in [("_SUCCESS", "{}"), ("day=2/.a.parquet.crc", "x"), ("day=2/b.parquet", "")]:
        write(given / name, text)

    for number, (nbest, first) in enumerate([("", 0), ("/*", 0), ("/**/*", 0), ("/*=2/*", 100)]):
        out = tmp_path / f"{number}.parquet"
        rescore(nbest=f"{given}{nbest}", model=toy_model, out=out)
        rows = pq.read_table(out).to_pydict()
        assert rows["line"] == list(range(first, len(table)))
        assert rows["day"] == [1 if line < 100 else 2 for line in rows["line"]]


def test_the_source_may_be_in_files_and_sets_may_share_ids(
    table, as_text, toy_list, toy_model, tmp_path
):
    pq.write_table(shuffled(table).drop_columns(list(TREE_COLUMNS)), tmp_path / "a.parquet")
    rescore(
        nbest=tmp_path / "a.parquet", trees=toy_list["conllu"], model=toy_model, out=tmp_path / "a"
    )
    pq.write_table(with_column(table, "id", table["id"].to_numpy() % 3), tmp_path / "b.parquet")
    rescore(nbest=tmp_path / "b.parquet", model=toy_model, out=tmp_path / "b")
    for out in "ab":
        np.testing.assert_allclose(added_by_line(tmp_path / out), added_in_text(as_text), atol=2e-4)


def test_a_second_pass_gets_new_names(table, toy_model, tmp_path):
    pq.write_table(table, tmp_path / "0.parquet")
    rescore(nbest=tmp_path / "0.parquet", model=toy_model, out=tmp_path / "1")
    assert rescore(nbest=tmp_path / "1", model=toy_model, out=tmp_path / "2")[0] == "DBiCSNNLM1"
    rows = pq.read_table(tmp_path / "2")
    assert rows["DBiCSNNLM1"] == rows["DBiCSNNLM0"]
    pq.write_table(pa.Table.from_pylist([ROW | {"dbicsnnlm0": "mine"}]), tmp_path / "0.parquet")
    added = rescore(nbest=tmp_path / "0.parquet", model=toy_model, out=tmp_path / "1")
    assert added == ["DBiCSNNLM1", "DBiCSNNLMUnits0"]


@pytest.mark.parametrize("kind", [pa.binary(), pa.binary(16), pa.uuid()], ids=str)
def test_ids_may_be_bytes(tmp_path, kind):
    ids = pa.array([b"\xff" * 15 + end for end in (b"\n", b"\r", b"\n")], pa.binary(16)).cast(kind)
    table = pa.table({"id": ids, "hypothesis": ["a", "b", "c"], "F": [1.0, 2.0, 3.0]})
    pq.write_table(table, tmp_path / "list.parquet")
    task = {"weights": write(tmp_path / "weights", "F= 1"), "out": tmp_path / "best.parquet"}
    rerank(nbest=tmp_path / "list.parquet", **task)
    assert pq.read_table(task["out"]).to_pylist() == table[1:].to_pylist()
    with pytest.raises(DbicsError, match="only Spark's DataFrames"):
        rerank(nbest=table, **task)


def test_hypotheses_that_were_joined_to_other_sentences_are_refused(
    real_list, real_model, tmp_path
):
    table = list_table(**real_list).drop_columns("links")
    table = table.take(np.unique(table["id"], return_index=True)[1][:200])
    pq.write_table(table, tmp_path / "a.parquet")
    rescore(nbest=tmp_path / "a.parquet", model=real_model, out=tmp_path / "out")
    shifted = with_column(table[1:], "hypothesis", table["hypothesis"][:-1])
    pq.write_table(shifted, tmp_path / "a.parquet")
    with pytest.raises(DbicsError, match="does not fit its own source: from about row"):
        rescore(nbest=tmp_path / "a.parquet", model=real_model, out=tmp_path / "out")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": None}, "malformed hypothesis: its id is null"),
        ({"hypothesis": None}, "malformed hypothesis: its hypothesis is null"),
        ({"words": None}, "no source: its words is null"),
        ({"words": ["老", None]}, "malformed tree: one of its words is null"),
        ({"words": ["老", ""]}, "malformed tree: no word"),
        ({"heads": [0]}, "malformed tree: it has 2 words and 1 heads"),
        ({"heads": [1, -1]}, "head out of range: the head is -1; heads count from 1"),
        ({"heads": [3, 0]}, "head out of range: head 3"),
        ({"heads": [2, 1]}, "cycle"),
        ({"links": "0:0"}, "malformed links"),
        ({"links": "2-0"}, "link out of range"),
    ],
)
def test_a_bad_row_is_named_by_its_file(toy_model, tmp_path, change, message):
    (tmp_path / "in").mkdir()
    pq.write_table(pa.Table.from_pylist([ROW] * 3), tmp_path / "in/a.parquet")
    rows = [*[ROW] * 170, ROW | {"id": 1} | change]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "in/b.parquet")
    with pytest.raises(DbicsError, match=rf"in/b\.parquet:171: {message}"):
        rescore(nbest=tmp_path / "in", model=toy_model, out=tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


@pytest.mark.parametrize(
    ("rows", "out", "message"),
    [
        ([{"id": 0, "hypothesis": "a"}], "out", "has no column source: give it the source"),
        ([{"id": 0, "hypothesis": "a", "source": "b"}], "out", "columns words and heads"),
        ([ROW | {"words": "老 汽车"}], "out", "words holds string, not lists of strings"),
        ([ROW | {"links": [[0, 0]]}], "out", "links holds list.*write links as text"),
        ([ROW], "out.gz", "would be a table"),
        ([ROW], "in.parquet", "is or contains the input"),
    ],
)
def test_a_table_of_another_shape_is_refused(toy_model, tmp_path, rows, out, message):
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "in.parquet")
    with pytest.raises(DbicsError, match=message):
        rescore(nbest=tmp_path / "in.parquet", model=toy_model, out=tmp_path / out)


@pytest.mark.parametrize("name", ["out", "out.gz", "out.parquet", "table", "table.parquet"])
def test_a_rerun_goes_on_or_is_up_to_date(
    table, toy_list, toy_model, tmp_path, name, monkeypatch, caplog
):
    def score_or_stop(group, entries, check_fit):
        scored.append(entries.positions[0])
        if len(scored) == 2:
            raise KeyboardInterrupt
        return score(group, entries, check_fit)

    score, scored, out = ModelGroup.score, [], tmp_path / name
    monkeypatch.setattr(ModelGroup, "score", score_or_stop)
    monkeypatch.setattr(lists, "_BLOCK_LINES", 150)
    pq.write_table(table, tmp_path / "in.parquet")
    nbest = toy_list["nbest"] if name.startswith("out") else tmp_path / "in.parquet"
    task = {"nbest": nbest, "trees": toy_list["conllu"], "model": toy_model, "out": out}
    with pytest.raises(KeyboardInterrupt):
        rescore(**task, runner=LocalRunner(threads=1))
    assert rescore(**task) == ADDED and scored.count(scored[0]) == 1
    whole, block_count = contents(tmp_path), len(scored)

    assert "up to date" not in caplog.text
    assert rescore(**task) == ADDED and f"{out} is up to date" in caplog.text
    assert len(scored) == block_count
    (min(out.glob("part-*")) if out.is_dir() else out).unlink()
    rescore(**task)
    assert contents(tmp_path) == whole
    block_count = len(scored)
    rescore(**task, realign=True)
    assert len(scored) > block_count


def test_a_table_may_be_remote(table, toy_model, tmp_path, caplog):
    in_partitions(table, tmp_path / "in")
    rescore(nbest=tmp_path / "in", model=toy_model, out=tmp_path / "out")
    remote = UPath(f"memory://{tmp_path.name}")
    copy_path(UPath(tmp_path / "in"), remote / "in")
    for realign in (True, False, False):
        rescore(nbest=remote / "in/day=*", model=toy_model, realign=realign, out=remote / "out")
    assert caplog.text.count("is up to date") == 1
    copy_path(remote / "out", UPath(tmp_path / "copy"))
    assert contents(tmp_path / "copy").keys() == contents(tmp_path / "out").keys()
    assert (
        pq.read_table(tmp_path / "copy").to_pylist() == pq.read_table(tmp_path / "out").to_pylist()
    )


def test_a_folder_that_holds_a_users_rows_is_never_replaced(table, toy_model, tmp_path):
    pq.write_table(table, tmp_path / "in.parquet")
    task = {"nbest": tmp_path / "in.parquet", "model": toy_model, "out": tmp_path / "out"}
    rescore(**task)
    part = min(task["out"].glob("part-*"))
    pq.write_table(pq.read_table(part)[1:], part)
    earlier = contents(tmp_path)
    with pytest.raises(DbicsError, match=f"holds {part.name}, which dbics did not write"):
        rescore(**task, overwrite=True)
    assert contents(tmp_path) == earlier


def test_tune_and_rerank_choose_as_from_the_text(table, as_text, toy_list, toy_model, tmp_path):
    in_partitions(table, tmp_path / "in")
    rescore(nbest=tmp_path / "in", model=toy_model, out=tmp_path / "table")
    for name, nbest in [("text", as_text), ("table", tmp_path / "table")]:
        weights = tmp_path / f"{name}.weights"
        tune(nbest=nbest, reference=toy_list["en"], runs=1, out=weights)
        rerank(nbest=nbest, weights=weights, out=tmp_path / f"{name}.best")
    best = list(files.lines(tmp_path / "table.best"))
    assert best == list(files.lines(tmp_path / "text.best"))

    rows = with_named_ids(with_nested(pq.read_table(tmp_path / "table").drop_columns("day")))
    pq.write_table(rows, tmp_path / "named.parquet")
    task = {"nbest": tmp_path / "named.parquet", "weights": weights}
    with pytest.raises(DbicsError, match=r"named\.parquet:1: .*'doc-\d+' is not a line's number"):
        rerank(**task, out=tmp_path / "best")
    assert rerank(**task, out=tmp_path / "best.parquet") == {"sentences": 100, "absent": 0}
    chosen = pq.read_table(tmp_path / "best.parquet").to_pylist()
    assert all(row in rows.to_pylist() for row in chosen[:3])
    assert {row["id"]: row["hypothesis"] for row in chosen} == {
        f"doc-{number}": text for number, text in enumerate(best)
    }


def test_references_may_be_a_column_beside_ids_of_any_kind(table, toy_list, tmp_path):
    references = np.array(list(files.lines(toy_list["en"])))[table["id"]]
    pq.write_table(table, tmp_path / "a.parquet")
    named = tmp_path / "b.parquet"
    pq.write_table(with_column(with_named_ids(table), "reference", references), named)
    by_lines = tune(nbest=tmp_path / "a.parquet", reference=toy_list["en"], out=tmp_path / "a")
    assert tune(nbest=named, reference=named, out=tmp_path / "b") == by_lines
