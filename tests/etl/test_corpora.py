"""Corpus files in every format, as tools and people save them, give the pairs that they hold."""

import bz2
import csv
import gettext
import gzip
import io
import json
import lzma
import shutil
import subprocess
import zipfile
from xml.sax.saxutils import escape

import polib
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from upath import UPath

from dbics.etl import align
from dbics.etl.formats.corpora.catalogue import CORPUS_FORMATS, CorpusFormat
from dbics.etl.formats.corpora.files import CorpusFile
from dbics.etl.formats.corpora.found_pair import FoundPair
from dbics.etl.formats.corpora.reader import CorpusReader, SidesReader
from dbics.etl.formats.corpora.xml_stream import stream_elements
from dbics.etl.formats.po_entries import read_entries
from dbics.schemas.arrow import TEXT_PAIRS
from dbics.schemas.corpus_settings import CorpusFileSettings
from dbics.schemas.errors import DbicsError
from dbics.scoring import filter_corpus
from tests.settings import program

PAIRS = [("Summer, at last", "L'été, enfin"), ('Say "yes"', "Dis oui"), ("NA", "007")]


def settings(**flags):
    return CorpusFileSettings(**{"source_language": "en", "target_language": "fr", **flags})


def pairs_of(reader):
    return [tuple(row.values()) for batch in reader.batches(2) for row in batch.to_pylist()]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return UPath(path)


@pytest.fixture
def read(tmp_path):
    """Writes a file, and gives its pairs and what was left out."""

    def write_and_read(name, content, **flags):
        reader = CorpusReader([write(tmp_path / name, content)], settings(**flags))
        return pairs_of(reader), dict(reader.left_out)

    return write_and_read


def tmx(*units, prolog=""):
    """A memory whose units are dictionaries of segments by language. The nth is on line n + 1."""
    lines = [f'{prolog}<tmx version="1.4"><header srclang="en"/><body>']
    for unit in units:
        variants = [
            f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items()
        ]
        lines.append(f"<tu>{''.join(variants)}</tu>")
    return "\n".join([*lines, "</body></tmx>"])


def xliff1(body, languages='source-language="en-US" target-language="fr-FR"'):
    namespace = 'xmlns="urn:oasis:names:tc:xliff:document:1.2"'
    return f"<xliff {namespace}><file {languages}><body>{body}</body></file></xliff>"


def xliff2(body):
    namespace = 'xmlns="urn:oasis:names:tc:xliff:document:2.0"'
    return f'<xliff {namespace} srcLang="en" trgLang="fr"><file>{body}</file></xliff>'


def sides(source, target, state="translated"):
    return f'<source>{source}</source><target state="{state}">{target}</target>'


def unit1(*arguments):
    return f"<trans-unit>{sides(*arguments)}</trans-unit>"


def po(body, language="fr", field="Content-Type: text/plain; charset=UTF-8"):
    """A catalogue, whose body starts on line 6."""
    return f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n"{field}\\n"\n\n{body}\n'


def entry(source, target):
    quoted = [json.dumps(text, ensure_ascii=False) for text in (source, target)]
    return "msgid {}\nmsgstr {}\n".format(*quoted)


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def parquet(rows):
    content = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), content)
    return content.getvalue()


FLAT = [{"id": 1, "fr": fr, "tags": ["a"], "en": en, "meta": {"a": 1}} for en, fr in PAIRS]
NESTED = [{"id": 1, "translation": {"de": "x", "fr": fr, "en": en}} for en, fr in PAIRS]
TEXT_FILES = {
    "a.tmx": tmx(*({"FR_fr": fr, "de": "x", "en-US": en} for en, fr in PAIRS)),
    "old.TMX": tmx(
        *({"EN": en, "FR": fr} for en, fr in PAIRS),
        prolog='\n<?xml version="1.0" encoding="UTF-16"?><!DOCTYPE tmx SYSTEM "tmx11.dtd">',
    ).replace("xml:lang", "lang"),
    "a.xlf": xliff1("".join(unit1(*pair) for pair in PAIRS)),
    "reversed.sdlxliff": xliff1(
        "".join(unit1(fr, en) for en, fr in PAIRS), 'source-language="fr" target-language="en"'
    ),
    "two.xliff": xliff2("".join(f"<unit><segment>{sides(*p)}</segment></unit>" for p in PAIRS)),
    "a.po": po("\n".join(entry(*pair) for pair in PAIRS)),
    "reversed.po": po("\n".join(entry(fr, en) for en, fr in PAIRS), "en_GB"),
    "bare.tsv": "".join(f"{en}\t{fr}\n" for en, fr in PAIRS),
    "excel.tsv": table([("French", "English"), *(pair[::-1] for pair in PAIRS)], delimiter="\t"),
    "bare.csv": table(PAIRS),
    "roles.csv": table([("No.", "Source text", "Target text"), *((1, *pair) for pair in PAIRS)]),
    "semicolons.csv": table([("text_en", "French (fr)"), *PAIRS], delimiter=";"),
    "declared.csv": "sep=;\n" + table(PAIRS, delimiter=";", quoting=csv.QUOTE_ALL),
    "flat.jsonl": jsonl(FLAT),
    "nested.jsonl": jsonl(NESTED),
}
PARQUET_FILES = {"flat.parquet": parquet(FLAT), "nested.parquet": parquet(NESTED)}
FILES = {name: text.encode() for name, text in TEXT_FILES.items()} | PARQUET_FILES


# Every format, however it is saved.


@pytest.mark.parametrize("name", TEXT_FILES)
@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8", "\n"), ("utf-8", "\r"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")],
)
def test_a_text_format_gives_its_pairs(read, name, encoding, line_end):
    assert read(name, TEXT_FILES[name].replace("\n", line_end).encode(encoding)) == (PAIRS, {})


@pytest.mark.parametrize("name", ["a.tmx", "a.po", "bare.csv", "flat.jsonl"])
def test_another_encoding_must_be_named(read, name):
    content = TEXT_FILES[name].encode("cp1252")
    with pytest.raises(DbicsError, match=rf"{name}:\d: wrong encoding: .*0xe9.*--encoding"):
        read(name, content)
    assert read(name, content, encoding="cp1252") == (PAIRS, {})


def test_a_file_may_declare_its_encoding(read):
    memory = '<?xml version="1.0" encoding="ISO-8859-1"?>' + TEXT_FILES["a.tmx"]
    catalogue = TEXT_FILES["a.po"].replace("UTF-8", "ISO-8859-1")
    assert read("a.tmx", memory.encode("latin-1")) == (PAIRS, {})
    assert read("a.po", catalogue.encode("latin-1")) == (PAIRS, {})


def zstandard(content):
    return pa.compress(content, "zstd", asbytes=True)


@pytest.mark.parametrize("name", ["a.tmx", "a.po", "bare.tsv", "nested.parquet"])
@pytest.mark.parametrize(
    ("suffix", "compress"),
    [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("zst", zstandard)],
)
def test_a_compressed_file_is_read_unless_it_is_damaged(read, name, suffix, compress):
    content = compress(FILES[name])
    assert read(f"{name}.{suffix}", content) == (PAIRS, {})
    with pytest.raises(DbicsError, match="cannot be read"):
        read(f"{name}.{suffix}", content[:8] + b"\xff" * 40)


@pytest.mark.parametrize("is_remote", [False, True])
def test_folders_and_archives_are_read_in_order(tmp_path, is_remote):
    folder = UPath(f"memory://{tmp_path.name}") if is_remote else UPath(tmp_path)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        for name, content in (FILES | {"__MACOSX/._a.tmx": b"\0", "notes.txt": b"a"}).items():
            if name != "reversed.po":
                members.writestr(name, content)
    last = write(folder / "c.parquet", parquet([{"en": "last", "fr": "dernier"}]))
    middle = write(folder / "b" / "all.zip", archive.getvalue())
    first = write(folder / "a" / "deep" / "a.tsv", "first\tpremier")
    write(folder / "README.md", "Not a corpus.")
    write(folder / ".cache" / "a.tsv", "hidden\tcaché")
    reader = CorpusReader([folder, last], settings())
    assert reader.paths == [first, middle, last]
    expected = [("first", "premier"), *PAIRS * (len(FILES) - 1), ("last", "dernier")]
    assert pairs_of(reader) == expected


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_tables_folder_is_read_as_spark_reads_it(tmp_path, is_zipped):
    for name in ["a.parquet", "_day=1/a.parquet", "_temporary/0/a.parquet", "_old/a.parquet"]:
        write(tmp_path / "in" / name, parquet([{"en": name, "fr": "b"}]))
    for name in ["_locales/a.tsv", "_temporary/0/a.tsv"]:
        write(tmp_path / "in" / name, f"{name}\tb")
    path = tmp_path / "in"
    reader = CorpusReader(
        [UPath(shutil.make_archive(path, "zip", path) if is_zipped else path)], settings()
    )
    sources = [source for source, _ in pairs_of(reader)]
    assert sources == ["_day=1/a.parquet", "_locales/a.tsv", "a.parquet"]


@pytest.mark.parametrize(
    ("kind", "log", "rows"),
    [
        ("Delta", "_delta_log/00000000000000000000.json", "day=1/a.parquet"),
        ("Iceberg", "metadata/v1.metadata.json", "data/day=1/a.parquet"),
        ("Hudi", ".hoodie/hoodie.properties", "a.parquet"),
    ],
)
def test_a_versioned_table_is_refused_however_it_is_named(tmp_path, kind, log, rows):
    folder = tmp_path / "lake" / "table"
    write(folder / log, "{}")
    file = write(folder / rows, FILES["flat.parquet"])
    archive = shutil.make_archive(tmp_path / "lake", "zip", folder.parent)
    for path in [folder, folder.parent, file.parent, file, archive]:
        with pytest.raises(DbicsError, match=f"{kind} format.*plain Parquet"):
            CorpusReader([UPath(path)], settings())


def test_a_path_that_is_no_corpus_is_refused_at_once(tmp_path):
    text = write(tmp_path / "a.txt", "a")
    for path, cause in [(text, "--source"), (text.parent, "holds no"), (text / "b", "no such")]:
        with pytest.raises(DbicsError, match=cause):
            CorpusReader([path], settings())


def test_batches_are_full_and_each_reading_counts_afresh(tmp_path):
    path = write(tmp_path / "a.tsv", "a\tb\n\x00 \tb\n" * 7)
    reader = CorpusReader([path], settings())
    for size, lengths in [(3, [3, 3, 1]), (7, [7])]:
        batches = list(reader.batches(size))
        assert [len(batch) for batch in batches] == lengths
        assert batches[0].schema == TEXT_PAIRS
        assert reader.left_out == {"empty": 7}


DEEP = "<hi>" * 5000 + "a" + "</hi>" * 5000
ENTITY = '<!DOCTYPE tmx [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>'
EXTERNAL_ENTITY = '<!DOCTYPE tmx [<!ENTITY b SYSTEM "absent.txt">]>'
EXTERNAL_DTD = '<!DOCTYPE tmx SYSTEM "tmx14.dtd">'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tmx", tmx({"en": "a", "fr": "b"}, {"en": "a & b"}), "a.tmx:3: malformed XML"),
        ("a.tmx", TEXT_FILES["a.tmx"][:-6], "a.tmx:5: malformed XML"),
        ("a.tmx", "", "a.tmx:1: malformed XML"),
        ("a.tmx", TEXT_FILES["a.xlf"], "not TMX: it starts with <xliff>"),
        ("a.tmx", tmx({"en": "&b;", "fr": "b"}, prolog=ENTITY), "XML entities"),
        ("a.tmx", tmx({"en": "&b;", "fr": "b"}, prolog=EXTERNAL_ENTITY), "XML entities"),
        ("a.tmx", tmx({"en": "&nbsp;", "fr": "b"}, prolog=EXTERNAL_DTD), "a.tmx:2: .*nbsp"),
        ("a.tmx", tmx({"en": "&nbsp;", "fr": "b"}), "a.tmx:2: .*nbsp"),
        ("a.tmx", tmx({"en": DEEP, "fr": "b"}), "a.tmx:2: XML too deep"),
        ("a.tmx", tmx({"de": "a", "it": "b"}), "no pair in en and fr; its languages are de, it"),
        ("a.tmx", tmx({"en": "a", "fr-FR": "b", "fr-CA": "c"}), "fr-CA or fr-FR.*--target-lang"),
        ("a.xlf", xliff1(unit1("a", "b"), 'target-language="de"'), "its languages are de"),
        ("a.po", po(entry("a", "b"), "de"), "its languages are de"),
        ("a.po", po(entry("a", "a"), "en"), "its languages are en"),
        ("a.po", po('msgid "a"\nmsgstr "cut sho'), "a.po:7: malformed PO"),
        ("a.po", po("<<<<<<< HEAD"), "a.po:6: malformed PO"),
        ("a.po", po('msgid "a"\nmsgstr b"'), "a.po:7: malformed PO"),
        ("a.po", po('msgid "a"\n#~ msgstr "b"'), "a.po:7: malformed PO: only some lines"),
        ("a.po", po("", field="Content-Type: a; charset=b"), "a.po:4: unknown encoding: b"),
        ("a.csv", 'en,fr\na,"b', "a.csv:2: unclosed quote"),
        ("a.csv", 'en,fr\n"a" b,"c\nd",e', "a.csv:2: unclosed quote"),
        ("a.jsonl", '{"en": "\\ud83d", "fr": "b"}', "a.jsonl:1: not text"),
        ("a.csv", 'en,fr\n"a\nb",c\nd,e,f\n', "a.csv:4: too many cells"),
        ("a.csv", 'en,fr\n"a,b\n"c",d\n', "a.csv:2: unclosed quote"),
        ("a.csv", "de,sw\na,b\n", "its languages are de, sw"),
        ("a.csv", "id,fr\n1,b\n", "no pair in en and fr"),
        ("a.csv", "1,a,b\n", "--source-column and --target-column"),
        ("a.tsv", '"a ""b"""\tc\n"d\te\nf"\tg\n', "a.tsv:2: ambiguous quoting"),
        ("a.tmx", tmx({"en": "a", "fr": "b"}).replace("<seg>b</seg>", "b"), "a.tmx:2: missing seg"),
        ("a.tmx", tmx({"en": "a", "fr": "b"}).replace("seg>", "text>"), "a.tmx:2: missing seg"),
        ("a.tmx", tmx({"en": "a", "": "b"}), "a.tmx:2: missing language"),
        ("a.tsv", "a b\n", "two cells with a tab"),
        ("a.tsv", "a\tb\n".encode("utf-16-le"), "UTF-16.*--encoding"),
        ("a.tsv", "a" * (5 << 20), "a.tsv:1: line too long"),
        ("a.jsonl", jsonl(FLAT) + '\n{"en": "a",\n', "a.jsonl:5: malformed JSON"),
        ("a.jsonl", jsonl([*FLAT, {"en": ["a"], "fr": "b"}]), "a.jsonl:4: not text"),
        ("a.jsonl", jsonl([{"one": 1, "two": 2, "six": 6}]), "'one', 'two', 'six'.*--source-col"),
        ("a.parquet", FILES["flat.parquet"][:-20], "damaged, or is not Parquet"),
        ("a.parquet", parquet([{"en": ["a"], "fr": "b"}]), "'en' does not hold text"),
        ("a.zip", "text", "cannot be read"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_faulty_or_ambiguous_file_is_refused_with_its_cause(read, name, content, message):
    with pytest.raises(DbicsError, match=message):
        read(name, content)


def test_faulty_rows_can_be_skipped(read):
    left_out = {"too many cells": 1, "wrong encoding": 1}
    assert read("a.csv", b"en,fr\na,b,c\n\xff,d\ne,f\n", skip_bad=True) == ([("e", "f")], left_out)
    lines = '{"en"\n[]\n{"en": "[1]", "fr": 2}\n{"en": "a", "fr": null}\n'
    left_out = {"malformed JSON": 2, "empty": 1}
    assert read("a.jsonl", lines, skip_bad=True) == ([("[1]", "2")], left_out)


# Two text files.


def test_sides_are_paired_by_line(tmp_path):
    source = write(tmp_path / "a.en", "\ufeff one\rstill\u2028one \r\n\r\nthree")
    target = write(tmp_path / "a.fr.gz", gzip.compress("un\ndeux\ntro\0is\n".encode("utf-16")))
    reader = SidesReader([source, target], settings())
    assert pairs_of(reader) == [("one\rstill\u2028one", "un"), ("three", "trois")]
    assert (reader.paths, reader.left_out) == ([source, target], {"empty": 1})


def test_sides_must_be_equally_long_text_files(tmp_path):
    source = write(tmp_path / "a.en", "a\nb\nc\n")
    with pytest.raises(DbicsError, match=r"a\.en has 3, .*a\.fr has 1"):
        pairs_of(SidesReader([source, write(tmp_path / "a.fr", "a\n")], settings()))
    for name in ["a.tmx", "a.xlf", "a.po"]:
        with pytest.raises(DbicsError, match=f"{name} is in .* give it as a CORPUS"):
            SidesReader([source, write(tmp_path / name, FILES[name])], settings())


# Tables.

CELLS = st.text('ab,;\t"\n é', max_size=6).map(lambda text: f"{text}x{text}")


@given(rows=st.lists(st.tuples(CELLS, CELLS), min_size=1), separator=st.sampled_from(",;\t"))
def test_a_table_from_pythons_writer_reads_back(rows, separator):
    may_be_rows = any("\t" in cell and "\n" in cell for row in rows for cell in row)
    assume(separator != "\t" or not may_be_rows)
    path = write(UPath("memory://tables/a.csv"), table([("en", "fr"), *rows], delimiter=separator))
    expected = [(source.strip(), target.strip()) for source, target in rows]
    assert pairs_of(CorpusReader([path], settings())) == expected


@pytest.mark.parametrize(
    "rows",
    [
        [('"Hello', "Bonjour"), ("then", "puis"), ('goodbye," he said.', "adieu")],
        [('"Yes."', '"Oui."'), ("No.", "Non.")],
        [('"One', 'Un"'), ("#2", "null")],
        [('"Come in.', "Entrez."), ("Sit.", "Assis."), ('Now talk."', "Parlez.")],
        [("Come in.", '"Entrez.'), ("Now talk.", 'Parlez."')],
        [("Hi.", "Salut."), ("Come in.", '"Entrez.'), ('Now talk."', "Parlez.")],
        [(r"Say \"hi\"", r"Dis \"salut\"")],
    ],
)
def test_bare_quotes_in_tsv_are_text(read, rows):
    assert read("a.tsv", "".join(f"{en}\t{fr}\n" for en, fr in rows)) == (rows, {})


@pytest.mark.parametrize("separator", ",\t")
def test_sparks_backslashes_are_not_text(read, separator):
    rows = [
        r"C:\new|D:\\",
        r'"Say \"hi\"; \"bye\""|"a 5\""',
        '"one \\"\ntwo\\" \\\\"|""',
        r'"\"a\\"|b',
    ]
    pairs = [("C:\\new", "D:\\\\"), ('Say "hi"; "bye"', 'a 5"'), ('"a\\', "b")]
    assert read("a.csv", "\n".join(rows).replace("|", separator)) == (pairs, {"empty": 1})


def test_a_spreadsheets_backslashes_are_text(read):
    rows = [("a, C:\\", "b, D:\\"), (r'print("\"")', r"say \"a\", \\")]
    assert read("a.csv", table(rows))[0] == rows


def test_a_typed_table_may_have_a_title_and_bare_quotes(read):
    content = 'Our terms\n\nen, fr,\na 5" disk, "un disque, 5"""\n,,\n"Hi" there,salut,note\n'
    pairs = [('a 5" disk', 'un disque, 5"'), ('"Hi" there', "salut")]
    assert read("a.csv", content) == (pairs, {"empty": 2})


def test_spaces_around_a_quoted_cell_are_not_text(read):
    assert read("a.csv", '"a, b" , "c ""d""" \n')[0] == [("a, b", 'c "d"')]


def test_a_quoted_cell_may_be_long(read):
    assert read("a.csv", table([("a, " * 100_000 + "b", "c")]))[0] == [("a, " * 100_000 + "b", "c")]


def test_flags_choose_columns_by_name_or_number(read):
    assert read("a.csv", "1,a,b\n", source_column="3", target_column="2")[0] == [("b", "a")]
    assert read("a.csv", "Left,Right\na,b\n", source_column="right")[0] == [("b", "a")]
    assert read("a.jsonl", FILES["nested.jsonl"], target_column="de")[0][2] == ("NA", "x")
    with pytest.raises(DbicsError, match="did you mean Right"):
        read("a.csv", "Left,Right\na,b\n", source_column="Rigth")


# TMX and XLIFF.


def test_an_exact_variant_wins(read):
    memory = tmx({"en": "a", "zh-TW": "繁", "zh-CN": "简"}, {"en": "b", "zh-TW": "繁"}, {"en": "c"})
    left_out = {"other language": 1, "untranslated": 1}
    assert read("a.tmx", memory, target_language="zh_Hans") == ([("a", "简")], left_out)
    memory = tmx({"en-GB": "colour", "en-US": "color"})
    assert read("a.tmx", memory, target_language="en-GB")[0] == [("color", "colour")]


def test_two_variants_of_the_target_language_are_refused(read, tmp_path):
    memory = tmx({"en-US": "a", "fr-FR": "b"}, {"en-GB": "c", "fr": "d"}, {"en": "e", "fr_CA": "f"})
    with pytest.raises(DbicsError, match="both fr-FR and fr_CA; choose one with --target-lang"):
        read("a.tmx", memory)
    assert read("a.tmx", memory, target_language="fr-FR")[0] == [("a", "b"), ("c", "d")]

    french = write(tmp_path / "a.xlf", xliff1(unit1("a", "b")))
    belgian = {"b.po": po(entry("a", "b"), "fr_BE"), "b.csv": "en,fr-BE\na,b"}
    for name, content in belgian.items():
        with pytest.raises(DbicsError, match=r"both fr-FR, as in .*a\.xlf, and fr.(BE|be)"):
            pairs_of(CorpusReader([french, write(tmp_path / name, content)], settings()))


def test_unnamed_languages_come_from_the_file_if_it_has_two(read):
    unnamed = {"source_language": "", "target_language": ""}
    assert read("a.tmx", tmx({"fr": "b", "en": "a"}), **unnamed)[0] == [("a", "b")]
    with pytest.raises(DbicsError, match="--target-language"):
        read("a.tmx", tmx({"en": "a", "fr": "b"}, {"en": "a", "de": "c"}), **unnamed)


def test_control_characters_are_dropped_wherever_a_chunk_ends(read):
    unit = {"en": "a\x01b&#x1F;c&#0;&#11;d&#233;\n&amp;#1;" + "&#2;" * 50, "fr": "\x1b[1mb"}
    assert read("a.tmx", tmx(*[unit] * 1500)) == ([("abc dé\n&#1;", "b")] * 1500, {})


def test_units_are_dropped_from_memory_once_read(tmp_path):
    path = write(tmp_path / "a.xlf", xliff1(f"<group>{unit1('a', 'b')}</group>" * 10_000))
    units = stream_elements(CorpusFile(path), "", "xliff", ["trans-unit"])
    held = [len(unit.getparent().getparent()) for unit in units]
    assert len(held) == 10_000
    assert max(held) < 1000


def code(name, native, **attributes):
    written = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{name}{written}>{escape(native)}</{name}>"


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        (code("bpt", "<b>", i=1) + "a" + code("ept", "</b>", i=1), "<b>a</b>"),
        (code("bpt", r"{\b ", i=1) + "a" + code("ept", "}", i=1), "<g1>a</g1>"),
        (code("bpt", "{}", id=1) + "a" + code("ept", "{}", id=1), "<g1>a</g1>"),
        (code("ph", "%1$s") + code("ph", "{0}") + code("it", "</i>", pos="end"), "%1$s{0}</i>"),
        (code("ph", r"\tab") + "a" + code("ph", r"\tab"), "<x1/>a<x2/>"),
        (code("ph", '<mq:rxt displaytext="br" val="&lt;br/&gt;" />') + "a", "<br/>a"),
        ('<hi>a <mrk mtype="term">b</mrk></hi><!-- c --><![CDATA[ <d>]]>', "a b <d>"),
        ('a<mrk mtype="x-sdl-deleted">b</mrk><cp hex="0001"/>', "a"),
        ('<g id="7">a<x id="9"/><pc id="8">b</pc></g>', "<g1>a<x2/><g3>b</g3></g1>"),
        ('<sc id="1"/>a<ec startRef="1"/><sc id="2"/>', "<g1>a</g1><x2/>"),
        ('<bx id="1"/>a<bx id="2"/>b<ex id="1"/>c<ex id="2"/>', "<g1>a<x2/>b</g1>c<x3/>"),
    ],
)
def test_inline_elements_become_tags_and_placeholders(read, segment, text):
    assert read("a.tmx", tmx({"en": segment, "fr": segment}))[0] == [(text, text)]
    assert read("a.xlf", xliff1(unit1(segment, segment)))[0] == [(text, text)]


def test_a_tag_has_one_number_on_both_sides(read):
    source = '<bpt i="1" x="5"/>red<ept i="1"/> <bpt i="2" x="6"/>car<ept i="2"/>'
    target = '<bpt i="1" x="6"/>auto<ept i="1"/> <bpt i="2" x="5"/>rouge<ept i="2"/>'
    expected = ("<g1>red</g1> <g2>car</g2>", "<g2>auto</g2> <g1>rouge</g1>")
    assert read("a.tmx", tmx({"en": source, "fr": target}))[0] == [expected]


def test_xliff_1_gives_only_finished_segments(read):
    one, two, un = (f'<mrk mtype="seg" mid="{len(t)}">{t}</mrk>' for t in ["A.", "Bb.", "U."])
    body = f"""
        <trans-unit><source>A. Bb.</source><seg-source><g id="1">{one} {two}</g></seg-source>
          <target><g id="1">{un}</g></target></trans-unit>
        <trans-unit><source>c</source><alt-trans>{sides("c", "guess")}</alt-trans></trans-unit>
        <group translate="no">{unit1("d", "d")}</group>
        {unit1("e", "e", "new")}{unit1("f", "g", "needs-review-translation")}"""
    left_out = {"untranslated": 3, "not translatable": 1, "draft": 1}
    assert read("a.mqxliff", xliff1(body)) == ([("A.", "U.")], left_out)


def test_xliff_2_gives_each_segment_with_its_original_data(read):
    name = '<ph id="1" dataRef="d"/>'
    body = f"""<unit><originalData><data id="d">%s</data></originalData>
        <segment>{sides(f"Hi {name}", f"Salut {name}")}</segment>
        <ignorable>{sides("-", "-")}</ignorable><segment><source>b</source></segment></unit>"""
    assert read("a.xlf", xliff2(body)) == ([("Hi %s", "Salut %s")], {"untranslated": 1})


# PO.


def test_po_gives_only_current_translations(read):
    body = [
        'msgctxt "verb"\nmsgid ""\n"Open\\n"\n"it"\nmsgstr "Ouvre\u2028le"\n',
        "#, c-format, fuzzy\n" + entry("a", "b"),
        entry("c", ""),
        '#~ msgid "d"\n#~ msgstr "e"\n',
    ]
    left_out = {"fuzzy": 1, "untranslated": 1, "obsolete": 1}
    assert read("a.po", po("\n".join(body))) == ([("Open\nit", "Ouvre\u2028le")], left_out)


MESSAGES = st.text('ab "\\\t\n#é', max_size=120).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(MESSAGES, MESSAGES, st.booleans()), min_size=1, max_size=5))
def test_a_catalogue_from_polib_reads_back(entries):
    catalogue = polib.POFile()
    for message, translation, is_obsolete in entries:
        fields = {"msgctxt": translation, "previous_msgid": message, "obsolete": is_obsolete}
        catalogue.append(polib.POEntry(msgid=message, msgstr=translation, **fields))
    reader = CorpusReader([write(UPath("memory://catalogues/a.po"), str(catalogue))], settings())
    current = [entry[:2] for entry in entries if not entry[2]]
    assert (pairs_of(reader), reader.left_out["obsolete"]) == (current, len(entries) - len(current))


@pytest.mark.parametrize(
    "body",
    [
        '#Checked\nmsgid"a"\nmsgstr\n"b" # and a remark',
        'domain "app"\nmsgid "a" msgstr "b" #, fuzzy\nmsgid "c" msgstr "d" msgid "e" msgstr "f"',
        '#! fuzzy\nmsgid "c"\nmsgstr "d"\n#~ #, fuzzy\nmsgid "e"\nmsgstr "f"\nmsgid "a" msgstr "b"',
        '# one \\\nline\nmsgid "a\\\nb" \\\n"#"\nmsgstr "\\303"\n"\\251\\x9z"',
        'msgid "a"\nmsgid_plural "as"\nmsgstr [ 0 ] "b"\nmsgstr[01] "bs"',
        '# caf\udce9\nmsgid "a"\nmsgstr "b"\n#~| msgid "c"\n#~ msgid "e" msgstr "f"',
    ],
)
def test_a_catalogue_is_read_as_msgfmt_reads_it(read, body):
    text = po(body)
    content = text.encode(errors="surrogateescape")
    compiled = subprocess.run(
        [program("msgfmt"), "-o", "-", "-"], input=content, capture_output=True
    )
    catalogue = gettext.GNUTranslations(io.BytesIO(compiled.stdout))._catalog
    expected = sorted(translation for message, translation in catalogue.items() if message)
    assert sorted(target for _, target in read("a.po", content)[0]) == expected
    assert "".join(each.spell() for each in read_entries("a.po", text.splitlines(True))) == text


def test_escaped_bytes_are_in_the_catalogues_charset(read):
    catalogue = po('msgid "a"\nmsgstr "\\351t\\xe9"').replace("UTF-8", "ISO-8859-1")
    assert read("a.po", catalogue)[0] == [("a", "été")]


def test_english_messages_are_not_taken_for_another_language(read):
    english = po(entry("Shut the door", "Fermez la porte"))
    with pytest.raises(DbicsError, match="look English, not de"):
        read("a.po", english, source_language="de")
    assert read("a.po", po(entry("Tür zu", "Fermez")), source_language="de")[0]


def test_po_escapes_are_those_of_c_and_any_other_is_text(read):
    body = 'msgid "caf\\303\\251 \\x41\\\\n"\nmsgstr "l\\\'eau"'
    assert read("a.po", po(body))[0] == [("café A\\n", "l\\'eau")]


@pytest.mark.parametrize(
    ("forms", "rule", "expected"),
    [
        (2, "(n > 1)", [("one", "form 0"), ("many", "form 1")]),
        (2, "EXPRESSION", [("one", "form 0"), ("many", "form 1")]),
        (1, "0", [("many", "form 0")]),
        (3, "n>1 ? 2 : n", [("many", "form 0"), ("one", "form 1"), ("many", "form 2")]),
    ],
)
def test_plural_forms_follow_the_headers_rule(read, forms, rule, expected):
    translations = "".join(f'msgstr[{form}] "form {form}"\n' for form in range(forms))
    field = f"Plural-Forms: nplurals={forms}; plural={rule};"
    catalogue = po(f'msgid "one"\nmsgid_plural "many"\n{translations}', field=field)
    assert read("a.po", catalogue) == (expected, {})


@pytest.mark.parametrize("has_headers", [True, False])
def test_a_locale_folder_gives_the_wanted_language(tmp_path, has_headers):
    for language in ["de", "en", "fr", "pt", "pt_BR", "zh_CN", "zh_TW"]:
        translation = "yes" if language == "en" else f"in {language}"
        catalogue = po(entry("yes", translation), language if has_headers else "")
        write(tmp_path / language / "LC_MESSAGES" / "app.po", catalogue)

    def read_folder(source, target):
        chosen = settings(source_language=source, target_language=target)
        reader = CorpusReader([UPath(tmp_path)], chosen)
        return pairs_of(reader), reader.left_out

    assert read_folder("en", "fr") == ([("yes", "in fr")], {"file in other languages": 6})
    assert read_folder("fr", "en")[0] == [("in fr", "yes")]
    assert read_folder("en", "pt")[0] == [("yes", "in pt")]
    assert read_folder("en", "pt-BR")[0] == [("yes", "in pt_BR")]
    for source, target, message in [
        ("en", "zh", "zh_CN or zh_TW; choose one with --target-language"),
        ("de", "fr", "catalogues for both"),
        ("en", "ja", "no pair in en and ja"),
    ]:
        with pytest.raises(DbicsError, match=message):
            read_folder(source, target)


# What is learnt.


def test_trados_gives_only_confirmed_translations(read):
    def unit(target, marks, mid="1"):
        source = f'<mrk mtype="seg" mid="{mid}">A <g id="4">cab</g></mrk>'
        definition = f'<s:seg id="{mid.replace("_x0020_", " ")}" {marks}/>'
        return (
            f"<trans-unit><source/><seg-source>{source}</seg-source>"
            f'<target><mrk mtype="seg" mid="{mid}">{target}</mrk></target>'
            f'<s:seg-defs xmlns:s="urn:trados">{definition}</s:seg-defs></trans-unit>'
        )

    units = [
        unit('<g id="4"> </g>', ""),
        unit('A <g id="4">cab</g>', 'conf="Draft" origin="source"'),
        unit("Un bus", 'conf="RejectedSignOff"', mid="1_x0020_a"),
        unit("Un car", 'conf="Draft" origin="tm"'),
        unit("Un tram", 'conf="Draft" origin="mt"'),
        unit("Un taxi", 'conf="Translated" origin="mt" locked="true"'),
    ]
    left_out = {"untranslated": 2, "rejected": 1, "draft": 1, "machine-made": 1}
    assert read("a.sdlxliff", xliff1("".join(units))) == ([("A <g1>cab</g1>", "Un taxi")], left_out)


def test_marks_count_on_a_unit_and_on_a_segment(read):
    units = [
        f'<trans-unit xmlns:t="urn:tool" {marks}><source>a</source><target>b</target></trans-unit>'
        for marks in ['t:status="Rejected"', 't:confirmed="0"', 'approved="no"', 't:confirmed="1"']
    ]
    assert read("a.xlf", xliff1("".join(units))) == ([("a", "b")], {"rejected": 1, "draft": 2})
    segments = [
        f"<segment {marks}><source>a</source><target>b</target></segment>"
        for marks in ['state="initial"', 'state="translated" subState="dbics:needs-review"', ""]
    ]
    left_out = {"draft": 1, "machine-made": 1}
    assert read("a.xlf", xliff2(f"<unit>{''.join(segments)}</unit>")) == ([("a", "b")], left_out)


@pytest.mark.parametrize(
    ("attributes", "properties", "left_out"),
    [
        ('creationid="MT!"', {}, {"machine-made": 1}),
        ('creationid="MT!" changeid="ann"', {}, {}),
        ("", {"x-Origin": "MachineTranslation"}, {"machine-made": 1}),
        ("", {"x-Origin": "MachineTranslation", "x-ConfirmationLevel": "Translated"}, {}),
        ("", {"x-ConfirmationLevel": "RejectedTranslation"}, {"rejected": 1}),
        ("", {"x-Origin": "TM", "x-ConfirmationLevel": "Draft"}, {"draft": 1}),
        ("", {"x-Origin": "Alignment", "x-ConfirmationLevel": "Draft"}, {}),
        ("", {"x-Status:SinglePicklist": "Needs review"}, {"draft": 1}),
        ("", {"approved": "no"}, {"draft": 1}),
        ("", {"client": "MT", "x-Status": "Done"}, {}),
    ],
)
def test_a_memory_gives_a_standing_by_its_properties(read, attributes, properties, left_out):
    marks = "".join(f'<prop type="{name}">{value}</prop>' for name, value in properties.items())
    memory = tmx({"en": "a", "fr": "b"})
    assert read("a.tmx", memory.replace("<tu>", f"<tu {attributes}>{marks}"))[1] == left_out
    assert read("a.tmx", memory.replace('"fr">', f'"fr" {attributes}>{marks}'))[1] == left_out


def test_a_table_gives_a_standing_by_its_columns(read):
    marks = [(False, ""), (True, ""), (False, "Rejected"), (False, "MT"), (None, "New York")]
    rows = [{"en": "a", "fr": "b", "fuzzy": fuzzy, "State": state} for fuzzy, state in marks]
    text = table([rows[0], *(row.values() for row in rows)])
    for name, content in {
        "a.csv": text,
        "a.jsonl": jsonl(rows),
        "a.parquet": parquet(rows),
    }.items():
        left_out = {"draft": 1, "rejected": 1, "machine-made": 1}
        assert read(name, content) == ([("a", "b")] * 2, left_out)


def test_a_target_needs_words_and_its_sources_placeholders(read, tmp_path):
    rows = [("%d of %s", "%s"), ("<b>Go</b>", "<b></b>"), ("{a} or {b}", "{b} ou {a}")]
    assert read("a.csv", table(rows)) == (rows[2:], {"other placeholders": 1, "untranslated": 1})
    everything = CorpusReader([UPath(tmp_path / "a.csv")], settings()).batches(9, every_pair=True)
    assert len(next(everything)) == 3
    memory = tmx({"en": "Hi <ph>%s</ph>", "fr": "<ph>%s</ph>"})
    assert read("a.tmx", memory) == ([], {"untranslated": 1})


def test_a_later_translation_supersedes_an_earlier_one_wherever_it_stands(tmp_path):
    def memory(*units):
        text = tmx(*({"en": source, "fr": target} for source, target, _ in units))
        for *_, attributes in units:
            text = text.replace("<tu>", f"<tu {attributes}>", 1)
        return text

    old, new, newest = (f'changedate="20{year}0301T120000Z"' for year in (19, 21, 23))
    first = memory(("a", "new", new), ("a", "old", old), ("b", "same", new), ("c", "one", new))
    second = memory(
        ("a ", "older", 'creationdate="20180301T120000Z"'),
        ("a", "raw", f'{newest} changeid="MT!"'),
        ("b", "same", old),
        ("c", "two", new),
        ("c", "undated", 'changedate="soon"'),
    )
    paths = [write(tmp_path / "1.tmx", first), write(tmp_path / "2.tmx", second)]
    reader = CorpusReader(paths, settings())
    targets = [target for _, target in pairs_of(reader)]
    assert targets == ["new", "same", "one", "same", "two", "undated"]
    assert reader.left_out == {"superseded": 2, "machine-made": 1}
    languages = {"source_language": "en", "target_language": "fr"}
    assert filter_corpus(paths[0], out=tmp_path / "clean.tmx", **languages)["kept"] == 4


# The commands.


def read_arrows(file, settings, omissions):
    for number, line in enumerate(file.lines(settings.encoding), 1):
        yield FoundPair(number, *line.split("->"))


def test_a_new_format_needs_only_its_line_in_the_table(read, tmp_path, monkeypatch):
    monkeypatch.setitem(CORPUS_FORMATS, "Arrows", CorpusFormat([".arrows"], read_arrows))
    good, bad = "Summer -> Été\r\n", "Page 3 -> Page 4\r\n"
    pairs = [("Summer", "Été"), ("Page 3", "Page 4")]
    assert read("in/a.arrows.gz", gzip.compress((good + bad).encode("utf-16"))) == (pairs, {})

    filter_corpus(tmp_path / "in", out=tmp_path / "out", source_language="en", target_language="fr")
    assert gzip.decompress((tmp_path / "out/a.arrows.gz").read_bytes()) == good.encode("utf-16")
    with pytest.raises(DbicsError, match="in Arrows format"):
        SidesReader([UPath(tmp_path / "in/a.arrows.gz")] * 2, settings())
    with pytest.raises(DbicsError, match="Parquet or Arrows"):
        read("a.txt", good)


def test_align_gives_a_corpus_the_links_of_its_text_files(tmp_path):
    pairs = [("the cat", "le chat"), ("the\ndog", "le chien"), ("a cat", "un chat")] * 3
    memory = write(tmp_path / "a.tmx", tmx({"en": "x"}, *({"en": a, "fr": b} for a, b in pairs)))
    source = write(tmp_path / "a.en", "the cat\nthe dog\na cat\n" * 3)
    target = write(tmp_path / "a.fr", "le chat\nle chien\nun chat\n" * 3)
    counts = align(corpus=memory, out=tmp_path / "corpus.links")
    align(source=source, target=target, out=tmp_path / "text.links")
    assert (counts["pairs"], counts["left_out"]) == (9, {"untranslated": 1})
    assert (tmp_path / "corpus.links").read_text() == (tmp_path / "text.links").read_text()
    with pytest.raises(DbicsError, match="give it as a CORPUS"):
        align(source=memory, target=memory, out=tmp_path / "wrong.links")
