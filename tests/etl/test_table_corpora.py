"""Corpora that are tables give the data folders that their text files give."""

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from upath import UPath

from dbics.etl import extract
from dbics.etl.formats.corpora.reader import CorpusReader
from dbics.schemas import DbicsError
from dbics.schemas.corpus_settings import CorpusFileSettings
from tests.tables import TREE_COLUMNS, corpus_table
from tests.writing import generated, write, written_pairs

ROW = {"words": ["a", "b"], "heads": [2, 0], "target": "x y", "links": "0-0 1-1"}
LANGUAGES = {"source_language": "zh", "target_language": "en", "parser": "none"}


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    made = generated(tmp_path_factory.mktemp("text"), 60, seed=2)
    roles = {"trees": "conllu", "target": "en", "alignment": "align", "source": "zh"}
    return {role: made[suffix] for role, suffix in roles.items()}


def in_partitions(table, folder):
    """The first has one large row group and polars's types, and the second many small ones."""
    for name in ("day=1", "day=2"):
        (folder / name).mkdir(parents=True)
    pl.from_arrow(table[:35]).write_parquet(folder / "day=1/a.parquet")
    pq.write_table(table[35:], folder / "day=2/000000_0", row_group_size=4)
    write(folder / "day=2/empty.parquet", "")
    write(folder / "_SUCCESS", "")
    return folder


def tables_of(data):
    names = [path.name for path in data.iterdir() if path.name in ("shards", "units")]
    names += [path.name for path in data.glob("*.parquet")]
    return {name: pq.read_table(data / name).to_pylist() for name in names}


@pytest.mark.parametrize(
    ("roles", "options"),
    [
        ("trees target alignment", {}),
        ("trees target", {}),
        ("trees target", {"raw": True, "target_language": "en"}),
        ("source target alignment", {"parser": "none"}),
        ("source target", {"parser": "none", "raw": False}),
        ("source target alignment", "spacy"),
    ],
)
def test_columns_stand_for_files(text, tmp_path, roles, options, request):
    options = request.getfixturevalue(options) if options == "spacy" else options
    columns = {"trees": TREE_COLUMNS, "alignment": ["links"]}
    names = [name for role in roles.split() for name in columns.get(role, [role])]
    table = in_partitions(corpus_table(**text).select(names), tmp_path / "table")
    files = {role: text[role] for role in roles.split()}
    expected = extract(**files, **options, out=tmp_path / "expected")
    found = extract(f"{table}/day=*", **options, shard_pairs=20, out=tmp_path / "found")
    assert tables_of(tmp_path / "found") == tables_of(tmp_path / "expected")
    assert found.preprocessing == expected.preprocessing
    assert found.counts | {"shards": 1} == expected.counts


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"heads": [2, 1]}, "cycle"),
        ({"heads": None}, "malformed tree"),
        ({"links": "0-2"}, "link out of range"),
        ({"target": b"x \xff"}, "invalid UTF-8"),
    ],
)
def test_a_bad_row_is_named_or_skipped(tmp_path, change, reason):
    rows = [ROW] * 60
    rows[37] = ROW | change
    rows[5] = dict.fromkeys(ROW)
    rows[6] = ROW | {"links": None}
    table = in_partitions(pa.Table.from_pylist(rows), tmp_path / "table")
    with pytest.raises(DbicsError, match=f"day=2/000000_0:3: {reason}"):
        extract(table, out=tmp_path / "data")
    counts = extract(table, skip_bad=True, no_units=True, out=tmp_path / "data").counts
    assert counts["dropped"] == {reason: 1, "empty": 1, "no links": 1}
    ids = pq.read_table(tmp_path / "data/shards")["id"].to_pylist()
    assert ids == [row for row in range(60) if row not in (5, 6, 37)]


def test_a_bad_tree_is_skipped_beside_a_raw_target(text, tmp_path):
    rows = corpus_table(**text).drop_columns("links").to_pylist()
    rows[1]["heads"] = [0]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    task = {"raw": True, "target_language": "en", "no_units": True, "out": tmp_path / "data"}
    with pytest.raises(DbicsError, match=r"a\.parquet:2: malformed tree"):
        extract(tmp_path / "a.parquet", **task)
    extract(tmp_path / "a.parquet", **task, skip_bad=True)
    assert pq.read_table(tmp_path / "data/shards")["id"].to_pylist() == [0, *range(2, 60)]


def test_written_pairs_are_numbered_by_their_rows(tmp_path):
    pairs = written_pairs(60)
    tsv = write(tmp_path / "a.tsv", "".join(f"{zh}\t{en}\n" for zh, en in pairs[:3] + pairs[4:]))
    extract(tsv, **LANGUAGES, out=tmp_path / "expected")
    pairs[3] = (pairs[3][0], None)
    table = pa.table(list(zip(*pairs, strict=True)), ["first", "second"])
    table = in_partitions(table, tmp_path / "table")
    counts = extract(table, **LANGUAGES, shard_pairs=20, out=tmp_path / "found").counts
    assert (counts["pairs"], counts["dropped"]) == (60, {"empty": 1})

    found, expected = (pq.read_table(tmp_path / name / "shards") for name in ("found", "expected"))
    assert found["pair"].to_pylist() == [row for row in range(60) if row != 3]
    assert found.drop_columns(["id", "pair"]) == expected.drop_columns(["id", "pair"])


def test_a_partition_marks_its_pairs_as_a_column_does(tmp_path):
    pairs = dict(zip(("zh", "en"), zip(*written_pairs(30), strict=True), strict=True))
    table = pa.table(pairs | {"status": ["approved", "needs review", "approved"] * 10})
    pq.write_to_dataset(table, tmp_path / "table", ["status"])
    reader = CorpusReader([UPath(tmp_path / "table")], CorpusFileSettings(source_language="zh"))
    assert sum(map(len, reader.batches(100))) == 20 and reader.left_out == {"draft": 10}
    counts = extract(tmp_path / "table", **LANGUAGES, out=tmp_path / "data").counts
    assert counts["dropped"] == {"draft": 10}


def test_a_partition_is_added_only_once(text, tmp_path, caplog):
    table = in_partitions(corpus_table(**text), tmp_path / "table")
    task = {"no_units": True, "append": True, "out": tmp_path / "data"}
    extract(table / "day=1", **task)
    with pytest.raises(DbicsError, match="holds corpus 1 already"):
        extract(table, **task)
    for _ in range(2):
        assert extract(table / "day=2", **task).counts["pairs"] == 60
    assert "up to date" in caplog.text
