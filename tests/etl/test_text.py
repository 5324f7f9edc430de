"""The rules under Lines of text in docs/reference/formats.md."""

import gzip

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from upath import UPath

from dbics.etl import extract, units
from dbics.etl.formats.corpora.bitext import parse_bitext
from dbics.etl.formats.escapes import escape, unescape
from dbics.etl.formats.lines import blocks
from dbics.etl.formats.lines.blocks import read_blocks
from dbics.etl.formats.lines.spans import ByteSpans
from dbics.etl.text.vocabulary import Vocabulary
from dbics.schemas import DbicsError, InputError
from dbics.schemas.limits import MAX_LINE_BYTES
from tests.writing import conllu, corpus, write

GOOD = conllu("a b") + conllu("c") + conllu("d e"), "A B\nC\nD E\n", "0-0 1-1\n0-0\n0-1 1-0\n"


def targets(paths, **settings):
    return [[w for u in pair["units"] for w in u["target"]] for pair in units(**paths, **settings)]


@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress,
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: gzip.compress(b"\xef\xbb\xbf" + text),
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.rstrip(b"\n"),
        lambda text: text.replace(b" ", b" \t "),
        lambda text: text.replace(b"\n", b" \n"),
    ],
)
def test_the_way_a_file_is_saved_changes_nothing(tmp_path, saved):
    clean = list(units(**corpus(tmp_path, *GOOD)))
    assert list(units(**corpus(tmp_path, *(saved(text.encode()) for text in GOOD)))) == clean


@pytest.mark.parametrize("inside", ["\r", "\x85", "\u2028", "\xa0", "\u3000", "\x0c"])
def test_other_breaks_and_spaces_stay_inside_a_token(tmp_path, inside):
    paths = corpus(
        tmp_path, conllu([f"a{inside}b", "c"]), f"x{inside}y z\n", "0-0 1-1\n", f"a{inside}b c\n"
    )
    assert targets(paths) == [[f"x{inside}y", "z"]]


def test_special_looking_words_are_ordinary(tmp_path):
    text = 'null nan NA None NULL _ # " ε <s> <unk> |||'
    words = text.split()
    paths = corpus(tmp_path, conllu(text), text, " ".join(f"{k}-{k}" for k in range(12)), text)
    (pair,) = units(**paths, keep_case=True)
    assert (
        [u["source"] for u in pair["units"]]
        == [u["target"] for u in pair["units"]]
        == [[w] for w in words]
    )
    extract(**paths, out=tmp_path / "out", keep_case=True)
    assert sorted(Vocabulary.load(UPath(tmp_path / "out"), "target").ids(words)) == [*range(4, 16)]


def test_escapes_and_case_give_the_same_word(tmp_path):
    paths = corpus(tmp_path, conllu("< &"), "&Quot;X&apos; &amp;lt;\n", "0-0 1-1\n", "&lt; &amp;\n")
    assert targets(paths) == [["\"x'", "&lt;"]]


@given(st.text("&;amplt<>|[]'\"#124"))
def test_unescape_undoes_escape(text):
    assert unescape(escape(text)) == text


@given(st.lists(st.text("ab \t\r中", max_size=12), max_size=30), st.integers(1, 7))
def test_blocks_give_every_line_once(tmp_path_factory, lines, size):
    path = write(tmp_path_factory.mktemp("lines") / "f", "".join(f"{x}\r\n" for x in lines))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_READ_BYTES", 5)
        found = list(blocks.read_blocks(UPath(path), size))
    assert [line for block in found for line in block.lines.strings()] == lines
    assert [block.first_line for block in found] == list(range(1, len(lines) + 1, size))


def assert_tokenised_as_by_split(lines):
    text = ByteSpans.from_arrow(pa.array(lines, pa.string())).tokenised()
    expected = [[word for word in line.replace("\t", " ").split(" ") if word] for line in lines]
    assert text.to_lists() == expected
    assert text.spellings == list(dict.fromkeys(word for words in expected for word in words))


@given(st.lists(st.text("ab\0é \t", max_size=30)))
def test_lines_are_cut_at_blanks_and_each_spelling_is_kept_once(lines):
    assert_tokenised_as_by_split(lines)


def test_more_spellings_than_the_first_table_holds():
    assert_tokenised_as_by_split([f"{n} longer-word-{n % 999}" for n in range(20_000)])


def test_long_tokens_with_the_same_key_stay_apart():
    """The Thue-Morse word and its complement collide in any polynomial hash of 64 bits."""
    word = "".join("ab"[n.bit_count() % 2] for n in range(2048))
    assert_tokenised_as_by_split([word, word.translate(str.maketrans("ab", "ba")), word])


def test_different_line_counts_name_both_files(tmp_path):
    paths = corpus(tmp_path, GOOD[0], "C\nD E\n", GOOD[2])
    with pytest.raises(DbicsError, match=r"trees has 3, .*target has 2"):
        extract(**paths, out=tmp_path / "out", skip_bad=True)


@pytest.mark.parametrize("shard_pairs", [1, 2, 3, 9])
@pytest.mark.parametrize("role", ["target", "alignment", "source"])
def test_blank_lines_past_the_other_files_end_are_passed_over(tmp_path, role, shard_pairs):
    paths = corpus(tmp_path, *GOOD, "a b\nc\nd e\n")
    clean = list(units(**paths))
    write(paths[role], paths[role].read_text() + "\n \r\n\n\n")
    assert list(units(**paths, shard_pairs=shard_pairs)) == clean
    write(paths[role], paths[role].read_text() + "0-0\n")
    with pytest.raises(DbicsError, match=f"different numbers of sentences: .*{role} has 8"):
        list(units(**paths, shard_pairs=shard_pairs))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b\rc\rd e\r", "lines end in CR alone"),
        ('<?xml version="1.0"?>\n<!DOCTYPE tmx SYSTEM "a">\n<tmx version="1.4">\n', "in TMX"),
        ("\ufeff<!-- a -->\n<xliff>\n", "in XLIFF"),
        ('# A catalogue.\nmsgid ""\nmsgstr ""\n', "in PO"),
        ('<srcset setid="a">\n<doc docid="b">\n', "test set in SGML or XML"),
    ],
)
def test_what_only_passes_for_lines_of_text_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=f"text:1: .*{message}"):
        list(blocks.read_lines(UPath(write(tmp_path / "text", text))))


@pytest.mark.parametrize("text", ["a b\r", "<?xml ?> opens a file\n", "<dataset> is a tag\n"])
def test_text_that_only_looks_like_those_is_read(tmp_path, text):
    assert list(blocks.read_lines(UPath(write(tmp_path / "text", text)))) == [text.strip()]


def test_a_bitext_is_split_at_its_first_bars(tmp_path):
    path = UPath(write(tmp_path / "bitext", "a b||| x y\na|||x ||| y\n\n"))
    (block,) = read_blocks(path, 100)
    pairs, dropped = parse_bitext({"bitext": block}, skip_bad=False)
    assert pairs["source"].to_pylist() == [["a", "b"], ["a"], []] and dropped == {"empty": 1}
    assert pairs["target"].to_pylist() == [["x", "y"], ["x", "|||", "y"], []]


FAULTS = [
    ("target", b"A B\n\xff\nD E\n", 2, "invalid UTF-8"),
    ("alignment", "0-0\n0-1\n0-0\n", 2, "link out of range"),
    ("alignment", "0-0\n0:0\n0-0\n", 2, "malformed links"),
    ("trees", conllu("a b") + conllu("c", [2]) + conllu("d e"), 4, "head out of range"),
    ("trees", conllu("a b") + conllu("c", [1]) + conllu("d e"), 4, "cycle"),
    ("trees", conllu("a b") + conllu("x") + conllu("d e"), 4, "tree differs from source"),
    ("trees", conllu("a b") + "1 c _\n\n" + conllu("d e"), 4, "malformed tree"),
    ("trees", conllu("a b") + conllu([""]) + conllu("d e"), 4, "malformed tree"),
]


@pytest.mark.parametrize(("role", "text", "line", "reason"), FAULTS)
def test_a_fault_is_named_or_skipped(tmp_path, role, text, line, reason):
    paths = corpus(tmp_path, *GOOD, "a b\nc\nd e\n")
    write(paths[role], text)
    with pytest.raises(InputError, match=f"{role}:{line}: {reason}"):
        extract(**paths, out=tmp_path / "out")
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(paths)
    assert extract(**paths, out=tmp_path / "out", skip_bad=True).counts["dropped"] == {reason: 1}
    assert targets(paths, skip_bad=True) == [["a", "b"], [], ["d", "e"]]


def test_unusable_pairs_keep_their_ids_and_are_counted(tmp_path):
    trees = conllu([]) + conllu("a") + conllu("a b c") + conllu("a") + conllu("z")
    paths = corpus(tmp_path, trees, "x\n\nx\nx\nZ\n", "\n\n0-0\n\n0-0\n")
    counts = extract(**paths, out=tmp_path / "out", max_length=2).counts
    assert counts["dropped"] == {"empty": 2, "too long": 1, "no links": 1}
    assert targets(paths, max_length=2) == [[], [], [], [], ["z"]]


def test_no_usable_pair_fails_with_the_counts(tmp_path):
    paths = corpus(tmp_path, conllu("a") * 2, "\nx\n", "\n\n")
    with pytest.raises(DbicsError, match=r"no usable pair .*empty: 1, no links: 1"):
        extract(**paths, out=tmp_path / "out")


@pytest.mark.parametrize("out", [".", "target"])
def test_an_output_that_is_or_contains_an_input_is_refused(tmp_path, out):
    paths = corpus(tmp_path, *GOOD)
    with pytest.raises(DbicsError, match="is or contains the input"):
        extract(**paths, out=tmp_path / out)


def test_a_line_past_the_limit_is_refused(tmp_path):
    paths = corpus(tmp_path, GOOD[0], gzip.compress(b"x\n" + b"y " * 3 * MAX_LINE_BYTES), GOOD[2])
    with pytest.raises(InputError, match="target:2: line too long"):
        extract(**paths, out=tmp_path / "out")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: gzip.compress(text.encode())[:-6], "target cannot be read"),
        (lambda text: gzip.compress(text.encode())[:10] + b"\xff" * 30, "target cannot be read"),
        (lambda text: text.encode("utf-16"), "target:1: invalid UTF-8"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, damage, message):
    paths = corpus(tmp_path, GOOD[0], damage(GOOD[1]), GOOD[2])
    with pytest.raises(DbicsError, match=message):
        extract(**paths, out=tmp_path / "out")
