"""The pieces that workers read hold what one reader gives from the file's start."""

import gzip
from codecs import BOM_UTF8

import pytest
from hypothesis import given
from hypothesis import strategies as st
from upath import UPath

from dbics.etl import LocalRunner, align
from dbics.etl.formats.lines import marks, pieces
from dbics.etl.formats.lines.blocks import each_line, each_paragraph, read_blocks
from dbics.etl.runtime.runners.dealing import deal
from dbics.schemas import DbicsError
from dbics.schemas.limits import MAX_LINE_BYTES

LINES = st.lists(st.sampled_from([b"\n", b" \r\n", b"a\n", b"bc d\r\n", BOM_UTF8 + b"\n"]))
SIZES = st.integers(1, 7)


def described(blocks):
    return [(block.first_line, block.texts(), block.records.tolist()) for block in blocks]


@pytest.mark.parametrize("record_ends", [each_line, each_paragraph])
@given(LINES, st.sampled_from([b"", b"e", b" "]), SIZES, SIZES, SIZES, st.booleans())
def test_pieces_equal_the_blocks(
    tmp_path_factory, record_ends, lines, last, size, range_bytes, between_marks, compressed
):
    folder = UPath(tmp_path_factory.mktemp("pieces"))
    path, text = folder / "text", b"".join(lines) + last
    path.write_bytes(gzip.compress(text) if compressed else text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(marks, "_RANGE_BYTES", range_bytes)
        patch.setattr(marks, "_RECORDS_BETWEEN_MARKS", between_marks)
        patch.setattr(pieces, "_OPENING_RECORDS", 2)
        found = pieces.split_lines(path, size, LocalRunner(1), folder / "spool", record_ends)
    expected = described(read_blocks(path, size, record_ends))
    assert described(piece.read() for piece in found) == expected


def test_only_what_cannot_be_split_is_copied(tmp_path):
    plain, packed = UPath(tmp_path / "plain"), UPath(tmp_path / "packed")
    plain.write_bytes(b"a\n\n" * 50)
    packed.write_bytes(gzip.compress(b"b\n" * 50))
    files = {"trees": (plain, each_paragraph), "target": (packed, each_line)}
    found = pieces.cut_files(files, 20, LocalRunner(), UPath(tmp_path / "spool"))
    assert [piece.read()["trees"].first_line for piece in found] == [1, 41, 81]
    assert {path.name[:6] for path in (tmp_path / "spool").iterdir()} == {"target"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"\xff\n", "source:301: invalid UTF-8"),
        (b"a" * 3 * MAX_LINE_BYTES + b"\n", "source:301: line too long"),
        (b"", "source has 600, .*target has 601"),
    ],
    ids=["encoding", "length", "lost"],
)
def test_a_fault_in_a_late_range_has_its_line(tmp_path, monkeypatch, line, message):
    monkeypatch.setattr(marks, "_RANGE_BYTES", 100_000)
    half = (b"a b " * 200 + b"\n") * 300
    (tmp_path / "source").write_bytes(half + line + half)
    (tmp_path / "target").write_bytes(b"x\n" * 601)
    sides = {side: tmp_path / side for side in ("source", "target")}
    with pytest.raises(DbicsError, match=message):
        align(**sides, out=tmp_path / "links", shard_pairs=70)


@given(st.lists(st.integers(1, 100), min_size=1), st.integers(1, 50))
def test_tasks_differ_by_one_item_at_most(sizes, cores):
    tasks = deal(sizes, cores)
    assert sorted(item for task in tasks for item in task) == list(range(len(sizes)))
    loads = [sum(sizes[item] for item in task) for task in tasks]
    assert min(loads) > 0 and max(loads) - min(loads) <= max(sizes)
